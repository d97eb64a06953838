"""Laplace's approximation for latent parameters, and the peak of the hyperparameters' own posterior."""

import itertools

import numpy as np

from bayes_xl.engines.large.conditional import Conditional
from bayes_xl.engines.large.layout import Layout
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.metric import LowRank
from bayes_xl.engines.peaks import curvature, twins
from bayes_xl.engines.peaks.climb import Peak, Point, ascend, climb
from bayes_xl.model import Objective
from bayes_xl.model.structure.latent import LatentStructure
from bayes_xl.native import Density, compile_density

Array = np.ndarray

_ROUNDS = 8
_ASCENT_STEPS = 40
_SETTLED = 3.0  # standard deviations. The expansion changes little over so short a move
_STEP = 1e-5  # of finite differences, in the hyperparameters' unconstrained units
_LEAST_PIVOT = 1e-11
_FAR, _LEAST_PULL = 3.0, 0.7  # standard deviations, and the share of the normal's pull there
_SCAN = np.linspace(-10, 10, 41)  # of a scale's log
# A factor may need this many products for each operation of the density, and some more. One that is
# exact may need more, since it spares all gradients and serves several draws at once. So may the last resort.
_UPDATES, _AMPLE_UPDATES = (0.05, 20_000), (0.4, 500_000)
_UPDATES_ONCE = 5e6  # if no hyperparameter changes the factor


def approximate(
    structure: LatentStructure, objective: Objective, start: Array
) -> tuple[Conditional, Proposal] | None:
    """Alternate between the latent parameters' peak and the hyperparameters', until the latter settles."""
    if not (layout := _affordable_layout(structure, compile_density(objective, gradient=False).cost)):
        return None
    conditional, point, peak = Conditional(layout, start), start, None
    is_exact, hyper = layout.is_complete and layout.structure.is_normal, start[layout.structure.hyper]
    for turn in range(_ROUNDS):
        # The first hyperparameters are far out, so the stretch waits for the second.
        is_ready = layout.is_complete or turn > 0 or not len(hyper)
        if not is_exact:
            conditional = _expanded_at_peak(conditional, compile_density(objective), point)
        if is_ready and not layout.is_complete:
            conditional.stretch = stretch_of(conditional, compile_density(objective))
        if not len(hyper):
            proposal = Proposal.around(hyper, np.empty((0, 0)))
            break
        marginal = _Marginal(conditional, objective)
        if (first := Point.at(marginal, hyper)).height == -np.inf:
            return None
        peak = climb(marginal, first, tolerance=0.3, like=peak)
        moved, hyper = np.linalg.norm(peak.metric.whiten(peak.x - hyper)), peak.x
        proposal = Proposal.around(hyper, peak.metric.unwhiten(np.eye(len(hyper))).T)
        if peak.converged and is_ready and (is_exact or moved < _SETTLED):
            break
        point = conditional.points(hyper[None])[0][0].copy()
    else:
        return None
    return (conditional, proposal) if conditional.least_pivot(hyper) > _LEAST_PIVOT else None


def _affordable_layout(structure: LatentStructure, density_cost: float) -> Layout | None:
    usual, ample = (share * density_cost + more for share, more in (_UPDATES, _AMPLE_UPDATES))
    if not len(structure.hyper):
        usual = ample = _UPDATES_ONCE
    return Layout.of(structure, ample if structure.is_normal else usual, ample)


def _expanded_at_peak(conditional: Conditional, density: Density, point: Array) -> Conditional:
    """Climb from `point` with its hyperparameters held, and expand the model at the top."""
    zero = np.zeros(len(conditional.places))
    target = _Whitened(conditional, density, point)
    top = ascend(target, Point.at(target, zero), conditional.stretch, _ASCENT_STEPS, 0.3)
    return Conditional(conditional.layout, target.point(top.x))


def stretch_of(conditional: Conditional, density: Density) -> LowRank:
    """Find the directions in which the links that the factor leaves out matter most."""
    target, ones = _Whitened(conditional, density, conditional.point), np.ones(len(conditional.places))
    probe = np.random.default_rng(0).standard_normal(len(ones))
    values, directions = curvature.extremes(target, 0 * ones, ones, probe)
    return LowRank.pruned(ones, directions, np.maximum(np.abs(values), 1e-12) ** -0.5)


