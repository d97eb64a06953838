"""A table as series on a regular calendar, each split into its past and the periods to forecast."""

from dataclasses import replace

import numpy as np

from bayes_xl import limits
from bayes_xl.engines.records import Record
from bayes_xl.errors import DataError, OptionError, counted, listing
from bayes_xl.forecasting.calendars import Calendar
from bayes_xl.forecasting.choices import Choices
from bayes_xl.forecasting.columns import Columns, assign_columns
from bayes_xl.forecasting.dates import read_dates
from bayes_xl.immutable import immutable
from bayes_xl.table import Column, Table
from bayes_xl.table.column import show
from bayes_xl.table.python_data import column_from_python

Array = np.ndarray

FEWEST_VALUES = 4


@immutable
class Series(Record):
    """One series, with a row for each period from its first value to the end of the horizon."""

    name: str  # its label under `by`, or else ""
    first: int  # the calendar's number for its first period
    past: Array  # NaN where missing
    actual: Array  # what happened in each period of the horizon, or NaN
    predictors: Array  # (periods, predictors), NaN in the periods that have no value to explain

    def shortened(self, periods: int) -> "Series":
        """Hold back the last periods of the past as the horizon, for a backtest."""
        past, actual = self.past[:-periods], self.past[-periods:]
        return replace(self, past=past, actual=actual, predictors=self.predictors[: len(self.past)])


@immutable
class Problem(Record):
    """What is to be forecast. All the series share one calendar and one horizon."""

    calendar: Calendar
    seasons: tuple[float, ...]
    start: int  # the calendar's number for the first period of the horizon
    horizon: int
    series: tuple[Series, ...]
    value: str  # the header of the values
    by: str  # that of the series' names, or ""
    predictors: tuple[str, ...]
    draws: int
    choices: str  # the options that led to it, as they would be typed

    @property
    def dates(self) -> Array:
        return self.calendar.dates(self.start + np.arange(self.horizon))


def read_problem(table: Table, horizon: int | None, choices: Choices) -> tuple[Problem, list[str]]:
    """Read the series in a table, with notes on what is missing or was left out."""
    columns = assign_columns(table, choices)
    calendar, positions, values = (
        columns.timeline.calendar,
        columns.timeline.positions,
        columns.value.numbers(),
    )
    if (is_known := ~np.isnan(values)).sum() < FEWEST_VALUES:
        raise _too_short(columns.value.name, int(is_known.sum()), "")
    start = _start(calendar, positions[is_known], choices)
    seasons = calendar.seasons if choices.period is None else (choices.period,) * (choices.period >= 2)
    ahead = int(positions.max()) + 1 - start  # rows that are held back, or that wait for their values
    horizon = horizon or (ahead if ahead > 0 else _usual_horizon(seasons, start - int(positions.min())))
    periods = start + horizon - int(positions.min())
    limits.refuse_above(periods, limits.ROWS, "The dates span {} periods", "Look for a mistyped date.")
    names, predictors = _predictors(columns.predictors, is_known & (positions < start))
    found, notes, short = [], list(table.notes), []
    for name, rows in _groups(columns).items():
        rows = rows[positions[rows] < start + horizon]
        fitted = positions[rows[is_known[rows] & (positions[rows] < start)]]
        count = len(fitted if choices.repeats == "error" else np.unique(fitted))  # repeats are refused below
        if count < FEWEST_VALUES:
            short.append((name, count))
            continue
        first = int(fitted.min())
        rows = rows[positions[rows] >= first]
        laid, mask = _laid_out(columns, choices, rows, values, first, start + horizon)
        _require_predictors(columns, rows, first, start, ~np.isnan(laid), name)
        explaining = np.full((len(laid), len(names)), np.nan)
        explaining[mask] = _means(positions[rows] - first, predictors[rows], len(laid))[mask]
        found.append(Series(name, first, laid[: start - first], laid[start - first :], explaining))
    if not found:
        when = f" before {calendar.label(start)}" * (choices.start is not None)
        raise _too_short(short[0][0] or columns.value.name, short[0][1], when)
    if short:
        notes.append(f"Left out, with under {FEWEST_VALUES} values: {listing(name for name, _ in short)}.")
    if columns.timeline.column is None and choices.period is None:
        notes.append("With no dates, no season was looked for. If there is one, give it, as in period=12.")
    elif not calendar.has_dates and calendar.noun != "year" and choices.period is None:
        notes.append("The periods are only numbered, so no season was looked for. Give one, as in period=12.")
    by = columns.by.name if columns.by else ""
    problem = Problem(
        calendar,
        seasons,
        start,
        horizon,
        tuple(found),
        columns.value.name,
        by,
        names,
        choices.draws,
        choices.text,
    )
    return problem, [*notes, *_missing_notes(problem)]


def _too_short(name: str, count: int, when: str) -> DataError:
    return DataError(
        f'"{name}" has {counted(count, "value")}{when}, and a forecast needs at least {FEWEST_VALUES}. '
        "Give a longer history, with a row for each period."
    )


