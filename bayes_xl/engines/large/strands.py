"""Run split Hamiltonian Monte Carlo as several strands side by side, so that few chains still fill the cores.

A strand is a Markov chain with its own warm-up. Each reported chain is some strands end to end.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayes_xl.engines.large import pulls, transition
from bayes_xl.engines.large.conditional import Conditional
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.threads import Workers
from bayes_xl.engines.variates import fill_normals
from bayes_xl.native import Density

Array = np.ndarray
Store = Callable[[int, int, Array], None]  # of a strand's number, its draws so far, and further points

# Steps are taken in blocks, between which a strand looks whether to stop.
_BLOCK_OPERATIONS, _BLOCK_NUMBERS, _SHORTEST_BLOCK, _LONGEST_BLOCK = 5e9, 400_000, 16, 128


@dataclass
class Tuning:
    """What warm-up adapts."""

    conditional: Conditional
    proposal: Proposal  # of the hyperparameters
    kicks: float  # the mean number in a path
    every: int = 1  # steps for each proposal
    polynomials: Array = field(default_factory=lambda: np.empty((pulls.TERMS, 0)))  # in the gradient's place


class Run(NamedTuple):
    """What all strands did."""

    hypers: Array  # (strands, draws, hyperparameters)
    moved: Array  # whether each proposal was taken
    energy_errors: Array  # of each path
    pull_sums: Array  # for `pulls.fit_polynomials`, if they were asked for

    @property
    def moves(self) -> float:
        """The share of the proposals that were taken, or 1 if there were none."""
        return float(self.moved.mean()) if len(self.moved) else 1.0

    @property
    def acceptance(self) -> float:
        """The paths' mean chance of being accepted."""
        return float(np.nan_to_num(np.exp(-np.maximum(self.energy_errors, 0))).mean())


@dataclass
class _State:
    rng: np.random.Generator
    hyper: Array
    z: Array


class Strands:
    """The strands' states. The first of `densities` has no gradient, and the second has."""

    def __init__(
        self,
        tuning: Tuning,
        densities: tuple[Density, Density],
        rngs: list[np.random.Generator],
        workers: Workers,
    ) -> None:
        self._densities, self._workers = densities, workers
        stretch, size = tuning.conditional.stretch, len(tuning.conditional.places)
        self._states = [
            _State(rng, tuning.proposal.draw(rng, 1)[0], stretch.unwhiten(rng.standard_normal(size)))
            for rng in rngs
        ]
        self.count, self.evaluations = len(rngs), 0

    def run(
        self,
        tuning: Tuning,
        draws: int,
        thin: int,
        stage: str,
        store: Store | None = None,
        sums_pulls: bool = False,
    ) -> Run:
        """Make so many draws in each strand, of `thin` steps each."""
        hyper, size = tuning.conditional.hyper, len(tuning.conditional.places)
        hypers, done = np.empty((self.count, draws, len(hyper))), np.zeros(self.count)
        statistics = np.empty((self.count, draws * thin, 2))
        sums = np.zeros((self.count, 3 * pulls.TERMS, size * sums_pulls))
        gradients = 0 if tuning.polynomials.size else tuning.kicks
        affordable = _BLOCK_OPERATIONS / self._densities[1].cost / (gradients + 2)
        block = max(
            int(min(affordable, max(_BLOCK_NUMBERS / size, _SHORTEST_BLOCK), _LONGEST_BLOCK)) // thin, 1
        )
        is_proposed = (np.arange(draws * thin + 1) % tuning.every == 0) & bool(len(hyper))

        def advance(number: int) -> None:
            for first in range(0, draws, block):
                if self._workers.stop[0]:
                    return
                last = min(first + block, draws)
                points, statistics[number, first * thin : last * thin] = self._steps(
                    self._states[number], tuning, is_proposed[first * thin : last * thin + 1], sums[number]
                )
                hypers[number, first:last] = points[thin - 1 :: thin, hyper]
                if store:
                    store(number, first, points[thin - 1 :: thin])
                done[number] = last

        self._workers.run(advance, range(self.count), stage, lambda: float(done.mean()) / draws)
        self.evaluations += round(
            self.count
            * (
                draws * thin * (gradients + 1)
                + is_proposed.sum() * (2 - tuning.conditional.layout.is_complete)
            )
        )
        moved = statistics[:, is_proposed[1:], transition.MOVED].ravel()
        return Run(hypers, moved, statistics[:, :, transition.ENERGY_ERROR].ravel(), sums.sum(axis=0))

    def _steps(self, state: _State, tuning: Tuning, is_proposed: Array, sums: Array) -> tuple[Array, Array]:
        """Take a step for each of `is_proposed` after the first. Returns their points and statistics."""
        conditional, rows = tuning.conditional, len(is_proposed)
        buffer, size, width = conditional.buffer, len(state.z), len(conditional.point)
        records = buffer("records", rows * bool(sums.size), 2, size)
        points, statistics = buffer("points", rows, width), np.empty((rows, 2))
        transition.run(
            tuple(part for density in self._densities for part in (density.address, density.table)),
            _for_kernel(conditional),
            conditional.hyper,
            (*_proposals(state, tuning, rows), is_proposed),
            (*_paths(state.rng, tuning, buffer("vectors", rows, size)), tuning.polynomials, records),
            state.z,
            buffer("factor", 2, conditional.cholesky.length),
            buffer("work", transition.WORK_ROWS, size),
            *buffer("trial and gradient", 2, width),
            points,
            statistics,
        )
        if sums.size:
            pulls.add_up(records[1:], buffer("work", size), sums)
        state.hyper = points[-1, conditional.hyper]
        return points[1:], statistics[1:]


def _for_kernel(conditional: Conditional) -> tuple[Any, ...]:
    cholesky, (_, directions, stretches) = conditional.cholesky, conditional.stretch.arrays
    places, powers = conditional.places.astype(np.uint32), (stretches, stretches**2, 1 / stretches)
    return cholesky.addresses(1), cholesky.table, places, conditional.origin, directions, powers


def _proposals(state: _State, tuning: Tuning, rows: int) -> tuple[Array, ...]:
    """Draw hyperparameters, after the state's own, and how far the log density may fall in each move."""
    hypers = np.ascontiguousarray(np.vstack([state.hyper, tuning.proposal.draw(state.rng, rows - 1)]))
    allowances = state.rng.standard_exponential(rows)
    return hypers, tuning.conditional.coefficients(hypers), tuning.proposal.log_density(hypers), allowances


def _paths(rng: np.random.Generator, tuning: Tuning, momenta: Array) -> tuple[Array, ...]:
    """Draw each path's momentum, kicks and angle, and how far its energy may rise."""
    allowances = rng.standard_exponential(rows := len(momenta))
    # A quarter turn takes a normal to an independent point. Varying it avoids resonances.
    angles = np.pi / 2 * rng.uniform(0.8, 1.2, rows)
    kicks = (tuning.kicks + rng.random(rows)).astype(np.int64)
    fill_normals(int(rng.integers(2**63)), momenta.reshape(-1))
    return momenta, kicks, angles, allowances
