"""From one point to the peak above it: L-BFGS, restarted now and then with the measured curvature.

The first step after each measurement is Newton's, so neither units nor correlations slow the climb.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayes_xl import progress
from bayes_xl.engines.metric import Dense, Metric
from bayes_xl.engines.peaks import curvature
from bayes_xl.engines.peaks.curvature import Target

Array = np.ndarray

_ROUNDS = 40
_MEMORY = 6
_VAST = 1e5
_NEAR = 0.5  # standard deviations from a peak, when rounding or a kink ends the climb


class Point(NamedTuple):
    """Unconstrained coordinates, with the log density (their height) and its gradient."""

    x: Array
    height: float
    gradient: Array

    @classmethod
    def at(cls, target: Target, x: Array) -> "Point":
        """Evaluate the log density at `x`. It is -inf outside the support."""
        height, gradient = target(x)
        return cls(x, height if math.isfinite(height + gradient.sum()) else -np.inf, gradient)


@dataclass(eq=False)
class Peak:
    """Where a climb ended, and the normal distribution that has the density's curvature there."""

    x: Array
    height: float
    metric: Metric
    scales: Array  # each coordinate's spread given the others
    converged: bool

    @cached_property
    def log_mass(self) -> float:
        """The log of the peak's mass by Laplace's approximation, up to a constant."""
        return self.height + self.metric.log_volume

    def covers(self, x: Array, height: float) -> bool:
        """Whether a point is within a standard deviation of this peak, and no higher."""
        return height < self.height + 0.5 and bool(np.abs(self.metric.whiten(x - self.x)).max() < 1)


def peak_at(target: Target, point: Point) -> Peak:
    """Measure the curvature at a point that need not be a peak."""
    return Peak(point.x, point.height, *curvature.measure(target, point.x, np.ones(len(point.x))), False)


def climb(
    target: Target,
    point: Point,
    tolerance: float,
    like: Peak | None = None,
    known: Sequence[Peak] = (),
    is_over: Callable[[], bool] = lambda: False,
) -> Peak:
    """Climb until the peak is within `tolerance` standard deviations, or return a `known` one on nearing it.

    `like` is a peak whose shape is a good first guess. `is_over` says when the budget is spent.
    """
    size = len(point.x)
    steps = min(8 + size // 2, 100)
    like = like or peak_at(target, point)
    metric, scales = like.metric, like.scales
    for round_number in range(_ROUNDS):
        progress.report("Finding the mode")
        before = point.height
        point = ascend(target, point, metric, steps, tolerance / 2, known)
        for peak in known:
            if peak.covers(point.x, point.height):
                return peak
        metric, scales = curvature.measure(target, point.x, scales)
        distance = np.linalg.norm(metric.whiten_gradient(point.gradient))
        stalled = round_number > 0 and point.height - before < tolerance**2
        if distance < tolerance or stalled:
            if higher := _off_saddle(target, point, metric):
                point = higher
                continue
            converged = bool(distance < _NEAR * np.sqrt(size)) and not is_spike(
                target, point.x, point.height, scales
            )
            return Peak(point.x, point.height, metric, scales, converged)
        if is_over():
            break
    return Peak(point.x, point.height, metric, scales, converged=False)


def _off_saddle(target: Target, point: Point, metric: Metric) -> Point | None:
    """A higher point along the axis of least curvature, if a symmetric start has led to a saddle."""
    if not isinstance(metric, Dense):
        return None
    sides = (Point.at(target, point.x + sign * metric.factor[:, 0]) for sign in (1, -1))
    return next((side for side in sides if side.height > point.height + 0.1), None)


def is_spike(target: Target, x: Array, height: float, scales: Array) -> bool:
    """Whether `x` only seems a peak because rounding took over, as it does far down a funnel."""
    if (scales < 16 * np.spacing(np.abs(x))).any():
        return True
    heights = target.many(x + np.outer([-2e-4, -1e-4, 1e-4, 2e-4], scales))[0]
    return bool((np.abs(heights[np.isfinite(heights)] - height) > 0.1).any())


def level_coordinates(target: Target, peak: Peak) -> Array:
    """The coordinates along which the density doesn't fall, however far one goes from `peak`."""
    # A ridge that runs off to infinity is straight only as seen from the origin.
    is_vast = np.abs(peak.x) > _VAST
    if is_vast.any() and target(np.where(is_vast, _VAST**2 * peak.x, peak.x))[0] > peak.height - 0.5:
        return np.flatnonzero(is_vast)
    if not isinstance(peak.metric, Dense):
        return np.empty(0, int)
    axes = np.concatenate([peak.metric.factor.T, -peak.metric.factor.T])
    for reach in (3, 300):
        heights = target.many(peak.x + reach * axes)[0]
        axes = axes[heights > peak.height - 0.5]
    return coordinates_along(axes, peak)


def coordinates_along(axes: Array, peak: Peak) -> Array:
    """The coordinates that play a large part in any of the rows of `axes`."""
    shares = np.abs(axes / peak.scales)
    return np.flatnonzero((shares > 0.3 * shares.max(axis=1, keepdims=True)).any(axis=0))


def ascend(
    target: Target, point: Point, metric: Metric, steps: int, tolerance: float, known: Sequence[Peak] = ()
) -> Point:
    """Take up to `steps` steps of L-BFGS in the coordinates that `metric` whitens."""
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    slope = metric.whiten_gradient(point.gradient)
    for _ in range(steps):
        if slope @ slope < tolerance**2 or any(peak.covers(point.x, point.height) for peak in known):
            break
        direction = _direction(slope, history)
        length, point = _line_search(target, point, metric.unwhiten(direction), slope @ direction)
        if not length:
            break
        move, old_slope, slope = length * direction, slope, metric.whiten_gradient(point.gradient)
        change = old_slope - slope
        if (bend := move @ change) > 0:
            history.append((move, change, bend))
    return point


def _direction(slope: Array, history: Sequence[tuple[Array, Array, float]]) -> Array:
    """Find the next direction by the two-loop recursion of L-BFGS."""
    direction, shares = slope.copy(), []
    for move, change, bend in reversed(history):
        shares.append(move.dot(direction) / bend)
        direction -= shares[-1] * change
    if history:
        _, change, bend = history[-1]
        direction *= bend / change.dot(change)
    for move, change, bend in history:
        direction += (shares.pop() - change.dot(direction) / bend) * move
    return direction


def _line_search(target: Target, start: Point, direction: Array, slope: float) -> tuple[float, Point]:
    """A step that gains height and flattens the slope (Wolfe's conditions), or the best found, or 0."""
    rounding = 1e-12 * abs(start.height)
    low, high, length, best = 0.0, np.inf, 1.0, start
    for _ in range(40):
        point = Point.at(target, start.x + length * direction)
        new_slope = point.gradient @ direction
        gained = point.height >= max(start.height + 1e-4 * length * slope, best.height)
        # Right by the peak, gains are lost in rounding while slopes are still exact.
        if not (gained or (point.height >= best.height - rounding and abs(new_slope) < 0.5 * slope)):
            high = length
        elif new_slope > 0.5 * slope or (high == np.inf and new_slope > 0.25 * slope > 25):
            low, best = length, point
        else:
            return length, point
        if high < 1.3 * low:
            break
        length = 3 * low if high == np.inf else np.sqrt(low * high) if low else high * min(0.3, high**0.5)
    return low, best
