"""The normal distribution of the latent parameters given the hyperparameters, from a sparse factor.

Each line's log density is expanded to second order in its predictor, around one point. That is exact for
a normal line. The precision matrix and the gradient at that point are then sums of known sparse matrices
and vectors, each times a coefficient that depends on the hyperparameters alone.
"""

import math
import threading
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from bayes_xl.engines.large import lanes
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.lanes import LANES
from bayes_xl.engines.large.layout import Layout
from bayes_xl.engines.large.normals import fill_normals
from bayes_xl.engines.metric import LowRank
from bayes_xl.model.structure.latent import Factor
from bayes_xl.native import Density
from bayes_xl.native.memory import aligned
from bayes_xl.native.sparse import SparseCholesky

Array = np.ndarray

_STEP = 1e-4  # of finite differences


class Conditional:
    """A map from standard normal vectors z to the latent parameters, for any hyperparameters.

    With L the factor, b the gradient at the point and S the stretch, x = origin + L'^-1 S (z + S L^-1 b).
    """

    def __init__(self, layout: Layout, point: Array) -> None:
        structure, order = layout.structure, layout.elimination.order
        self.layout, self.point = layout, point
        self.places, self.hyper = structure.latent[order], structure.hyper
        self.origin = point[self.places]
        self._sources = np.zeros(len(point), np.uint32)  # each latent place's turn in the elimination
        self._sources[self.places] = np.arange(len(order))
        # A correction for the links that the factor leaves out, in the directions where they matter most.
        self.stretch = LowRank(np.ones(len(order)), np.empty((0, len(order))), np.empty(0))

        # A coefficient is the product of two features: multipliers, or hyperparameters less the point's.
        self._features = len(structure.multipliers) + len(self.hyper)
        parts = [part for factor in structure.factors for part in self._expansion(factor)]
        slots, first, second, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        pairs = np.minimum(first, second) * self._features + np.maximum(first, second)
        is_used = np.bincount(pairs) > 0
        self._pairs = np.divmod(np.flatnonzero(is_used), self._features)
        shape = (layout.elimination.numbers.nnz + len(order), is_used.sum())
        self._assembly = sparse.csr_array((values, (slots, (is_used.cumsum() - 1)[pairs])), shape)
        self.cholesky = SparseCholesky(layout.elimination.pattern, self._assembly)
        self._per_thread = threading.local()

    def _expansion(self, factor: Factor) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Expand one factor into terms: where each is assembled, its two features, and its weight."""
        layout, structure = self.layout, self.layout.structure
        size, entries = len(self.places), layout.elimination.numbers.nnz
        rank, hyper = np.append(self._sources[structure.latent].astype(int), size), self.point[self.hyper]
        x = np.append(self.point[structure.latent], 1.0)

        def slopes_at(predictor: Array, hyper: Array) -> Array:
            return structure.derivatives(factor, predictor, hyper)[0]

        def gradient_terms(slopes: Array, feature: int) -> tuple[Array, Array, Array, Array]:
            values = factor.design.transposed_times(slopes).reshape(-1, size + 1)[:, :size]
            multiplier, place = np.nonzero(values)
            return entries + rank[place], multiplier, np.full(len(place), feature), values[multiplier, place]

        count, weights = factor.design.shape[1] // len(x), None
        vectors = [factor.design.times(np.kron(unit, x)) for unit in np.eye(count)]  # one for each multiplier
        if not factor.is_normal:
            predictor = structure.multipliers_at(hyper[None])[0, :count] @ vectors
            step = 1.0 if factor.is_standardised else _STEP  # a whole scale sees past the kink of a dlaplace
            below, slopes, above = (slopes_at(predictor + each, hyper) for each in (-step, 0, step))
            weights = np.maximum((below - above) / (2 * step), 0)
            yield gradient_terms(slopes + weights * predictor, 0)
            for at in structure.read_directly(factor):
                moved = slopes_at(predictor, hyper + _STEP * (np.arange(len(hyper)) == at))
                yield gradient_terms((moved - slopes) / _STEP, len(structure.multipliers) + at)
        for multiplier, vector in enumerate(vectors):
            if vector.any():
                yield gradient_terms(-vector if weights is None else -weights * vector, multiplier)
        rows, columns, value = layout.cross_product(factor, weights)
        (first, row), (second, column) = np.divmod(rows, size + 1), np.divmod(columns, size + 1)
        held = (row < size) & (rank[row] >= rank[column]) & (value != 0)
        slots = layout.elimination.entries(rank[row[held]], rank[column[held]])
        yield slots, first[held], second[held], value[held]

    def coefficients(self, hypers: Array) -> Array:
        """Compute the coefficients of the assembly for each row of hyperparameters."""
        features = np.hstack([self.layout.structure.multipliers_at(hypers), hypers - self.point[self.hyper]])
        return np.ascontiguousarray(features[:, self._pairs[0]] * features[:, self._pairs[1]])

    def points(self, hypers: Array, z: Array | None = None) -> tuple[Array, Array]:
        """Map each row of `z`, or else 0, to a whole point. Also gives the log of each map's volume.

        The points are overwritten by this thread's next call.
        """
        vectors = self._vectors(len(hypers), 1)
        vectors[...] = 0 if z is None else _in_lanes(z)[:, None]
        log_volumes = self._unwhiten(hypers, vectors)
        points = self._buffer("points", LANES * len(vectors), len(self.point))
        lanes.write_points(vectors, self.origin, self._sources, points)
        points[: len(hypers), self.hyper] = hypers
        return points[: len(hypers)], log_volumes

    def draw(
        self, hypers: Array, repeats: int, rng: np.random.Generator, draws: Draws, chain: int, first: int
    ) -> None:
        """Store each row of `hypers` as so many draws, each with latent parameters of its own."""
        vectors = self._vectors(len(hypers), repeats)
        fill_normals(rng, vectors.reshape(-1))
        self._unwhiten(hypers, vectors)
        count = min(repeats * len(hypers), draws.length - first)
        start = chain * draws.length + first
        lanes.write_table(vectors, self.origin, draws.rows[self.places], start, count, draws.cells)
        draws.put(chain, first, hypers.repeat(repeats, axis=0)[:count], self.hyper)

    def _unwhiten(self, hypers: Array, vectors: Array) -> Array:
        cholesky, log_volumes = self.cholesky, np.empty((len(vectors), LANES))
        parts = (cholesky.addresses(LANES), cholesky.table, *self.stretch.arrays[1:])
        coefficients = np.ascontiguousarray(_in_lanes(self.coefficients(hypers)))
        lanes.unwhiten(
            parts, coefficients, self._buffer("factor", cholesky.length, LANES), vectors, log_volumes
        )
        return log_volumes.ravel()[: len(hypers)]

    def _vectors(self, count: int, repeats: int) -> Array:
        return self._buffer("vectors", -(-count // LANES), repeats, len(self.places), LANES)

    def _buffer(self, name: str, *shape: int) -> Array:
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
