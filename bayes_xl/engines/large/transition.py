"""The steps of split Hamiltonian Monte Carlo, compiled once and pointed at any model's machine code.

The state is the hyperparameters and the standardised latent parameters z of a `Conditional`. Each step
first proposes other hyperparameters with z held. Then z follows a Hamiltonian path on which its standard
normal part is solved exactly, as a rotation, and only the remainder needs kicks from the gradient
(Shahbaba et al. 2014, in the order of Casas, Sanz-Serna and Shaw 2022).
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, inner, kernel

Array = np.ndarray

MOVED, ENERGY_ERROR = range(2)  # the columns of `statistics`
_MOVING, _MOMENTUM, _VECTOR, _SHIFTS = range(4)  # the rows of `work`. There is a shift for each factor
WORK_ROWS = 5


@inner
def _stretch(vector: Array, directions: Array, stretches: Array) -> None:
    for j in range(len(stretches)):  # the directions are orthogonal, so they can take turns
        along = 0.0
        for i in range(len(vector)):
            along += directions[j, i] * vector[i]
        along *= stretches[j] - 1.0
        for i in range(len(vector)):
            vector[i] += along * directions[j, i]


@inner
def _place(conditional: Any, factor: Array, shift: Array, z: Array, vector: Array, point: Array) -> None:
    """Write the latent parameters that `z` stands for into `point`."""
    addresses, table, places, origin, directions, stretches = conditional
    for i in range(len(z)):
        vector[i] = z[i] + shift[i]
    _stretch(vector, directions, stretches)
    call(addresses[2], factor, vector, table)
    for i in range(len(z)):
        point[places[i]] = origin[i] + vector[i]


@inner
def _whiten(conditional: Any, factor: Array, gradient: Array) -> None:
    """Turn a gradient by the latent parameters into one by z, in place."""
    addresses, table, _, _, directions, stretches = conditional
    call(addresses[1], factor, gradient, table)
    _stretch(gradient, directions, stretches)


@inner
def _rotate(z: Array, momentum: Array, angle: float) -> float:
    """Follow a standard normal's own path. Returns the kinetic energy."""
    cos, sin, squares = math.cos(angle), math.sin(angle), 0.0
    for i in range(len(z)):
        z[i], momentum[i] = cos * z[i] + sin * momentum[i], cos * momentum[i] - sin * z[i]
        squares += momentum[i] * momentum[i]
    return squares / 2


@kernel
def run(
    densities: Any,
    conditional: Any,
    hyper: Array,
    proposals: Any,
    paths: Any,
    z: Array,
    factors: Array,
    work: Array,
    gradient: Array,
    points: Array,
    statistics: Array,
) -> None:
    """Take a step for each row of `points` after the first, and advance `z`.

    The first proposal is the state's own hyperparameters. `hyper` has their places in a point.
    """
    value_address, value_table, gradient_address, gradient_table = densities
    addresses, table, places = conditional[0], conditional[1], conditional[2]
    hypers, coefficients, log_proposal, allowances = proposals
    momenta, kicks, angles, energy_allowances = paths
    moving, momentum, vector, size = work[_MOVING], work[_MOMENTUM], work[_VECTOR], len(z)
    now, held, height, log_weight = 0, 0, 0.0, 0.0

    for step in range(len(points)):
        point, factor, shift = points[step], factors[1 - now], work[_SHIFTS + 1 - now]
        call(addresses[0], coefficients[step], factor, table)
        for i in range(size):
            shift[i] = factor[len(factor) - 1 - size + i]
        _whiten(conditional, factor, shift)
        _place(conditional, factor, shift, z, vector, point)
        for i in range(len(hyper)):
            point[hyper[i]] = hypers[step, i]
        new_height: float = call(value_address, point, gradient, value_table)
        new_weight = factor[len(factor) - 1] - log_proposal[step]
        if step == 0 or -allowances[step] < new_height + new_weight - height - log_weight < math.inf:
            now, held, height, log_weight = 1 - now, step, new_height, new_weight
        statistics[step, MOVED] = held == step
        if step == 0:
            continue

        factor, shift, angle = factors[now], work[_SHIFTS + now], angles[step] / kicks[step]
        for i in range(len(hyper)):
            point[hyper[i]] = hypers[held, i]
        energy = -height
        for i in range(size):
            moving[i], momentum[i] = z[i], momenta[step, i]
            energy += momentum[i] * momentum[i] / 2
        for kick in range(kicks[step]):
            _rotate(moving, momentum, angle if kick else angle / 2)
            _place(conditional, factor, shift, moving, vector, point)
            call(gradient_address, point, gradient, gradient_table)
            for i in range(size):
                vector[i] = gradient[places[i]]
            _whiten(conditional, factor, vector)
            for i in range(size):
                momentum[i] += angle * (vector[i] + moving[i])
        kinetic = _rotate(moving, momentum, angle / 2)
        _place(conditional, factor, shift, moving, vector, point)
        new_height = call(value_address, point, gradient, value_table)
        statistics[step, ENERGY_ERROR] = error = kinetic - new_height - energy
        if -math.inf < error < energy_allowances[step]:
            height = new_height
            for i in range(size):
                z[i] = moving[i]
        else:
            _place(conditional, factor, shift, z, vector, point)
