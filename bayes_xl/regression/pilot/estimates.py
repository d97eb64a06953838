"""What the likelihood alone says about the size of each of a formula's parameters."""

from collections.abc import Sequence

import numpy as np

from bayes_xl.errors import listing
from bayes_xl.immutable import immutable
from bayes_xl.regression.design.matrix import Predictor
from bayes_xl.regression.pilot.exact import refuse_exact_fit
from bayes_xl.regression.pilot.likelihood import Array
from bayes_xl.regression.pilot.newton import Maximum, maximise
from bayes_xl.regression.pilot.pooled import pool
from bayes_xl.regression.pilot.problem import GroupTerm, Problem, Rows
from bayes_xl.regression.pilot.variants import Inflation

_ROWS, _ROWS_A_COLUMN = 4000, 10  # that are enough, unless they leave a coefficient open
_GROUPS = 200  # that those rows are spread over, where there are more


@immutable
class Estimate:
    value: float  # for the intercept, measured from the problem's level
    error: float | None  # None where the data set no limit; `value` is then the least that fits well


@immutable
class Estimates:
    coefficients: dict[Predictor, Estimate]
    cutpoints: list[Estimate]
    sds: dict[str, float]  # by group term
    dispersion: float | None  # sigma squared, or 1 over the shape or phi; None with no rows to spare
    separation: list[str]  # a note, if there is any


def estimate(problem: Problem, terms: Sequence[GroupTerm]) -> Estimates:
    """Fit by maximum likelihood, on no more rows than it takes. Refuses an outcome that has no noise."""
    order = _order_of_rows(len(problem.offset), terms)
    order = order[problem.is_used[order]]
    sample = np.sort(order[: _ROWS + _ROWS_A_COLUMN * len(problem.scales)])
    if problem.take(sample[:1]).likelihood.needs_noise:
        refuse_exact_fit(problem, terms, sample)
    while True:
        rows = problem.take(sample)
        top = maximise(rows, len(sample))
        if not len(more := _rows_that_bear_on(top.open_directions, problem, order, sample)):
            break
        sample = np.union1d(sample, more)
    has_spare = rows.likelihood.can_separate or len(sample) > top.settled.shape[1]
    perfect = [term for term in terms if _separates(term, problem)]
    terms = [term for term in terms if term not in perfect]
    pooled = pool(rows, top, terms, problem.unit, len(sample)) if terms and has_spare else None
    final, slopes = pooled or top, len(problem.predictors)
    values = np.where(top.is_open, top.coefficients, final.coefficients)
    if problem.family.name == "student" and rows.matrix.size:
        inner = _without_far_rows(problem, rows).coefficients
        values = np.where(np.abs(inner) > np.abs(values), inner, values)
    values /= problem.scales
    values[slopes:] += problem.start[slopes:]
    found = [
        Estimate(float(value), None if is_open or not has_spare else float(error))
        for value, error, is_open in zip(values, final.errors / problem.scales, top.is_open, strict=True)
    ]
    return Estimates(
        dict(zip(problem.predictors, found, strict=False)),
        found[slopes:],
        pooled.sds if pooled else {},
        final.likelihood.dispersion if has_spare else None,
        _separation(problem, top, perfect),
    )


def _without_far_rows(problem: Problem, rows: Rows) -> Maximum:
    """Fit without the furthest tenth of rows, which sway least squares but which Student's t may ignore."""
    distances = np.abs(rows.matrix - np.median(rows.matrix, axis=0)).max(axis=1)
    inner = rows.sources[distances <= np.quantile(distances, 0.9)]
    return maximise(problem.take(inner), len(inner))


def _order_of_rows(count: int, terms: Sequence[GroupTerm]) -> Array:
    """Shuffle the rows so that the first few thousand have several from each group that they touch."""
    random = np.random.default_rng(0)
    if count <= _ROWS or not terms:
        return random.permutation(count)
    codes = max((term.codes for term in terms), key=np.max)
    groups = int(codes.max()) + 1
    by_row = random.random(count) * count / _ROWS
    return np.argsort(np.maximum(random.random(groups)[codes] * groups / _GROUPS, by_row * _GROUPS / groups))


def _rows_that_bear_on(directions: Array, problem: Problem, order: Array, sample: Array) -> Array:
    """Find further rows that change along the open directions, at most a few times as many as were used."""
    found = np.zeros(0, int)
    if not directions.size:
        return found
    unused = order[~np.isin(order, sample)]
    for start in range(0, len(unused), len(sample)):
        rows = problem.take(unused[start : start + len(sample)])
        found = np.union1d(found, rows.sources[np.abs(rows.matrix @ directions).max(axis=1) > 1e-6])
        if len(found) > 2 * len(sample):
            break
    return found


def _separates(term: GroupTerm, problem: Problem) -> bool:
    """Tell whether each of a term's groups has several outcomes and only one answer, such as all yes."""
    y, sizes = problem.outcome.values, problem.outcome.sizes
    if problem.family.name not in ("binomial", "ordinal") or np.ptp(term.values):
        return False
    answers = y / np.maximum(sizes, 1)
    seen = np.zeros(term.codes.max() + 1)
    seen[term.codes] = answers
    return bool(len(seen) < sizes.sum() and not (answers % 1).any() and (seen[term.codes] == answers).all())


def _separation(problem: Problem, top: Maximum, terms: Sequence[GroupTerm]) -> list[str]:
    if not terms and not top.is_separated:
        return []
    if isinstance(top.likelihood, Inflation):
        return [
            "In some or all rows the counts show no extra zeros, or nothing else, so the chance of an extra "
            "zero rests on the prior there."
        ]
    label, sways = problem.outcome.label, np.abs(top.coefficients) * top.is_open
    slopes = {p.label: sway for p, sway in zip(problem.predictors, sways, strict=False) if p.parts}
    causes = [name for name, sway in slopes.items() if sway > 0.2 * max(slopes.values())]
    causes += [term.name.removeprefix("sd_") for term in terms]
    varies = np.ptp(problem.outcome.values / np.maximum(problem.outcome.sizes, 1)) > 0
    what = f'{listing(causes, 4)} can predict "{label}" perfectly in some or all rows'
    return [
        f"There is separation: {what if causes and varies else f'{label} never varies'}. The data put no "
        "upper limit on such an effect, so its size rests on the prior."
    ]
