"""The distribution that an independence sampler proposes from: a skewed mixture with heavy tails."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from bayes_xl.engines.large import mixture
from bayes_xl.engines.large.mixture import Component, Mixture
from bayes_xl.immutable import immutable

Array = np.ndarray

_HEAVY_SHARE, _HEAVY_FREEDOM, _HEAVY_WIDTH = 0.08, 3, 1.3  # of the component that guards the tails
_NORMAL_FREEDOM, _LEAST_FREEDOM = 1e6, 6
_SKEWS, _SKEW_SD = np.linspace(-0.8, 0.8, 17), 0.3  # those that are tried, and their prior


@immutable
class Proposal:
    """A mixture of Student's t distributions, taken by each coordinate through a Yeo-Johnson transform.

    The log of a scale that may be near 0 has a long left tail, which the transform follows. In that tail
    the scale's correlations are free, which takes components of their own.
    """

    location: Array
    scale: Array
    skew: Array  # the transform's power, less 1
    centre: Array  # of the mixture, whose covariance is about `factor @ factor.T`
    factor: Array
    components: Mixture

    @classmethod
    def around(cls, peak: Array, factor: Array) -> Self:
        """Start from the normal at a peak, whose covariance is `factor @ factor.T`."""
        scale, zero = np.linalg.norm(factor, axis=1), np.zeros(len(peak))
        normal = Component(1 - _HEAVY_SHARE, zero, factor / scale[:, None], _NORMAL_FREEDOM)
        return cls(peak, scale, zero, zero, normal.factor, (normal, _heavy(normal)))

    def tails(self) -> "Proposal":
        """Keep only the heavy component, to explore with."""
        return replace(self, components=(self.components[-1]._replace(share=1.0),))

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self._bent(mixture.draw(self.components, rng, count))

    def log_density(self, points: Array) -> Array:
        """Evaluate the log density at each row."""
        straight, log_slopes = _straightened((points - self.location) / self.scale, self.skew)
        log_volumes = log_slopes.sum(axis=1) - np.log(self.scale).sum()
        return np.asarray(mixture.log_density(self.components, straight) + log_volumes)

    def refitted(self, points: Array, weights: Array, effective_size: float) -> "Proposal":
        """Fit to weighted points. The smaller their effective number, the more of the old shape is kept."""
        size, weights = len(self.centre), weights / weights.sum()
        trust = effective_size / (effective_size + 4 * size + 4)
        # Points along the old axes, moved to the new mean, have the old covariance.
        old = self._bent(self.centre + math.sqrt(size) * np.vstack([self.factor.T, -self.factor.T]))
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
        # In many dimensions, as few degrees of freedom would put most points far from the posterior's shell.
        whole = Component(1 - _HEAVY_SHARE, centre, factor, max(_LEAST_FREEDOM, size))
        own, tail = (
            straight[: len(points)],
            np.sign(skew) * (np.arange(size) == np.abs(np.append(skew, 0)).argmax()),
        )
        parts = mixture.split(whole, own, effective_size * weights, own @ tail)
        return Proposal(location, scale, skew, centre, factor, (*parts, _heavy(whole)))

    def moved_to(self, points: Array, effective_size: float) -> "Proposal":
        """Move each coordinate's median to that of the points, unless chance may explain the gap."""
        gaps = np.median(points, axis=0) - np.median(self.draw(np.random.default_rng(0), 1000), axis=0)
        variances = np.square(2 * self.scale) / max(effective_size, 1)
        return replace(self, location=self.location + gaps * np.maximum(1 - variances / np.square(gaps), 0))

    def _bent(self, straight: Array) -> Array:
        power = 1 + np.sign(straight) * self.skew
        bent = np.sign(straight) * np.expm1(np.log1p(power * np.abs(straight)) / power)
        return np.asarray(self.location + self.scale * bent)


def _heavy(like: Component) -> Component:
    return Component(_HEAVY_SHARE, like.centre, _HEAVY_WIDTH * like.factor, _HEAVY_FREEDOM)


def _straightened(x: Array, skew: Array | float) -> tuple[Array, Array]:
    """Apply the transform of Yeo and Johnson (2000). Returns its values, and the logs of its slopes."""
    power, logs = 1 + np.sign(x) * skew, np.log1p(np.abs(x))
    return np.sign(x) * np.expm1(power * logs) / power, (power - 1) * logs


def _normality(x: Array, weights: Array, skew: float) -> Array:
    """Compute each column's mean log likelihood, if the transform makes it normal."""
    straight, log_slopes = _straightened(x, skew)
    variances = weights @ np.square(straight - weights @ straight)
    return np.asarray(weights @ log_slopes - np.log(variances + 1e-12) / 2)
