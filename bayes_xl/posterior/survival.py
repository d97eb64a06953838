"""The chance that a duration lasts until given times: by a fit, and by Kaplan and Meier's estimate."""

import numpy as np

from bayes_xl import distributions
from bayes_xl.engines.fit import Fit
from bayes_xl.errors import ModelError, OptionError
from bayes_xl.model.predict.censoring import Durations
from bayes_xl.posterior import points
from bayes_xl.posterior.averages import Averages
from bayes_xl.posterior.frame import Frame, percent, refuse_oversized
from bayes_xl.posterior.intervals import draw_quantiles, tails
from bayes_xl.posterior.prediction import complete_rows, durations_of, outcome_of, scenario_of
from bayes_xl.table import Table


def survival(fit: Fit, times: np.ndarray, newdata: Table | None = None, prob: float | None = None) -> Frame:
    """Give each new row's chance to last until each time, or else the average of the fit's rows from 0."""
    family = distributions.FAMILIES.get(outcome_of(fit).family)
    if family is None or family.support.whole or not family.log_ccdf:
        raise ModelError(
            'SURVIVAL needs a fit of durations, such as BAYESGLM("Surv(months, left) ~ plan", ...).'
        )
    if not times.size or not (np.isfinite(times) & (times >= family.support.lower)).all():
        raise OptionError("The times must be numbers, 0 or more, counted from each row's own start.")
    ends = tails(prob or fit.options.prob)
    headers = ["time", "survival", *map(percent, ends)]
    if newdata is None:
        draws = average_survival(fit, times)
        return Frame(headers, [times, draws.mean(axis=0), *np.quantile(draws, ends, axis=0)])
    refuse_oversized(newdata.rows * len(times), 5, "Give fewer rows or times.")
    complete, notes = complete_rows(fit, newdata)
    rows = newdata.take(complete)
    scenario, count = scenario_of(fit, rows, None)
    known = durations_of(fit, rows) or Durations(np.full(rows.rows, np.nan), np.zeros(rows.rows, bool))
    points.prepare_for(rows.rows * count * len(times))
    chances_of = scenario.survival(times, known.floors)

    def summarised(block: slice) -> np.ndarray:
        chances = np.moveaxis(chances_of(block), 0, -1)  # (rows, times, draws)
        has_ended = (~np.isnan(known.times) & ~known.is_running)[block, None]
        mean, spread = chances.mean(axis=-1), draw_quantiles(chances.reshape(-1, count), ends)
        found = [mean, *np.where(np.isnan(mean), np.nan, spread.reshape(2, *mean.shape))]
        return np.where(has_ended, times < known.times[block, None], found)

    table = np.full((3, newdata.rows, len(times)), np.nan)
    table[:, complete] = points.by_blocks(summarised, rows.rows, count * len(times), "Predicting")
    lines = next(iter(newdata.columns.values())).lines - newdata.top + 1
    columns = [np.repeat(lines, len(times)), np.tile(times, newdata.rows), *table.reshape(3, -1)]
    return Frame(["row", *headers], columns, [*scenario.notes, *notes])


def average_survival(
    fit: Fit, times: np.ndarray, rows: np.ndarray | None = None, draws: int | None = None
) -> np.ndarray:
    """Draw the share of the fit's rows that last until each time, as (draws, times)."""
    return Averages(fit, rows, draws, (lambda scenario: scenario.survival(times), len(times))).at({})


def kaplan_meier(times: np.ndarray, has_ended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each distinct time, and the estimated share that outlasts it."""
    distinct, which = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(which)[::-1])[::-1]
    return distinct, np.cumprod(1 - np.bincount(which, has_ended) / at_risk)


def watched_until(known: Durations, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw when the watch on each row would have stopped, as (count, rows), to censor simulations alike.

    That is known for a censored row. For one that ended it came later, as it did for the censored rows.
    """
    times, still_watched = kaplan_meier(known.times, known.is_running)
    before = np.append(1.0, still_watched)[np.searchsorted(times, known.times)]
    shares = before * rng.random((count, len(before)))
    drawn = np.append(times, np.inf)[np.searchsorted(-still_watched, -shares)]
    return np.where(known.is_running, known.times, drawn)
