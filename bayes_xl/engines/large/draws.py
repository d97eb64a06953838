"""The table that a sampler's threads write their draws into, and what such a sampler must provide."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from bayes_xl.engines import convergence
from bayes_xl.engines.mixing import good_mixing
from bayes_xl.engines.options import Options
from bayes_xl.engines.records import Finding
from bayes_xl.engines.threads import Workers
from bayes_xl.model import Model, Space, Values

Array = np.ndarray

_BLOCK_NUMBERS = 100_000  # derived at a time, so that the steps on the way stay small
_CLAIMED_NUMBERS, _PAGE_NUMBERS = 2**19, 512
_TILE = 512  # coordinates that are transposed at a time


class Draws:
    """All that a model reports at each draw. An element's draws lie together, as its checks read them.

    A sampler fills in the unconstrained coordinates. One that needs no transform is its element's own row.
    """

    def __init__(self, model: Model, space: Space, options: Options) -> None:
        self._model, self._space, self.length = model, space, options.kept
        self._good_rhat, self._good_ess = good_mixing(model, options.chains, options.kept)
        ends = np.cumsum([0, *(math.prod(quantity.shape) for quantity in model.reported)])
        self.rows = np.full(space.size, -1)  # of `cells`, for each coordinate
        for quantity, first, last in zip(model.reported, ends, ends[1:], strict=False):
            if quantity.name in space.untransformed:
                self.rows[space.slices[quantity.name]] = np.arange(first, last)
        spare = np.flatnonzero(self.rows < 0)
        self.rows[spare] = ends[-1] + np.arange(len(spare))
        self.cells = np.empty((ends[-1] + len(spare), options.chains * options.kept))  # chains end to end
        *parts, self._spare = np.split(self.cells.T, ends[1:], axis=1)
        pairs = zip(model.reported, parts, strict=True)
        self.values: Values = {each.name: part.reshape(len(part), *each.shape) for each, part in pairs}
        self.table = self.cells[: ends[-1]].T.reshape(options.chains, options.kept, -1)

    @contextmanager
    def claiming_memory(self, workers: Workers) -> Iterator[None]:
        """Have an idle core touch the table's pages, which can cost as much as filling them.

        Nothing may be stored meanwhile.
        """
        is_wanted = True

        def touch() -> None:
            for first in range(0, self.cells.size, _CLAIMED_NUMBERS):
                if is_wanted:
                    self.cells.reshape(-1)[first : first + _CLAIMED_NUMBERS : _PAGE_NUMBERS] = 0

        touching = workers.pool.submit(touch)
        try:
            yield
        finally:
            is_wanted = False
            touching.result()

    def put(self, chain: int, first: int, points: Array, places: Array | None = None) -> None:
        """Store points, or their coordinates at some `places`, as one chain's draws from `first` on."""
        rows, start = self.rows if places is None else self.rows[places], chain * self.length + first
        for at in range(0, len(rows), _TILE):
            self.cells[rows[at : at + _TILE], start : start + len(points)] = points[:, at : at + _TILE].T

    def complete(self, workers: Workers) -> None:
        """Compute the transformed parameters and the definitions, once the coordinates are all there."""
        given = self._space.untransformed
        derived = {name: array for name, array in self.values.items() if name not in given}
        step = max(64, _BLOCK_NUMBERS // max(sum(array[0].size for array in derived.values()), 1))

        def derive(first: int) -> None:
            block = slice(first, first + step)
            known = {name: self.values[name][block] for name in given}
            found = self._model.complete(known | self._space.constrain(self._spare[block], known))
            for name, array in derived.items():
                array[block] = found[name]

        workers.run(derive, range(0, len(self._spare), step), "Drawing the parameters")

    def would_mix(self, states: Array) -> bool:
        """Say whether chains of some coordinates, shaped (chains, states, coordinates), are long enough."""
        checks = convergence.summarise(states, 1)
        is_short = np.minimum(checks.ess_bulk, checks.ess_tail) < self._good_ess
        return not (is_short | (checks.rhat > self._good_rhat)).any()

    def halve(self) -> int:
        """Keep every second draw, at the front of each chain. Returns how many those are."""
        for row in self.cells.reshape(len(self.cells), -1, self.length):
            row[:, : self.length // 2] = row[:, 1::2]
        return self.length // 2


class Sampler(Protocol):
    """Markov chains that can be carried on from where they stopped."""

    method: str  # as DIAGNOSE names it
    warmup: int  # steps for each chain
    thin: float  # steps for each draw

    @property
    def evaluations(self) -> int:
        """Of the density or its gradient, so far."""

    def warm_up(self) -> bool:
        """Adapt. False if the method doesn't suit the model."""

    def sample(self, draws: Draws, first: int) -> bool:
        """Fill each chain's draws from `first` on. If a check fails, adapt to that and return False."""

    def findings(self) -> tuple[Finding, ...]:
        """Describe the run for DIAGNOSE."""
