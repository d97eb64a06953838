"""A log density's curvature, from differences of its gradient, in whatever units its coordinates have."""

from typing import Protocol

import numpy as np

from bayes_xl.engines.metric import Dense, LowRank, Metric

Array = np.ndarray

DENSE_SIZE = 500  # above it, a Hessian costs more than the steps that it saves
_REACH = 0.3  # in standard deviations: wide enough to see past rounding and kinks
_CLOSE_ENOUGH = 25.0  # a measured curvature within this factor of 1 shows that the reach was about right
_ATTEMPTS = 16
_LONGEST_AXIS = 1e10  # times the conditional spreads; past that, a ridge is flat to within rounding
_PROBES = 48
_LANCZOS_STEPS = 50


class Target(Protocol):
    """What the search needs of a `native.Density`."""

    @property
    def cost(self) -> float: ...

    def __call__(self, x: Array, /) -> tuple[float, Array]: ...

    def many(self, points: Array, /) -> tuple[Array, Array | None]: ...


def heights_at(target: Target, points: Array) -> Array:
    """The log density at each row of `points`. It is -inf outside the support, and where it overflows."""
    heights = target.many(points)[0]
    return np.where(np.isfinite(heights), heights, -np.inf)


def gradients_at(target: Target, points: Array) -> Array:
    """The gradient at each row of `points`. It is NaN outside the support."""
    heights, gradients = target.many(points)
    assert gradients is not None
    gradients[~np.isfinite(heights)] = np.nan
    return gradients


def gradient_changes(target: Target, x: Array, steps: Array, reach: float) -> Array:
    """Minus the Hessian times each row of `steps`, at one point `x` or at one for each row."""
    return _differences(target, x, steps, reach)[0]


def _differences(target: Target, x: Array, steps: Array, reach: float) -> tuple[Array, Array]:
    """The gradient's change over each row of `steps`, and the mean height at the two ends of that step."""
    heights, gradients = target.many(np.concatenate([x - reach * steps, x + reach * steps]))
    assert gradients is not None
    gradients[~np.isfinite(heights)] = np.nan
    behind, ahead = gradients[: len(steps)], gradients[len(steps) :]
    changes, levels = (behind - ahead) / (2 * reach), (heights[: len(steps)] + heights[len(steps) :]) / 2
    if np.isfinite(changes).all():
        return changes, levels
    # At the edge of the support, difference on the other side, and count the slope as bending to the edge.
    middle = gradients_at(target, np.atleast_2d(x))
    one_sided = np.where(np.isfinite(behind), behind - middle, middle - ahead) / reach
    bend = middle * np.sign((middle * steps).sum(axis=1, keepdims=True))
    return np.where(np.isfinite(changes), changes, one_sided + bend), levels


def measure(target: Target, x: Array, scales: Array) -> tuple[Metric, Array]:
    """The metric at `x`, and each coordinate's spread given the others, for which `scales` is a guess."""
    return (dense if len(x) <= DENSE_SIZE else _low_rank)(target, x, scales)


def dense(target: Target, x: Array, scales: Array) -> tuple[Dense, Array]:
    """Measure the metric from the whole Hessian, with the axes in rising order of curvature.

    Negative curvature counts by its size, so that Newton's step is always uphill.
    """
    axes, hessian = _calibrated(target, x, np.diag(scales))
    scales = np.diag(axes).copy()
    for stages_left in reversed(range(5)):
        values, vectors = np.linalg.eigh(hessian)
        values = np.maximum(np.abs(values), 1e-6)
        axes = vectors.T @ axes / np.sqrt(values)[:, None]
        excess = np.linalg.norm(axes / scales, axis=1) / _LONGEST_AXIS
        axes /= np.maximum(excess, 1)[:, None]
        if not stages_left or (values[excess < 1] > 1e-3).all():
            break
        # A long, thin ridge is lost in the error of the first differences, so look again along it.
        axes, hessian = _calibrated(target, x, axes, _LONGEST_AXIS / np.linalg.norm(axes / scales, axis=1))
    return Dense(axes.T), scales


