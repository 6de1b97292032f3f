"""Tells a row of units, or a header's second row, from the first row of data."""

import re

from table import Table
from values import DATE_READERS, MISSING, NUMBER_READERS

_SAMPLE_ROWS = 200
_MOST_ROWS = 2
_UNIT = re.compile(
    r"[(\[].{1,12}[)\]]|[%‰$€£¥°#].{0,4}|\w{1,4}/\w{1,4}|[kmcµn]?(g|m|l|s|w|wh|v|a|pa|hz|j)[23²³]?"
    r"|usd|eur|gbp|cny|min|h|days?|years?|pcs|units?|ppm|yyyy.*|dd.mm.*|万?元|个|件|人",
    re.IGNORECASE,
)
_REMEDY = "if that is wrong, pass --data-line"


def remove(table: Table, data_line: int | None) -> None:
    """Takes them out of the rows, and notes it. `data_line` is the user's word on where the data starts."""
    if data_line:
        table.rows = [row for row in table.rows if row[0] >= data_line]
        return
    for _ in range(_MOST_ROWS):
        if len(table.rows) < 2:
            return
        line, cells = table.rows[0]
        told = f"{', '.join(filter(None, cells)):.80}"
        verdict = _is_subheader(table, cells, [row for _, row in table.rows[1:_SAMPLE_ROWS]])
        if verdict is None:
            table.notes.append(f"Line {line} ({told}) counts as data; if it is a header or units, pass --data-line.")
        if not verdict:
            return
        table.notes.append(f"Left out line {line}: units or a second header ({told}); {_REMEDY} {line}.")
        del table.rows[0]
        _name_merged_columns(table, cells)


def _name_merged_columns(table: Table, cells: list[str]) -> None:
    """A merged cell leaves its name in the first of its columns, and the second row tells them apart."""
    unnamed = [name.startswith("(column ") for name in table.names] + [False]
    group = ""
    for index, cell in enumerate(cells):
        group = group if unnamed[index] else table.names[index]
        name = f"{group} {cell}".strip()
        if cell and (unnamed[index] or unnamed[index + 1]) and name not in table.names:
            table.names[index] = name


def _is_subheader(table: Table, cells: list[str], below: list[list[str]]) -> bool | None:
    """None if it may be."""
    typed = [index for index in range(len(cells)) if _holds_values([row[index] for row in below])]
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    words = [cells[index] for index in typed if cells[index].lower() not in MISSING and not _is_value(cells[index])]
    has_merged_cells = any(
        name.startswith("(column ") and cell for name, cell in list(zip(table.names, cells, strict=True))[1:]
    )
    if any(_is_value(cells[index]) for index in typed):
        lacks_its_label = cells[0].lower() in MISSING and all(row[0].lower() not in MISSING for row in below)
        return None if lacks_its_label or any(map(_UNIT.fullmatch, words)) else False
    if words and (
        len(set(words)) > 1 or has_merged_cells or len(words) == len(filled) or any(map(_UNIT.fullmatch, words))
    ):
        return True
    is_all_units = bool(filled) and all(map(_UNIT.fullmatch, filled)) and any(len(cell) > 1 for cell in filled)
    return None if words or has_merged_cells or is_all_units else False


def _holds_values(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(map(_is_value, filled)) >= len(filled) > 0


def _is_value(cell: str) -> bool:
    return any(read(cell) is not None for read in (*NUMBER_READERS.values(), *DATE_READERS.values()))
