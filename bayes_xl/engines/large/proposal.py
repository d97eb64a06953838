"""The distribution that an independence sampler proposes from: a skewed normal with some heavier tails."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from bayes_xl.immutable import immutable

Array = np.ndarray

_FREEDOM = 3  # of the t
_FIRST_HEAVY_SHARE, _HEAVY_SHARE = 0.1, 0.15
_SKEWS, _SKEW_SD = np.linspace(-0.8, 0.8, 33), 0.3  # those that are tried, and their prior


@immutable
class Proposal:
    """A mixture of a normal and a Student's t, taken by each coordinate through a Yeo-Johnson transform.

    The log of a scale that may be near 0 has a long left tail, which the transform follows.
    """

    location: Array
    scale: Array
    skew: Array  # the transform's power, less 1
    centre: Array  # of the mixture, whose scale matrix is `factor @ factor.T`
    factor: Array
    heavy_share: float

    @classmethod
    def around(cls, peak: Array, factor: Array) -> Self:
        """Start from the normal at a peak, whose covariance is `factor @ factor.T`."""
        scale, zero = np.linalg.norm(factor, axis=1), np.zeros(len(peak))
        return cls(peak, scale, zero, zero, factor / scale[:, None], _FIRST_HEAVY_SHARE)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        is_heavy = rng.random(count) < self.heavy_share
        widths = np.where(is_heavy, np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, count)), 1)
        return self._points(widths[:, None] * rng.standard_normal((count, len(self.centre))))

    def log_density(self, points: Array) -> Array:
        """Evaluate the log density at each row, up to a constant."""
        straight, log_slopes = _straightened((points - self.location) / self.scale, self.skew)
        squares = np.square(np.linalg.solve(self.factor, (straight - self.centre).T)).sum(axis=0)
        size = len(self.centre)
        power = (_FREEDOM + size) / 2
        constant = math.lgamma(power) - math.lgamma(_FREEDOM / 2) - size / 2 * math.log(_FREEDOM / 2)
        heavy = math.log(self.heavy_share) + constant - power * np.log1p(squares / _FREEDOM)
        mixed = np.logaddexp(heavy, math.log1p(-self.heavy_share) - squares / 2)
        return np.asarray(mixed + log_slopes.sum(axis=1))

    def refitted(self, points: Array, weights: Array, effective_size: float) -> "Proposal":
        """Fit to weighted points. The smaller their effective number, the more of the old shape is kept."""
        size, weights = len(self.centre), weights / weights.sum()
        trust = effective_size / (effective_size + 4 * size + 4)
        # Points along the old axes, moved to the new mean, have the old covariance.
        old = self._points(math.sqrt(size) * np.vstack([np.eye(size), -np.eye(size)]))
        location = weights @ points
        pooled = np.vstack([points - location, old - old.sum(axis=0) / max(len(old), 1)])
        shares = np.concatenate([trust * weights, np.full(2 * size, (1 - trust) / max(len(old), 1))])
        scale = np.sqrt(shares @ np.square(pooled))
        standard = pooled / scale
        fits = [effective_size * _normality(standard[: len(points)], weights, skew) for skew in _SKEWS]
        skew = _SKEWS[np.argmax(fits - np.square(_SKEWS / _SKEW_SD)[:, None] / 2, axis=0)]
        straight = _straightened(standard, skew)[0]
        centre = shares @ straight
        factor = np.linalg.cholesky((straight - centre).T * shares @ (straight - centre))
        return Proposal(location, scale, skew, centre, factor, _HEAVY_SHARE)

    def widened(self) -> "Proposal":
        """Add a margin for error, which costs about a seventh of the acceptance in any dimension."""
        return replace(self, factor=self.factor * (1 + 0.3 / math.sqrt(max(len(self.centre), 1))))

    def _points(self, white: Array) -> Array:
        straight = self.centre + white @ self.factor.T
        power = 1 + np.sign(straight) * self.skew
        bent = np.sign(straight) * np.expm1(np.log1p(power * np.abs(straight)) / power)
        return np.asarray(self.location + self.scale * bent)


def _straightened(x: Array, skew: Array | float) -> tuple[Array, Array]:
    """Apply the transform of Yeo and Johnson (2000). Returns its values, and the logs of its slopes."""
    power, logs = 1 + np.sign(x) * skew, np.log1p(np.abs(x))
    return np.sign(x) * np.expm1(power * logs) / power, (power - 1) * logs


def _normality(x: Array, weights: Array, skew: float) -> Array:
    """Compute each column's mean log likelihood, if the transform makes it normal."""
    straight, log_slopes = _straightened(x, skew)
    variances = weights @ np.square(straight - weights @ straight)
    return np.asarray(weights @ log_slopes - np.log(variances + 1e-12) / 2)
