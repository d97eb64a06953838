"""Pareto-smoothed importance sampling (Vehtari et al. 2024, JMLR 25), for many rows at once.

ArviZ smooths one row at a time and raises on ties, so this is a compiled version, tested against it.
"""

import math

import numpy as np

from bayes_xl.engines.jit import exp, inner, kernel, log, smaller
from bayes_xl.posterior.selection import centre_and_spread, select

Array = np.ndarray

_LEAST_TAIL = 5
_PRIOR_DRAWS, _PRIOR_SHAPE = 10, 0.5  # the paper's weak prior on k
_LARGEST_LOG = 600.0  # of a product that can't overflow


def reliable_below(draws: int) -> float:
    """Give the largest Pareto k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(max(draws, 2)), 0.7)


def leave_one_out(log_likelihood: Array, efficiency: float) -> tuple[Array, Array]:
    """Estimate each row's log predictive density when left out, and its Pareto k, from (rows, draws).

    `efficiency` is the effective number of draws over their number.
    """
    rows, draws = log_likelihood.shape
    length = int(3 * math.sqrt(draws / efficiency)) if draws * efficiency > 225 else draws // 5
    # The importance ratios are scaled so that the largest is 1.
    (least, total), largest = np.empty((2, rows)), np.empty((rows, length + 1))
    _find_ratios(np.ascontiguousarray(log_likelihood, float), np.empty(draws + 1), least, total, largest)
    if length < _LEAST_TAIL:
        return least - np.log(total / draws), np.full(rows, np.inf)
    largest.sort()
    cutoff, tail = largest[:, :1], largest[:, 1:]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(tail - cutoff)
        levels = np.log1p(-(np.arange(length) + 0.5) / length)
        smoothed = np.minimum(cutoff + (scale / shape)[:, None] * np.expm1(-shape[:, None] * levels), 1)
        gain = (smoothed / tail).sum(axis=1)
    # No curve fits a tail of ties, which is harmless, or one that underflows, which is hopeless.
    fitted = np.isfinite(gain)
    shape = np.where(fitted, shape, np.where(tail[:, 0] > 1e-3, 0, np.inf))
    # A raw ratio times its likelihood is the same for every draw, so only the tail needs weighing.
    weighed = draws - length + np.where(fitted, gain, length)
    total += np.where(fitted, (smoothed - tail).sum(axis=1), 0)
    return least + np.log(weighed / total), shape


def pareto_k(log_ratios: Array) -> float:
    """Estimate the Pareto shape of independent draws' importance ratios."""
    if np.ptp(log_ratios) < 1e-3:  # only rounding has a tail
        return 0.0
    return float(leave_one_out(-log_ratios[None], 1)[1][0])


@kernel
def _find_ratios(log_likelihood: Array, work: Array, least: Array, total: Array, largest: Array) -> None:
    """Find each row's least log likelihood, the sum of its ratios, and the largest of them in any order."""
    score = 0.0
    for row in range(len(log_likelihood)):
        x, tail = log_likelihood[row], largest[row]
        lowest, ratios = math.inf, 0.0
        for i in range(len(x)):
            lowest = smaller(lowest, x[i])
        for i in range(len(x)):
            ratios += exp(lowest - x[i])
        least[row], total[row] = lowest, ratios
        mean, spread = centre_and_spread(x)
        cutoff = select(x, len(tail) - 1, mean + score * spread, spread)[0]
        score, count = (cutoff - mean) / spread, np.uintp(0)
        for i in range(len(x)):  # with no branch to mispredict
            work[count] = x[i]
            count += np.uintp(x[i] < cutoff)
        for i in range(len(tail)):
            tail[i] = exp(lowest - (work[i] if i < count else cutoff))


def _fit_pareto(excess: Array) -> tuple[Array, Array]:
    """Estimate the shape and scale of each sorted row, as Zhang and Stephens (2009) do."""
    length = excess.shape[1]
    candidates = 30 + int(math.sqrt(length))
    spacing = 1 - np.sqrt(candidates / (np.arange(candidates) + 0.5))
    theta = 1 / excess[:, -1:] + spacing / (3 * excess[:, int(length / 4 + 0.5) - 1, None])
    _find_shapes(theta, excess, np.empty(candidates), shapes := np.zeros_like(theta))
    profile = length * (np.log(-theta / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    best = (theta * weights).sum(axis=1) / weights.sum(axis=1)
    shape = np.log1p(-best[:, None] * excess).mean(axis=1)
    return (length * shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (length + _PRIOR_DRAWS), -shape / best


@inner
def _add_log_products(theta: Array, excess: Array, products: Array, weight: float, out: Array) -> None:
    for j in range(len(theta)):
        products[j] = 1.0
    for i in range(len(excess)):
        for j in range(len(theta)):
            products[j] *= 1 - theta[j] * excess[i]
    for j in range(len(theta)):
        out[j] += weight * log(products[j])


@kernel
def _find_shapes(theta: Array, excess: Array, work: Array, out: Array) -> None:
    """Average log(1 - theta * excess) for each of a row's rising thetas, as a few logs of long products."""
    length = excess.shape[1]
    for row in range(len(theta)):
        own, top = theta[row], excess[row, length - 1]
        extreme = abs(log(1 - own[0] * top)) + abs(log(1 - own[len(own) - 1] * top))
        step = int(min(_LARGEST_LOG / extreme, length)) if extreme < _LARGEST_LOG else 1
        for start in range(0, length, step):
            _add_log_products(own, excess[row, start : start + step], work, 1 / length, out[row])
