"""Draws with the gradient at each, from which a metric is estimated and judged."""

from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np

from bayes_xl.engines import metric
from bayes_xl.engines.metric import Metric
from bayes_xl.engines.peaks import curvature

Array = np.ndarray


class Probes(NamedTuple):
    """Points and their gradients, both shaped (chains, draws, coordinates)."""

    points: Array
    gradients: Array

    @classmethod
    def at(cls, target: curvature.Target, points: Array) -> Self:
        gradients = curvature.gradients_at(target, points.reshape(-1, points.shape[2]))
        return cls(points, gradients.reshape(points.shape))

    def followed_by(self, later: "Probes") -> "Probes":
        return Probes(*(np.hstack(pair) for pair in zip(self, later, strict=True)))

    def metric(self, current: Metric) -> Metric:
        """Estimate a metric, or keep the `current` one if stuck chains leave nothing to estimate it from."""
        deviations, gradients = self._centred()
        if np.isfinite(np.square(deviations).sum() + np.square(gradients).sum()):
            with suppress(np.linalg.LinAlgError):
                return metric.estimate(current, deviations, gradients)
        return current

    def mismatch(self, current: Metric) -> float:
        """Give the largest factor by which the scale of one of a metric's coordinates is out."""
        return metric.mismatch(current, *self._centred())

    def _centred(self) -> list[Array]:
        """Take off each chain's own means, so that chains on separate peaks add no spread."""
        return [(each - each.mean(axis=1, keepdims=True)).reshape(-1, each.shape[2]) for each in self]