def covers_tails(conditional: Conditional, density: Density, hyper: Array) -> bool:
    """Say whether every latent parameter is pulled back from far out nearly as hard as its normal says.

    If one isn't, the posterior has a tail that proposals from that normal may never reach.
    """
    target = _Whitened(conditional, density, conditional.points(hyper[None])[0][0].copy())
    owners = conditional.layout.structure.owners[conditional.layout.elimination.order]
    signs = np.random.default_rng(0).choice([-1, 1], len(owners))
    for owner, side in itertools.product(np.unique(owners), (_FAR, -_FAR)):
        z = np.where(is_own := owners == owner, side * signs, 0)
        if not (-target(z)[1][is_own] / z[is_own] > _LEAST_PULL).all():
            return False
    return True


def scale_peaks(conditional: Conditional, objective: Objective, hyper: Array) -> list[Peak]:
    """Climb the hyperparameters' own posterior from `hyper`, and then from any other hill along each."""
    marginal = _Marginal(conditional, objective)
    peaks = [first := climb(marginal, Point.at(marginal, hyper), tolerance=0.3)]
    for at, value in enumerate(first.x):
        for hill in twins.hills(marginal, first, at, value + _SCAN, valley=0):
            if (peak := climb(marginal, hill, tolerance=0.3, known=peaks)).converged and peak not in peaks:
                peaks.append(peak)
    return peaks


class _Whitened:
    """The log density of the latent parameters near one point, in the coordinates that the factor whitens."""

    def __init__(self, conditional: Conditional, density: Density, centre: Array) -> None:
        self._conditional, self._density, self._centre = conditional, density, centre
        self._factor = conditional.factor_at(centre[conditional.hyper])
        self.cost = density.cost

    def point(self, z: Array) -> Array:
        point = self._centre.copy()
        point[self._conditional.places] += self._solved(z, transposed=True)
        return point

    def __call__(self, z: Array) -> tuple[float, Array]:
        return self.at(self.point(z))

    def at(self, point: Array) -> tuple[float, Array]:
        height, gradient = self._density(point)
        return height, self._solved(gradient[self._conditional.places], transposed=False)

    def many(self, points: Array) -> tuple[Array, Array]:
        heights, gradients = zip(*map(self, points), strict=True)
        return np.array(heights), np.array(gradients)

    def _solved(self, vector: Array, transposed: bool) -> Array:
        column = vector[:, None].copy()
        self._conditional.cholesky.solve(self._factor, column, transposed)
        return column[:, 0]


class _Marginal:
    """The hyperparameters' log density with the latent parameters integrated out, and its slopes."""

    def __init__(self, conditional: Conditional, objective: Objective) -> None:
        self.conditional = conditional
        self.density = compile_density(objective, gradient=not conditional.layout.is_complete)
        self.cost = self.density.cost * (len(conditional.hyper) + 1)

    def __call__(self, hyper: Array) -> tuple[float, Array]:
        heights, gradients = self.many(hyper[None])
        return float(heights[0]), gradients[0]

    def many(self, hypers: Array) -> tuple[Array, Array]:
        size = hypers.shape[1]
        nudged = (hypers[:, None] + _STEP * np.eye(size + 1, size, -1)).reshape(-1, size)
        batches = np.split(nudged, range(32, len(nudged), 32))
        heights = np.concatenate(list(map(self._heights, batches)))
        heights = heights.reshape(len(hypers), size + 1)
        return heights[:, 0], (heights[:, 1:] - heights[:, :1]) / _STEP

    def _heights(self, hypers: Array) -> Array:
        conditional = self.conditional
        if conditional.layout.is_complete:
            return conditional.log_marginals(hypers, self.density)
        # Without some links the points miss the peak, so take the Newton step that split HMC takes.
        points, heights = conditional.points(hypers)
        for at, point in enumerate(points):
            target, stretch = _Whitened(conditional, self.density, point), conditional.stretch
            step = stretch.unwhiten(stretch.whiten_gradient(target.at(point)[1]))
            heights[at] += self.density(target.point(step))[0]
        return heights
