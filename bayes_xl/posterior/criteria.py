"""WAIC, LOO and DIC. The pointwise likelihood is streamed, a block of rows at a time."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bayes_xl.engines import elements
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.jit import exp, kernel, larger, log
from bayes_xl.errors import FitError, OptionError, listing
from bayes_xl.immutable import immutable
from bayes_xl.model import Values
from bayes_xl.posterior import points, psis
from bayes_xl.posterior.frame import Frame
from bayes_xl.posterior.prediction import outcome_of

_GRID_CELLS = 20_000  # the most that a row's likelihood is averaged over
_MEAN, _VARIANCE, _LOG_MEAN_EXP = range(3)


@immutable
class Score:
    """A criterion, row by row."""

    lppd: np.ndarray
    penalty: np.ndarray
    pareto_k: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def deviance(self) -> np.ndarray:
        return -2 * (self.lppd - self.penalty)


def standard_error(by_row: np.ndarray) -> float:
    """Estimate the standard error of the rows' sum."""
    return float(np.sqrt(len(by_row) * by_row.var()))


def waic(fit: Fit) -> Frame:
    score = waic_score(fit)
    return Frame.record(
        WAIC=float(score.deviance.sum()),
        lppd=float(score.lppd.sum()),
        penalty=float(score.penalty.sum()),
        std_err=standard_error(score.deviance),
        **({"status": " ".join(score.notes)} if score.notes else {}),
    )


def loo(fit: Fit) -> Frame:
    score = loo_score(fit)
    return Frame.record(
        LOO=float(score.deviance.sum()),
        elpd=float(score.deviance.sum() / -2),
        penalty=float(score.penalty.sum()),
        std_err=standard_error(score.deviance),
        max_pareto_k=None if score.pareto_k is None else float(score.pareto_k.max()),
        status=" ".join(score.notes) or "ok",
    )


def dic(fit: Fit) -> Frame:
    """The penalty is the mean deviance less the deviance at the parameters' means."""
    values, weights = points.cells(fit, _GRID_CELLS)
    mean = -2 * _by_row(fit, values, partial(_moments, weights))[_MEAN].sum()
    centre = {name: np.average(array, axis=0, weights=weights)[None] for name, array in values.items()}
    at_centre = -2 * _by_row(fit, centre, np.transpose).sum()
    return Frame.record(
        DIC=float(2 * mean - at_centre), deviance=float(mean), penalty=float(mean - at_centre)
    )


def waic_score(fit: Fit) -> Score:
    values, weights = points.cells(fit, _GRID_CELLS)
    _, penalty, lppd = _by_row(fit, values, partial(_moments, weights))
    return Score(lppd, penalty, None, fit.model.scoring_notes)


def loo_score(fit: Fit) -> Score:
    if fit.grid and fit.grid.given:
        # A given grid holds every value that is allowed, so reweighting it is exact.
        _refuse_lone_vetoes(fit, fit.grid.given.log_likelihood)
        values, weights = points.cells(fit, _GRID_CELLS)
        lppd = _by_row(fit, values, partial(_moments, weights))[_LOG_MEAN_EXP]
        surprise = _by_row(fit, values, lambda block: _moments(weights, -block))[_LOG_MEAN_EXP]
        return Score(lppd, lppd + surprise, None, fit.model.scoring_notes)
    values, efficiency = points.equal_draws(fit), _efficiency(fit)
    lppd, elpd, pareto_k = _by_row(fit, values, lambda block: psis.leave_one_out(block, efficiency))
    notes = fit.model.scoring_notes + _rows_at_fault(fit, pareto_k, points.count(values))
    return Score(lppd, lppd - elpd, pareto_k, notes)