def _low_rank(target: Target, x: Array, scales: Array) -> tuple[Metric, Array]:
    """Measure the metric from the Hessian's products with a few vectors, scaling its rows to unit length."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, len(x)))
    for _ in range(_ATTEMPTS):
        changes = gradient_changes(target, x, signs * scales, _REACH) * scales
        lengths = np.nan_to_num(np.sqrt(np.square(changes).mean(axis=0)), nan=1e2)
        scales = scales / np.sqrt(np.clip(lengths, 1e-2, 1e4))
        if np.abs(np.log(lengths + 1e-300)).max() < np.log(2):
            break
    values, directions = extremes(target, x, scales, signs[0])
    return LowRank.pruned(scales, directions, np.maximum(np.abs(values), 1e-12) ** -0.5), scales


def extremes(target: Target, x: Array, scales: Array, vector: Array) -> tuple[Array, Array]:
    """The scaled Hessian's outlying eigenvalues and their directions, by Lanczos's method.

    They are such ridges as that between an intercept and the mean of a thousand groups.
    """
    basis, products = np.zeros((2, _LANCZOS_STEPS, len(x)))
    for step in range(_LANCZOS_STEPS):
        for _ in range(2):
            vector = vector - basis @ vector @ basis
        if not 1e-8 < (length := np.linalg.norm(vector)) < np.inf:
            break
        basis[step] = vector / length
        change = gradient_changes(target, x, basis[step, None] * scales, _REACH / 10)[0]
        products[step] = vector = np.nan_to_num(change * scales, posinf=0, neginf=0)
    values, vectors = np.linalg.eigh((basis @ products.T + products @ basis.T) / 2)
    directions = vectors.T @ basis
    errors = np.linalg.norm(vectors.T @ products - values[:, None] * directions, axis=1)
    found = (errors < 0.1 * np.sqrt(np.abs(values))) & (np.linalg.norm(directions, axis=1) > 0.99)
    return values[found], directions[found]


def _calibrated(target: Target, x: Array, axes: Array, longest: Array | None = None) -> tuple[Array, Array]:
    """Resize each row of `axes` to about one standard deviation. Returns them, and the Hessian along them."""
    size, height = len(axes), target(x)[0]
    if longest is None:
        longest = 1e60 / np.abs(axes).max(axis=1)
    lengths, too_short, too_long = np.ones(size), np.zeros(size), np.full(size, np.inf)
    changes = np.empty_like(axes)  # for each unit of length
    curvatures = np.empty(size)
    unsure = np.arange(size)
    for attempts_left in reversed(range(_ATTEMPTS)):
        tried = lengths[unsure]
        moved, levels = _differences(target, x, axes[unsure] * tried[:, None], _REACH)
        changes[unsure] = moved / tried[:, None]
        found = np.abs((changes[unsure] * axes[unsure]).sum(axis=1)) * tried**2
        # Far too long a step may land on level ground, and only the fall on the way shows that.
        fall = 2 * (height - 1e-9 * abs(height) - levels) / _REACH**2
        found[np.isfinite(fall) & (fall > _CLOSE_ENOUGH) & (found < _CLOSE_ENOUGH)] = 1e4
        curvatures[unsure] = found
        short = (found < 1 / _CLOSE_ENOUGH) & (tried < 0.99 * longest[unsure])
        long = ~(found < _CLOSE_ENOUGH)
        too_short[unsure[short]], too_long[unsure[long]] = tried[short], tried[long]
        unsure = unsure[(short | long) & (too_long[unsure] > 1.5 * too_short[unsure])]
        if not (len(unsure) and attempts_left):
            break
        guess = lengths[unsure] / np.sqrt(_within(curvatures[unsure], 1e8, unknown=1e3))
        low, high = too_short[unsure], too_long[unsure]
        bracketed = (low > 0) & (high < np.inf)
        lengths[unsure] = np.minimum(np.where(bracketed, np.sqrt(low * high), guess), longest[unsure])

    lengths /= np.sqrt(_within(curvatures, _CLOSE_ENOUGH, unknown=1))
    axes = axes * lengths[:, None]
    hessian = (changes * lengths[:, None]) @ axes.T
    hessian = (hessian + hessian.T) / 2
    # Where the support's edge or an overflow hides the curvature, trust the length alone.
    hidden = ~(curvatures < _CLOSE_ENOUGH)
    if hidden.any() or not np.isfinite(hessian).all():
        hidden |= ~np.isfinite(changes).all(axis=1)
        hessian[hidden] = hessian[:, hidden] = 0
        hessian[hidden, hidden] = 1
        hessian[~np.isfinite(hessian)] = 0
    return axes, hessian.clip(-1e30, 1e30)  # beyond, LAPACK may fail


def _within(curvatures: Array, factor: float, unknown: float) -> Array:
    """Keep curvatures within `factor` of 1, and put `unknown` in place of NaN."""
    return np.where(np.isnan(curvatures), unknown, np.minimum(np.maximum(curvatures, 1 / factor), factor))
