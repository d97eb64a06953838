"""The inner loops of Metropolis and Gibbs, compiled once and pointed at any model's machine code.

Both fill `positions` with a draw for every `thin` transitions, until `stop[0]` is set. They add to `tally`,
and write their first moves in `log`, as far as it has rows. `work` has `WORK_ROWS` spare vectors.
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, inner, kernel

Array = np.ndarray

DRAWS, EVALUATIONS, ACCEPTED = range(3)  # the entries of `tally`
# A row of `log` has these, then the current point, then the proposal.
LOG_RATIO, UNIFORM, POINTS = range(3)
WORK_ROWS = 3

_MOST_WIDTHS = 200  # that a slice's interval is stepped out to
_MOST_SHRINKS = 200


@inner
def _log_density(address: int, table: Array, x: Array, tally: Array) -> float:
    """The log density at `x`, which is -inf outside the support. The code computes no gradient."""
    tally[EVALUATIONS] += 1
    value: float = call(address, x, x, table)
    return value if value < math.inf else -math.inf


@inner
def _write(log: Array, row: int, first: int, x: Array) -> None:
    if row < len(log):
        for i in range(len(x)):
            log[row, first + i] = x[i]


@kernel
def metropolis(
    address: int,
    table: Array,
    rng: Any,
    start: Array,
    factor: Array,
    thin: int,
    stop: Array,
    work: Array,
    positions: Array,
    tally: Array,
    log: Array,
) -> None:
    """Propose a normal jump, and take it if a uniform draw is below the ratio of the densities.

    The jump is the lower triangular `factor` times standard normals. A single row stands for a diagonal.
    """
    size = len(start)
    x, proposal, noise = work[0], work[1], work[2]
    _write(work, 0, 0, start)
    height = _log_density(address, table, x, tally)
    for move in range(len(positions) * thin):
        if stop[0]:
            return
        for i in range(size):
            noise[i] = rng.standard_normal()
            jump = factor[0, i] * noise[i]
            if len(factor) > 1:
                jump = 0.0
                for j in range(i + 1):
                    jump += factor[i, j] * noise[j]
            proposal[i] = x[i] + jump
        proposed_height, uniform = _log_density(address, table, proposal, tally), rng.random()
        if move < len(log):
            log[move, LOG_RATIO], log[move, UNIFORM] = proposed_height - height, uniform
            _write(log, move, POINTS, x)
            _write(log, move, POINTS + size, proposal)
        if uniform < math.exp(proposed_height - height):
            x, proposal, height = proposal, x, proposed_height
            tally[ACCEPTED] += 1
        if (move + 1) % thin == 0:
            _write(positions, move // thin, 0, x)
            tally[DRAWS] += 1


@inner
def _slice(
    address: int, table: Array, rng: Any, x: Array, i: int, height: float, width: float, tally: Array
) -> float:
    """Draw `x[i]` from its full conditional by stepping out and shrinking (Neal 2003). Returns its height."""
    level, current = height - rng.standard_exponential(), x[i]
    left = current - width * rng.random()
    right = left + width
    leftward = int(_MOST_WIDTHS * rng.random())
    for _ in range(leftward):
        x[i] = left
        if _log_density(address, table, x, tally) <= level:
            break
        left -= width
    for _ in range(_MOST_WIDTHS - 1 - leftward):
        x[i] = right
        if _log_density(address, table, x, tally) <= level:
            break
        right += width
    for _ in range(_MOST_SHRINKS):
        x[i] = left + (right - left) * rng.random()
        found: float = _log_density(address, table, x, tally)
        if found > level:
            return found
        if x[i] < current:
            left = x[i]
        else:
            right = x[i]
    x[i] = current  # only rounding leaves a slice so thin
    return height


@kernel
def gibbs(
    address: int,
    table: Array,
    rng: Any,
    start: Array,
    widths: Array,
    thin: int,
    stop: Array,
    work: Array,
    positions: Array,
    tally: Array,
    log: Array,
) -> None:
    """Draw each coordinate in turn, given all the others. `widths` is one row, of their rough ranges."""
    size, x = len(start), work[0]
    _write(work, 0, 0, start)
    height = _log_density(address, table, x, tally)
    for sweep in range(len(positions) * thin):
        for i in range(size):
            if stop[0]:
                return
            _write(log, sweep * size + i, POINTS, x)
            height = _slice(address, table, rng, x, i, height, widths[0, i], tally)
            _write(log, sweep * size + i, POINTS + size, x)
        if (sweep + 1) % thin == 0:
            _write(positions, sweep // thin, 0, x)
            tally[DRAWS] += 1