def _refuse_lone_vetoes(fit: Fit, log_likelihood: np.ndarray) -> None:
    """A point that just one row rules out has no weight to raise when that row is left out."""
    from bayes_xl.engines.grid.surface import Surface

    require_data(fit)
    outcome, values = outcome_of(fit), points.take(fit.values, np.isneginf(log_likelihood))
    if points.count(values):
        allowed = Surface(fit.model).log_prior(elements.flatten(fit.model.parameters, values)) > -np.inf
        values = points.take(values, allowed)
    if not (count := points.count(values)):
        return
    vetoes, positions = np.zeros(count, int), np.zeros(count, int)
    score = fit.model.scorer(values)
    for rows in points.row_blocks(len(outcome.values), count, "Scoring rows"):
        is_impossible = ~(score(rows) > -np.inf)
        vetoes += is_impossible.sum(axis=1)
        positions += is_impossible @ np.arange(rows.start, rows.stop)
    for row in positions[vetoes == 1]:
        raise FitError(
            f"Only the outcome in {outcome.places(int(row))} rules out some of the grid's points, "
            "so LOO can't leave it out. Use a grid without end points such as p=0, or WAIC."
        )


def require_data(fit: Fit) -> None:
    if fit.options.prior_only:
        raise OptionError("This fit has prior_only, so it has not seen the data. Fit without that option.")


def _by_row(fit: Fit, values: Values, summarise: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Summarise the log likelihoods, given as (rows, points), into (summaries, rows).

    A row's first summary must be finite only if all its log likelihoods are. Equal rows are scored once.
    """
    require_data(fit)
    outcome = outcome_of(fit)
    alike, distinct = fit.model.distinct_outcomes()
    points.prepare_for(len(distinct) * points.count(values))
    score = fit.model.scorer(values)

    def work(part: slice) -> np.ndarray:
        rows = distinct[part]
        found = summarise(np.ascontiguousarray(score(rows).T))
        if not (is_finite := np.isfinite(found[0])).all():
            row = int(rows[~is_finite].min())
            remedy = "Use ULAM." if fit.engine == "quap" else "Check that value and the model."
            raise FitError(
                f"The outcome in {outcome.places(row)} is impossible at some of the fit's points, "
                f"so it can't be scored. {remedy}"
            )
        return found

    return points.by_blocks(work, len(distinct), points.count(values), "Scoring rows")[:, alike]


def _moments(weights: np.ndarray | None, block: np.ndarray) -> np.ndarray:
    """Compute each row's mean, its variance, and the log of its exponential's mean."""
    found, count = np.empty((3, len(block))), block.shape[1]
    _fill_moments(
        block, np.full(count, 1 / count) if weights is None else np.ascontiguousarray(weights), found
    )
    return found


@kernel
def _fill_moments(block: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(block)):
        x, mean, peak, variance, scaled = block[row], 0.0, -math.inf, 0.0, 0.0
        for i in range(len(x)):
            mean += weights[i] * x[i]
            peak = larger(peak, x[i])
        for i in range(len(x)):
            variance += weights[i] * (x[i] - mean) ** 2
            scaled += weights[i] * exp(x[i] - peak)
        out[_MEAN, row], out[_VARIANCE, row], out[_LOG_MEAN_EXP, row] = mean, variance, peak + log(scaled)


def _efficiency(fit: Fit) -> float:
    """Effective draws over draws, averaged over the reported elements as in ArviZ."""
    if fit.chains == 1:
        return 1.0
    from bayes_xl.engines.convergence import ess_mean

    positions, draws = range(len(points.labels(fit))), points.count(fit.values)

    def sizes(block: slice) -> np.ndarray:
        columns = points.elements(fit, fit.values, positions[block])
        return ess_mean(columns.reshape(fit.chains, -1, columns.shape[1]))

    return float(np.nanmean(points.by_blocks(sizes, len(positions), draws, "Scoring rows"))) / draws


def _rows_at_fault(fit: Fit, pareto_k: np.ndarray, draws: int) -> tuple[str, ...]:
    limit = psis.reliable_below(draws)
    faulty = np.flatnonzero(pareto_k > limit)
    if not faulty.size:
        return ()
    places = outcome_of(fit).places
    worst_first = faulty[np.argsort(-pareto_k[faulty], kind="stable")]
    named = listing(f"{places(row)} (k = {pareto_k[row]:.2f})" for row in worst_first.tolist())
    return (
        f"Pareto k is above {limit:.2g} for {len(faulty):,} of {len(pareto_k):,} rows, so LOO is unreliable: "
        f"{named}. Such a row sways the fit: check it, or try a family with heavier tails.",
    )
