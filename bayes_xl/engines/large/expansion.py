"""A model's log density to second order in its latent parameters, as known matrices times coefficients.

Each line's log density is expanded in its predictor. That is exact for a normal line. The precision matrix
and the gradient at one point are then sums of known sparse matrices and vectors, each times a coefficient
that depends on the hyperparameters alone.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from bayes_xl.engines.large.layout import Layout
from bayes_xl.model.structure.latent import Factor

Array = np.ndarray
_Terms = tuple[Array, Array, Array, Array]  # where each is assembled, its two features, and its weight

_STEP = 1e-4  # of finite differences


class Expansion:
    """The expansion around a point, or the one that fits some `draws` best, of which the point is the mean.

    `assembly` has a row for each entry of the layout's factor and then for each element of the gradient,
    and a column for each coefficient.
    """

    def __init__(self, layout: Layout, point: Array, draws: Array | None = None) -> None:
        self._layout, self._structure, self._point, self._draws = layout, layout.structure, point, draws
        self._hyper, size = point[layout.structure.hyper], len(layout.structure.latent)
        self._turns = np.append(np.argsort(layout.elimination.order), size)  # the constant comes last
        # A coefficient is the product of two features: multipliers, or hyperparameters less the point's.
        features = len(layout.structure.multipliers) + len(self._hyper)
        parts = [part for factor in layout.structure.factors for part in self._terms(factor)]
        slots, first, second, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        pairs = np.minimum(first, second) * features + np.maximum(first, second)
        is_used = np.bincount(pairs) > 0
        self._pairs = np.divmod(np.flatnonzero(is_used), features)
        shape = (layout.elimination.numbers.nnz + size, is_used.sum())
        self.assembly = sparse.csr_array((values, (slots, (is_used.cumsum() - 1)[pairs])), shape)

    def coefficients(self, hypers: Array) -> Array:
        """Compute the coefficients for each row of hyperparameters."""
        features = np.hstack([self._structure.multipliers_at(hypers), hypers - self._hyper])
        return np.ascontiguousarray(features[:, self._pairs[0]] * features[:, self._pairs[1]])

    def _terms(self, factor: Factor) -> Iterator[_Terms]:
        structure, turns, weights = self._structure, self._turns, None
        x = np.append(self._point[structure.latent], 1.0)
        if not factor.is_normal:
            predictor, slopes, weights = (
                self._tangent(factor) if self._draws is None else self._secant(factor, self._draws)
            )
            yield self._gradient(factor, slopes + weights * predictor, 0)
            for at in structure.read_directly(factor):
                moved = self._hyper + _STEP * (np.arange(len(self._hyper)) == at)
                change = self._structure.slopes(factor, predictor, moved) - self._structure.slopes(
                    factor, predictor, self._hyper
                )
                yield self._gradient(factor, change / _STEP, len(structure.multipliers) + at)
        for multiplier, unit in enumerate(np.eye(factor.design.shape[1] // len(x))):
            if (vector := factor.design.times(np.outer(unit, x).ravel())).any():
                yield self._gradient(factor, -vector if weights is None else -weights * vector, multiplier)
        rows, columns, values = self._layout.cross_product(factor, weights)
        (first, row), (second, column) = np.divmod(rows, len(x)), np.divmod(columns, len(x))
        held = np.flatnonzero((row < len(x) - 1) & (turns[row] >= turns[column]) & (values != 0))
        slots = self._layout.elimination.entries(turns[row[held]], turns[column[held]])
        yield slots, first[held], second[held], values[held]

    def _gradient(self, factor: Factor, slopes: Array, feature: int) -> _Terms:
        values = factor.design.transposed_times(slopes).reshape(-1, len(self._turns))[:, :-1]
        multiplier, place = np.nonzero(values)
        slots = self._layout.elimination.numbers.nnz + self._turns[place]
        return slots, multiplier, np.full(len(place), feature), values[multiplier, place]

    def _tangent(self, factor: Factor) -> tuple[Array, Array, Array]:
        """Find the predictor at the point, the log density's slopes there, and how fast those fall."""
        predictor = self._structure.predictor_at(factor, self._point)
        step = 1.0 if factor.is_standardised else _STEP  # a whole scale sees past the kink of a dlaplace
        below, slopes, above = (
            self._structure.slopes(factor, predictor + by, self._hyper) for by in (-step, 0, step)
        )
        return predictor, slopes, np.maximum((below - above) / (2 * step), 0)

    def _secant(self, factor: Factor, draws: Array) -> tuple[Array, Array, Array]:
        """Do as `_tangent` does, by regressing each element's slope on its predictor over the draws."""
        centre = self._structure.predictor_at(factor, self._point)
        means = np.zeros((4, len(centre)))
        for draw in draws:
            predictor = self._structure.predictor_at(factor, draw)
            gap, slope = predictor - centre, self._structure.slopes(factor, predictor, self._hyper)
            means += np.array([gap, slope, gap * gap, gap * slope]) / len(draws)
        gap, slope, square, product = means
        variance = square - gap * gap
        weights = np.divide(gap * slope - product, variance, out=np.zeros(len(gap)), where=variance > 0)
        return centre + gap, slope, np.maximum(weights, 0)
