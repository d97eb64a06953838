"""Linear maps x = A z under which a posterior looks like a standard normal: A A' stands for its covariance.

Methods take one vector, or one in each row.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Array = np.ndarray

DENSE_SIZE = 32  # up to here, a full matrix costs the sampler less than it gains
_NEGLIGIBLE_STRETCH = 1.35  # a direction that is out by a smaller factor isn't worth its place
# Each direction costs time at every step, so past this many, only those that are far out are kept.
_CHEAP_DIRECTIONS, _LARGE_STRETCH = 48, 2.0
_MOST_DRAWS = 256  # that a low-rank estimate uses in many dimensions, where its cost is cubic in them


@dataclass
class Dense:
    """A full matrix A, for a posterior in few dimensions."""

    factor: Array

    def unwhiten(self, z: Array) -> Array:
        return z @ self.factor.T

    def whiten(self, x: Array) -> Array:
        return x @ self._inverse.T

    def whiten_gradient(self, gradient: Array) -> Array:
        return gradient @ self.factor

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.factor)[1])

    @property
    def spreads(self) -> Array:
        return np.linalg.norm(self.factor, axis=1)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        """The map as the sampler's kernel takes it, which knows this form by its lack of scales."""
        return np.empty(0), np.ascontiguousarray(self.factor), np.empty(0)

    def economical(self) -> "Metric":
        """Nearly the same map, in the form that is cheaper to sample with."""
        if len(self.factor) <= DENSE_SIZE:
            return self
        scales = np.sqrt(self.spreads / np.linalg.norm(self._inverse, axis=0))
        directions, stretches, _ = np.linalg.svd(self.factor / scales[:, None])
        pruned = LowRank.pruned(scales, directions.T, stretches)
        return pruned if 2 * len(pruned.stretches) < len(scales) else self

    @cached_property
    def _inverse(self) -> Array:
        spreads = self.spreads  # pivoting is blind to the rows' units
        try:
            return np.linalg.inv(self.factor / spreads[:, None]) / spreads
        except np.linalg.LinAlgError:  # a ridge that is flat to within rounding
            return np.linalg.pinv(self.factor / spreads[:, None]) / spreads


@dataclass
class LowRank:
    """A scale for each coordinate, after stretching along a few orthonormal directions."""

    scales: Array
    directions: Array
    stretches: Array

    @classmethod
    def pruned(cls, scales: Array, directions: Array, stretches: Array) -> "LowRank":
        stretches = np.maximum(stretches, 1e-15 * stretches.max(initial=0))
        factors = np.maximum(stretches, 1 / stretches)
        last_cheap = np.sort(factors)[:-_CHEAP_DIRECTIONS].max(initial=1)
        kept = factors > np.clip(last_cheap, _NEGLIGIBLE_STRETCH, _LARGE_STRETCH)
        return cls(scales, directions[kept], stretches[kept])

    def unwhiten(self, z: Array) -> Array:
        return self.scales * self._stretched(z, self.stretches)

    def whiten(self, x: Array) -> Array:
        return self._stretched(x / self.scales, 1 / self.stretches)

    def whiten_gradient(self, gradient: Array) -> Array:
        return self._stretched(gradient * self.scales, self.stretches)

    @property
    def log_volume(self) -> float:
        return float(np.log(self.scales).sum() + np.log(self.stretches).sum())

    @property
    def spreads(self) -> Array:
        return self.scales * np.sqrt(np.abs(1 + (self.stretches**2 - 1) @ self.directions**2))

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.scales, np.ascontiguousarray(self.directions), self.stretches

    def economical(self) -> "Metric":
        return self

    def _stretched(self, vectors: Array, stretches: Array) -> Array:
        return vectors + (vectors @ self.directions.T * (stretches - 1)) @ self.directions


Metric = Dense | LowRank


def estimate(current: Metric, deviations: Array, gradients: Array) -> Metric:
    """The map that makes draws and their gradients most like a standard normal's, in Fisher divergence.

    Both come centred. Unlike a covariance of draws, this is exact for a normal posterior as soon as
    there are more draws than dimensions (Seyboldt et al., nutpie).
    """
    count, size = deviations.shape
    if size <= DENSE_SIZE or count >= 2 * size:
        # Working in the current coordinates keeps the digits of a badly conditioned posterior.
        factor = _balance(current.whiten(deviations), current.whiten_gradient(gradients), ridge=1e-4)
        return Dense(current.unwhiten(factor.T).T).economical()

    with np.errstate(all="ignore"):
        scales = np.sqrt(np.linalg.norm(deviations, axis=0) / np.linalg.norm(gradients, axis=0))
    scales = np.where(np.isfinite(scales) & (scales > 0), scales, current.spreads)
    every = -(-count // _MOST_DRAWS)
    deviations, gradients = deviations[::every] / scales, gradients[::every] * scales
    basis = np.linalg.qr(np.vstack([deviations, gradients]).T)[0]
    factor = _balance(deviations @ basis, gradients @ basis, ridge=1e-2)
    directions, stretches, _ = np.linalg.svd(factor)
    return LowRank.pruned(scales, (basis @ directions).T, stretches)


def mismatch(metric: Metric, deviations: Array, gradients: Array) -> float:
    """The largest factor by which one whitened coordinate's scale is out."""
    draws = np.square(metric.whiten(deviations)).mean(axis=0)
    slopes = np.square(metric.whiten_gradient(gradients)).mean(axis=0)
    return float(np.exp(np.abs(np.log((draws + 1e-12) / (slopes + 1e-12))).max() / 4))


def _balance(draws: Array, gradients: Array, ridge: float) -> Array:
    """A factor of the geometric mean of the draws' covariance and the inverse of the gradients'."""
    shrinkage = ridge * np.eye(draws.shape[1])
    variances, axes = np.linalg.eigh(gradients.T @ gradients / len(draws) + shrinkage)
    roots = np.sqrt(np.maximum(variances, ridge))
    covariance = draws.T @ draws / len(draws) + shrinkage
    products, turn = np.linalg.eigh((axes * roots).T @ covariance @ (axes * roots))
    return (axes / roots) @ turn * np.maximum(products, ridge**2) ** 0.25
