"""The steps of split Hamiltonian Monte Carlo, compiled once and pointed at any model's machine code.

The state is the hyperparameters and the standardised latent parameters z of a `Conditional`. A step
may first propose other hyperparameters with z held. Then z follows a Hamiltonian path on which its standard
normal part is solved exactly, as a rotation, and only the remainder needs kicks from the gradient
(Shahbaba et al. 2014, in the order of Casas, Sanz-Serna and Shaw 2022).

z and its momentum are held times the stretch S, so that a kick needs S only once, squared.
"""

import math
from typing import Any

import numpy as np

from bayes_xl.engines.jit import call, inner, kernel
from bayes_xl.engines.large import pulls
from bayes_xl.engines.leapfrog import add, copy, dot, stretch

Array = np.ndarray

MOVED, ENERGY_ERROR = range(2)  # the columns of `statistics`
# The rows of `work`. There is a shift for each of two factors.
_MOVING, _MOMENTUM, _PULL, _VECTOR, _SHIFTS = range(5)
WORK_ROWS = 6


@inner
def _place(conditional: Any, factor: Array, shift: Array, z: Array, vector: Array, point: Array) -> None:
    """Write the latent parameters that `z` stands for into `point`."""
    addresses, table, places, origin, _, _ = conditional
    for i in range(len(z)):
        vector[i] = z[i] + shift[i]
    call(addresses[2], factor, vector, table)
    for i in range(len(z)):
        point[places[i]] = origin[i] + vector[i]


@inner
def _pull(
    densities: Any, conditional: Any, factor: Array, point: Array, gradient: Array, work: Array
) -> None:
    """Find the log density's pull on z at `point`, in that row of `work`."""
    addresses, table, places, _, directions, (_, squared, _) = conditional
    call(densities[2], point, gradient, densities[3])
    for i in range(len(places)):
        work[_VECTOR, i] = gradient[places[i]]
    call(addresses[1], factor, work[_VECTOR], table)
    stretch(work[_PULL], work[_VECTOR], directions, squared)


@inner
def _rotate(z: Array, momentum: Array, angle: float) -> None:
    """Follow a standard normal's own path."""
    cos, sin = math.cos(angle), math.sin(angle)
    for i in range(len(z)):
        z[i], momentum[i] = cos * z[i] + sin * momentum[i], cos * momentum[i] - sin * z[i]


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
    trial: Array,
    gradient: Array,
    points: Array,
    statistics: Array,
) -> None:
    """Take a step for each row of `points` after the first, and advance `z`.

    The first proposal is the state's own hyperparameters. `hyper` has their places in a point.
    """
    value_address, value_table, _, _ = densities
    addresses, table, _, _, directions, (stretches, _, inverted) = conditional
    hypers, coefficients, log_proposal, allowances, is_proposed = proposals
    momenta, kicks, angles, energy_allowances, polynomials, records = paths
    moving, momentum, pull, vector, size = work[_MOVING], work[_MOMENTUM], work[_PULL], work[_VECTOR], len(z)
    now, height, log_weight = 0, 0.0, 0.0

    for step in range(len(points)):
        point, has_moved = points[step], False
        if step == 0 or is_proposed[step]:
            factor, shift = factors[1 - now], work[_SHIFTS + 1 - now]
            call(addresses[0], coefficients[step], factor, table)
            copy(shift, factor[len(factor) - 1 - size : len(factor) - 1])
            call(addresses[1], factor, shift, table)
            for i in range(len(hyper)):
                point[hyper[i]] = hypers[step, i]
            if len(stretches):  # the factor misses some links, so take one more of Newton's steps
                for i in range(size):
                    pull[i] = 0.0
                _place(conditional, factor, shift, pull, vector, point)
                _pull(densities, conditional, factor, point, gradient, work)
                add(shift, 1.0, pull)
            _place(conditional, factor, shift, z, vector, point)
            new_height: float = call(value_address, point, gradient, value_table)
            new_weight = factor[len(factor) - 1] - log_proposal[step]
            has_moved = -allowances[step] < new_height + new_weight - height - log_weight < math.inf
            if has_moved or step == 0:
                now, height, log_weight = 1 - now, new_height, new_weight
        statistics[step, MOVED] = has_moved
        if step == 0:
            continue
        if not has_moved:
            copy(point, points[step - 1])

        factor, shift, angle = factors[now], work[_SHIFTS + now], angles[step] / kicks[step]
        energy = dot(momenta[step], momenta[step]) / 2 - height
        stretch(momentum, momenta[step], directions, stretches)
        copy(moving, z)
        for i in range(len(hyper)):
            trial[hyper[i]] = point[hyper[i]]
        for kick in range(kicks[step]):
            _rotate(moving, momentum, angle if kick else angle / 2)
            if polynomials.size:
                pulls.kick(polynomials, moving, momentum, angle)
                continue
            _place(conditional, factor, shift, moving, vector, trial)
            _pull(densities, conditional, factor, trial, gradient, work)
            add(pull, 1.0, moving)
            add(momentum, angle, pull)
            if kick == 0 and len(records):
                copy(records[step, 0], moving)
                copy(records[step, 1], pull)
        _rotate(moving, momentum, angle / 2)
        _place(conditional, factor, shift, moving, vector, trial)
        new_height = call(value_address, trial, gradient, value_table)
        stretch(vector, momentum, directions, inverted)
        statistics[step, ENERGY_ERROR] = error = dot(vector, vector) / 2 - new_height - energy
        if -math.inf < error < energy_allowances[step]:
            height = new_height
            copy(z, moving)
            copy(point, trial)
