"""A posterior in a few numbers: precis, covariances, probabilities, and a grid's own table."""

from statistics import NormalDist

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.engines.options import PROB
from bayes_xl.engines.records import Approximation, ShownElements
from bayes_xl.errors import OptionError
from bayes_xl.posterior import points
from bayes_xl.posterior.frame import Frame, percent
from bayes_xl.posterior.intervals import interval, interval_frame, quantiles, tails
from bayes_xl.posterior.points import Sample
from bayes_xl.table import Table

_CHECKS: tuple[str, ...] = ("ess_bulk", "rhat")


def precis(source: Fit | Sample, depth: int | None = None, prob: float | None = None) -> Frame:
    """Mean, sd and interval. Left out, `depth` and `prob` are those of the fit's options."""
    if isinstance(source, Sample):
        prob = prob or PROB
        ends = quantiles(source, tails(prob))
        return _precis(source.labels, *_moments(source.values, source.weights), ends, prob, {})
    return precis_of(source, points.shown(source, depth), prob)


def precis_of(fit: Fit, positions: list[int], prob: float | None = None) -> Frame:
    """Summarise the elements at these positions in `points.labels`."""
    prob = prob or fit.options.prob
    labels = tuple(np.array(points.labels(fit), dtype=object)[positions])
    if fit.approximation:
        return _precis(labels, *_of_quap(fit, fit.approximation, positions, prob), prob, {})
    (cells, cell_weights), (spread, weights) = points.cells(fit), points.weighted(fit)

    def summarised(block: slice) -> np.ndarray:
        columns = points.elements(fit, spread, positions[block])
        has_gaps = fit.engine == "simulate" and bool(np.isnan(columns).any())
        sample = Sample(labels[block], columns, weights, has_gaps=has_gaps)
        if has_gaps:  # the draws in which a cell is an error are left out
            mean, sd = np.hstack([_moments(sample.column(at).values, None) for at in range(columns.shape[1])])
        else:
            own = columns if cells is spread else points.elements(fit, cells, positions[block])
            mean, sd = _moments(own, cell_weights)
        return np.vstack([mean, sd, quantiles(sample, tails(prob))])

    table = points.by_blocks(summarised, len(positions), points.count(spread), "Summarising")
    mean, sd, ends = table[0], table[1], table[2:]
    found = fit.sampling.convergence if fit.sampling else None
    checks = {name: getattr(found, name)[positions] for name in _CHECKS} if found else {}
    return _precis(labels, mean, sd, ends, prob, checks)


def fit_interval(fit: Fit, prob: float, expression: str | None = None) -> Frame:
    """Equal tails. QUAP's parameters get the interval of its precis, free of Monte Carlo error."""
    found = points.sample(fit, expression)
    if fit.approximation and (positions := points.named(fit, expression)):
        return interval_frame(found.labels, _of_quap(fit, fit.approximation, positions, prob)[2], prob)
    return interval(found, prob)


def covariance(fit: Fit) -> Frame:
    """The parameters' covariance matrix, with their names down the first column."""
    positions = list(
        range(sum(len(quantity.labels) for quantity in fit.model.parameters or fit.model.reported))
    )
    if fit.attached(ShownElements):
        positions = points.shown(fit)
    labels = points.labels(fit)
    names = [labels[index] for index in positions]
    if fit.approximation:
        matrix = fit.approximation.covariance[np.ix_(positions, positions)]
    else:
        values, weights = points.cells(fit)
        columns = points.elements(fit, values, positions)
        columns = columns[~np.isnan(columns).any(axis=1)] if fit.engine == "simulate" else columns
        matrix = np.atleast_2d(np.cov(columns, rowvar=False, aweights=weights, ddof=int(weights is None)))
    return Frame(["parameter", *names], [names, *matrix.T])


def probability(fit: Fit, condition: str, extras: Table | None = None) -> np.ndarray:
    """The posterior probability of a condition, or of each element of a condition on a vector."""
    found = points.sample(fit, condition, extras)
    if not np.isin(found.values, (0, 1)).all():
        raise OptionError(f'"{condition}" is not a condition. Compare it with something: "{condition} > 0".')
    return np.minimum(np.average(found.values, axis=0, weights=found.weights), 1)


def grid_table(fit: Fit) -> Frame:
    """Every point of a grid, in the layout of the book's chapter 5."""
    if fit.grid is None or fit.weights is None:
        raise OptionError(f"Only a grid has a table of points. For {fit.engine.upper()}, use DRAWS.")
    labels = fit.grid.axes
    columns = points.elements(fit, fit.values, list(map(points.labels(fit).index, labels))).T
    if given := fit.grid.given:
        likelihood, product = given.log_likelihood, given.log_product
    else:  # seldom asked for, so not kept
        from bayes_xl.engines.grid.surface import Surface

        likelihood, product = Surface(fit.model).parts(columns.T)
    return Frame(
        [*labels, "LL", "Prod", "Prob", "Posterior"],
        [*columns, likelihood, product, np.exp(product - product.max()), fit.weights],
    )


def _moments(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):  # an infinite value, or a single one, has no sd
        mean = np.average(values, axis=0, weights=weights)
        gaps = values - mean
        if weights is None:
            return mean, np.sqrt(np.einsum("ij,ij->j", gaps, gaps) / (len(values) - 1))
        return mean, np.sqrt(np.average(gaps**2, axis=0, weights=weights))


def _of_quap(
    fit: Fit, normal: Approximation, positions: list[int], prob: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Means, sds and intervals: from the normal itself, or for a curved definition from its draws."""
    mean, sd = normal.mode[positions], np.sqrt(np.diagonal(normal.covariance)[positions])
    ends = mean + np.outer([NormalDist().inv_cdf(tail) for tail in tails(prob)], sd)
    if (curved := ~normal.is_normal[positions]).any():
        draws = points.elements(fit, fit.values, np.array(positions)[curved].tolist())
        asked, usual = np.split(quantiles(Sample((), draws), (*tails(prob), *tails(PROB))), 2)
        # A ratio of normals has no moments, and those of its draws are noise. It keeps the mode's.
        moments, width = _moments(draws, None), np.ptp(usual, axis=0)
        is_wild = (moments[1] > width) & (width > 0)
        mean[curved], sd[curved] = np.where(is_wild, (mean[curved], sd[curved]), moments)
        ends[:, curved] = asked
    return mean, sd, ends


def _precis(
    labels: tuple[str, ...],
    mean: np.ndarray,
    sd: np.ndarray,
    ends: np.ndarray,
    prob: float,
    checks: dict[str, np.ndarray],
) -> Frame:
    headers = ["parameter", "mean", "sd", *map(percent, tails(prob)), *checks]
    return Frame(headers, [list(labels), mean, sd, *ends, *checks.values()])
