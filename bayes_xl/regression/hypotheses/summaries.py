"""Unlabelled summaries at the foot of a list, such as an AVERAGE with a STDEV below it."""

from collections.abc import Iterator

import numpy as np

from bayes_xl.errors import listing
from bayes_xl.table import Column
from bayes_xl.table.arithmetic import Statistic, row_chance
from bayes_xl.table.totals import AS_OPTION, DoubtfulTotalsError, TotalsChoice

_FOOT = 6  # the most summaries that are looked for
_UNLIKELY = 0.05  # the chance that a datum lies where a match with a statistic has been found
_LEAST = 3  # numbers above them
_TELLING: tuple[Statistic, ...] = (
    np.sum,
    np.mean,
    np.std,
    np.var,
    lambda x: x.std(ddof=1),
    lambda x: x.var(ddof=1),
    lambda x: x.std(ddof=1) / np.sqrt(len(x)),
)
_ORDINARY: tuple[Statistic, ...] = (np.median, np.min, np.max, len)  # which data often equal by chance


def possible_foot(column: Column) -> np.ndarray:
    """Find the most last rows that start with a statistic of the rest, or that may all be rounded ones."""
    for above, foot in _splits([column]):
        is_each = all(_matches(column, row, above, (*_TELLING, *_ORDINARY), rounded=True) for row in foot)
        if is_each or _matches(column, foot[0], above, _TELLING):
            return foot
    return np.zeros(0, int)


def without_summaries(columns: list[Column], choice: TotalsChoice | None) -> tuple[list[Column], list[str]]:
    """Refuse last rows whose numbers are all statistics of those above, or leave them out if told to.

    They must be exact, and one must be a sum, an average or a spread that is unlikely to be a datum.
    """
    for above, foot in () if choice == "keep" else _splits(columns):
        if 2 * len(foot) > len(above):  # a few small numbers have most others among their statistics
            continue
        cells = [(column, row) for row in foot for column in columns if not column.blank[row]]
        if all(_matches(*cell, above, (*_TELLING, *_ORDINARY)) for cell in cells) and any(
            _is_telling(*cell, above) for cell in cells
        ):
            places = listing((column.place(row) for column, row in cells), most=4)
            if choice is None:
                raise DoubtfulTotalsError(
                    f"What is in {places} may be a summary of the numbers above, such as their average, and "
                    f"not data. Add {AS_OPTION.format('drop')} to leave it out, or "
                    f"{AS_OPTION.format('keep')} to use it."
                )
            return [column.take(np.arange(above[-1] + 1)) for column in columns], [left_out(places)]
    return columns, []


def left_out(places: str) -> str:
    return f"The summary in {places} was left out."


def _splits(columns: list[Column]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Part the filled rows into those above and a foot, starting with the longest foot."""
    rows = np.flatnonzero(~np.all([column.blank for column in columns], axis=0))
    for size in range(min(_FOOT, len(rows) - _LEAST), 0, -1):
        yield rows[:-size], rows[-size:]


def _is_telling(column: Column, row: int, above: np.ndarray) -> bool:
    """Whether a cell is a sum, average or spread, and has too many decimals or too exact a match for data."""
    matched = [statistic for statistic in _TELLING if _matches(column, row, above, (statistic,))]
    if matched and _is_finer(column.values[row], column.values[above]):
        return True
    chances = (row_chance([column.values], row, above, statistic, True) for statistic in matched)
    return any(chance is not None and chance < _UNLIKELY for chance in chances)


def _matches(
    column: Column, row: int, above: np.ndarray, statistics: tuple[Statistic, ...], rounded: bool = False
) -> bool:
    """Whether a cell is one of some statistics. It may be rounded if it has more decimals than the data."""
    shown, numbers = column.values[row], column.values[above]
    if not np.isfinite(shown) or len(numbers := numbers[np.isfinite(numbers)]) < _LEAST:
        return False
    slack = 0.5 * 10.0 ** -_decimals(shown) * (rounded or _is_finer(shown, numbers)) + 1e-12 * abs(shown)
    with np.errstate(all="ignore"):
        return any(abs(statistic(numbers) - shown) <= slack for statistic in statistics)


def _decimals(number: float) -> int:
    return next((count for count in range(10) if round(float(number), count) == number), 10)


def _is_finer(shown: float, numbers: np.ndarray) -> bool:
    """Whether a number has more decimals than any of the others."""
    return all(_decimals(each) < _decimals(shown) for each in numbers[np.isfinite(numbers)][:500])
