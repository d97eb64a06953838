"""A forecast tried on the end of its own past, against the naive one that repeats the last season."""

from dataclasses import replace

import numpy as np

from bayes_xl.engines.options import Options
from bayes_xl.forecasting.paths import outlook_of
from bayes_xl.forecasting.seasons import usable
from bayes_xl.forecasting.series import FEWEST_VALUES, Problem, Series
from bayes_xl.immutable import immutable
from bayes_xl.posterior.intervals import tails

Array = np.ndarray

_FOLDS = 3  # for one series. Several give enough cases with one each


@immutable
class Backtest:
    """Each held-back period that has a value, with what was forecast for it from earlier periods alone."""

    periods: int  # in each stretch that was held back
    stretches: int  # of each series
    positions: Array  # on the calendar
    actual: Array
    naive: Array
    low: Array
    median: Array
    high: Array

    @property
    def error(self) -> float:
        return float(np.abs(self.actual - self.median).mean())

    @property
    def naive_error(self) -> float:
        return float(np.abs(self.actual - self.naive).mean())

    @property
    def inside(self) -> int:
        return int(((self.low <= self.actual) & (self.actual <= self.high)).sum())


def naive_season(problem: Problem) -> int:
    """Give the number of periods after which the naive forecast repeats itself."""
    seasons = usable(problem.seasons, max((series.past for series in problem.series), key=len))
    return round(seasons[0]) if seasons else 1


def backtest(problem: Problem, options: Options) -> Backtest | None:
    """Forecast the last stretches of each past, keeping at least half of it. None if all are too short."""
    longest = max(len(series.past) for series in problem.series)
    periods = max(min(problem.horizon, longest // 4), 1)
    folds = min(_FOLDS if len(problem.series) == 1 else 1, longest // (2 * periods))
    rows, stretches = [], 0
    for whole in problem.series:
        series = whole
        for fold in range(1, folds + 1):
            series = series.shortened(periods)
            loses_season = usable(problem.seasons, series.past) != usable(problem.seasons, whole.past)
            if np.count_nonzero(~np.isnan(series.past)) < FEWEST_VALUES or (loses_season and fold > 1):
                break
            earlier = replace(problem, start=problem.start - fold * periods, horizon=periods)
            ends = tails(options.prob)
            found = np.quantile(outlook_of(earlier, series, options).paths, (ends[0], 0.5, ends[1]), axis=0)
            naive = _naive(series, naive_season(problem))
            rows.append(np.vstack([earlier.start + np.arange(periods), series.actual, naive, found]))
            stretches = max(stretches, fold)
    table = np.hstack(rows[::-1] or [np.empty((6, 0))])
    positions, actual, naive, low, median, high = table[:, ~np.isnan(table[1])]
    if not len(positions):
        return None
    return Backtest(periods, stretches, positions.astype(int), actual, naive, low, median, high)


def _naive(series: Series, season: int) -> Array:
    """Repeat the latest value seen at each point of the season, or failing that the latest of all."""
    seen = np.flatnonzero(~np.isnan(series.past))
    latest = np.full(season, series.past[seen[-1]])
    for at in seen.tolist():
        latest[at % season] = series.past[at]
    return np.asarray(latest[(len(series.past) + np.arange(len(series.actual))) % season])
