"""The No-U-Turn sampler, compiled once and pointed at any model's machine code.

Transitions are Stan's: multinomial sampling along a trajectory that doubles until it turns back, with
the extra checks across subtrees. The recursion is unrolled onto a stack, and nothing is allocated.
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, inner, kernel
from bayes_xl.engines.leapfrog import add, copy, dot, drift, whiten_gradient

Array = np.ndarray

# The columns of `statistics`.
LOG_DENSITY, ENERGY, ACCEPTANCE, STEP, DEPTH, LEAPFROGS, DIVERGENT, OUTSIDE = range(8)
STATISTICS = 8

# `work` holds triples of vectors. A state is a position, its gradient and a momentum. A subtree on the
# stack is its first and last momenta and the sum of them all.
_POSITION, _GRADIENT, _MOMENTUM = range(3)
_FIRST, _LAST, _SUM = range(3)
_BACK, _FRONT, _CHOSEN, _CANDIDATE, _SCRATCH, _STACK = range(6)

_DIVERGENCE = 1000.0  # Stan's threshold for the error in energy
_CALM = 5.0  # an error in energy that a stable integrator stays within
_LARGEST_LOG_WEIGHT = 600.0  # keeps sums of weights finite


def workspace(size: int, max_depth: int) -> Array:
    return np.zeros((_STACK + max_depth + 2, 3, size))


@inner
def _evaluate(state: Array, address: int, table: Array, metric: Any, scratch: Array) -> float:
    """Give the log density at the state's position, and leave its gradient in the state."""
    log_density: float = call(address, state[_POSITION], scratch[0], table)
    whiten_gradient(state[_GRADIENT], scratch[0], metric)
    return log_density


@inner
def _join(older: Array, newer: Array) -> bool:
    """Extend `older` by the adjoining `newer`. True if the whole, or a part plus one step, turns back."""
    whole_first = whole_last = older_first = older_last = newer_first = newer_last = 0.0
    for i in range(older.shape[1]):
        whole = older[_SUM, i] + newer[_SUM, i]
        whole_first += whole * older[_FIRST, i]
        whole_last += whole * newer[_LAST, i]
        longer_older = older[_SUM, i] + newer[_FIRST, i]
        older_first += longer_older * older[_FIRST, i]
        older_last += longer_older * newer[_FIRST, i]
        longer_newer = newer[_SUM, i] + older[_LAST, i]
        newer_first += longer_newer * older[_LAST, i]
        newer_last += longer_newer * newer[_LAST, i]
    add(older[_SUM], 1.0, newer[_SUM])
    copy(older[_LAST], newer[_LAST])
    return min(whole_first, whole_last, older_first, older_last, newer_first, newer_last) <= 0.0


@inner
def _take(target: Array, state: Array) -> None:
    copy(target[_POSITION], state[_POSITION])
    copy(target[_GRADIENT], state[_GRADIENT])


@inner
def _make_leaf(subtree: Array, momentum: Array) -> None:
    for row in range(3):
        copy(subtree[row], momentum)


@inner
def _transition(
    address: int, table: Array, metric: Any, rng: Any, max_depth: int, stop: Array, work: Array, record: Array
) -> None:
    """Replace the chosen state with the next. `record` comes with its log density and the step size."""
    chosen, candidate, scratch, tree = work[_CHOSEN], work[_CANDIDATE], work[_SCRATCH], work[_STACK]
    momentum = chosen[_MOMENTUM]
    for i in range(len(momentum)):
        momentum[i] = rng.standard_normal()
    for side in range(2):
        _take(work[side], chosen)
        copy(work[side, _MOMENTUM], momentum)
    _make_leaf(tree, momentum)
    record[ENERGY] = energy = first_energy = 0.5 * dot(momentum, momentum) - record[LOG_DENSITY]
    tree_weight, accepted, leapfrogs, depth = 1.0, 0.0, 0, 0
    candidate_log_density = candidate_energy = 0.0
    ended = False

    while depth < max_depth and not ended:
        forward = int(rng.random() < 0.5)
        state, step = work[forward], record[STEP] * (2 * forward - 1)
        copy(tree[_FIRST], work[1 - forward, _MOMENTUM])
        copy(tree[_LAST], state[_MOMENTUM])
        top, subtree_weight = _STACK, 0.0
        for leaf in range(1 << depth):
            add(state[_MOMENTUM], 0.5 * step, state[_GRADIENT])
            drift(state[_POSITION], step, state[_MOMENTUM], metric, scratch[0])
            log_density = _evaluate(state, address, table, metric, scratch)
            add(state[_MOMENTUM], 0.5 * step, state[_GRADIENT])
            calm = abs(energy - first_energy) < _CALM
            energy = 0.5 * dot(state[_MOMENTUM], state[_MOMENTUM]) - log_density
            leapfrogs += 1
            if stop[0] or not -math.inf < energy - first_energy < _DIVERGENCE:
                # Stepping calmly over the edge of the support is no failure of the integrator.
                record[OUTSIDE if calm and not log_density > -math.inf else DIVERGENT] = 1.0
                ended = True
                break

            weight = math.exp(min(first_energy - energy, _LARGEST_LOG_WEIGHT))
            accepted += min(weight, 1.0)
            subtree_weight += weight
            if leaf == 0 or rng.random() * subtree_weight < weight:
                _take(candidate, state)
                candidate_log_density, candidate_energy = log_density, energy

            # Each trailing 1 in the leaf's number completes a subtree, as a carry does in counting.
            top += 1
            _make_leaf(work[top], state[_MOMENTUM])
            carry = leaf
            while carry & 1 and not ended:
                ended = _join(work[top - 1], work[top])
                top -= 1
                carry >>= 1
            if ended:
                break
        if not ended:
            depth += 1
            if rng.random() * tree_weight < subtree_weight:  # biased towards the newer half
                _take(chosen, candidate)
                record[LOG_DENSITY], record[ENERGY] = candidate_log_density, candidate_energy
            tree_weight += subtree_weight
            ended = _join(tree, work[top])

    record[ACCEPTANCE] = accepted / leapfrogs
    record[DEPTH] = max(record[DEPTH], depth)
    record[LEAPFROGS] += leapfrogs


@kernel
def run(
    address: int,
    table: Array,
    metric: Any,
    rng: Any,
    start: Array,
    step: float,
    target: float,
    max_depth: int,
    thin: int,
    stop: Array,
    work: Array,
    positions: Array,
    statistics: Array,
) -> None:
    """Fill the last two arrays with a draw for every `thin` transitions, until `stop[0]` is set.

    A `target` above 0 steers the step size towards that mean acceptance.
    """
    chosen = work[_CHOSEN]  # the current state, which each transition replaces
    copy(chosen[_POSITION], start)
    log_density = _evaluate(chosen, address, table, metric, work[_SCRATCH])
    crossings = last_miss = 0.0
    for draw in range(len(positions)):
        record = statistics[draw]
        record[LOG_DENSITY], record[STEP] = log_density, step
        for _ in range(thin):
            if stop[0]:
                return
            _transition(address, table, metric, rng, max_depth, stop, work, record)
        log_density = record[LOG_DENSITY]
        copy(positions[draw], chosen[_POSITION])
        if target > 0.0:
            # Robbins-Monro with Kesten's rule: the gain falls only as the target is crossed, so a step
            # that is far out is corrected at a geometric rate, and one that is near settles quickly.
            miss = record[ACCEPTANCE] - target
            crossings += miss * last_miss < 0.0
            last_miss = miss
            step *= math.exp(2.0 * miss / (1.0 + crossings) ** 0.6)
