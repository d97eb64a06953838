"""The compiled pieces of a leapfrog step, which NUTS and static HMC share.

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


@inner
def _stretch(target: Array, source: Array, directions: Array, stretches: Array) -> None:
    copy(target, source)
    for j in range(len(stretches)):
        add(target, (stretches[j] - 1.0) * dot(directions[j], source), directions[j])


@inner
def drift(position: Array, step: float, momentum: Array, metric: Any, scratch: Array) -> None:
    """Move `position` along `momentum`."""
    scales, rows, stretches = metric
    if len(scales):
        _stretch(scratch, momentum, rows, stretches)
        for i in range(len(position)):
            position[i] += step * scales[i] * scratch[i]
    else:
        for i in range(len(position)):
            position[i] += step * dot(rows[i], momentum)


@inner
def whiten_gradient(gradient: Array, raw: Array, metric: Any) -> None:
    """Fill `gradient` from the model's own, `raw`, which is overwritten."""
    scales, rows, stretches = metric
    if len(scales):
        for i in range(len(raw)):
            raw[i] *= scales[i]
        _stretch(gradient, raw, rows, stretches)
    else:
        for i in range(len(raw)):
            gradient[i] = raw[0] * rows[0, i]
        for i in range(1, len(raw)):
            add(gradient, raw[i], rows[i])
