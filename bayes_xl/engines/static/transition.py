"""Hamiltonian Monte Carlo with a fixed number of steps, compiled once for all models.

A step of the angle h kicks the momentum by tan(h/2) gradients, drifts for sin(h), and kicks again. That is a
leapfrog step for small h, and for any h it follows a standard normal's circular path exactly. So only the
posterior's departure from a normal costs energy, and two steps may do for a whole trajectory.
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, inner, kernel
from bayes_xl.engines.leapfrog import add, copy, dot, drift, whiten_gradient
from bayes_xl.engines.nuts.transition import ACCEPTANCE, DIVERGENT, ENERGY, LEAPFROGS, LOG_DENSITY, STEP

Array = np.ndarray

# `work` holds the current state, the proposal and scratch space. A state is a straightened position, its
# gradient, and the position in the model's coordinates.
_STRAIGHT, _GRADIENT, _POINT = range(3)


def workspace(size: int) -> Array:
    return np.zeros((3, 3, size))


@inner
def _evaluate(state: Array, address: int, table: Array, metric: Any, skew: Any, raw: Array) -> float:
    """Give the model's log density at the state's straightened position, and fill in the rest of it."""
    places, centres, widths, slants = skew
    straight, point = state[_STRAIGHT], state[_POINT]
    copy(point, straight)
    for j in range(len(places)):
        offset = straight[places[j]] - centres[j]
        point[places[j]] += slants[j] * (math.sqrt(offset**2 + widths[j] ** 2) - widths[j])
    log_density: float = call(address, point, raw, table)
    for j in range(len(places)):
        offset = straight[places[j]] - centres[j]
        radius = math.sqrt(offset**2 + widths[j] ** 2)
        slope = 1.0 + slants[j] * offset / radius
        raw[places[j]] = raw[places[j]] * slope + slants[j] * widths[j] ** 2 / (radius**3 * slope)
    whiten_gradient(state[_GRADIENT], raw, metric)
    return log_density


@inner
def _log_jacobian(straight: Array, skew: Any) -> float:
    places, centres, widths, slants = skew
    total = 0.0
    for j in range(len(places)):
        offset = straight[places[j]] - centres[j]
        total += math.log(1.0 + slants[j] * offset / math.sqrt(offset**2 + widths[j] ** 2))
    return total


@kernel
def run(
    address: int,
    table: Array,
    metric: Any,
    skew: Any,
    rng: Any,
    start: Array,
    steps: int,
    angles: Array,
    largest_error: float,
    stop: Array,
    work: Array,
    positions: Array,
    statistics: Array,
) -> None:
    """Fill the last two arrays with a draw for each of `angles`, from the straightened position `start`.

    It ends early if `stop[0]` is set, or at a divergence: an error in energy beyond `largest_error`.
    """
    current, proposal, momentum, scratch = work[0], work[1], work[2, 0], work[2, 1]
    copy(current[_STRAIGHT], start)
    log_density = _evaluate(current, address, table, metric, skew, scratch)
    potential = -log_density - _log_jacobian(start, skew)
    for draw in range(len(positions)):
        record, angle = statistics[draw], angles[draw] / steps
        kick, duration = math.tan(angle / 2), math.sin(angle)
        for i in range(len(momentum)):
            momentum[i] = rng.standard_normal()
        energy = potential + 0.5 * dot(momentum, momentum)
        copy(proposal[_STRAIGHT], current[_STRAIGHT])
        add(momentum, kick, current[_GRADIENT])
        record[STEP], record[LEAPFROGS], new_log_density = angle, steps, 0.0
        for step in range(steps):
            drift(proposal[_STRAIGHT], duration, momentum, metric, scratch)
            new_log_density = _evaluate(proposal, address, table, metric, skew, scratch)
            add(momentum, kick if step == steps - 1 else 2 * kick, proposal[_GRADIENT])
            if stop[0] or not new_log_density > -math.inf:
                break
        new_potential = -new_log_density - _log_jacobian(proposal[_STRAIGHT], skew)
        error = new_potential + 0.5 * dot(momentum, momentum) - energy
        if stop[0] or not abs(error) < largest_error:
            record[DIVERGENT] = 1.0
            return
        record[ACCEPTANCE] = math.exp(-max(error, 0.0))
        if rng.random() < record[ACCEPTANCE]:
            current, proposal = proposal, current
            log_density, potential, energy = new_log_density, new_potential, energy + error
        record[LOG_DENSITY], record[ENERGY] = log_density, energy
        copy(positions[draw], current[_POINT])
