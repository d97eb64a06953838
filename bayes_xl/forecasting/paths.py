"""The possible futures of one series: choose its models, fit them, and pool their simulated paths."""

import math

import numpy as np

from bayes_xl.engines import streams
from bayes_xl.engines.options import Options
from bayes_xl.errors import FitError, listing
from bayes_xl.forecasting import models
from bayes_xl.forecasting.history import standardised
from bayes_xl.forecasting.models import Member
from bayes_xl.forecasting.runs import Run, run_member
from bayes_xl.forecasting.seasons import usable
from bayes_xl.forecasting.series import Problem, Series
from bayes_xl.immutable import immutable

Array = np.ndarray

_LONGEST_PAST = 2000  # periods. Smoothing has long forgotten earlier ones
_SMALL_COUNT = 20


@immutable
class Outlook:
    """A series' simulated paths, and the fits behind them."""

    series: Series
    paths: Array  # (draws, horizon)
    runs: list[Run]
    predictor_sds: Array  # 0 for one that never varied, and was left out
    notes: list[str]

    @property
    def trusted(self) -> bool:
        return all(run.is_usable for run in self.runs)


def outlook_of(problem: Problem, series: Series, options: Options) -> Outlook:
    """Forecast one series."""
    seen = np.flatnonzero(~np.isnan(series.past))
    kept = seen[seen > seen[-1] - max(_LONGEST_PAST, 4 * min(problem.seasons, default=0))]
    past = series.past[kept[0] : kept[-1] + 1]  # missing periods after it are simulated too
    predictors, sds = standardised(series.predictors[kept[0] :], ~np.isnan(past))
    notes = _notes(problem, past, sds)
    if len(kept) < len(seen):
        notes.append(f"Only the values from {problem.calendar.label(series.first + kept[0])} on were fitted.")
    paths, runs = np.ones((problem.draws, problem.horizon)), []
    for members in _members(past, problem.seasons, predictors):
        every = [run_member(member, options, math.ceil(problem.draws * member.share)) for member in members]
        pooled = [run for run in every if run.is_usable] or every
        if len(pooled) < len(every):
            notes.append("One of the models couldn't be sampled well, and was left out.")
        drawn = np.vstack([run.paths for run in pooled])
        order = streams.for_fit(pooled[0].fit.model, options, "order", series.name).permutation(len(drawn))
        paths *= drawn[np.resize(order, problem.draws), -problem.horizon :]
        runs += pooled
    if not all(run.is_usable for run in runs):
        notes.append("This forecast can't be trusted: the sampler's chains disagree about it. Try iter=4000.")
    if not np.isfinite(paths).all():
        raise FitError("Some paths grow beyond any number within this horizon. Give a shorter one.")
    return Outlook(series, np.rint(paths) + 0.0 if _are_whole(past) else paths, runs, sds, notes)


def _members(past: Array, seasons: tuple[float, ...], predictors: Array) -> list[list[Member]]:
    """Choose the models. Those in one list are pooled, and the lists' paths are multiplied together."""
    seen = past[~np.isnan(past)]
    if seen.min() < 0:
        return [[models.additive(past, seasons, predictors)]]
    if seen.min() == 0 and _are_whole(past) and seen.sum() <= _SMALL_COUNT * np.count_nonzero(seen):
        return [[models.counts(past, seasons, predictors)]]
    sizes = np.where(past > 0, past, np.nan)
    growing = [models.growth(sizes, seasons, predictors), models.reverting(sizes, seasons, predictors)]
    return [growing] if seen.min() > 0 else [growing, [models.occurrence(past, seasons, predictors)]]


def _are_whole(past: Array) -> bool:
    return not np.nansum(past % 1)


def _notes(problem: Problem, past: Array, sds: Array) -> list[str]:
    notes, noun = [], problem.calendar.noun
    if problem.seasons and not usable(problem.seasons, past):
        notes.append(
            f"The past is too short to show a season of {problem.seasons[0]:.0f} {noun}s, so none was fitted."
        )
    if still := [f'"{name}"' for name, sd in zip(problem.predictors, sds, strict=True) if not sd]:
        notes.append(f"Left out, as it never varied in the past: {listing(still)}.")
    return notes
