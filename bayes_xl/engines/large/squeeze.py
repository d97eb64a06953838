"""Bounds on the log density of a logistic or Poisson regression, which need no pass over its rows.

A Metropolis step only asks whether a density is above a threshold. Bounds that lie on one side of it settle
that exactly, so the density is needed only for close calls (the squeeze of Marsaglia 1977).

Each row's log likelihood f is expanded to third order in its predictor. In these families |f''''| <= |f''|,
and |f''| changes by at most a factor exp(|t|) over a step t (Bach 2010). So the remainder is at most
|f''| t^4 exp(|t|) / 24, and the Cauchy-Schwarz inequality turns its sum into a quadratic form.
"""

import numpy as np

from bayes_xl import graph as g
from bayes_xl.engines.large.proposal import Proposal
from bayes_xl.engines.threads import Workers
from bayes_xl.graph.slices import Slicer
from bayes_xl.model.structure.latent import Factor, LatentStructure
from bayes_xl.native import Density

Array = np.ndarray

_MOST_COEFFICIENTS = 60  # the expansion costs their cube
_TASK_NUMBERS = 240_000
_ROUNDING = 1e-12  # of a sum over the rows


class Squeeze:
    """The expansion of a model's likelihood around a peak, beside its exact prior."""

    @staticmethod
    def suits(structure: LatentStructure) -> bool:
        likelihoods = [factor for factor in structure.factors if factor.is_likelihood]
        is_small = len(structure.latent) <= _MOST_COEFFICIENTS and not len(structure.hyper)
        return (
            is_small
            and bool(likelihoods)
            and all(f.is_self_concordant and len(f.predictor.axes) == 1 for f in likelihoods)
        )

    def __init__(
        self, structure: LatentStructure, density: Density, prior: Density, normal: Proposal, workers: Workers
    ) -> None:
        """`normal` is the proposal around the peak. The expansion is in the coordinates that it whitens."""
        self._prior, self._peak, size = prior, normal.location, len(normal.location)
        self._axes = normal.scale[:, None] * normal.factor
        self._height = density(self._peak)[0] - prior(self._peak)[0]
        self._pairs = np.triu_indices(size)
        parts: dict[tuple[int, int], tuple[Array, float]] = {}

        def expand(task: tuple[int, int]) -> None:
            design, rows = factors[task[0]].design, slice(task[1], task[1] + step)
            found = derivatives[task[0]](np.arange(*rows.indices(design.shape[0])))
            parts[task] = self._moments(
                self._axes.T @ design.dense(rows)[:size], *(each[0] for each in found)
            )

        factors = [factor for factor in structure.factors if factor.is_likelihood]
        derivatives = [_derivatives(factor, structure.predictor_at(factor, self._peak)) for factor in factors]
        step = max(_TASK_NUMBERS // size, 4096)
        tasks = [
            (at, first) for at, each in enumerate(factors) for first in range(0, each.design.shape[0], step)
        ]
        workers.run(expand, tasks, "Expanding the likelihood")
        sums = np.sum([parts[key][0] for key in sorted(parts)], axis=0)
        self._longest = max(longest for _, longest in parts.values())
        self._slopes, self._polynomial = sums[-1, :size], sums[:-1]

    def _moments(self, white: Array, first: Array, second: Array, third: Array) -> tuple[Array, float]:
        """Sum the terms of some rows, which are the columns of `white`, and find the longest row.

        The sums have a row for each pair of coordinates, with a column for each third coordinate, one for
        the quadratic term and one for the remainder. A last row has the slopes.
        """
        size, (left, right) = len(self._peak), self._pairs
        lengths = np.einsum("ij,ij->j", white, white)
        weights = np.vstack([white * (third / 6), second / 2, np.abs(second) * lengths / 24])
        sums = np.zeros((len(left) + 1, size + 2))
        for at, row in enumerate(white):  # each triple is summed where this is the least of its coordinates
            sums[:-1][left == at, at:] = (white[at:] * row) @ weights[at:].T
        # It could stand in any of three places, which are shared among the coordinates that equal it.
        sums[:-1, :size] *= 3 / (1 + (left == right)[:, None] + (left[:, None] == np.arange(size)))
        sums[:-1, size:] *= np.where(left == right, 1, 2)[:, None]
        sums[-1, :size] = white @ first
        return sums, float(np.sqrt(lengths.max()))

    def bounds(self, points: Array) -> tuple[Array, Array]:
        """Estimate the log density at each point. Returns the estimates, and the most that they are out."""
        white = np.linalg.solve(self._axes, (points - self._peak).T).T
        terms = (white[:, self._pairs[0]] * white[:, self._pairs[1]]) @ self._polynomial
        change = white @ self._slopes + terms[:, -2] + (terms[:, :-2] * white).sum(axis=1)
        distances = np.linalg.norm(white, axis=1)
        errors = terms[:, -1] * np.square(distances) * np.exp(self._longest * distances)
        return self._prior.many(points)[0] + self._height + change, errors + _ROUNDING * abs(self._height)


def _derivatives(factor: Factor, predictor: Array) -> Slicer:
    """Prepare to evaluate the log likelihood's first three derivatives at blocks of rows."""
    (rows,), exprs = factor.predictor.axes, [factor.slope]
    while len(exprs) < 3:
        exprs += g.gradient(g.total(exprs[-1], [rows]), [factor.predictor])
    return g.slicer(exprs, [()] * 3, {factor.predictor: predictor[None]}, rows)
