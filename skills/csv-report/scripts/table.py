"""Finds the table in a delimited file: its delimiter, its header, and which lines are data."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MAX_BYTES = 20 << 20

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?", re.IGNORECASE)

Row = tuple[int, list[str]]


class InputError(Exception):
    """The file cannot be read as it is. The message says what to do."""


@dataclass
class Table:
    delimiter: str
    names: list[str]
    # Each row with the line that it starts on.
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read(path: Path, encoding: str, delimiter: str | None, header_line: int | None) -> Table:
    text = _text(path, encoding)
    # Excel reads and writes this hint.
    if hint := re.match(r"sep=(.)(?=[\r\n])", text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = delimiter or max(",;\t|", key=lambda candidate: _usual_width(text, candidate)[::-1])
    width, _ = _usual_width(text, delimiter)
    rows = _rows(text, delimiter, strict=True)
    above: list[int] = []
    for line, cells in rows:
        is_title = width > 1 and ((cells[0] and not any(cells[1:])) or (len(cells) < width and cells[0][:1] == "#"))
        if line >= header_line if header_line else not is_title:
            table = Table(delimiter, _names(cells))
            _note_lines(table, above, "above the header")
            _add_rows(table, cells, rows)
            return table
        above.append(line)
    raise InputError("there is no header row; if there is one, name it with --header-line")


def _text(path: Path, encoding: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB; split it first")
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError("it is a workbook or an archive; save it as CSV first")
        text = content.decode(encoding)
    except OSError as error:
        raise InputError(error.strerror) from None
    except (UnicodeError, LookupError):
        raise InputError(f"it is not {encoding} text; pass --encoding, such as cp1252 or utf-16") from None
    if "\0" in text:
        raise InputError(f"it is not {encoding} text; pass --encoding, such as utf-16-le")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff"))


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    """The rows that are not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; check its quotation marks") from None


def _usual_width(text: str, delimiter: str) -> tuple[int, int]:
    """The commonest number of cells above one in the first rows, and how many rows have it."""
    first = itertools.islice(_rows(text[:100_000], delimiter, strict=False), 100)
    widths = Counter(len(cells) for _, cells in first)
    width, count = max(widths.items(), key=lambda item: (item[0] > 1, item[1], item[0]), default=(1, 0))
    return (width, count) if width > 1 and count * 4 >= widths.total() else (1, 0)


def _names(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split())
        seen[name] += 1
        names.append(name if name and seen[name] == 1 else f"{name} (column {number})".strip())
    return names


def _add_rows(table: Table, header: list[str], rows: Iterator[Row]) -> None:
    width = len(header)
    repeats, short = [], []
    for line, cells in rows:
        if any(cells[width:]):
            advice = "quote values that hold the delimiter, or pass --delimiter or --header-line"
            raise InputError(f"line {line} has {len(cells)} cells and the header has {width}; {advice}")
        if cells == header:
            repeats.append(line)
            continue
        if len(cells) < width:
            short.append(line)
        table.rows.append((line, cells[:width] + [""] * (width - len(cells))))
    footer = []
    while table.rows and _is_footer(table.rows[-1][1]):
        footer.append(table.rows.pop()[0])
    _note_lines(table, repeats, "a repeat of the header")
    _note_lines(table, footer[::-1], "a total or a remark below the data")
    if short := sorted(set(short) - set(footer)):
        table.notes.append(f"Missing cells count as empty on {lines(short)}.")
    # Spreadsheets save columns that were once touched.
    used = [index for index in range(width) if header[index] or any(cells[index] for _, cells in table.rows)]
    if len(used) < width:
        table.names = [table.names[index] for index in used]
        table.rows = [(line, [cells[index] for index in used]) for line, cells in table.rows]


def _is_footer(cells: list[str]) -> bool:
    is_remark = cells[0] == "```" or (len(cells) > 2 and " " in cells[0] and not any(cells[1:]))
    return is_remark or (len(cells) > 1 and bool(_TOTAL.fullmatch(next(filter(None, cells)))))


def _note_lines(table: Table, numbers: list[int], what: str) -> None:
    if numbers:
        table.notes.append(f"Left out {lines(numbers)}: {what}.")


def lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 5} more" if len(numbers) > 5 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"
