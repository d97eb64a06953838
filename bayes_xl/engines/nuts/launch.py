"""Where chains begin: around the posterior's peaks or, if those hold none of its mass, in its bulk."""

import itertools
from typing import NamedTuple

import numpy as np

from bayes_xl.engines import elements
from bayes_xl.engines.nuts.centring import Coordinates
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks import curvature, starts, twins, variational
from bayes_xl.engines.peaks.budget import Metered
from bayes_xl.engines.peaks.climb import Peak, Point, climb, level_coordinates, peak_at
from bayes_xl.engines.peaks.search import LEAST_SHARE, Effort, Search
from bayes_xl.model import Model, Values

Array = np.ndarray

_SCATTER = 2.0  # times the approximation's spread, so that R-hat has differences to detect
_REFITS = 5
_SETTLED = 1.5  # the factor by which a refit may still change an element's stride
_EFFORT = Effort(first_peak=2e10)
_MASS_MARGIN = 20.0


class Launch(NamedTuple):
    """What a sampler needs to begin."""

    coordinates: Coordinates
    peaks: list[Peak]  # normal approximations to parts of the posterior, the main one first
    unidentified: list[
        str
    ]  # elements with flat priors that the data don't hold either: there is no posterior

    def positions(self, rngs: list[np.random.Generator], options: Options) -> Array:
        """A point for each chain. The chains are dealt out over the peaks, unless the user chose one."""
        homes = itertools.cycle(self.peaks[:1] if options.start else self.peaks)
        return np.array([_scattered(self.coordinates.density, next(homes), rng) for rng in rngs])

    def missed_by(self, values: Values) -> list[str]:
        """The elements in which one of several peaks lies well beyond all of the draws `values`."""
        if len(self.peaks) == 1:
            return []
        parameters = self.coordinates.model.parameters
        tops = self.coordinates.space.constrain(np.array([peak.x for peak in self.peaks]))
        draws, peaks = elements.flatten(parameters, values), elements.flatten(parameters, tops)
        low, high = draws.min(axis=0), draws.max(axis=0)
        is_beyond = (np.abs(peaks - (low + high) / 2) > 0.6 * (high - low) + 1e-12 * np.abs(high)).any(axis=0)
        return list(itertools.compress(elements.labels(parameters), is_beyond))


def launch(model: Model, options: Options, effort: Effort | None = None) -> Launch:
    """Search for the peaks, and fall back on a variational fit where there is no peak to rely on."""
    plain, effort = Coordinates.non_centred(model), effort or _EFFORT
    start = starts.starting_point(model, plain.space, plain.density, options)
    free = starts.unbounded(model, plain.space)
    for name in model.hierarchies:  # bounded or not, their elements are locations
        free[plain.space.slices[name]] = True
    coordinates, origin, first, anchor = plain, start, None, None
    if model.hierarchies:
        anchor = _anchor(plain.density, start, free)
        coordinates, origin, first = _centre(plain, anchor)
    density = coordinates.density
    if first or not model.hierarchies:
        peaks = Search(model, coordinates.space, density, options, origin, free, effort, first).peaks()
        if peaks[0].converged:
            labels = _unidentified(coordinates, peaks[0])
            if labels or options.start or not variational.is_atypical(density, peaks[0]):
                return Launch(coordinates, peaks, labels)
            # The ELBO is a lower bound on the whole mass, so if it is the greater, the peaks miss most.
            rival = _in_bulk(plain, start, free, anchor, effort)
            is_better = variational.elbo(rival.coordinates.density, rival.peaks[0]) > peaks[0].log_mass + 3
            return rival if is_better else Launch(coordinates, peaks, [])
    return _in_bulk(plain, start, free, anchor, effort)


def _anchor(density: curvature.Target, start: Point, free: Array) -> Peak:
    """Fit the locations with the scales held: at their start or, if that fails, where they suit the start.

    Under scales that are far too tight, the density is so low that rounding hides the way up.
    """
    if (point := starts.fit_locations(density, start, free)) is start and free.any():
        loose = starts.fit_scales(density, start, ~free)
        if loose is not start and (found := starts.fit_locations(density, loose, free)) is not loose:
            point = found
    return peak_at(density, point)


