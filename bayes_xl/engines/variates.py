"""Kernels that draw many random numbers at once. Their loops have no branches, so they work on vectors.

Each takes a random `key`, and hashes it with a position to make a uniform number (SplitMix64; Steele, Lea
and Flood 2014). A kernel that proposes writes NaN for a rejected draw.
"""

import math

import numpy as np

from bayes_xl.engines.jit import exp, inner, kernel, lgamma, log, log1p

Array = np.ndarray

SMALL_MEAN = 60.0  # counts below this mean are quicker to find by adding up probabilities. At least 10
CHUNK = 128  # counts that are added up side by side

_STEP, _MIX, _REMIX = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_INVERSES = 1 / np.arange(1, 257)  # of every count that a small mean can give
_BELOW_ONE = 1 - 1e-12  # so that rounded probabilities always add up to more


@inner
def _uniform(key: int, position: int) -> float:
    """Make a number strictly between 0 and 1."""
    bits = np.uint64(key) + np.uint64(position) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _REMIX
    return float((np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52)


@kernel
def uniforms(key: int, out: Array) -> None:
    for i in range(len(out)):
        out[i] = _uniform(key, i)


def fill_normals(key: int, out: Array) -> None:
    """Fill a vector with standard normal numbers."""
    half = len(out) // 2
    _normal_pairs(key, out[:half], out[half : 2 * half])
    if len(out) % 2:
        _normal_pairs(key ^ 1, out[-1:], np.empty(1))


@kernel
def _normal_pairs(key: int, first: Array, second: Array) -> None:
    """Fill two vectors of one length by Box and Muller's method."""
    for i in range(len(first)):
        angle, sine = (_uniform(key, 2 * i) - 0.5) * (math.pi / 2), 0.0
        for coefficient in _SINE:
            sine = sine * angle * angle + coefficient
        sine *= angle
        cosine = math.sqrt(1 - sine * sine)
        for _ in range(2):  # from a quarter of the circle to all of it
            sine, cosine = 2 * sine * cosine, 1 - 2 * sine * sine
        radius = math.sqrt(-2 * log(_uniform(key, 2 * i + 1)))
        first[i], second[i] = radius * sine, radius * cosine


@kernel
def propose_gammas(key: int, shapes: Array, out: Array) -> None:
    """Turn the normal draws in `out` into gamma ones of shape 1 or more (Marsaglia and Tsang 2000)."""
    for i in range(len(out)):
        d, z = shapes[i] - 1 / 3, out[i]
        root = 1 + z / math.sqrt(9 * d)
        cube = root * root * root
        is_kept = log(_uniform(key, i)) < z * z / 2 + d * (1 - cube + log(cube))
        out[i] = d * cube if is_kept else math.nan


@inner
def _count_up(work: Array, out: Array) -> None:
    """Add to each count until its probabilities exceed a uniform number.

    The rows of `work` are what is left of that number, the probability of 0, and a and b, where each
    probability is a + b/count times the one before.
    """
    lefts, terms, a, b = work[0], work[1], work[2], work[3]
    done, unfinished = 0, 1
    while unfinished:
        unfinished = 0
        for i in range(len(out)):
            left, term, count = lefts[i], terms[i], out[i]
            for step in range(8):  # several steps for each trip to memory
                left -= term
                term *= a[i] + b[i] * _INVERSES[done + step]
                count += 1.0 if left > 0 else 0.0
            lefts[i], terms[i], out[i] = left, term, count
            unfinished += left > 0
        done += 8


@kernel
def small_poissons(key: int, rates: Array, work: Array, out: Array) -> None:
    """Draw by inversion, but for rates that aren't small, which get NaN. `work` is 4 by `CHUNK`."""
    for start in range(0, len(out), CHUNK):
        rate, counts = rates[start : start + CHUNK], out[start : start + CHUNK]
        for i in range(len(counts)):
            is_small = rate[i] < SMALL_MEAN
            work[0, i] = _BELOW_ONE * _uniform(key, start + i) if is_small else -math.inf
            work[1, i], work[2, i], work[3, i] = exp(-rate[i]), 0.0, rate[i]
            counts[i] = 0.0 if is_small else math.nan
        _count_up(work, counts)


@kernel
def small_binomials(key: int, sizes: Array, chances: Array, work: Array, out: Array) -> None:
    """Do as `small_poissons` does, for chances up to a half."""
    for start in range(0, len(out), CHUNK):
        stop = start + CHUNK
        size, chance, counts = sizes[start:stop], chances[start:stop], out[start:stop]
        for i in range(len(counts)):
            is_small, odds = size[i] * chance[i] < SMALL_MEAN, chance[i] / (1 - chance[i])
            work[0, i] = _BELOW_ONE * _uniform(key, start + i) if is_small else -math.inf
            work[1, i], work[2, i], work[3, i] = exp(size[i] * log1p(-chance[i])), -odds, odds * (size[i] + 1)
            counts[i] = 0.0 if is_small else math.nan
        _count_up(work, counts)


@inner
def _under_hat(key: int, i: int, a: float, b: float, centre: float, height: float) -> tuple[float, float]:
    """Draw a count from Hörmann's (1993) hat, and the log of a height under the hat there."""
    u = _uniform(key, 2 * i) - 0.5
    margin = 0.5 - abs(u)
    count = np.floor((2 * a / margin + b) * u + centre)
    return count, log(_uniform(key, 2 * i + 1) * height / (a / (margin * margin) + b))


@kernel
def propose_poissons(key: int, rates: Array, out: Array) -> None:
    """Propose counts for rates that aren't small, by Hörmann's transformed rejection."""
    for i in range(len(out)):
        rate = rates[i]
        b = 0.931 + 2.53 * math.sqrt(rate)
        count, level = _under_hat(key, i, 0.02483 * b - 0.059, b, rate + 0.43, 1.1239 + 1.1328 / (b - 3.4))
        out[i] = count if level <= count * log(rate) - rate - lgamma(count + 1) else math.nan


@kernel
def propose_binomials(key: int, sizes: Array, chances: Array, out: Array) -> None:
    """Do as `propose_poissons` does, for chances up to a half."""
    for i in range(len(out)):
        size, chance = sizes[i], chances[i]
        spread, mode = math.sqrt(size * chance * (1 - chance)), np.floor((size + 1) * chance)
        b = 1.15 + 2.53 * spread
        a = 0.0248 * b + 0.01 * chance - 0.0873
        count, level = _under_hat(key, i, a, b, size * chance + 0.5, (2.83 + 5.1 / b) * spread)
        ways = lgamma(mode + 1) + lgamma(size - mode + 1) - lgamma(count + 1) - lgamma(size - count + 1)
        out[i] = count if level <= ways + (count - mode) * log(chance / (1 - chance)) else math.nan
