"""A test for heavy tails, which paths of a fixed length are slow to enter and to leave.

It reads the warm-up alone. To discard a run because it went far out would keep only the runs that didn't,
and so thin the tails.
"""

import math

import numpy as np

Array = np.ndarray

_KNEE = 1.4  # mean absolute deviations, where the middle ends and the tails begin
_LEAST_GROWTH = 0.12  # of the pull in the tails, over that in the middle. A normal has 1, Student's t(5) less
_SIGNIFICANT = 1.0  # standard errors


def are_heavy(points: Array, gradients: Array) -> bool:
    """Say whether the pull back to the centre all but stops growing in the tails of any coordinate.

    A gradient's mean at a value of its coordinate is the slope of that marginal's log density. So this
    also finds tails that come from mixing over an uncertain scale.
    """
    line, pulls = _centred(points), -_centred(gradients)
    knees = _KNEE * np.abs(line).mean(axis=0)
    bend = _centred(line - np.clip(line, -knees, knees))
    # Regress the pulls on both. The slope is `middle` between the knees, and `middle + change` beyond.
    lines, both, bends = _sums(line, line), _sums(line, bend), _sums(bend, bend)
    determinant = lines * bends - both**2
    for_middle = (bends * line - both * bend) / determinant
    for_change = (lines * bend - both * line) / determinant
    residuals = pulls - line * _sums(for_middle, pulls) - bend * _sums(for_change, pulls)
    for_excess = (1 - _LEAST_GROWTH) * for_middle + for_change
    errors = np.sqrt(_sums(for_excess, for_excess) * _sums(residuals, residuals) / len(points))
    by_chance = _SIGNIFICANT + math.log(points.shape[1])  # the worst of many is further out
    return bool((_sums(for_excess, pulls) < -by_chance * errors).any())


def _centred(columns: Array) -> Array:
    return np.asarray(columns - columns.mean(axis=0))


def _sums(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", first, second))
