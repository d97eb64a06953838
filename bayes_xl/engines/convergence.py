"""Rank-normalised split R-hat, bulk ESS and tail ESS (Vehtari et al. 2021), as Stan and ArviZ define them."""

import functools
import math
from statistics import NormalDist

import numpy as np

from bayes_xl.engines.jit import inner, kernel, larger, smaller
from bayes_xl.engines.records import Convergence
from bayes_xl.engines.threads import Workers

Array = np.ndarray

_TAIL = 0.05
_BLOCK_NUMBERS = 64_000  # a block of quantities stays in the cache
_TASK_BLOCKS = 16
_MOST_SHORT_KEYS = 2**13  # draws. More leave too few of 32 bits beside their positions
_MERGES = 8
_MOST_MOVES = 8  # for each draw
_EXACT_LAGS = 1024  # later autocorrelations are sampled, so that long unmixed chains take no quadratic time
_ROUNDING = 4e-15  # a quantity that varies by less is a constant, like the diagonal of a correlation matrix


def summarise(draws: Array, cores: int | None = None) -> Convergence:
    """Compute R-hat and the effective sample sizes. `draws` is shaped (chains, draws, quantities)."""
    chains, length, count = draws.shape
    half = length // 2
    results = np.full((count, 3), np.nan)
    if half < 2:
        return Convergence(*results.T)
    total = 2 * chains * half
    scores = _normal_scores(total)
    width = max(1, _BLOCK_NUMBERS // total)

    def summarise_part(part: range) -> None:
        work, places = np.empty((3, total + 2)), np.empty((4, total + _MERGES), np.uint32)
        room = np.empty((width, total), np.uint32 if total <= _MOST_SHORT_KEYS else np.uint64)
        for first in part[::width]:
            series = _split(draws[:, :, first : min(first + width, part.stop)])
            keys, bits = room[: len(series)], (total - 1).bit_length()
            _rough_keys(series, bits, min(8 * keys.itemsize - bits, 31), keys)
            keys.sort()
            if not _summarise(series, keys, bits, half, scores, work, places, results[first:]):
                keys[:] = np.argsort(series)
                _summarise(series, keys, bits, half, scores, work, places, results[first:])

    if count <= width:
        summarise_part(range(count))
    else:
        step = width * min(max(count // (8 * width), 1), _TASK_BLOCKS)
        with Workers(cores) as workers:
            parts = (range(count)[first : first + step] for first in range(0, count, step))
            workers.run(summarise_part, parts, "Checking convergence")
    return Convergence(*results.T.copy())


def ess_mean(draws: Array) -> Array:
    """The effective size for estimating each quantity's mean: of the draws themselves, not their ranks."""
    sizes = np.full(draws.shape[2], np.nan)
    if draws.shape[1] >= 4:
        _mean_sizes(_split(draws).copy(), draws.shape[1] // 2, sizes)
    return sizes


def _split(draws: Array) -> Array:
    """A row for each quantity, with the halves of its chains end to end."""
    chains, length, count = draws.shape
    half, by_quantity = length // 2, draws.transpose(2, 0, 1)
    if length % 2:
        by_quantity = np.delete(by_quantity, half, axis=2)
    return np.ascontiguousarray(by_quantity, float).reshape(count, 2 * chains * half)


@kernel
def _rough_keys(series: Array, bits: int, precision: int, keys: Array) -> None:
    """Make integers that sort nearly as each row does, with each number's position in their last `bits`.

    Sorting those is ten times quicker than `argsort`.
    """
    for k in range(len(series)):
        values, own, low, high, spoilt = series[k], keys[k], math.inf, -math.inf, 0.0
        for i in range(len(values)):
            low, high, spoilt = smaller(low, values[i]), larger(high, values[i]), spoilt + 0 * values[i]
        scale = (2.0**precision - 1) / (high - low + spoilt)
        for i in range(len(values)):
            level = (values[i] - low) * scale if 0 < scale < math.inf else 0.0
            own[i] = np.int64(np.int32(level)) << bits | i


@functools.lru_cache(maxsize=2)
def _normal_scores(total: int) -> Array:
    """Blom's scores for the ranks 1, 1.5, 2, ... `total`. Tied draws share the mean of their ranks."""
    shares = (1 + np.arange(total) / 2 - 3 / 8) / (total + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), float, total)
    return np.concatenate([lower, -lower[-2::-1]])


@inner
def _rank_normalise(ascending: Array, order: Array, scores: Array, firsts: Array, out: Array) -> None:
    """Give each draw its rank's normal score. The loops have no branches, as ties can't be predicted."""
    total, ties = len(order), 0
    for place in range(total - 1):
        ties += ascending[place] == ascending[place + 1]
    if not ties:
        for place in range(total):
            out[order[place]] = scores[2 * place]
        return
    first, last = 0, total - 1
    firsts[0] = 0
    for place in range(1, total):
        first = first if ascending[place] == ascending[place - 1] else place
        firsts[place] = first
    later = ascending[last]
    for place in range(total - 1, -1, -1):
        last = last if ascending[place] == later else place
        later = ascending[place]
        out[order[place]] = scores[np.uintp(firsts[place]) + np.uintp(last)]


@inner
def _fold(fenced: Array, order: Array, belows: Array, distances: Array, folded_order: Array) -> None:
    """Sort the distances from the median, by merging the draws below it with those above.

    `fenced` has the sorted draws between -inf and inf. Each step of a merge waits for the last, so several
    merges take turns, and `belows` holds their places.
    """
    half, at = len(order) // 2, np.uintp  # an unsigned index needs no test for being negative
    median, steps = (fenced[half] + fenced[half + 1]) / 2, -(-2 * half // _MERGES)
    for merge in range(_MERGES):
        first = min(merge * steps, 2 * half - steps)
        fewest, most = max(first - half, 0), min(first, half)  # of the first distances, that lie below
        while fewest < most:
            taken = (fewest + most) // 2
            is_taken = median - fenced[half - taken] < fenced[half + first - taken] - median
            fewest, most = (taken + 1, most) if is_taken else (fewest, taken)
        belows[merge] = half - fewest
    for step in range(steps):
        for merge in range(_MERGES):
            below, place = np.int64(belows[merge]), min(merge * steps, 2 * half - steps) + step
            down, up = median - fenced[at(below)], fenced[at(below + place + 1)] - median
            distances[at(place)] = smaller(down, up)
            folded_order[at(place)] = order[at(below - 1 + (down >= up) * (place + 1))]
            belows[merge] = below - (down < up)


@inner
def _autocovariance(centred: Array, length: int, lag: int) -> float:
    total = 0.0
    for start in range(0, len(centred), length):
        early, late = centred[start : start + length - lag], centred[start + lag : start + length]
        for i in range(len(early)):
            total += early[i] * late[i]
    return total / len(centred)


@inner
def _centre(series: Array, length: int) -> tuple[float, float]:
    """Centre each chain in place. Returns the variance within chains, and the estimate from all of them."""
    chains = len(series) // length
    grand_mean = between = 0.0
    for number in range(chains):
        chain = series[number * length : (number + 1) * length]
        mean = 0.0
        for i in range(length):
            mean += chain[i]
        mean /= length
        for i in range(length):
            chain[i] -= mean
        between += (mean - grand_mean) ** 2 * number / (number + 1)
        grand_mean += (mean - grand_mean) / (number + 1)
    spread = _autocovariance(series, length, 0)
    return spread * length / (length - 1), spread + between / (chains - 1)


@inner
def _effective_size(centred: Array, length: int, within: float, pooled: float) -> float:
    """Sums pairs of autocorrelations while they stay positive, and makes them decrease (Geyer 1992)."""
    total = len(centred)
    if pooled == 0.0:
        return float(total)
    time, ceiling, even, lag = -1.0, math.inf, 1.0, 0
    while True:
        if lag:
            even = 1.0 - (within - _autocovariance(centred, length, lag)) / pooled
        pair = even + 1.0 - (within - _autocovariance(centred, length, lag + 1)) / pooled
        pairs = 1 + 16 * (lag // _EXACT_LAGS)
        if pair <= 0.0 or lag + 2 * pairs + 2 >= length:
            time += even if pair >= 0.0 else max(even, 0.0)
            return total / max(time, 1.0 / math.log10(total))
        ceiling = min(ceiling, pair)
        time += 2.0 * pairs * ceiling
        lag += 2 * pairs


@kernel
def _mean_sizes(series: Array, length: int, out: Array) -> None:
    for k in range(len(series)):
        within, pooled = _centre(series[k], length)
        if pooled < math.inf:
            out[k] = _effective_size(series[k], length, within, pooled)


@inner
def _finish_sorting(ascending: Array, order: Array) -> bool:
    """Sort nearly sorted numbers by insertion. Returns False if that would take long."""
    moves = 0
    for place in range(len(order) - 1):
        if ascending[place + 1] < ascending[place]:
            value, position, at = ascending[place + 1], order[place + 1], place + 1
            while at and value < ascending[at - 1]:
                ascending[at], order[at] = ascending[at - 1], order[at - 1]
                at -= 1
            ascending[at], order[at] = value, position
            moves += place + 1 - at
            if moves > _MOST_MOVES * len(order):
                return False
    return True


@kernel
def _summarise(
    series: Array, keys: Array, bits: int, length: int, scores: Array, work: Array, places: Array, out: Array
) -> bool:
    """Fill `out` with the checks of each row of `series`. Returns False unless `keys` nearly sort them."""
    total, fenced = series.shape[1], work[0]
    fenced[0], fenced[total + 1] = -math.inf, math.inf
    ascending, distances, scored = fenced[1 : total + 1], work[1, :total], work[2, :total]
    order, folded_order, firsts, belows = places[0, :total], places[1, :total], places[2], places[3]
    for k in range(len(series)):
        values, spoilt = series[k], 0.0
        for i in range(total):
            order[i] = np.int64(keys[k, i]) & (1 << bits) - 1
            spoilt += 0 * values[i]
        if spoilt:
            continue
        for i in range(total):
            ascending[i] = values[order[i]]
        if not _finish_sorting(ascending, order):
            return False
        if not _ROUNDING * abs(ascending[0]) < ascending[total - 1] - ascending[0] < math.inf:
            continue

        _rank_normalise(ascending, order, scores, firsts, scored)
        within, pooled = _centre(scored, length)
        out[k, 1] = _effective_size(scored, length, within, pooled)

        _fold(fenced, order, belows, distances, folded_order)
        _rank_normalise(distances, folded_order, scores, firsts, scored)
        folded_within, folded_pooled = _centre(scored, length)
        out[k, 0] = math.sqrt(max(pooled / within, folded_pooled / folded_within if folded_pooled else 0.0))

        out[k, 2] = math.inf
        for share in (_TAIL, 1.0 - _TAIL):
            quantile = ascending[int(share * (total - 1))]
            for i in range(total):
                scored[i] = values[i] <= quantile
            within, pooled = _centre(scored, length)
            out[k, 2] = min(out[k, 2], _effective_size(scored, length, within, pooled))
    return True
