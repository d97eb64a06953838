"""Starts that lead to a known peak's twins, which a symmetry of the model makes."""

import itertools
from collections.abc import Iterator

import numpy as np

from bayes_xl.engines.peaks import curvature
from bayes_xl.engines.peaks.climb import Peak, Point
from bayes_xl.engines.peaks.curvature import Target
from bayes_xl.model import Model, Space

Array = np.ndarray

_SIGN_CHANGES = 255  # every set of 8 parameters, or every pair of 22
_DEPTH = 20.0  # in log density; a start that far below a peak may still climb to a rival
_INSIDE = 0.999  # of the way from 0 to a bound
_LOGITS, _ZOOMS = np.linspace(-16, 16, 65), 8  # of the way between two bounds, and closer looks at a hill
VALLEY = 2.0  # in log density; two peaks with a shallower dip between them count as one


def starts(model: Model, space: Space, target: Target, peak: Peak) -> list[Point]:
    """Find points that are about as high as `peak`, beyond a valley."""
    if model.is_plain_regression:
        return []
    return _mirror_images(model, space, target, peak) or list(_between_bounds(model, space, target, peak))


def signed(model: Model) -> list[str]:
    """Name the parameters that can take either sign, the longest first."""
    found = [each for each in model.parameters if each.kind == "real" and each.lower < 0 < each.upper]
    return [each.name for each in sorted(found, key=lambda each: -len(each.labels))]


def _mirror_images(model: Model, space: Space, target: Target, peak: Peak) -> list[Point]:
    """Change the signs of whole parameters at `peak`, to find the twin that a product such as `b*u[g]` has.

    A twin just beyond a bound piles mass up against it. So what changes sign is first drawn in until its
    image fits within the bounds, and the image is judged against that point. Returns the two highest
    images that are about as high as their originals, with a valley between.
    """
    names = signed(model)
    if not names:
        return []
    by_size = (itertools.combinations(names, count + 1) for count in range(len(names)))
    changes = list(itertools.islice(itertools.chain.from_iterable(by_size), _SIGN_CHANGES))
    values = space.constrain(peak.x[None])
    bounds = {each.name: (each.lower, each.upper) for each in model.parameters}
    inside = {
        name: values[name].clip(-_INSIDE * bounds[name][1], -_INSIDE * bounds[name][0]) for name in names
    }

    def scaled(factor: float, sets: list[tuple[str, ...]]) -> Array:
        return space.unconstrain(
            {
                name: np.concatenate(
                    [factor * inside[name] if name in changed else value for changed in sets]
                )
                for name, value in values.items()
            }
        )

    images = scaled(-1, changes)
    heights, originals = curvature.heights_at(target, images), np.full(len(changes), peak.height)
    if any((inside[name] != values[name]).any() for name in names):
        originals = curvature.heights_at(target, scaled(1, changes))
    high = [at for at in np.argsort(-heights, kind="stable") if heights[at] > originals[at] - _DEPTH]
    if not high:
        return []
    halfway = curvature.heights_at(target, scaled(0, [changes[at] for at in high]))
    is_parted = halfway < np.minimum(heights, originals)[high] - VALLEY
    return [Point.at(target, x) for x in images[high][is_parted][:2]]


def _between_bounds(model: Model, space: Space, target: Target, peak: Peak) -> Iterator[Point]:
    """Scan each scalar that has two bounds from end to end, and give the top of any other high hill.

    A twin that lies just outside a bound shows as a hill against it.
    """

    def along(name: str, logits: Array) -> tuple[Array, Array]:
        points = np.tile(peak.x, (len(logits), 1))
        points[:, space.slices[name]] = logits[:, None]
        return points, curvature.heights_at(target, points)

    for quantity in model.parameters:
        if quantity.shape or np.isinf([quantity.lower, quantity.upper]).any():
            continue
        (own,) = peak.x[space.slices[quantity.name]]
        logits = np.union1d(_LOGITS, own)
        heights = along(quantity.name, logits)[1]
        is_hill = (heights[1:-1] > np.maximum(heights[:-2], heights[2:])) & (logits[1:-1] != own)
        for top in logits[1:-1][is_hill]:
            for zoom in range(_ZOOMS):
                near = top + np.linspace(-0.5, 0.5, 9) / 4**zoom
                points, levels = along(quantity.name, near)
                top, x = near[levels.argmax()], points[levels.argmax()]
            if levels.max() > peak.height - _DEPTH and dips(target, x[None], peak.x, 12)[0] > VALLEY:
                yield Point.at(target, x)


def dips(target: Target, points: Array, end: Array, count: int) -> Array:
    """The depth of the deepest valley on the straight way from each of `points` to `end`."""
    ways = points + np.linspace(0, 1, count)[:, None, None] * (end - points)
    levels = curvature.heights_at(target, ways.reshape(-1, len(end))).reshape(count, -1)
    rims = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    return np.subtract(rims, levels, out=np.zeros_like(levels), where=rims > levels).max(axis=0)
