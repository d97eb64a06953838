"""Pareto-smoothed importance sampling (Vehtari et al. 2024, JMLR 25), for many rows at once.

ArviZ smooths one row at a time and raises on ties, so this is a compiled version, tested against it.
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import exp, expm1, inner, kernel, larger, log, log1p, smaller
from bayes_xl.posterior.selection import select

Array = np.ndarray

_LEAST_TAIL = 5
_PRIOR_DRAWS, _PRIOR_SHAPE = 10, 0.5  # the paper's weak prior on k
_LARGEST_LOG = 600.0  # of a product that can't overflow


def reliable_below(draws: int) -> float:
    """Give the largest Pareto k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(max(draws, 2)), 0.7)


def leave_one_out(log_likelihood: Array, efficiency: float) -> Array:
    """Give each row's log predictive density, that when the row is left out, and its Pareto k.

    `log_likelihood` is (rows, draws), and `efficiency` is the effective number of draws over their number.
    """
    rows, draws = log_likelihood.shape
    length = int(3 * math.sqrt(draws / efficiency)) if draws * efficiency > 225 else draws // 5
    found, largest = np.empty((3, rows)), np.empty((rows, length + 1))
    least, totals = np.empty((2, rows))
    _find_ratios(np.ascontiguousarray(log_likelihood), np.empty(draws + 1), found[0], least, totals, largest)
    if length < _LEAST_TAIL:
        found[1], found[2] = least - np.log(totals / draws), np.inf
        return found
    largest.sort()
    work = np.empty(length), np.empty((3, 30 + int(math.sqrt(length))))
    _smooth(largest, draws, totals, np.log1p(-(np.arange(length) + 0.5) / length), work, found[1], found[2])
    found[1] += least
    return found


def pareto_k(log_ratios: Array) -> float:
    """Estimate the Pareto shape of independent draws' importance ratios."""
    if np.ptp(log_ratios) < 1e-3:  # only rounding has a tail
        return 0.0
    return float(leave_one_out(-log_ratios[None], 1)[2, 0])


@kernel
def _find_ratios(block: Array, work: Array, lppd: Array, least: Array, totals: Array, largest: Array) -> None:
    """Find the importance ratios of each row's log likelihoods, scaled by the `least` so that none exceeds 1.

    `totals` gets their sum, and `largest` as many of the largest as it has room for, in any order.
    """
    score = 0.0  # where the last row's tail began, in standard units
    for row in range(len(block)):
        x, tail = block[row], largest[row]
        lowest, highest, mean, spread, ratios, inverses = math.inf, -math.inf, 0.0, 0.0, 0.0, 0.0
        for i in range(len(x)):
            lowest, highest, mean = smaller(lowest, x[i]), larger(highest, x[i]), mean + x[i]
        mean /= len(x)
        for i in range(len(x)):
            ratio = exp(lowest - x[i])
            ratios, inverses, spread = ratios + ratio, inverses + 1 / ratio, spread + abs(x[i] - mean)
        level, spread = lowest, 1.25 * spread / len(x)
        if highest - lowest > _LARGEST_LOG:  # then the inverses overflow
            level, inverses = highest, 0.0
            for i in range(len(x)):
                inverses += exp(x[i] - highest)
        lppd[row] = level + log(inverses / len(x)) if math.isfinite(mean) else math.nan
        least[row], totals[row] = lowest, ratios
        cutoff = select(x, len(tail) - 1, mean + score * spread, spread)[0]
        score, count = (cutoff - mean) / spread, np.uintp(0)
        for i in range(len(x)):  # with no branch to mispredict
            work[count] = x[i]
            count += np.uintp(x[i] < cutoff)
        for i in range(len(tail)):
            tail[i] = exp(lowest - (work[i] if i < count else cutoff))


@kernel
def _smooth(
    largest: Array, draws: int, totals: Array, levels: Array, work: Any, out: Array, ks: Array
) -> None:
    """Replace each sorted tail by a Pareto curve's quantiles, and find the log of the weighted likelihood.

    `levels` has the logs of those quantiles' upper probabilities.
    """
    excess, candidates = work
    for row in range(len(largest)):
        cutoff, tail = largest[row, 0], largest[row, 1:]
        for i in range(len(tail)):
            excess[i] = tail[i] - cutoff
        shape, scale = _fit_pareto(excess, candidates)
        # A raw ratio times its likelihood is the same for every draw, so only the tail needs weighing.
        weighed, total = float(draws), totals[row]
        for i in range(len(tail)):
            smoothed = cutoff + scale / shape * expm1(-shape * levels[i])
            smoothed = 1.0 if smoothed > 1 else smoothed
            weighed, total = weighed + smoothed / tail[i] - 1, total + smoothed - tail[i]
        if not math.isfinite(weighed):
            # No curve fits a tail of ties, which is harmless, or one that underflows, which is hopeless.
            weighed, total, shape = draws, totals[row], 0.0 if tail[0] > 1e-3 else math.inf
        out[row], ks[row] = log(weighed / total), shape


@inner
def _fit_pareto(excess: Array, work: Array) -> tuple[float, float]:
    """Estimate the shape and scale of sorted numbers, as Zhang and Stephens (2009) do.

    `work` has three rows, with a column for each candidate value of their theta.
    """
    length, thetas, shapes, profile = len(excess), work[0], work[1], work[2]
    top, quartile = excess[length - 1], excess[int(length / 4 + 0.5) - 1]
    for j in range(len(thetas)):
        thetas[j] = 1 / top + (1 - math.sqrt(len(thetas) / (j + 0.5))) / (3 * quartile)
    _mean_logs(thetas, excess, profile, shapes)
    peak, weights, best, shape = -math.inf, 0.0, 0.0, 0.0
    for j in range(len(thetas)):
        profile[j] = length * (log(-thetas[j] / shapes[j]) - shapes[j] - 1)
    for j in range(len(thetas)):
        peak = profile[j] if profile[j] > peak else peak
    for j in range(len(thetas)):
        weight = exp(profile[j] - peak)
        weights, best = weights + weight, best + weight * thetas[j]
    best /= weights
    for i in range(length):
        shape += log1p(-best * excess[i])
    return (shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (length + _PRIOR_DRAWS), -shape / length / best


@inner
def _mean_logs(thetas: Array, excess: Array, products: Array, out: Array) -> None:
    """Average log(1 - theta * excess) for each of the rising thetas, as a few logs of long products."""
    length, top = len(excess), excess[len(excess) - 1]
    extreme = abs(log(1 - thetas[0] * top)) + abs(log(1 - thetas[len(thetas) - 1] * top))
    step = int(min(_LARGEST_LOG / extreme, length)) if extreme < _LARGEST_LOG else 1
    for j in range(len(thetas)):
        out[j] = 0.0
    for start in range(0, length, step):
        some = excess[start : start + step]
        for j in range(len(thetas)):
            product = 1.0
            for i in range(len(some)):
                product *= 1 - thetas[j] * some[i]
            products[j] = product
        for j in range(len(thetas)):
            out[j] += log(products[j]) / length
