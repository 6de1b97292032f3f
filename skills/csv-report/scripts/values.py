"""Reads numbers and dates as people write them. Where there are two ways to read one, the caller picks."""

import calendar
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial

MISSING = {"", "-", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none"}

_DECORATION = re.compile(r"^(?:USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF|%)$|[$€£¥₹]")
# A leading zero marks a code, such as a postcode, and not a quantity.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}}){{1,5}})(?:[{mark}]\d+)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d\d?)?"
    )
    for mark, group in (".,", ",.")
}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_TIME = re.compile(r"[T ]\d\d?:\d\d.*")
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names[1:], 1)
}


def _plain(cell: str) -> str:
    """With full-width digits and signs made ordinary."""
    return cell.translate(_FULL_WIDTH)


def _number(mark: str, cell: str) -> Decimal | None:
    text = _plain(cell).replace("−", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    text = _DECORATION.sub("", text).strip()
    if not _NUMBERS[mark].fullmatch(text):
        return None
    return Decimal(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))


def _date(day_first: bool, cell: str) -> date | None:
    parts = re.split(r"[-/., ]+", _TIME.sub("", _plain(cell)).lower())
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    elif parts[1] in _MONTHS or (day_first and parts[0] not in _MONTHS):
        day, month, year = parts
    else:
        month, day, year = parts
    if len(year) not in (2, 4):
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None


# By the value of the option that picks one.
NUMBER_READERS: dict[str, Callable[[str], Decimal | None]] = {
    "point": partial(_number, "."),
    "comma": partial(_number, ","),
}
DATE_READERS: dict[str, Callable[[str], date | None]] = {"dmy": partial(_date, True), "mdy": partial(_date, False)}
