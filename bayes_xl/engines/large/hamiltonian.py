"""Split Hamiltonian Monte Carlo, for latent parameters whose conditional normal is only an approximation.

transition.py has its steps, and strands.py runs them. This file adapts them, and stores their draws.
"""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from bayes_xl.engines.large import laplace, pulls
from bayes_xl.engines.large.conditional import Conditional
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.large.strands import Run, Strands, Tuning
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers
from bayes_xl.native import Density

Array = np.ndarray

_LEAST_STRANDS = 8
# The steps of all strands together in a window of adaptation.
_SHORT_WINDOW, _MOST_SHORT_WINDOWS, _LONG_WINDOWS = 64, 30, (256, 384, 512)
_FEWEST_STEPS = 8  # of each strand in a window
_LOOK_BACK = 3  # short windows
_FAR = 2.5  # standard deviations
_REFIT_DRAWS = 128
_FEWEST_KICKS, _FIRST_KICKS, _MOST_KICKS = 2.0, 3.0, 24.0
_ACCEPTANCE = 0.75  # of the paths
_LEAST_MOVES = 0.15  # the share of the hyperparameters' proposals that are taken
_WANTED_MOVES = 0.4  # for each draw
_POOR_MOVES, _GOOD_MOVES = 0.3, 0.5
_AMPLE_MOVES = 0.6  # above it, a proposal at every second step is enough
_MOVES_A_DRAW = 6  # that count as one independent draw. Few would let a proposal follow their noise
_MOST_UNEXPLAINED = 2.0  # of the pulls' variance, for polynomials to be tried
_DIVERGENCE = 1000.0  # Stan's threshold for the error in energy
_WARMING_UP = "Warming up"


