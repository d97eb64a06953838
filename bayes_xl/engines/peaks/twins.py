"""Starts that lead to a known peak's twins, which a symmetry or a curve of the model makes."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from bayes_xl.engines.peaks import curvature
from bayes_xl.engines.peaks.climb import Peak, Point
from bayes_xl.engines.peaks.curvature import Target
from bayes_xl.engines.peaks.starts import from_prior
from bayes_xl.model import Model, Space

Array = np.ndarray

_SIGN_CHANGES = 255  # every set of 8 parameters, or every pair of 22
_DEPTH = 20.0  # in log density; a start that far below a peak may still climb to a rival
_INSIDE = 0.999  # of the way from 0 to a bound
_LOGITS = np.linspace(-16, 16, 65)  # of the way between two bounds
_HILLS, _ZOOMS = 3, 8  # the highest of a scan, and the closer looks at each
VALLEY = 2.0  # in log density; two peaks with a shallower dip between them count as one


def starts(model: Model, space: Space, target: Target, peak: Peak, scanned: int) -> list[Point]:
    """Find points that are about as high as `peak`, beyond a valley. Curves share `scanned` prior draws."""
    if model.is_plain_regression:
        return []
    tops = (hills(target, peak, *scan) for scan in _scans(model, space, scanned))
    return [*_mirror_images(model, space, target, peak), *itertools.chain.from_iterable(tops)]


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


def _scans(model: Model, space: Space, scanned: int) -> Iterator[tuple[int, Array]]:
    """Give the coordinate of each scalar that has two bounds or enters through a curve, and values to try.

    A twin that lies just outside a bound shows as a hill against it. A curve can have hills anywhere.
    """
    scalars = [each for each in model.parameters if not each.shape]
    curved = [each.name for each in scalars if scanned and each.name in model.curved]
    if curved:
        draws = from_prior(model, space, math.ceil(scanned / len(curved)), np.random.default_rng(0))
    for each in scalars:
        at = space.slices[each.name].start
        values = _LOGITS if np.isfinite([each.lower, each.upper]).all() else np.empty(0)
        if each.name in curved:
            values = np.union1d(values, draws[:, at])
        if len(values):
            yield at, values


def hills(
    target: Target, peak: Peak, coordinate: int, values: Array, valley: float = VALLEY
) -> Iterator[Point]:
    """Move one coordinate of `peak` through `values`, and give the tops of high hills beyond a valley."""

    def along(values: Array) -> tuple[Array, Array]:
        points = np.tile(peak.x, (len(values), 1))
        points[:, coordinate] = values
        return points, curvature.heights_at(target, points)

    values = np.union1d(values, own := peak.x[coordinate])
    heights = along(values)[1]
    tops = 1 + np.flatnonzero((heights[1:-1] > np.maximum(heights[:-2], heights[2:])) & (values[1:-1] != own))
    for top in tops[np.argsort(-heights[tops], kind="stable")[:_HILLS]]:
        middle, reach = values[top], np.diff(values[top - 1 : top + 2]).max()
        for zoom in range(_ZOOMS):
            points, levels = along(middle + np.linspace(-reach, reach, 9) / 4**zoom)
            middle, x = points[levels.argmax(), coordinate], points[levels.argmax()]
        if levels.max() > peak.height - _DEPTH and dips(target, x[None], peak.x, 12)[0] > valley:
            yield Point.at(target, x)


def dips(target: Target, points: Array, end: Array, count: int) -> Array:
    """The depth of the deepest valley on the straight way from each of `points` to `end`."""
    ways = points + np.linspace(0, 1, count)[:, None, None] * (end - points)
    levels = curvature.heights_at(target, ways.reshape(-1, len(end))).reshape(count, -1)
    rims = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    return np.subtract(rims, levels, out=np.zeros_like(levels), where=rims > levels).max(axis=0)