def _usual_horizon(seasons: tuple[float, ...], past: int) -> int:
    """Choose whole short seasons that come to at least 8 periods, but no more than half of the past."""
    season = round(seasons[0]) if seasons else 6
    return max(min(season * -(-8 // season) if seasons else season, past // 2), 1)


def _start(calendar: Calendar, known: Array, choices: Choices) -> int:
    """Number the first period to forecast: that of the option `from`, or the one after the last value."""
    if choices.start is None:
        return int(known.max()) + 1
    try:
        (date,) = read_dates(column_from_python("from", [choices.start]))
    except DataError:
        date = np.nan
    if calendar.has_dates and 1000 <= date < 3000 and date < calendar.dates(known.min(keepdims=True))[0]:
        (date,) = read_dates(column_from_python("from", [f"{date:.0f}-01"]))  # a year
    start = calendar.first_from(date) if abs(date) < 1e7 else known.min()
    if not known.min() < start <= known.max() + 1:
        example = f"{calendar.dates(known.max(keepdims=True))[0]:.15g}"
        raise OptionError(
            f'The option from is "{show(choices.start)}". Give a {calendar.noun} after '
            f"{calendar.label(int(known.min()))} and up to {calendar.label(int(known.max()))}, written like "
            f"from={'2024-01-31' if calendar.has_dates else example}."
        )
    return int(start)


def _groups(columns: Columns) -> dict[str, Array]:
    if columns.by is None:
        return {"": np.arange(len(columns.value))}
    codes, names = columns.by.labels()
    if (codes < 0).any():
        place = columns.by.place(int(codes.argmin()))
        raise DataError(f'The column "{columns.by.name}" is blank in {place}. Name the series in every row.')
    order = np.argsort(codes, kind="stable")
    return dict(zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True))


def _laid_out(
    columns: Columns, choices: Choices, rows: Array, values: Array, first: int, end: int
) -> tuple[Array, Array]:
    """Give one series' value in each period, and say which periods have a row."""
    timeline = columns.timeline
    at = timeline.positions[rows] - first
    counts = np.bincount(at, minlength=end - first)
    if choices.repeats == "error" and timeline.column and counts.max() > 1:
        one, other = rows[at == (counts > 1).argmax()][:2].tolist()
        raise DataError(
            f"The data have {timeline.calendar.label(int(timeline.positions[one]))} more than once, in "
            f"{timeline.column.place(one)} and {timeline.column.place(other)}. To add up such rows, give "
            "repeats=sum. If a column names several series, give its header, as in by=Store. If the year "
            "and the month are in two columns, join them into one with DATE."
        )
    laid = _means(at, values[rows, None], end - first)[:, 0]  # a blank leaves its period's total unknown
    laid *= counts if choices.repeats == "sum" else 1
    if choices.gaps == "zero":
        last = timeline.positions[~np.isnan(values)].max() - first
        laid[(counts == 0) & (np.arange(len(laid)) <= last)] = 0
    return laid, counts > 0


def _means(at: Array, values: Array, periods: int) -> Array:
    totals, counts = np.zeros((periods, values.shape[1])), np.bincount(at, minlength=periods)[:, None]
    np.add.at(totals, at, values)
    return np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)


def _predictors(columns: list[Column], is_fitted: Array) -> tuple[tuple[str, ...], Array]:
    """Make the predictors numbers. A column of labels gets a 0 or 1 for each but its commonest."""
    found: dict[str, Array] = {}
    for column in columns:
        if not column.is_text:
            found[column.name] = column.numbers()
            continue
        codes, labels = column.labels()
        remedy = "Leave that column out."
        limits.refuse_above(len(labels), limits.COEFFICIENTS, f'"{column.name}" has {{}} labels', remedy)
        usual = np.bincount(codes[is_fitted & (codes >= 0)], minlength=1).argmax()
        found |= {f"{column.name}: {label}": codes == at for at, label in enumerate(labels) if at != usual}
    return tuple(found), np.array(list(found.values()), float).reshape(len(found), len(is_fitted)).T


def _require_predictors(
    columns: Columns, rows: Array, first: int, start: int, has_value: Array, name: str
) -> None:
    """Refuse a predictor that is unknown in a period that is fitted or forecast."""
    at, calendar = columns.timeline.positions[rows] - first, columns.timeline.calendar
    is_needed = has_value | (np.arange(len(has_value)) >= start - first)
    for column in columns.predictors:
        if len(blanks := rows[column.blank[rows] & is_needed[at]]):
            problem = f"is blank in {column.place(int(blanks[0]))}. Fill it in"
        elif len(absent := np.setdiff1d(np.flatnonzero(is_needed), at)):
            problem = (
                f"has no value for {calendar.label(first + int(absent[0]))}{f' of {name}' * bool(name)}. Add "
                f'a row for each {calendar.noun} to forecast, with "{columns.value.name}" left blank'
            )
        else:
            continue
        raise DataError(
            f'"{column.name}" was taken as a predictor of "{columns.value.name}", but it {problem}. To do '
            "without predictors, give predictors=none; to forecast another column, name it with value=."
        )


def _missing_notes(problem: Problem) -> list[str]:
    gaps = [(each, at) for each in problem.series for at in np.flatnonzero(np.isnan(each.past)).tolist()]
    if not gaps:
        return []
    calendar, (series, at) = problem.calendar, gaps[0]
    where = calendar.label(series.first + at) + f" of {series.name}" * bool(series.name)
    if len(gaps) == 1:
        return [f"{where[0].upper()}{where[1:]} has no value, and counts as missing."]
    return [
        f"{counted(len(gaps), calendar.noun)} have no value and count as missing, the first being {where}."
    ]
