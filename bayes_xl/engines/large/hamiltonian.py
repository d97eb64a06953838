"""Split Hamiltonian Monte Carlo, for latent parameters whose conditional normal is only an approximation.

transition.py has its steps. This file feeds them random numbers, adapts them, and stores their draws.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bayes_xl.engines.large import transition
from bayes_xl.engines.large.conditional import Conditional
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.normals import fill_normals
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers
from bayes_xl.native import Density

Array = np.ndarray

# The steps of all chains together in a window of adaptation.
_SHORT_WINDOW, _MOST_SHORT_WINDOWS, _LONG_WINDOWS = 64, 20, (256, 384, 512)
_REFIT_DRAWS = 128
_FIRST_KICKS, _MOST_KICKS = 4.0, 24.0
_ACCEPTANCE = 0.75  # of the paths
_LEAST_MOVES = 0.15  # the share of the hyperparameters' proposals that are taken
_WANTED_MOVES = 0.4  # for each draw
_AMPLE_MOVES = 0.7  # above it, a proposal at every second step is enough
_DIVERGENCE = 1000.0  # Stan's threshold for the error in energy
_BLOCK_OPERATIONS, _LONGEST_BLOCK = 5e9, 64  # of steps between looks at whether to stop


@dataclass
class _Chain:
    number: int
    rng: np.random.Generator
    hyper: Array
    z: Array


class HamiltonianSampler:
    """Chains that alternate a proposal for the hyperparameters with a path for the latent parameters."""

    method = "split Hamiltonian Monte Carlo"

    def __init__(
        self,
        conditional: Conditional,
        densities: tuple[Density, Density],
        proposal: Proposal,
        rngs: list[np.random.Generator],
        workers: Workers,
    ) -> None:
        """The first of `densities` has no gradient, and the second has."""
        self._conditional, self._densities, self._workers = conditional, densities, workers
        self._proposal = proposal
        self._kicks = _FIRST_KICKS  # the mean number in a path
        self._every = 1  # steps for each proposal of hyperparameters
        self._chains = [
            _Chain(
                at,
                rng,
                proposal.draw(rng, 1)[0],
                conditional.stretch.unwhiten(rng.standard_normal(len(conditional.places))),
            )
            for at, rng in enumerate(rngs)
        ]
        self._statistics = np.empty((0, 2))
        self.warmup, self.thin, self.evaluations = 0, 1.0, 0

    def warm_up(self) -> bool:
        # With few rows for each group, Laplace's approximation can be many sds out, so first let it drift.
        for window in range(_MOST_SHORT_WINDOWS):
            before = self._proposal
            moves, _ = self._adapt(_SHORT_WINDOW)
            drift = np.abs(self._proposal.location - before.location) / self._proposal.scale
            if window >= 2 and (moves > _WANTED_MOVES or (drift < 0.5).all()):
                break
        for window, total in enumerate(_LONG_WINDOWS):
            if window and moves < 1.25 * _WANTED_MOVES:
                self._refit_latent()
            moves, acceptance = self._adapt(total)
            if moves > 1.25 * _WANTED_MOVES and acceptance > 0.6:
                break
        self.thin = math.ceil(_WANTED_MOVES / max(moves, _LEAST_MOVES))
        self._every = 2 if moves > _AMPLE_MOVES else 1
        return moves > _LEAST_MOVES and acceptance > 0.5

    def _adapt(self, total: int) -> tuple[float, float]:
        """Take `total` steps among the chains, and adapt to them. Returns the two acceptance rates."""
        steps = max(total // len(self._chains), 12)
        hypers, statistics = self._run(steps, 1, "Warming up", lambda *_: None)
        self.warmup += steps
        moves, acceptance = _moves(statistics), _acceptance(statistics)
        # The error in energy is about normal, with an sd that goes as the square of the step.
        spreads = [-NormalDist().inv_cdf(min(max(a, 0.02), 0.98) / 2) for a in (acceptance, _ACCEPTANCE)]
        self._kicks = min(max(self._kicks * math.sqrt(spreads[0] / spreads[1]), 1.0), _MOST_KICKS)
        self._refit(hypers[:, steps // 6 :], moves)
        return moves, acceptance

    def sample(self, draws: Draws, first: int) -> bool:
        def store(chain: int, done: int, points: Array) -> None:
            draws.put(chain, first + done, points)

        hypers, statistics = self._run(draws.length - first, int(self.thin), "Sampling", store)
        self._refit(hypers, _moves(statistics) / self._every)  # in case the chains must go on
        self._statistics = np.vstack([self._statistics, statistics]) if first else statistics
        if has_diverged := not (statistics[:, transition.ENERGY_ERROR] < _DIVERGENCE).all():
            self._kicks *= 2
        return not has_diverged

    def findings(self) -> tuple[Finding, ...]:
        moves = _moves(self._statistics)
        return (
            Finding("acceptance", moves, "The share of the proposals for scales and shapes that were taken."),
            Finding(
                "path acceptance", _acceptance(self._statistics), "The same for coefficients and groups."
            ),
            Finding(
                "gradients a path", self._kicks, "More are needed the further the posterior is from normal."
            ),
        )

    def _refit_latent(self) -> None:
        """Fit the latent parameters' normal to some further draws."""
        kept: dict[tuple[int, int], Array] = {}
        count = math.ceil(_REFIT_DRAWS / len(self._chains))
        self._run(
            count, 2, "Warming up", lambda chain, first, points: kept.update({(chain, first): points.copy()})
        )
        self.warmup += 2 * count
        self._conditional = self._conditional.refitted(np.vstack([kept[key] for key in sorted(kept)]))

    def _refit(self, hypers: Array, moves: float) -> None:
        """Fit the proposal to the chains' hyperparameters, of which the share `moves` are new."""
        pooled = np.concatenate(hypers)
        self._proposal = self._proposal.refitted(pooled, np.ones(len(pooled)), len(pooled) * moves / 2)

    def _run(
        self, count: int, thin: int, stage: str, store: Callable[[int, int, Array], None]
    ) -> tuple[Array, Array]:
        """Make `count` draws in each chain. Returns their hyperparameters, and each step's statistics."""
        conditional, chains, proposal = self._conditional, self._chains, self._proposal.widened()
        hypers = np.empty((len(chains), count, len(conditional.hyper)))
        statistics, done = np.empty((len(chains), count * thin, 2)), np.zeros(len(chains))
        cost = self._densities[1].cost * (self._kicks + 2)
        block = max(int(min(_BLOCK_OPERATIONS / cost, _LONGEST_BLOCK)) // thin, 1)
        is_proposed = (np.arange(count * thin + 1) % self._every == 0) & bool(len(conditional.hyper))

        def advance(chain: _Chain) -> None:
            stepper = _Stepper(conditional, self._densities, block * thin)
            for first in range(0, count, block):
                if self._workers.stop[0]:
                    return
                last = min(first + block, count)
                points, found = stepper.run(
                    chain, proposal, self._kicks, is_proposed[first * thin : last * thin + 1]
                )
                statistics[chain.number, first * thin : last * thin] = found
                hypers[chain.number, first:last] = points[thin - 1 :: thin, conditional.hyper]
                store(chain.number, first, points[thin - 1 :: thin])
                done[chain.number] = last

        self._workers.run(advance, chains, stage, lambda: float(done.mean()) / count)
        self.evaluations += round(len(chains) * (count * thin * (self._kicks + 1) + is_proposed.sum()))
        return hypers, statistics.reshape(-1, 2)


class _Stepper:
    """One thread's memory for the kernel."""

    def __init__(self, conditional: Conditional, densities: tuple[Density, Density], most_steps: int) -> None:
        self._conditional, cholesky, size = conditional, conditional.cholesky, len(conditional.places)
        self._workspaces = [density.workspace() for density in densities]
        pairs = zip(densities, self._workspaces, strict=True)
        self._densities = tuple(part for density, space in pairs for part in (density.address, space.table))
        _, directions, stretches = conditional.stretch.arrays
        places = conditional.places.astype(np.uint32)
        self._map = (cholesky.addresses(1), cholesky.table, places, conditional.origin, directions, stretches)
        self._scratch = (
            np.empty((2, cholesky.length)),
            np.empty((transition.WORK_ROWS, size)),
            *np.empty((2, len(conditional.point))),
        )
        self._momenta = np.empty((most_steps + 1, size))
        self._points = np.empty((most_steps + 1, len(conditional.point)))

    def run(self, chain: _Chain, proposal: Proposal, kicks: float, is_proposed: Array) -> tuple[Array, Array]:
        """Advance a chain by a step for each of `is_proposed` after the first.

        Returns the point and the statistics of each step.
        """
        rng, hyper, rows = chain.rng, self._conditional.hyper, len(is_proposed)
        hypers = np.ascontiguousarray(np.vstack([chain.hyper, proposal.draw(rng, rows - 1)]))
        allowances = rng.standard_exponential((2, rows))  # how far a log density may fall in an accepted move
        proposals = (
            hypers,
            self._conditional.coefficients(hypers),
            proposal.log_density(hypers),
            allowances[0],
            is_proposed,
        )
        # A quarter turn takes a normal to an independent point. Varying it avoids resonances.
        angles = np.pi / 2 * rng.uniform(0.8, 1.2, rows)
        counts = (kicks + rng.random(rows)).astype(np.int64)
        fill_normals(rng.integers(2**63), self._momenta[:rows].ravel())
        paths = (self._momenta, counts, angles, allowances[1])
        points, statistics = self._points[:rows], np.empty((rows, 2))
        transition.run(
            self._densities, self._map, hyper, proposals, paths, chain.z, *self._scratch, points, statistics
        )
        chain.hyper = points[-1, hyper]
        return points[1:], statistics[1:]


def _moves(statistics: Array) -> float:
    """Compute the share of the hyperparameters' proposals that were taken, or 1 if there were none."""
    moved = statistics[~np.isnan(statistics[:, transition.MOVED]), transition.MOVED]
    return float(moved.mean()) if len(moved) else 1.0


def _acceptance(statistics: Array) -> float:
    """Compute the paths' mean chance of being accepted."""
    return float(np.nan_to_num(np.exp(-np.maximum(statistics[:, transition.ENERGY_ERROR], 0))).mean())
