"""The search for a posterior's peaks: climbs from many starts, the same on every run, within a budget."""

from dataclasses import replace

import numpy as np

from bayes_xl.engines.metric import Dense
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks import curvature, newton, starts, twins
from bayes_xl.engines.peaks.budget import Metered
from bayes_xl.engines.peaks.climb import Peak, Point, climb, level_coordinates
from bayes_xl.engines.peaks.curvature import Target
from bayes_xl.engines.peaks.least_squares import least_squares_fits, residuals_of
from bayes_xl.immutable import immutable
from bayes_xl.model import Model, Space

Array = np.ndarray

_ON_THE_WAY = 12  # points at which the way from a start to a known peak is looked at
_SMALL = 40  # coordinates; among more, random starts find nothing and Newton's steps are dear
_PRIOR_CLIMBS = 10
LEAST_SHARE = 1e-3  # of the largest peak's mass, that another must have to matter
_LONG_FIT, _SHORT_FIT = 2000, 100  # steps of least squares from the user's start, and from a random one


@immutable
class Effort:
    """How hard to search. Budgets are in operations."""

    tolerance: float = 0.05  # standard deviations from a peak, at which a climb ends
    scattered: int = 64  # random starts of each kind
    first_peak: float = 3e10  # the budget while no peak is known
    other_peaks: float = 1e9  # then this much more, or a few times what the first climb took
    is_exhaustive: bool = False  # even a plain regression gets random starts
    fits_curves: bool = True  # least squares leads the way from a start that may be poor

    @property
    def scanned(self) -> int:
        """The draws of the prior along which curves are scanned. A height costs far less than a climb."""
        return 16 * self.scattered

    def budget(self, target: Metered) -> float:
        """The operations allowed for finding a first peak: more where each gradient is dear."""
        return max(self.first_peak, 3000 * target.price)


_USUAL = Effort()


