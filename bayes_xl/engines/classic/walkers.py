"""Chains of Metropolis or of Gibbs, each on a thread, and how their moves adapt to the posterior."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from bayes_xl.engines.classic import transitions
from bayes_xl.engines.classic.ground import Ground
from bayes_xl.engines.options import Options
from bayes_xl.engines.peaks.climb import Peak
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers
from bayes_xl.errors import OptionError, listing, suggest

Array = np.ndarray

_DENSE_SIZE = 100  # above it, Metropolis jumps in each coordinate independently
_WIDTH = 3.0  # of a slice's first interval, in standard deviations


class Stretch(NamedTuple):
    """What the chains did in one run."""

    positions: Array  # (chains, draws, coordinates)
    log: Array  # the first chain's first moves, as `transitions` lays them out
    thin: int
    evaluations: int
    acceptance: float  # the share of Metropolis's proposals that were taken


class Walkers(ABC):
    """Several chains that share the sizes of their moves."""

    method: str
    moves: Array  # the kernel's `factor` or `widths`
    evaluations_a_transition: float  # about

    def __init__(self, ground: Ground, positions: Array, rngs: list[np.random.Generator], workers: Workers):
        self.ground, self._positions, self._rngs, self._workers = ground, positions, rngs, workers
        self.size, self.evaluations = positions.shape[1], 0

    @property
    def price(self) -> float:
        """The operations in one evaluation of the density."""
        return self.ground.density.cost + 500 * self.size + 3000

    def run(self, draws: int, thin: int, stage: str, logged: int = 0) -> Stretch:
        """Take `draws` from each chain. The first chain's first `logged` moves are written down."""
        count, density = len(self._rngs), self.ground.density
        positions = np.empty((count, draws, self.size))
        tallies = np.zeros((count, 32))  # far enough apart for the cores not to share a line of cache
        log = np.zeros((logged, transitions.POINTS + 2 * self.size))

        def advance(chain: int) -> None:
            workspace = density.workspace()
            state = (self._rngs[chain], self._positions[chain], self.moves, thin, self._workers.stop)
            outputs = (positions[chain], tallies[chain], log[: 0 if chain else logged])
            work = np.empty((transitions.WORK_ROWS, self.size))
            self._kernel()(density.address, workspace.table, *state, work, *outputs)

        def fraction() -> float:
            return float(tallies[:, transitions.DRAWS].mean() / draws)

        self._workers.run(advance, range(count), stage, fraction if stage.startswith("Sampling") else None)
        self._positions, total = positions[:, -1].copy(), tallies.sum(axis=0)
        self.evaluations += (evaluations := int(total[transitions.EVALUATIONS]))
        return Stretch(
            positions, log, thin, evaluations, total[transitions.ACCEPTED] / (count * draws * thin)
        )

    @abstractmethod
    def _kernel(self) -> Callable[..., Any]: ...

    @abstractmethod
    def begin(self, peak: Peak, options: Options) -> None:
        """Size the first moves, from a normal approximation in ULAM's coordinates."""

    @abstractmethod
    def adapt(self, stretch: Stretch) -> None:
        """Size the moves to suit the draws of `stretch`."""

    def findings(self, stretch: Stretch) -> list[Finding]:
        """The sampler's own rows of DIAGNOSE."""
        return []

    def _axes(self, peak: Peak) -> Array:
        """Rows whose outer products sum to the peak's covariance, in the ground's coordinates."""
        steps = 0.1 * peak.metric.unwhiten(np.eye(len(peak.x)))
        return (self.ground.entered(peak.x + steps) - self.ground.entered(peak.x - steps)) / 0.2