class HamiltonianSampler:
    """Chains that alternate a proposal for the hyperparameters with a path for the latent parameters."""

    method = "split Hamiltonian Monte Carlo"

    def __init__(
        self,
        conditional: Conditional,
        densities: tuple[Density, Density],
        proposal: Proposal,
        rng: np.random.Generator,
        chains: int,
        workers: Workers,
    ) -> None:
        """The first of `densities` has no gradient, and the second has."""
        self._tuning = self._by_gradient = Tuning(conditional, proposal, _FIRST_KICKS)
        self._gradient = densities[1]
        self._in_a_chain = math.ceil(_LEAST_STRANDS / chains)
        self._strands = Strands(self._tuning, densities, rng.spawn(chains * self._in_a_chain), workers)
        self._keeps_shape = conditional.layout.is_complete  # of the first proposal, which is only moved
        self._findings: tuple[Finding, ...] = ()
        self.warmup, self.thin = 0, 1.0

    @property
    def evaluations(self) -> int:
        return self._strands.evaluations

    def warm_up(self) -> bool:
        tuning = self._tuning
        self._drift()
        expanded_at = tuning.conditional.point[tuning.conditional.hyper]
        is_far = (np.abs(tuning.proposal.location - expanded_at) > _FAR * tuning.proposal.scale).any()
        if is_far and not tuning.conditional.layout.is_complete:  # the stretch holds only nearby
            self._refit_latent()
        for total in _LONG_WINDOWS:
            run = self._adapt(total, sums_pulls=tuning.conditional.layout.is_complete)
            if run.moves > _GOOD_MOVES and run.acceptance > 0.6:
                break
            if run.moves < _GOOD_MOVES and total < _LONG_WINDOWS[-1]:
                self._refit_latent()
        self.thin = math.ceil(_WANTED_MOVES / max(run.moves, _LEAST_MOVES))
        tuning.every = 2 if run.moves > _AMPLE_MOVES else 1
        if run.pull_sums.size:
            self._try_polynomials(run.pull_sums)
        return run.moves > _LEAST_MOVES and run.acceptance > 0.5

    def sample(self, draws: Draws, first: int) -> bool:
        length = math.ceil((draws.length - first) / self._in_a_chain)

        def store(strand: int, done: int, points: Array) -> None:
            chain, place = divmod(strand, self._in_a_chain)
            start = first + place * length + done
            draws.put(chain, start, points[: max(draws.length - start, 0)])

        tuning = self._tuning
        run = self._strands.run(tuning, length, int(self.thin), "Sampling", store)
        self._findings = _findings(run, tuning)
        # In case the chains must go on, give up the short cuts.
        proposal = _refitted(tuning.proposal, np.concatenate(run.hypers), run.moves / tuning.every)
        self._tuning = replace(self._by_gradient, proposal=proposal, every=1)
        # A path that follows polynomials can go astray where the posterior itself is harmless.
        if has_diverged := not (tuning.polynomials.size or (run.energy_errors < _DIVERGENCE).all()):
            self._tuning.kicks = self._by_gradient.kicks = 2 * self._by_gradient.kicks
        return not has_diverged

    def findings(self) -> tuple[Finding, ...]:
        return self._findings

    def _drift(self) -> None:
        """Let the hyperparameters settle. With few rows a group, Laplace's peak can be many sds out."""
        tuning, locations = self._tuning, [self._tuning.proposal.location]
        for window in range(1, _MOST_SHORT_WINDOWS):
            moves = self._adapt(_SHORT_WINDOW).moves
            locations.append(tuning.proposal.location)
            if moves > _AMPLE_MOVES and window > 1:
                return
            if window >= _LOOK_BACK:
                drift = np.abs(locations[-1] - locations[-1 - _LOOK_BACK]) / tuning.proposal.scale
                if moves > _GOOD_MOVES or (drift < 0.5).all():
                    return
                if window % _LOOK_BACK == 0 and window > _LOOK_BACK:
                    self._refit_latent()

    def _window(self, tuning: Tuning, total: int, sums_pulls: bool = False) -> Run:
        """Take about `total` steps among the strands."""
        steps = max(total // self._strands.count, _FEWEST_STEPS)
        self.warmup += steps * self._in_a_chain
        return self._strands.run(tuning, steps, 1, _WARMING_UP, sums_pulls=sums_pulls)

    def _adapt(self, total: int, sums_pulls: bool = False) -> Run:
        """Run a window, and fit the paths and the proposal to it."""
        tuning = self._tuning
        run = self._window(tuning, total, sums_pulls)
        # The error in energy is about normal, with an sd that goes as the square of the step.
        spreads = [-NormalDist().inv_cdf(min(max(a, 0.02), 0.98) / 2) for a in (run.acceptance, _ACCEPTANCE)]
        tuning.kicks = min(max(tuning.kicks * math.sqrt(spreads[0] / spreads[1]), _FEWEST_KICKS), _MOST_KICKS)
        pooled = np.concatenate(run.hypers[:, run.hypers.shape[1] // 6 :])
        self._keeps_shape &= total == _SHORT_WINDOW or run.moves > _POOR_MOVES
        if self._keeps_shape:
            tuning.proposal = tuning.proposal.moved_to(pooled, len(pooled) * run.moves)
        else:
            tuning.proposal = _refitted(tuning.proposal, pooled, run.moves)
        return run

    def _refit_latent(self) -> None:
        """Fit the latent parameters' normal to some further draws, in place of the peak."""
        tuning, count = self._tuning, math.ceil(_REFIT_DRAWS / self._strands.count)
        points = np.empty((self._strands.count, count, len(tuning.conditional.point)))

        def store(strand: int, done: int, found: Array) -> None:
            points[strand, done : done + len(found)] = found

        self._strands.run(tuning, count, 2, _WARMING_UP, store)
        self.warmup += 2 * count * self._in_a_chain
        draws, layout = np.concatenate(points), tuning.conditional.layout
        tuning.conditional = Conditional(layout, draws.mean(axis=0), draws)
        if not layout.is_complete:
            tuning.conditional.stretch = laplace.stretch_of(tuning.conditional, self._gradient)

    def _try_polynomials(self, sums: Array) -> None:
        """Let polynomials stand in for the gradient, if their paths are accepted about as often."""
        polynomials, unexplained = pulls.fit_polynomials(sums)
        if unexplained < _MOST_UNEXPLAINED:
            trial = replace(self._tuning, polynomials=polynomials, kicks=2 * self._tuning.kicks + 1)
            acceptance = self._window(trial, _SHORT_WINDOW).acceptance
            if acceptance > 0.85 * _ACCEPTANCE:
                self._tuning = trial


def _refitted(proposal: Proposal, pooled: Array, moves: float) -> Proposal:
    """Fit a proposal to the strands' hyperparameters, of which the share `moves` are new."""
    return proposal.refitted(pooled, np.ones(len(pooled)), len(pooled) * moves / _MOVES_A_DRAW)


def _findings(run: Run, tuning: Tuning) -> tuple[Finding, ...]:
    meaning = "More are needed the further the posterior is from normal, and none if polynomials stand in."
    return (
        Finding("acceptance", run.moves, "The share of the proposals for scales and shapes that were taken."),
        Finding("path acceptance", run.acceptance, "The same for coefficients and groups."),
        Finding("gradients a path", 0 if tuning.polynomials.size else tuning.kicks, meaning),
    )
