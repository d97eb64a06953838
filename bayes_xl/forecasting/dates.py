"""Dates as people write them: Excel's own, whole dates as text, and months, quarters or weeks as text."""

import re
from datetime import date
from itertools import pairwise

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.table import Column, numerals

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_YEAR, _GAP = r"(?P<year>[12]\d{3})", r"[-/.,' ]*"
_ANY_YEAR = r"(?P<year>[12]\d{3}|\d\d)"
_PERIODS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<name>[a-z]{{3,9}}){_GAP}{_ANY_YEAR}",
        rf"{_YEAR}{_GAP}(?P<name>[a-z]{{3,9}})",
        rf"{_YEAR}(?:[-/]| ?-?M)(?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-/]{_YEAR}",
        rf"(?:FY ?)?{_ANY_YEAR}{_GAP}Q(?P<quarter>[1-4])",
        rf"Q(?P<quarter>[1-4]){_GAP}(?:FY ?)?{_ANY_YEAR}",
        rf"(?P<quarter>[1-4])Q{_GAP}{_ANY_YEAR}",
        rf"{_YEAR}{_GAP}W(?P<week>\d\d?)",
    )
]
_WHOLE_DATE = re.compile(r"\w+[-/. ]+\w+[-/., ]+\d\d(?:\d\d)?(?:$|[ T]\d+:)")
_SHORT_YEAR = re.compile(r"([a-z]+)\W*(\d\d)", re.IGNORECASE)


def read_dates(column: Column) -> np.ndarray:
    """Read a column as numbers, in which a date is Excel's count of days. A blank is NaN."""
    rows = np.flatnonzero(~column.blank)
    texts = [column.shown(row) for row in rows.tolist()] if column.cells.distinct else []
    periods = {text: _period(text) for text in set(texts)}
    if not any(periods.values()):
        return _unpacked(column.numbers().copy())
    _refuse_days_without_years(column, rows, texts)
    # Excel turns some of a column's "Jan 2024" into dates as they are typed, and leaves others as text.
    is_period = np.array([periods[text] is not None for text in texts])
    found = np.full(len(column), np.nan)
    found[rows[is_period]] = [periods[text] for text in texts if periods[text]]
    found[rows[~is_period]] = column.take(rows[~is_period]).numbers()
    return found


def has_dates_as_text(column: Column) -> bool:
    texts = (cell.strip() for cell in column.cells.distinct or () if isinstance(cell, str))
    return any(_period(text) or (numerals.is_value(text) and _WHOLE_DATE.match(text)) for text in texts)


def _period(text: str) -> float | None:
    """Find the first day of a month, a quarter or an ISO week."""
    parts = next((found.groupdict() for pattern in _PERIODS if (found := pattern.fullmatch(text))), None)
    if parts is None:
        return None
    year = int(parts["year"])
    year += 0 if year > 99 else 2000 if year < 30 else 1900  # as Excel reads two digits
    if "name" in parts:
        typed = parts["name"].casefold()
        month = next((at for at, name in enumerate(MONTHS, 1) if name.casefold().startswith(typed)), 0)
    else:
        month = int(parts.get("month") or 3 * int(parts.get("quarter", 1)) - 2)
    try:
        week = int(parts.get("week", 0))
        return numerals.serial(date.fromisocalendar(year, week, 1) if week else date(year, month, 1))
    except ValueError:
        return None


def _refuse_days_without_years(column: Column, rows: np.ndarray, texts: list[str]) -> None:
    """Refuse "Jan 24" above "Jan 25", which may be two days or two years."""
    parts = [_SHORT_YEAR.fullmatch(text) for text in texts]
    for at, (above, below) in enumerate(pairwise(parts), 1):
        if above and below and above[1] == below[1] and above[2] != below[2]:
            raise DataError(
                f'"{texts[at]}" in {column.place(int(rows[at]))} could be a day with no year, or a month of '
                "a year. Write dates like 2024-01-31, or months like Jan 2024."
            )


def _unpacked(numbers: np.ndarray) -> np.ndarray:
    """Turn 202401, 20240131 and 2024.25 into dates. As counts of days, they would be far from today."""
    known = numbers[~np.isnan(numbers)]
    months = np.rint(12 * known)
    is_decimal = (known % 1).any() and known.min() >= 1000 and known.max() < 3000
    if is_decimal and np.abs(12 * known - months).max() < 0.05:
        numbers[~np.isnan(numbers)] = known = 100 * (months // 12) + months % 12 + 1
    if not len(known) or (known % 1).any() or known.min() < 180001:
        return numbers
    packed = known.astype(np.int64) if known.min() > 1e7 else 100 * known.astype(np.int64) + 1
    try:
        days = [numerals.serial(date(at // 10000, at // 100 % 100, at % 100)) for at in packed.tolist()]
    except (ValueError, OverflowError):
        return numbers
    numbers[~np.isnan(numbers)] = days
    return numbers
