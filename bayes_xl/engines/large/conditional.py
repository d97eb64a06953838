"""The normal distribution of the latent parameters given the hyperparameters, from a sparse factor."""

import math
import threading

import numpy as np

from bayes_xl.engines.large import lanes
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.expansion import Expansion
from bayes_xl.engines.large.lanes import LANES
from bayes_xl.engines.large.layout import Layout
from bayes_xl.engines.metric import LowRank
from bayes_xl.engines.variates import fill_normals
from bayes_xl.native import Density
from bayes_xl.native.memory import aligned
from bayes_xl.native.sparse import SparseCholesky

Array = np.ndarray


class Conditional:
    """A map from standard normal vectors z to the latent parameters, for any hyperparameters.

    With L the factor and b the gradient at the point, x = origin + L'^-1 (z + L^-1 b).
    """

    def __init__(self, layout: Layout, point: Array, draws: Array | None = None) -> None:
        structure, order = layout.structure, layout.elimination.order
        self.layout, self.point = layout, point
        self.places, self.hyper = structure.latent[order], structure.hyper
        self.origin = point[self.places]
        self._sources = np.zeros(len(point), np.uint32)  # each latent place's turn in the elimination
        self._sources[self.places] = np.arange(len(order))
        # Split HMC corrects for links that the factor leaves out, in the directions where they matter most.
        self.stretch = LowRank(np.ones(len(order)), np.empty((0, len(order))), np.empty(0))

        expansion = Expansion(layout, point, draws)
        self.coefficients, self._assembly = expansion.coefficients, expansion.assembly
        self.cholesky = SparseCholesky(layout.elimination.pattern, self._assembly)
        self._per_thread = threading.local()

    def points(self, hypers: Array, z: Array | None = None) -> tuple[Array, Array]:
        """Map each row of `z`, or else 0, to a whole point. Also gives the log of each map's volume.

        The points are overwritten by this thread's next call.
        """
        vectors = self._vectors(len(hypers), 1)
        vectors[...] = 0 if z is None else _in_lanes(z)[:, None]
        log_volumes = self._unwhiten(hypers, vectors)
        points = self.buffer("points", LANES * len(vectors), len(self.point))
        lanes.write_points(vectors, self.origin, self._sources, points)
        points[: len(hypers), self.hyper] = hypers
        return points[: len(hypers)], log_volumes

    def draw(self, hypers: Array, repeats: int, key: int, draws: Draws, chain: int, first: int) -> None:
        """Store each row of `hypers` as so many draws, each with latent parameters of its own."""
        vectors = self._vectors(len(hypers), repeats)
        fill_normals(key, vectors.reshape(-1))
        self._unwhiten(hypers, vectors)
        count = min(repeats * len(hypers), draws.length - first)
        start = chain * draws.length + first
        lanes.write_table(vectors, self.origin, draws.rows[self.places], start, count, draws.cells)
        draws.put(chain, first, hypers.repeat(repeats, axis=0)[:count], self.hyper)

    def _unwhiten(self, hypers: Array, vectors: Array) -> Array:
        cholesky, log_volumes = self.cholesky, np.empty((len(vectors), LANES))
        factor = self.buffer("factor", cholesky.length, LANES)
        coefficients = np.ascontiguousarray(_in_lanes(self.coefficients(hypers)))
        lanes.unwhiten(cholesky.addresses(LANES), cholesky.table, coefficients, factor, vectors, log_volumes)
        return log_volumes.ravel()[: len(hypers)]

    def _vectors(self, count: int, repeats: int) -> Array:
        return self.buffer("vectors", -(-count // LANES), repeats, len(self.places), LANES)

    def buffer(self, name: str, *shape: int) -> Array:
        """Give this thread's memory for one purpose. Fresh memory would cost more than the work in it."""
        buffers, size = vars(self._per_thread), math.prod(shape)
        if len(buffers.get(name, ())) < size or name not in buffers:
            buffers[name] = aligned(size)
        return np.reshape(buffers[name][:size], shape)

    def log_marginals(self, hypers: Array, density: Density) -> Array:
        """Integrate the latent parameters out of `density` at each row of hyperparameters, as a normal."""
        points, log_volumes = self.points(hypers)
        return np.asarray(density.many(points)[0] + log_volumes)

    def factor_at(self, hyper: Array) -> Array:
        """Factorise for one set of hyperparameters, in one lane."""
        factor = np.empty((self.cholesky.length, 1))
        self.cholesky.factorise(self.coefficients(hyper[None]).reshape(-1, 1), factor)
        return factor

    def least_pivot(self, hyper: Array) -> float:
        """Find the least share of a diagonal entry that elimination leaves. Near 0, the model has a ridge."""
        diagonal = slice(len(self.places))
        entries = (self._assembly @ self.coefficients(hyper[None])[0])[diagonal]
        return float((self.factor_at(hyper)[diagonal, 0] ** -2 / entries).min())


def _in_lanes(rows: Array) -> Array:
    """Arrange rows as (batches, columns, lanes), filling the last batch up with the last row."""
    batches = -(-len(rows) // LANES)
    filled = rows.take(np.arange(batches * LANES), axis=0, mode="clip")
    return filled.reshape(batches, LANES, -1).transpose(0, 2, 1)