class Metropolis(Walkers):
    """Random-walk Metropolis. Without a given step, jumps take the draws' shape (Haario et al. 2001)."""

    method = "random-walk Metropolis"
    evaluations_a_transition = 1

    def _kernel(self) -> Callable[..., Any]:
        return transitions.metropolis

    def begin(self, peak: Peak, options: Options) -> None:
        self._is_given, self._scale = options.step is not None, 2.38 / np.sqrt(self.size)
        # The best rate falls from 44% in one dimension to 23% in many (Roberts and Rosenthal 2001).
        self._best_rate = 0.234 + 0.206 / self.size
        if options.step is not None:
            self.moves = _given_steps(options.step, self.ground.owners())[None]
        elif self.size > _DENSE_SIZE and not self.ground.is_natural:
            self._set(peak.metric.spreads[None])
        else:
            self._set(self._root(self._axes(peak)))

    def adapt(self, stretch: Stretch) -> None:
        if self._is_given:
            return
        self._scale *= np.clip((stretch.acceptance + 0.01) / self._best_rate, 0.1, 2)
        deviations = (stretch.positions - stretch.positions.mean(axis=1, keepdims=True)).reshape(
            -1, self.size
        )
        # It takes about as many accepted jumps as there are coordinates to make one independent draw.
        independent = len(deviations) * min(1, stretch.acceptance * stretch.thin / self.size)
        share = independent / (independent + 20 * self.size)
        earlier = np.diag(self._shape[0]) if len(self._shape) == 1 else self._shape.T
        rows = np.vstack([np.sqrt(1 - share) * earlier, np.sqrt(share / len(deviations)) * deviations])
        self._set(self._root(rows) if np.isfinite(np.square(rows).sum()) else self._shape)

    def findings(self, stretch: Stretch) -> list[Finding]:
        rate, best = float(stretch.acceptance), self._best_rate
        meaning = f"About {best:.0%} is best. Far more means that the step is too small; far less, too large."
        sizes = np.abs(self.moves[0]) if len(self.moves) == 1 else np.linalg.norm(self.moves, axis=1)
        origin = "As given." if self._is_given else "Adapted in warm-up."
        return [
            Finding("acceptance rate", rate, meaning, passes=0.1 < rate < 0.7),
            Finding(
                "step size", float(sizes.mean()), f"A jump's sd, on average over the parameters. {origin}"
            ),
        ]

    def _root(self, rows: Array) -> Array:
        """A lower triangular root of the covariance that `rows` sum to, or among many just the sds."""
        if self.size > _DENSE_SIZE:
            return np.linalg.norm(rows, axis=0)[None]
        return np.transpose(np.linalg.qr(rows, mode="r"))

    def _set(self, shape: Array) -> None:
        self._shape, self.moves = shape, np.ascontiguousarray(self._scale * shape)


class Gibbs(Walkers):
    """The Gibbs sampler. A slice sampler makes each conditional draw, so no prior need be conjugate."""

    method = "Gibbs, with slice sampling of each full conditional"

    def _kernel(self) -> Callable[..., Any]:
        return transitions.gibbs

    def begin(self, peak: Peak, options: Options) -> None:
        self.evaluations_a_transition, scales = 6 * self.size, peak.scales
        if self.ground.is_natural:
            scales = np.linalg.norm(axes := self._axes(peak), axis=0)
            with suppress(np.linalg.LinAlgError):  # from the marginal spreads to the conditional ones
                scales = scales / np.linalg.norm(np.linalg.inv(axes / scales), axis=1)
        self.moves = _WIDTH * scales[None]

    def adapt(self, stretch: Stretch) -> None:
        if stretch.thin == 1 and stretch.positions.shape[1] > 1:
            moved = np.abs(np.diff(stretch.positions, axis=1)).mean(axis=(0, 1))
            self.moves = np.where(np.isfinite(moved) & (moved > 0), _WIDTH * moved, self.moves)


def _given_steps(step: float | Mapping[str, float], owners: list[tuple[str, str]]) -> Array:
    if not isinstance(step, Mapping):
        return np.full(len(owners), step)
    names = list(dict.fromkeys(name for name, _ in owners))
    for name in step.keys() - set(names):
        raise OptionError(f'The option step names "{name}", which is no parameter.{suggest(name, names)}')
    if missing := [name for name in names if name not in step]:
        raise OptionError(f"The option step leaves out {listing(missing)}. Give a step for every parameter.")
    return np.array([step[name] for name, _ in owners])