class Search:
    """Climbs `density` from `start` and from other points. `ends` has where each climb ended, peak or not.

    `free` marks the locations and slopes. `first` is the peak above `start`, if that is known.
    """

    def __init__(
        self,
        model: Model,
        space: Space,
        density: Target,
        options: Options,
        start: Point,
        free: Array,
        effort: Effort = _USUAL,
        first: Peak | None = None,
    ) -> None:
        self._model, self._space, self._effort, self._start, self._free = model, space, effort, start, free
        self._target = Metered(density, space.size)
        self._limit = effort.budget(self._target)
        self._centre = space.start() if options.start else start.x
        self._is_plain = model.is_plain_regression
        self._may_be_curved = space.size <= _SMALL and not (first or self._is_plain)
        self._level: list[Peak] = []  # ends on a plateau, or on a ridge that runs off to infinity
        self._chosen: Peak | None = None  # the end above the user's own start
        self.ends: list[Peak] = []
        if first:
            self._keep(first)
        else:
            if options.start:
                # Without their priors, a recursion's first states and weights trade off for as long as
                # they are let, and each step is a slow loop over the rows.
                self._fit_curve(start.x, _SHORT_FIT if model.follows_rows else _LONG_FIT)
            self._climb(start)
        if options.start:
            self._chosen = max(self._strict(), key=lambda peak: round(peak.height, 1), default=None)
        self._explore(may_fit_curves=not options.start)
        if model.lowering.solutions and self._may_be_curved and not options.start:
            self._climb_from_the_prior()

    def _climb_from_the_prior(self) -> None:
        """Climb from draws of the prior, whatever their height, each with a budget of its own.

        A differential equation has a peak for each number of cycles that it can fit into the data, and
        the height of a start says nothing about which it leads to.
        """
        for x in starts.from_prior(self._model, self._space, _PRIOR_CLIMBS, np.random.default_rng(1)):
            self._limit = self._target.spent + max(self._effort.other_peaks / 4, 100 * self._target.price)
            self._climb(Point.at(self._target, x))

    def _explore(self, may_fit_curves: bool) -> None:
        """Climb from the starts that each best peak suggests, and then from random ones."""
        target, explored, known = self._target, None, 0
        scattered, climbs_left = self._scattered(), self._effort.scattered // 5
        while True:
            best = max(self._strict(), key=lambda peak: peak.log_mass, default=self.ends[0])
            if explored is None or (best is not explored and _is_better(best, explored, self._strict())):
                explored, known = best, 0
                if best.converged:
                    self._climb_to_twins(best)
                if target.spent >= self._limit:
                    return
                for point in starts.suggested_by(
                    target, best, self._start, self._centre, self._free, self._is_plain
                ):
                    if target.spent < self._limit:
                        self._climb(point, like=best if best.converged else None)
                scattered = np.vstack([-best.x, scattered]) if len(scattered) else scattered
                continue
            if target.spent >= self._limit:
                return
            for end in self.ends[known:]:  # a start that rises all the way to one needs no climb of its own
                if end in self._strict() or not self._model.improper:  # else it may be on level ground
                    scattered = scattered[twins.dips(target, scattered, end.x, _ON_THE_WAY) > 0.1]
            if not (len(scattered) and climbs_left):
                return
            climbs_left -= 1
            known, x, scattered = len(self.ends), scattered[0], scattered[1:]
            if may_fit_curves and not self._is_peak_highest():
                self._fit_curve(x, _SHORT_FIT)
            self._climb(Point.at(target, x))

    def _climb_to_twins(self, peak: Peak) -> None:
        """Climb to a peak's twins, however much has been spent: such starts are rare, and seldom in vain."""
        target = self._target
        for point in twins.starts(self._model, self._space, target, peak, self._effort.scanned):
            self._limit = max(self._limit, target.spent + max(self._effort.other_peaks, 1000 * target.price))
            self._climb(point, like=peak)

    def peaks(self, least_share: float = LEAST_SHARE) -> list[Peak]:
        """The peaks with at least `least_share` of the largest one's mass, largest first.

        The peak above the user's start comes first whatever its mass. Where the density is highest on a
        plateau, or no climb converged, the list is just the highest end.
        """
        peaks = self.distinct(self._strict(), least_share)
        if self._chosen:
            # Flat priors give every curve its relabelled twins, and the user has picked one.
            least = self._chosen.height + 0.1 if self._model.improper else -np.inf
            rivals = (peak for peak in peaks if peak.height > least)
            return [self._chosen, *(peak for peak in rivals if not self._are_joined(peak, self._chosen))]
        others = [end for end in self.ends if end in self._level or not peaks]
        highest = max(others, key=lambda end: round(end.height, 1), default=None)
        if highest and all(highest.height > peak.height - 0.01 for peak in peaks):
            return [highest]
        return peaks

    def distinct(self, ends: list[Peak], least_share: float) -> list[Peak]:
        """List the `ends` that a valley parts from any higher one and whose mass matters, largest first."""
        kept: list[Peak] = []
        for end in sorted(ends, key=lambda end: -end.height):
            if not any(self._are_joined(end, higher) for higher in kept):
                kept.append(end)
        if len(kept) < 2:
            return kept
        kept.sort(key=lambda peak: -peak.log_mass)
        return [peak for peak in kept if peak.log_mass >= kept[0].log_mass + np.log(least_share)]

    def _are_joined(self, one: Peak, other: Peak) -> bool:
        return one is other or twins.dips(self._target, one.x[None], other.x, 64)[0] < twins.VALLEY

    def _is_peak_highest(self) -> bool:
        """Whether a peak is known that no plateau or unfinished climb lies above."""
        highest = max(end.height for end in self.ends)
        return any(peak.height > highest - 0.01 for peak in self._strict())

    def _strict(self) -> list[Peak]:
        return [end for end in self.ends if end.converged and end not in self._level]

    def _climb(self, point: Point, like: Peak | None = None) -> None:
        target = self._target
        if point.height > -np.inf:
            tolerance, known = self._effort.tolerance, self._strict()
            end = climb(target, point, tolerance, like, known, lambda: target.spent > self._limit)
            is_cut_short = not end.converged and target.spent > self._limit and self._may_be_curved
            if is_cut_short and known and all(end.height > peak.height + twins.VALLEY for peak in known):
                # It has passed every known peak, so it may be on the main one and must not be dropped.
                last, point = target.spent + self._effort.budget(target), Point.at(target, end.x)
                end = climb(target, point, tolerance, None, known, lambda: target.spent > last)
            if end not in self.ends:
                self._keep(self._examined(end))

    def _keep(self, end: Peak) -> None:
        self.ends.append(end)
        if self._strict() == [end]:  # the first peak: from here on, only its rivals are sought
            target = self._target
            further = max(self._effort.other_peaks, min(4 * target.spent, 1000 * target.price))
            self._limit = target.spent + further

    def _examined(self, end: Peak) -> Peak:
        """Tell a peak from a plateau or an endless ridge, which only an improper prior allows."""
        if not (self._model.improper and self._may_be_curved):
            return end
        top = newton.summit(self._target, end, most_steps=12)
        if top.is_strict:
            end = Peak(top.x, top.height, Dense(top.axes.T), end.scales, converged=True)
        elif top.is_rising or np.linalg.norm(end.metric.whiten(top.x - end.x)) > 1:
            end = replace(end, converged=False)
        if len(level_coordinates(self._target, end)):
            self._level.append(end)
        return end

    def _fit_curve(self, x: Array, most_steps: int) -> None:
        is_wanted = self._effort.fits_curves and self._may_be_curved
        if is_wanted and (residuals := residuals_of(self._model, self._space)):
            target = self._target
            for fitted, scales in least_squares_fits(residuals, x, most_steps, target):
                self._climb(starts.fit_scales(target, Point.at(target, fitted), scales))
                self._limit = max(self._limit, target.spent + self._effort.other_peaks)

    def _scattered(self) -> Array:
        """Random starts, as many as the budget can look at, the highest first."""
        affordable = int(self._effort.other_peaks / (2 * _ON_THE_WAY * self._target.price))
        count = min(self._effort.scattered, affordable) * (self._may_be_curved or self._effort.is_exhaustive)
        if not count:
            return np.empty((0, self._space.size))
        points = starts.scattered(self._model, self._space, self._start.x, count)
        heights = curvature.heights_at(self._target, points)
        return points[np.argsort(-heights, kind="stable")[: np.isfinite(heights).sum()]]


def _is_better(peak: Peak, earlier: Peak, strict: list[Peak]) -> bool:
    return earlier not in strict or peak.log_mass > earlier.log_mass + 1
