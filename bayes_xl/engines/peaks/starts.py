"""Points to climb from: the user's, those that a known peak suggests, and random ones."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks import curvature
from bayes_xl.engines.peaks.climb import Peak, Point, climb
from bayes_xl.engines.peaks.curvature import Target
from bayes_xl.errors import FitError, ModelError
from bayes_xl.model import Model, Space

Array = np.ndarray

_SCAN_POINTS, _SCAN_OPERATIONS = 1000, 3e7  # a millisecond at most
_WAYPOINTS = np.linspace(1, 0, 12) ** 2  # closer together near the peak
_STEEPEST = 1e130
_START_RADII = (0.1, 0.5, 2.0, 5.0, 15.0, 40.0)


def starting_point(model: Model, space: Space, target: Target, options: Options) -> Point:
    """The user's start, else the priors' centres, or failing those a point nearby that fits the data."""
    given = {name: np.asarray(value) for name, value in options.start.items() if not isinstance(value, str)}
    if len(given) < len(options.start):
        centres = model.complete(space.constrain(space.start(given)[None]))
        for name in options.start.keys() - given.keys():
            given[name] = model.evaluate(options.start[name], centres)[1].squeeze()
    start = space.start(given)
    for x in _ever_further(start):
        if (point := Point.at(target, x)).height > -np.inf:
            # So steep a slope at so modest a height leaves a spread whose square no number can hold.
            if np.abs(point.gradient).max() > _STEEPEST * (1 + abs(point.height)):
                raise FitError(
                    "The data are too large to compute with. Rescale them, as by dividing a column by 1e100."
                )
            return point
    raise FitError(
        "The data are impossible under the model at every starting point that was tried. Check that each "
        "probability stays within 0 to 1 and each rate or scale above 0 (a link such as logit(p) <- or "
        "log(lambda) <- sees to that), or give values that work in the option start=list(...)."
    )


def _ever_further(start: Array) -> Iterator[Array]:
    yield start
    rng, units = np.random.default_rng(0), np.maximum(1, 0.1 * np.abs(start))
    for radius in _START_RADII:
        for attempt in range(100):
            moved = rng.random(len(start)) < (1 / len(start) if attempt % 2 else 1)
            least = -1 if attempt % 4 else 0  # many scales that nothing bounds must all be positive at once
            yield start + radius * units * moved * rng.uniform(least, 1, len(start))


def unbounded(model: Model, space: Space) -> Array:
    """Mark the coordinates that are locations or slopes rather than scales, shares or correlations."""
    marks = np.zeros(space.size, bool)
    for quantity in model.parameters:
        is_free = quantity.kind == "real" and np.isinf([quantity.lower, quantity.upper]).all()
        marks[space.slices[quantity.name]] = is_free or quantity.kind == "ordered"
    return marks


def fit_locations(target: Target, start: Point, free: Array) -> Point:
    """Climb in the `free` coordinates only. With the scales held, there is no funnel to fall into.

    If there is one after all, as where a scale is written by its log, stay at the start.
    """
    if not free.any():
        return start
    part = _Part(target, start.x, free)
    peak = climb(part, Point.at(part, start.x[free]), tolerance=0.5)
    return Point.at(target, part.whole(peak.x)) if peak.converged else start


def fit_scales(target: Target, start: Point, scales: Array) -> Point:
    """Climb in the coordinates marked in `scales` only, so that they suit a curve that has been fitted."""
    if not scales.any() or start.height == -np.inf:
        return start
    part = _Part(target, start.x, scales)
    return Point.at(target, part.whole(climb(part, Point.at(part, start.x[scales]), tolerance=0.1).x))


def scattered(model: Model, space: Space, start: Array, count: int) -> Array:
    """Random points: `count` at distances of every size from `start`, and as many from the prior."""
    random = np.random.default_rng(0)  # the peaks don't depend on the seed
    reach = 10 ** random.uniform(-1, 3, (count, 1))
    reach = np.where(np.arange(count)[:, None] % 2, reach, 10 ** random.uniform(-4, 3, (count, space.size)))
    near = start + reach * random.standard_normal((count, space.size))
    return np.vstack([near, from_prior(model, space, count, random)])


def from_prior(model: Model, space: Space, count: int, random: np.random.Generator) -> Array:
    """Up to `count` draws of the prior, as coordinates."""
    with suppress(ModelError):  # not every prior has draws
        points = space.unconstrain(model.sample_prior(count, random, discrete=False))
        return np.asarray(points[np.isfinite(points).all(axis=1)])
    return np.empty((0, space.size))


def suggested_by(
    target: Target, first: Peak, start: Point, centre: Array, free: Array, is_plain: bool
) -> Iterator[Point]:
    """Starts that lead to the usual companions of the peak `first`. `centre` is that of the priors.

    A plain regression has other peaks only where its priors conflict with the data.
    """
    # Where a prior is far from the data, one peak believes the prior and explains the data as noise.
    # The other believes the data, and is found by fitting the locations while the scales are small.
    if free.any() and not free.all() and (first.x - start.x)[~free].max() > 1:
        yield fit_locations(target, start, free)
    # Opposite pairs land on both sides of any symmetry, such as that of a sign.
    # Locations and scales move in turn, because starts that are wrong in both take long to climb from.
    anchor = first.x if first.converged else start.x
    radius = np.abs(anchor - centre) + (2 * first.scales if first.converged else 1)
    offsets = np.random.default_rng(0).uniform(-1.5, 1.5, len(radius)) * radius
    for moving in (part for part in (free, ~free & (not is_plain)) if part.any()):
        swapped = _swapped(anchor, centre, moving)
        for x in np.where(moving, [centre + offsets, centre - offsets, swapped], anchor):
            is_new_ground = not (first.converged and _is_concave_between(target, x, first.x))
            if is_new_ground and (point := Point.at(target, x)).height > -np.inf:
                yield point
    if first.converged:
        yield from _higher_ground(target, first, centre, np.where(free, 2 * radius, np.maximum(radius, 4)))


def _higher_ground(target: Target, peak: Peak, middle: Array, radius: Array) -> Iterator[Point]:
    """Scan one coordinate at a time, for the many peaks of something like an unknown frequency."""
    count = min(_SCAN_POINTS, int(_SCAN_OPERATIONS / (target.cost + 100 * len(middle))))
    moved = np.arange(count) % len(middle)
    points = np.tile(peak.x, (count, 1))
    points[np.arange(count), moved] = middle[moved] + radius[moved] * np.linspace(-1, 1, count)
    heights = curvature.heights_at(target, points)
    if count and heights.max() > peak.height + 1:
        yield Point.at(target, points[heights.argmax()])


def _swapped(x: Array, start: Array, moving: Array) -> Array:
    """Reverse the order of coordinates whose priors share a centre, as the labels of a mixture do."""
    _, groups = np.unique(np.where(moving, start, np.inf), return_inverse=True)
    return 2 * (np.bincount(groups, x) / np.bincount(groups))[groups] - x


def _is_concave_between(target: Target, x: Array, top: Array) -> bool:
    """Whether the way from `x` to `top` rises ever more gently, with no sign of a valley."""
    slopes = curvature.gradients_at(target, top + _WAYPOINTS[:, None] * (x - top)) @ (top - x)
    return bool((np.diff(slopes) <= 0).all())


class _Part:
    """A target with some of its coordinates held fixed."""

    def __init__(self, target: Target, x: Array, free: Array) -> None:
        self.cost = target.cost
        self._target, self._x, self._free = target, x, free

    def whole(self, part: Array) -> Array:
        x = np.empty((*part.shape[:-1], len(self._x)))
        x[...] = self._x
        x[..., self._free] = part
        return x

    def __call__(self, part: Array) -> tuple[float, Array]:
        height, gradient = self._target(self.whole(part))
        return height, gradient[self._free]

    def many(self, parts: Array) -> tuple[Array, Array]:
        heights, gradients = self._target.many(self.whole(parts))
        assert gradients is not None
        return heights, gradients[:, self._free]
