#!/usr/bin/env python3
"""Summarises a CSV or TSV file."""

import argparse
import json
import re
import sys
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import columns
import subheader
import table
from values import DATE_READERS, NUMBER_READERS

MAX_GROUPS_SHOWN = 50
# Invisible, but part of the spelling of some words and emoji.
JOINERS = "\u200c\u200d"


def build(options: argparse.Namespace) -> dict[str, Any]:
    data = table.read(options.file, options.encoding, options.delimiter, options.header_line)
    subheader.remove(data, options.data_line)
    found = [columns.classify(data, index, options.decimal, options.date_order) for index in range(len(data.names))]
    report: dict[str, Any] = {
        "rows": len(data.rows),
        "duplicate_rows": len(data.rows) - len({tuple(cells) for _, cells in data.rows}),
        "notes": data.notes,
        "columns": [columns.summarise(column, len(data.rows), options.top) for column in found],
    }
    if options.group_by:
        matches = [name for name in data.names if name.casefold() == options.group_by.casefold()]
        if not matches:
            raise table.InputError(f"there is no column {options.group_by!r}; there are {data.names}")
        name = options.group_by if options.group_by in matches else matches[0]
        report |= {"group_by": name, "groups": columns.group(data, found, data.names.index(name))}
    return report


def plain(value: object) -> str:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)


def escape(value: object) -> str:
    """Keeps a cell's text from becoming markup or terminal codes."""
    text = "".join(character if character.isprintable() or character in JOINERS else " " for character in plain(value))
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", text)


def grid(header: list[str], rows: Iterable[list[object]]) -> list[str]:
    def line(cells: Iterable[object]) -> str:
        return f"| {' | '.join(map(escape, cells))} |"

    return ["", line(header), "|---" * len(header) + "|", *map(line, rows)]


def markdown(report: dict[str, Any]) -> str:
    size = f"Rows: {report['rows']}. Columns: {len(report['columns'])}. Duplicate rows: {report['duplicate_rows']}."
    lines = ["# CSV report", "", size]
    if report["notes"]:
        lines += ["", "## Notes", "", *(f"- {escape(note)}" for note in report["notes"])]
    keys = ["name", "type", "empty", "distinct", "min", "max", "sum", "mean", "median"]
    rows = (
        [
            *(column.get(key, "") for key in keys),
            "; ".join(f"{item['value']:.60} ({item['count']})" for item in column.get("commonest", [])),
        ]
        for column in report["columns"]
    )
    lines += ["", "## Columns", *grid([key.title() for key in [*keys, "commonest"]], rows)]
    if groups := report.get("groups"):
        header = [report["group_by"], "Rows", *(f"Sum of {name}" for name in groups[0]["sums"])]
        rows = ([entry["value"], entry["rows"], *entry["sums"].values()] for entry in groups[:MAX_GROUPS_SHOWN])
        lines += ["", f"## By {escape(report['group_by'])}", *grid(header, rows)]
        if len(groups) > MAX_GROUPS_SHOWN:
            lines += ["", f"These are the largest of {len(groups)} groups. `--json` lists them all."]
    return "\n".join(lines) + "\n"


def json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value)


def one_character(text: str) -> str:
    text = "\t" if text in ("\\t", "tab") else text
    if len(text) != 1 or text in ' "\r\n':
        raise argparse.ArgumentTypeError("give one character, and not a space or a quotation mark")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--group-by", metavar="COLUMN", help="add counts and sums for each value of this column")
    parser.add_argument("--json", action="store_true", help="write JSON instead of Markdown")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the report here")
    parser.add_argument("--top", type=int, default=3, metavar="N", help="show this many commonest values")
    parser.add_argument("--delimiter", type=one_character, metavar="CHAR")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME")
    parser.add_argument("--header-line", type=int, metavar="N", help="the line that holds the column names")
    parser.add_argument("--data-line", type=int, metavar="N", help="the first line of data")
    parser.add_argument("--decimal", choices=NUMBER_READERS, help="the mark before a number's fraction")
    parser.add_argument("--date-order", choices=DATE_READERS)
    options = parser.parse_args()
    if options.output and options.output.resolve() == options.file.resolve():
        parser.error("--output names the input file")
    try:
        report = build(options)
    except table.InputError as error:
        sys.exit(f"{options.file}: {error}")
    text = json.dumps(report, indent=2, default=json_value) + "\n" if options.json else markdown(report)
    if not options.output:
        sys.stdout.buffer.write(text.encode())
        return
    try:
        options.output.write_text(text, encoding="utf-8")
    except OSError as error:
        sys.exit(f"cannot write {options.output}: {error.strerror}")


if __name__ == "__main__":
    main()
