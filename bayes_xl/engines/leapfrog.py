"""The compiled pieces of a leapfrog step, which NUTS, static HMC and split HMC share.

Momenta and gradients are kept in the metric's whitened coordinates, where the mass matrix is the identity.
`metric` is in one of the two forms of `Metric.arrays`.
"""

from typing import Any

import numpy as np

from bayes_xl.engines.jit import inner

Array = np.ndarray


@inner
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def add(target: Array, factor: float, source: Array) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@inner
def copy(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]


# A matrix's rows are taken four at a time, as starting and ending a loop is most of a short row's cost.
@inner
def _four_dots(rows: Array, first: int, vector: Array) -> tuple[float, float, float, float]:
    a = b = c = d = 0.0
    for i in range(len(vector)):
        a += rows[first, i] * vector[i]
        b += rows[first + 1, i] * vector[i]
        c += rows[first + 2, i] * vector[i]
        d += rows[first + 3, i] * vector[i]
    return a, b, c, d


@inner
def _add_four(target: Array, a: float, b: float, c: float, d: float, rows: Array, first: int) -> None:
    for i in range(len(target)):
        target[i] += (
            a * rows[first, i] + b * rows[first + 1, i] + c * rows[first + 2, i] + d * rows[first + 3, i]
        )


@inner
def stretch(target: Array, source: Array, directions: Array, stretches: Array) -> None:
    """Fill `target` with `source`, stretched along orthonormal directions."""
    copy(target, source)
    whole = len(stretches) // 4 * 4
    for j in range(0, whole, 4):
        a, b, c, d = _four_dots(directions, j, source)
        a, b = a * (stretches[j] - 1.0), b * (stretches[j + 1] - 1.0)
        c, d = c * (stretches[j + 2] - 1.0), d * (stretches[j + 3] - 1.0)
        _add_four(target, a, b, c, d, directions, j)
    for j in range(whole, len(stretches)):
        add(target, (stretches[j] - 1.0) * dot(directions[j], source), directions[j])


@inner
def drift(position: Array, step: float, momentum: Array, metric: Any, scratch: Array) -> None:
    """Move `position` along `momentum`."""
    scales, rows, stretches = metric
    if len(scales):
        stretch(scratch, momentum, rows, stretches)
        for i in range(len(position)):
            position[i] += step * scales[i] * scratch[i]
        return
    whole = len(position) // 4 * 4
    for j in range(0, whole, 4):
        scratch[j], scratch[j + 1], scratch[j + 2], scratch[j + 3] = _four_dots(rows, j, momentum)
    for j in range(whole, len(position)):
        scratch[j] = dot(rows[j], momentum)
    add(position, step, scratch)


@inner
def whiten_gradient(gradient: Array, raw: Array, metric: Any) -> None:
    """Fill `gradient` from the model's own, `raw`, which is overwritten."""
    scales, rows, stretches = metric
    if len(scales):
        for i in range(len(raw)):
            raw[i] *= scales[i]
        stretch(gradient, raw, rows, stretches)
        return
    for i in range(len(raw)):
        gradient[i] = 0.0
    whole = len(raw) // 4 * 4
    for j in range(0, whole, 4):
        _add_four(gradient, raw[j], raw[j + 1], raw[j + 2], raw[j + 3], rows, j)
    for j in range(whole, len(raw)):
        add(gradient, raw[j], rows[j])
