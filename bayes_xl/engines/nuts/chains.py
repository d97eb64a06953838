"""Several chains of NUTS that share a density, a metric and a step size, each on a thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayes_xl import progress
from bayes_xl.engines.metric import Metric
from bayes_xl.engines.nuts import transition
from bayes_xl.engines.nuts.centring import Coordinates
from bayes_xl.engines.threads import Workers

Array = np.ndarray
Span = tuple[float, float]

# Effort is counted in operations, never by the clock, so that results don't depend on the machine's load.
FREE_OPERATIONS = 2e11  # a few seconds
_WORTH_THREADS = 4e7  # about a millisecond; less is done before other threads have woken


class Run(NamedTuple):
    """A stretch of draws from every chain."""

    positions: Array  # (chains, draws, coordinates)
    statistics: Array  # (chains, draws, transition.STATISTICS)

    @property
    def pooled(self) -> Array:
        return self.positions.reshape(-1, self.positions.shape[2])

    def column(self, statistic: int) -> Array:
        return self.statistics[:, :, statistic]


@dataclass
class Chains:
    """The state of the chains between runs."""

    coordinates: Coordinates
    metric: Metric
    positions: Array
    rngs: list[np.random.Generator]
    step: float
    max_depth: int
    workers: Workers
    gradients: int = 0  # evaluated so far, by all chains
    restarts: int = 0  # of a chain that was stuck
    round: int = 1  # of sampling; those after the first replace it

    @property
    def price(self) -> float:
        """The operations in one leapfrog step."""
        density = self.coordinates.density
        return density.cost + 300 * density.size + 5000

    @property
    def operations(self) -> float:
        return self.gradients * self.price

    def tune(self, draws: int, acceptance: float, max_depth: int | None = None, span: Span = (0, 1)) -> Run:
        """Run while steering the step size towards a mean `acceptance`. `span` is its part of the stage."""
        run = self._run(
            draws, "Warming up", acceptance, 1, min(max_depth or self.max_depth, self.max_depth), span
        )
        self.step = float(np.exp(np.log(run.column(transition.STEP)[:, draws // 3 :]).mean()))
        return run

    def sample(self, draws: int, thin: int = 1) -> Run:
        return self._run(draws, "Sampling", 0.0, thin, self.max_depth, (0, 1))

    def _run(self, draws: int, stage: str, acceptance: float, thin: int, max_depth: int, span: Span) -> Run:
        density, metric = self.coordinates.density, self.metric.arrays

        def fill(chain: int, positions: Array, statistics: Array) -> None:
            work = transition.workspace(density.size, max_depth)
            state = (self.rngs[chain], self.positions[chain], self.step)
            settings = (acceptance, max_depth, thin, self.workers.stop)
            transition.run(
                density.address, density.table, metric, *state, *settings, work, positions, statistics
            )

        steps = 1 + 3 / max(self.step, 0.5**max_depth)  # a path is about half a circle, or longer
        return self.advance(fill, draws, thin * steps, stage, span)

    def advance(
        self,
        fill: Callable[[int, Array, Array], None],
        draws: int,
        steps: float,
        stage: str,
        span: Span = (0, 1),
    ) -> Run:
        """Move each chain on by `draws`, which `fill` makes from its number into its part of the run.

        `steps` is about how many leapfrog steps a draw takes.
        """
        count, size = self.positions.shape
        run = Run(np.empty((count, draws, size)), np.zeros((count, draws, transition.STATISTICS)))

        def task(chain: int) -> None:
            fill(chain, run.positions[chain], run.statistics[chain])

        def fraction() -> float:
            return float(np.interp(np.mean(run.column(transition.LEAPFROGS) > 0), (0, 1), span))

        name = stage if self.round == 1 else f"{stage}, round {self.round}"
        if count * draws * steps * self.price < _WORTH_THREADS:
            for chain in range(count):
                progress.report(name, span[0])
                task(chain)
        else:
            self.workers.run(task, range(count), name, fraction)
        self.positions = run.positions[:, -1].copy()
        self.gradients += int(run.column(transition.LEAPFROGS).sum())
        return run
