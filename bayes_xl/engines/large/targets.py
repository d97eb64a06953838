"""The posteriors that the independence sampler can draw from, each seen through what is proposed."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from bayes_xl.engines.large.conditional import Conditional
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.squeeze import Squeeze
from bayes_xl.engines.variates import fill_normals
from bayes_xl.native import Density

Array = np.ndarray

_BATCH_NUMBERS, _SMALLEST_BATCH, _LARGEST_BATCH = 400_000, 32, 512


class Held(NamedTuple):
    """Consecutive states of one chain."""

    proposed: Array
    seeds: Array
    repeats: int  # the draws that each state makes
    fresh_seed: int  # for any coordinates that played no part in the chain


class Target(Protocol):
    """A posterior of which some coordinates are proposed. A seed fills in any others at random."""

    @property
    def method(self) -> str:
        """The sampler's name in DIAGNOSE."""

    @property
    def least_efficiency(self) -> float:
        """The efficiency of the weights below which another sampler would be quicker."""

    @property
    def least_thin(self) -> float:
        """The fewest steps for each draw."""

    @property
    def can_adapt(self) -> bool:
        """Whether the weights depend on the proposed coordinates alone, so that a refit can even them out."""

    @property
    def batch(self) -> int:
        """The proposals or states in one task."""

    def log_density(self, proposed: Array, seeds: Array) -> Array:
        """Evaluate the log density, less that of what the seeds fill in."""

    def bounds(self, proposed: Array) -> tuple[Array, Array] | None:
        """Estimate the log density cheaply, if there is a way, with the most that each estimate is out."""

    def store(self, held: Held, draws: Draws, chain: int, first: int) -> None:
        """Store a chain's states as its draws from `first` on."""


@dataclass
class AllParameters:
    """A posterior all of whose parameters are proposed together."""

    density: Density
    squeeze: Squeeze | None = None
    method, least_efficiency, least_thin, batch = "independence Metropolis-Hastings", 0.3, 1, 64
    can_adapt = True

    def log_density(self, proposed: Array, seeds: Array) -> Array:
        return self.density.many(proposed)[0]

    def bounds(self, proposed: Array) -> tuple[Array, Array] | None:
        return self.squeeze.bounds(proposed) if self.squeeze else None

    def store(self, held: Held, draws: Draws, chain: int, first: int) -> None:
        draws.put(chain, first, held.proposed)


@dataclass
class Hyperparameters:
    """A posterior whose latent parameters come from their conditional normal, given proposed hyperparameters.

    Where that normal is exact, they are integrated out, and drawn afresh for each draw that is kept.
    Otherwise they are part of the proposal, and are taken or refused with it.
    """

    conditional: Conditional
    density: Density
    is_exact: bool

    @property
    def method(self) -> str:
        return "collapsed Metropolis-Hastings" if self.is_exact else AllParameters.method

    @property
    def least_efficiency(self) -> float:
        return 0.1 if self.is_exact else AllParameters.least_efficiency

    @property
    def least_thin(self) -> float:
        return 0.25 if self.is_exact else 1

    @property
    def can_adapt(self) -> bool:
        return self.is_exact

    @property
    def batch(self) -> int:
        fitting = _BATCH_NUMBERS // len(self.conditional.point) // _SMALLEST_BATCH * _SMALLEST_BATCH
        return min(max(fitting, _SMALLEST_BATCH), _LARGEST_BATCH)

    def log_density(self, proposed: Array, seeds: Array) -> Array:
        if self.is_exact:
            return self.conditional.log_marginals(proposed, self.density)
        z = self._normals(seeds)
        points, log_volumes = self.conditional.points(proposed, z)
        return np.asarray(self.density.many(points)[0] + log_volumes + np.einsum("ij,ij->i", z, z) / 2)

    def bounds(self, proposed: Array) -> None:
        return None

    def store(self, held: Held, draws: Draws, chain: int, first: int) -> None:
        if self.is_exact:
            self.conditional.draw(held.proposed, held.repeats, held.fresh_seed, draws, chain, first)
        else:
            draws.put(chain, first, self.conditional.points(held.proposed, self._normals(held.seeds))[0])

    def _normals(self, seeds: Array) -> Array:
        """Make a vector z from each seed."""
        z = np.empty((len(seeds), len(self.conditional.places)))
        for row, seed in zip(z, seeds.tolist(), strict=True):
            fill_normals(seed, row)
        return z
