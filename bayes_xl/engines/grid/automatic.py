"""Choosing a grid that covers the posterior.

A lattice bent to each peak is widened until nothing lies beyond it, and refined until points inside its
cells agree with their midpoints. A plain box takes its place if that gives the same answers.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayes_xl import limits
from bayes_xl.engines.grid.lattice import Bent, Box, Region, principal_axes
from bayes_xl.engines.grid.prior_bulk import bulk_from_prior
from bayes_xl.engines.grid.summation import Summation, disagreement, moments
from bayes_xl.engines.grid.surface import Surface, normalised
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks.search import Effort, Search
from bayes_xl.engines.peaks.starts import starting_point, unbounded
from bayes_xl.errors import FitError
from bayes_xl.immutable import immutable
from bayes_xl.model import Model, PseudoLikelihood
from bayes_xl.native import compile_density

# Points an axis, by the number of parameters.
_BENT_POINTS = {1: 200, 2: 56, 3: 28, 4: 17, 5: 12, 6: 9, 7: 7}
_FEWEST_POINTS = 6
_BOX_POINTS = {1: 1000, 2: 150, 3: 48}
_MOST_REFINED = 2_500_000  # points
_OPERATIONS = 2e10  # for a pass that only adds accuracy
_WIDENINGS = 12
_GOOD, _TOLERABLE = 0.002, 0.03  # errors in the total, and in sds
_FEWEST_EFFECTIVE = 500
_ABSURD = 1e100
_THOROUGH = Effort(tolerance=0.01, scattered=256, other_peaks=5e9, is_exhaustive=True)
_LEAST_SHARE = 2e-9  # of the largest peak's mass, for another to get a lattice


class _UncoveredError(Exception):
    """The density doesn't fall off, as seen from this peak."""


