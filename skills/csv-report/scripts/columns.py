"""Works out what each column holds, and sums it up."""

import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from table import Table, lines
from values import DATE_READERS, MISSING, NUMBER_READERS

# A column is of a type if at least this share of its filled cells can be read as that type.
_ENOUGH = 0.7


@dataclass
class Column:
    name: str
    # How often each filled cell occurs.
    counts: Counter[str]
    kind: str = "text"
    # The number or date that each cell stands for, if it can be read.
    values: dict[str, Any] = field(default_factory=dict)


def _best_readings(counts: Counter[str], readers: Mapping[str, Callable[[str], Any]]) -> dict[str, dict[str, Any]]:
    """The readings that make sense of the most cells, if that is enough of them."""
    readings = {}
    for name, reader in readers.items():
        reading, spare = {}, counts.total() * (1 - _ENOUGH)
        for cell, count in counts.items():
            if (value := reader(cell)) is not None:
                reading[cell] = value
            elif (spare := spare - count) < 0:
                break
        else:
            readings[name] = reading
    most = max(map(len, readings.values()), default=0)
    return {name: reading for name, reading in readings.items() if reading and len(reading) == most}


def classify(table: Table, index: int, decimal: str | None, date_order: str | None) -> Column:
    """Adds to the table's notes whatever it could not read."""
    cells = (row[index] for _, row in table.rows)
    column = Column(table.names[index], Counter(cell for cell in cells if cell.lower() not in MISSING))
    kinds: list[tuple[str, Mapping[str, Callable[[str], Any]], str, str | None]] = [
        ("number", NUMBER_READERS, "--decimal", decimal),
        ("date", DATE_READERS, "--date-order", date_order),
    ]
    for kind, readers, option, chosen in kinds:
        readings = _best_readings(column.counts, {chosen: readers[chosen]} if chosen else readers)
        if not readings:
            continue
        first, *others = readings.values()
        unclear = next((cell for other in others for cell in first if first[cell] != other.get(cell)), None)
        if unclear and kind == "number" and table.delimiter == ",":
            table.notes.append(f"{column.name}: read {unclear} as {first[unclear]}; if not, pass --decimal comma.")
        elif unclear:
            choices = " or ".join(f"{option} {name}" for name in readings)
            table.notes.append(f"{column.name}: {unclear} can be read in two ways, so it is text; pass {choices}.")
            break
        column.kind, column.values = kind, first
        if unread := [
            (line, row[index]) for line, row in table.rows if row[index] in column.counts and row[index] not in first
        ]:
            where = lines([line for line, _ in unread])
            table.notes.append(f"{column.name}: left out what is not a {kind} on {where}, such as {unread[0][1]:.40}.")
        break
    _note_doubts(table, column)
    return column


def _note_doubts(table: Table, column: Column) -> None:
    if column.kind == "text":
        spellings: dict[str, str] = {}
        for cell in column.counts:
            key = " ".join(unicodedata.normalize("NFKC", cell).casefold().rstrip(".").split())
            if (earlier := spellings.setdefault(key, cell)) != cell:
                table.notes.append(f"{column.name}: {earlier:.40} and {cell:.40} look alike, and are counted apart.")
                return
    named_as_date = column.kind == "number" and "date" in column.name.lower()
    if named_as_date and all(20_000 < value < 60_000 for value in column.values.values()):
        table.notes.append(f"{column.name}: these look like a spreadsheet's day numbers; format them as dates there.")


def summarise(column: Column, rows: int, top: int) -> dict[str, Any]:
    summary: dict[str, Any] = {"name": column.name, "type": column.kind, "empty": rows - column.counts.total()}
    if column.kind == "text":
        commonest = [{"value": value, "count": count} for value, count in column.counts.most_common(top)]
        return summary | {"distinct": len(column.counts), "commonest": commonest}
    values = sorted(value for cell, value in column.values.items() for _ in range(column.counts[cell]))
    summary |= {"distinct": len(set(values)), "min": values[0], "max": values[-1]}
    if column.kind == "number":
        total = sum(values, Decimal())
        summary |= {"sum": total, "mean": Decimal(f"{total / len(values):.10g}"), "median": statistics.median(values)}
    return summary


def group(table: Table, columns: list[Column], by: int) -> list[dict[str, Any]]:
    """The rows and sums for each value of one column, largest group first."""
    numbers = [(index, column) for index, column in enumerate(columns) if column.kind == "number" and index != by]
    groups: dict[str, dict[str, Any]] = {}
    for _, row in table.rows:
        if row[by] not in groups:
            groups[row[by]] = {"value": row[by], "rows": 0, "sums": {column.name: Decimal() for _, column in numbers}}
        entry = groups[row[by]]
        entry["rows"] += 1
        for index, column in numbers:
            entry["sums"][column.name] += column.values.get(row[index], 0)
    return sorted(groups.values(), key=lambda entry: -entry["rows"])
