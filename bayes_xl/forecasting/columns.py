"""Which columns of a table hold the dates, the values, the predictors and the names of the series."""

import numpy as np

from bayes_xl.errors import DataError, listing, suggest
from bayes_xl.forecasting.calendars import NUMBERED, Calendar, calendar_of
from bayes_xl.forecasting.choices import Choices
from bayes_xl.forecasting.dates import has_dates_as_text, read_dates
from bayes_xl.immutable import immutable
from bayes_xl.table import Column, Table

_RECENT = ((1900, 2100), (18264, 73051))  # as years, and from 1950 as Excel's dates


@immutable
class Timeline:
    """A column of dates, with each row's period on the calendar that they follow."""

    column: Column | None  # None where the rows are simply in order
    calendar: Calendar
    positions: np.ndarray


@immutable
class Columns:
    timeline: Timeline
    value: Column
    predictors: list[Column]
    by: Column | None


def assign_columns(table: Table, choices: Choices) -> Columns:
    """Take the dates, then the values, then the predictors from the columns that no option names."""
    by, value = (_named(table, name) if name else None for name in (choices.by, choices.value))
    predictors = [_named(table, name) for name in choices.predictors or ()]
    taken = [by, value, *predictors]
    free = [column for name in table.columns if (column := _named(table, name)) not in taken]
    if (choices.date or "").casefold() == "none" or (not choices.date and len(free) <= (value is None)):
        timeline = _in_order(table, by)
    else:
        timeline = _first_timeline([_named(table, choices.date)] if choices.date else free, choices)
    free = [column for column in free if column is not timeline.column]
    if not (value or free):
        raise DataError("The data have no values to forecast. Give a column of dates and one of values.")
    value = value or next((column for column in free if not column.is_text), free[0])
    if choices.predictors is None:
        predictors = [column for column in free if column is not value and not column.blank.all()]
    return Columns(timeline, value, predictors, by)


def _named(table: Table, name: str) -> Column:
    if isinstance(found := table.find(name), Column):
        return found
    remedy = suggest(name, table.columns) or f" The headers are {listing(table.columns)}."
    raise DataError(f'There is no column "{name}".{remedy}')


def _in_order(table: Table, by: Column | None) -> Timeline:
    """Number each series' rows from the top. An empty row is a missing period of a lone series."""
    if by is None:
        lines = next((column.lines for column in table.columns.values()), np.zeros(0, np.int64))
        return Timeline(None, NUMBERED, lines - lines[:1])
    codes, positions = by.labels().codes, np.zeros(table.rows, np.int64)
    for code in np.unique(codes):
        positions[codes == code] = np.arange((codes == code).sum())
    return Timeline(None, NUMBERED, positions)


def _first_timeline(candidates: list[Column], choices: Choices) -> Timeline:
    """Read the first column that plainly holds dates, or else the first of all."""
    plain = (column for column in candidates if _looks_like_dates(column))
    return _timeline(next(plain, candidates[0]), choices.gaps == "zero")


def _looks_like_dates(column: Column) -> bool:
    """Whether a column has dates as text, or runs mostly in order through a calendar of recent times."""
    try:
        dates = read_dates(column)
    except DataError:
        return has_dates_as_text(column)
    dates = dates[~np.isnan(dates)]
    distinct, steps = np.unique(dates), np.diff(dates)
    if len(distinct) < 2 or max(np.mean(steps >= 0), np.mean(steps <= 0)) < 0.75:
        return has_dates_as_text(column)
    is_recent = any(first <= distinct[0] and distinct[-1] <= last for first, last in _RECENT)
    calendar = calendar_of(distinct) if is_recent else None
    return bool(calendar and calendar.noun != "period") or has_dates_as_text(column)


def _timeline(column: Column, may_be_sparse: bool) -> Timeline:
    others = "name the column of dates, as in date=Month. If there is none, give date=none."
    try:
        dates = read_dates(column)
    except DataError as error:
        problem = str(error).replace("not a number. Put a number there.", f"not a date. Mend it, or {others}")
        raise DataError(problem) from None
    if np.isnan(dates).any():
        place = column.place(int(np.isnan(dates).argmax()))
        raise DataError(f'The column "{column.name}" has no date in {place}. Fill it in, or delete that row.')
    if (calendar := calendar_of(np.unique(dates), may_be_sparse)) is None:
        raise DataError(
            f'The column "{column.name}" has no dates at regular steps, or lacks over half of them. If a '
            f"date with no row means 0, add gaps=zero. Else total the values by week or month, or {others}"
        )
    return Timeline(column, calendar, calendar.positions(dates))