@immutable
class Chosen:
    """A grid that covers the posterior, with the total that it sums to."""

    parts: list[Summation]  # one for each peak, or one box
    shares: np.ndarray  # of each part
    log_total: float
    error: float  # of that
    resolved: bool

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The midpoints of all the cells, and their weights."""
        return self._joined([part.points for part in self.parts], [part.weights for part in self.parts])

    def spread(self) -> tuple[np.ndarray, np.ndarray]:
        points, weights = self._joined(
            [part.lattice.points(part.spread.positions) for part in self.parts],
            [part.spread.weights for part in self.parts],
        )
        return points[weights > 0], weights[weights > 0]

    def _joined(self, points: list[np.ndarray], weights: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        shared = [share * own for share, own in zip(self.shares, weights, strict=True)]
        return np.concatenate(points), np.concatenate(shared)


def refuse_too_many(model: Model) -> None:
    size = model.space().size
    limits.refuse_above(
        _FEWEST_POINTS ** min(size, 30),
        limits.GRID_POINTS,
        f"Even a coarse grid over {size:,} parameters has {{}} points",
        "Use ULAM or QUAP.",
    )


def choose(surface: Surface, options: Options) -> Chosen:
    """Choose a grid: the first that resolves the posterior, or else the first to give any answer."""
    affordable = _OPERATIONS / max(surface.cost, 1)
    spread_size = int(np.clip(affordable / 4, 2**13, 2**16))
    first = None
    for regions in _attempts(surface, options):
        with suppress(_UncoveredError):
            bent = _cover(regions, spread_size, affordable / len(regions))
            if bent.resolved:
                return _as_box(bent, surface, spread_size, affordable) or bent
            first = first or bent
    if first is None:
        raise FitError(
            "No grid covers this posterior, because it doesn't fall off: the data and priors leave a "
            "parameter free. Give each parameter a proper prior, such as dnorm or dexp."
        )
    return first


def _attempts(surface: Surface, options: Options) -> Iterator[list[Region]]:
    """Yield ways to part the posterior into regions, the later ones for a funnel whose top holds no mass."""
    model = surface.model
    spaces = [model.space()]
    if model.hierarchies:
        spaces.append(model.space(dict.fromkeys(model.hierarchies, PseudoLikelihood())))
    for space in spaces:
        density = compile_density(space.objective(jacobian=True))
        level = compile_density(space.objective(jacobian=True), gradient=False)
        start = starting_point(model, space, density, options)
        search = Search(model, space, density, options, start, unbounded(model, space), _THOROUGH)
        peaks = search.distinct(search.ends, _LEAST_SHARE)  # a cliff or a flat top has mass too
        yield [Region(space, level, peak, peaks) for peak in peaks]
    if not model.improper and (bulk := bulk_from_prior(surface, space)):
        yield [Region(space, level, bulk, [bulk])]


def _cover(regions: list[Region], spread_size: int, affordable: float) -> Chosen:
    parts = [_resolve(_first_lattice(region), spread_size, affordable) for region in regions]
    parts = [part for part in parts if part.weights.any()]
    if not parts:
        raise _UncoveredError
    shares, log_total = normalised(np.array([part.log_total for part in parts]))
    errors = np.array([abs(part.log_total - part.spread.log_total) for part in parts])
    resolved = all(_is_tolerable(part) or share < 1e-4 for part, share in zip(parts, shares, strict=True))
    bent = Chosen(parts, shares, log_total, float(shares @ np.minimum(errors, 1)), resolved)
    _refuse_runaway(*bent.cells())
    return bent


def _first_lattice(region: Region) -> Bent:
    """Lay a lattice out to where the density has fallen. Curvature would mislead at a flat top or a cliff."""
    axes, centre = principal_axes(region.peak), region.peak.x
    distances = 2 ** np.arange(-12, 40, 0.25)
    for number, axis in enumerate(axes.T):
        sides = [region(centre + sign * distances[:, None] * axis) for sign in (-1, 1)]
        fallen = np.maximum(*sides) < region(centre[None]) - 2
        if not fallen.any():
            raise _UncoveredError
        axes[:, number] *= distances[fallen.argmax()] / 2
    size = len(centre)
    reach = 3.9 if size <= 3 else 3.4
    return Bent(region, axes, np.outer([-reach, reach], np.ones(size)), _shape(size))


def _shape(size: int) -> tuple[int, ...]:
    return (_BENT_POINTS.get(size, _FEWEST_POINTS),) * size


def _resolve(lattice: Bent, spread_size: int, affordable: float) -> Summation:
    size = len(lattice.shape)
    while True:
        lattice, summed = _widen(lattice, spread_size)
        target = _GOOD if size <= 3 else _noise(summed)
        growth = 3 if size == 1 else 4 ** (1 / size)
        finer = tuple(math.ceil(length * growth) for length in lattice.shape)
        most = min(_MOST_REFINED, affordable if _is_tolerable(summed) else 4 * affordable)
        if (summed.error <= target and _is_tolerable(summed)) or math.prod(finer) > most:
            return summed
        lattice = replace(lattice, shape=finer)


def _widen(lattice: Bent, spread_size: int) -> tuple[Bent, Summation]:
    negligible = 1e-9 if len(lattice.shape) <= 3 else 1e-5
    for _ in range(_WIDENINGS):
        summed = Summation(lattice, spread_size)
        beyond = summed.beyond()
        if beyond.max() < negligible:
            return lattice, summed
        growth = np.select([beyond > 1e3 * negligible, beyond > negligible], [1.4, 1.2], 1)
        lattice = replace(lattice, ends=lattice.ends * growth)
    raise _UncoveredError


def _noise(summed: Summation) -> float:
    """What the check itself may be out by, where there are too many dimensions for its points to be even."""
    return 3.5 / math.sqrt(max(summed.spread.effective_size, _FEWEST_EFFECTIVE))


def _is_tolerable(summed: Summation) -> bool:
    if not summed.weights.any() or summed.spread.effective_size < _FEWEST_EFFECTIVE:
        return False
    return summed.error <= max(_TOLERABLE, _noise(summed))


def _as_box(bent: Chosen, surface: Surface, spread_size: int, affordable: float) -> Chosen | None:
    points, weights = bent.cells()
    size = points.shape[1]
    shape = (_BOX_POINTS.get(size, 0),) * size
    if size != len(bent.parts[0].lattice.shape) or not 0 < math.prod(shape) <= max(
        affordable, _BOX_POINTS[1]
    ):
        return None
    ends = np.quantile(points, [1e-8, 1 - 1e-8], axis=0, weights=weights, method="inverted_cdf")
    span = ends[1] - ends[0]
    if not (np.isfinite(span) & (span > 0)).all():
        return None
    low = np.where(ends[0] - span / 4 < surface.lower, surface.lower, ends[0])
    high = np.where(ends[1] + span / 4 > surface.upper, surface.upper, ends[1])
    box = Summation(Box(surface, np.array([low, high]), shape), spread_size)
    error = abs(box.log_total - bent.log_total)
    shift = disagreement(moments(box.points, box.weights), moments(points, weights))
    agrees = max(error, shift) < _GOOD / 4 and box.error < _GOOD
    return replace(bent, parts=[box], shares=np.ones(1)) if agrees else None


def _refuse_runaway(points: np.ndarray, weights: np.ndarray) -> None:
    """Refuse a density that only seems to fall off because its numbers overflow."""
    sizes = np.abs(points[weights > 1e-5])
    if not (sizes < _ABSURD).all():
        raise _UncoveredError
