"""Order statistics without sorting: a few passes count the numbers below a guess, and improve the guess.

A pass moves nothing and has no branches, so it works on whole vectors.
"""

import math

import numpy as np

from bayes_xl.engines.jit import inner, kernel, larger, smaller

Array = np.ndarray

_LEAST_NUMBERS, _LEAST_LENGTH, _MOST_RANKS = 50_000, 256, 8  # otherwise sorting is as quick
_SMOOTH_PASSES = 6  # after these, every other guess is one of the numbers, whatever their distribution


def order_statistics(rows: Array, ranks: Array) -> Array:
    """Give `np.sort(rows)[:, ranks]`. A rank costs nothing if it follows the one before."""
    if rows.size < _LEAST_NUMBERS or rows.shape[1] < _LEAST_LENGTH or len(ranks) > _MOST_RANKS:
        return np.sort(rows)[:, ranks]
    found = np.empty((len(rows), len(ranks)))
    _fill(np.ascontiguousarray(rows, float), np.asarray(ranks, np.int64), np.zeros(len(ranks)), found)
    return found


@inner
def _split(x: Array, low: float, threshold: float, high: float) -> tuple[int, float, float]:
    """Count the numbers up to `threshold`, and find the nearest on each side of it, from `low` to `high`."""
    count, below, above = 0, low, high
    for i in range(len(x)):
        count += x[i] <= threshold
        below = larger(below, x[i] if x[i] <= threshold else low)
        above = smaller(above, x[i] if x[i] > threshold else high)
    return count, below, above


@inner
def select(x: Array, rank: int, guess: float, spread: float) -> tuple[float, float]:
    """Find the number of this rank, counted from 0, and the next. NaN counts as infinity.

    Only the time depends on `guess`, and on `spread`, which is about the numbers' standard deviation.
    """
    low, high, under, up_to = -math.inf, math.inf, 0, len(x)  # the counts below `low`, and up to `high`
    gap, passes = 0.6 * spread / min(rank + 1, len(x) - rank), 0  # between neighbours
    while low < high:
        if not low <= guess < high or (passes > _SMOOTH_PASSES and passes % 2):
            guess = low
            for i in range(len(x)):
                if low < x[i] < high:
                    guess = x[i]
                    break
        count, below, above = _split(x, low, guess, high)
        if count == rank + 1:
            return below, above
        if count > rank:
            high, up_to = below, count
        else:
            low, under = above, count
        if under and up_to < len(x):
            guess = low + (high - low) * (rank + 0.5 - under) / max(up_to - under - 1, 1)
        else:
            guess = (below if count > rank else above) + (rank + 1 - count) * gap
            gap *= 2
        passes += 1
    return high, high


@kernel
def _fill(rows: Array, ranks: Array, scores: Array, out: Array) -> None:
    """Guess each row's order statistics from `scores`, which are the last row's in standard units."""
    for row in range(len(rows)):
        x, rank, known, own, following = rows[row], -2, rows.shape[1], 0.0, 0.0
        mean = spread = 0.0
        for i in range(len(x)):
            mean += x[i]
        mean /= len(x)
        for i in range(len(x)):
            spread += abs(x[i] - mean)
        spread *= 1.25 / len(x)  # a standard deviation that outliers sway less
        if math.isnan(mean):
            for i in range(len(x)):
                known -= math.isnan(x[i])
        for at in range(len(ranks)):
            if not rank <= ranks[at] <= rank + 1:
                rank = ranks[at]
                own, following = select(x, rank, mean + scores[at] * spread, spread)
                scores[at] = (own - mean) / spread
            out[row, at] = math.nan if ranks[at] >= known else own if ranks[at] == rank else following