def _centre(coordinates: Coordinates, peak: Peak) -> tuple[Coordinates, Point, Peak | None]:
    """Alternate between the pseudo-likelihoods and the peak, which ends near the scales' marginal mode.

    It begins at `peak`, and returns the new coordinates, that beginning in them, and the peak. That is None
    if the climb ran down a funnel, where the density has a spike that holds no mass, or no top at all.
    """
    anchor = Point.at(coordinates.density, peak.x)
    # Where there is no peak, the error of Laplace's approximation grows with the dimension.
    least_mass = peak.log_mass - _MASS_MARGIN - len(peak.x) / 2
    for refit in range(_REFITS):
        earlier, coordinates = coordinates, coordinates.refitted(peak.x[None], peak.scales)
        anchor_x, x = coordinates.carried(np.array([anchor.x, peak.x]), earlier)
        anchor = Point.at(coordinates.density, anchor_x)
        peak = _climb_within_budget(coordinates, x, like=peak if refit else None)
        if not peak.converged or peak.log_mass < least_mass:
            return coordinates, anchor, None
        if refit and coordinates.change_from(earlier, peak.x) < _SETTLED:
            break
    return coordinates, anchor, peak


def _climb_within_budget(coordinates: Coordinates, x: Array, like: Peak | None) -> Peak:
    target = Metered(coordinates.density, len(x))
    budget = _EFFORT.budget(target)
    return climb(target, Point.at(target, x), tolerance=0.5, like=like, is_over=lambda: target.spent > budget)


def _in_bulk(
    coordinates: Coordinates, start: Point, free: Array, anchor: Peak | None, effort: Effort
) -> Launch:
    """Alternate between a variational fit and the pseudo-likelihoods that suit its draws.

    `anchor` is the start with its locations fitted. That finds data in any units, but overfits them.
    """
    density = coordinates.density
    anchor = anchor or _anchor(density, start, free)
    if labels := _unidentified(coordinates, anchor):
        return Launch(coordinates, [anchor], labels)
    fits: list[Peak] = []
    for origin in [anchor] if (anchor.x == start.x).all() else [peak_at(density, start), anchor]:
        if not (fits and variational.elbo(density, fits[0]) > origin.log_mass):
            fits += filter(None, [variational.fit_normal(density, origin.x, np.minimum(origin.scales, 1))])
    normal = max(fits, key=lambda fit: variational.elbo(density, fit), default=anchor)
    for _ in range(_REFITS if fits and coordinates.model.hierarchies else 0):
        earlier, draws = coordinates, variational.draws(normal)
        coordinates = earlier.refitted(draws, np.minimum(normal.scales, 1))
        draws = coordinates.carried(draws, earlier)
        normal = variational.independent(coordinates.density, draws.mean(axis=0), draws.std(axis=0))
        if coordinates.change_from(earlier, normal.x) < _SETTLED:
            break
        normal = variational.fit_normal(coordinates.density, normal.x, normal.scales) or normal
    return Launch(coordinates, _with_twins(coordinates, normal, effort), [])


def _with_twins(coordinates: Coordinates, normal: Peak, effort: Effort) -> list[Peak]:
    """Fit normals at the twins of a variational fit too, and list those whose mass matters, largest first."""
    density = coordinates.density
    images = twins.starts(coordinates.model, coordinates.space, density, normal, effort.scanned)
    fits = [
        normal,
        *filter(None, (variational.fit_normal(density, each.x, normal.scales) for each in images)),
    ]
    masses = np.array([variational.elbo(density, fit) for fit in fits])
    order = np.argsort(-masses, kind="stable")
    return [fits[at] for at in order if not masses[at] < masses[order[0]] + np.log(LEAST_SHARE)]


def _unidentified(coordinates: Coordinates, peak: Peak) -> list[str]:
    model = coordinates.model
    level = level_coordinates(coordinates.density, peak) if model.improper else ()
    owners = [elements.owner(model, coordinates.space, coordinate) for coordinate in level]
    return [label for quantity, label in owners if quantity.name in model.improper]


def _scattered(target: curvature.Target, peak: Peak, rng: np.random.Generator) -> Array:
    """A draw from around `peak`, pulled in if it lands where the posterior is far lower than a normal."""
    size = len(peak.x)
    for halvings in range(40):
        x = peak.x + peak.metric.unwhiten(rng.standard_normal(size)) * _SCATTER / 2**halvings
        if Point.at(target, x).height > peak.height - _SCATTER**2 * (size + 5):
            return x
    return peak.x
