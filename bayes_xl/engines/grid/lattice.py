"""Cells laid over a posterior. A position counts cells along each axis, so a midpoint ends in .5."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from bayes_xl.engines.evaluation import finite_log_densities
from bayes_xl.engines.grid.surface import Surface
from bayes_xl.engines.peaks.climb import Peak
from bayes_xl.immutable import immutable
from bayes_xl.model import Space
from bayes_xl.native import Density

_STRAIGHT = 2.0  # standard deviations from the peak, past which cells grow exponentially
_SHARING_TAILS = 8.0  # degrees of freedom of the kernels that share the space between peaks


class Lattice(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...

    def points(self, positions: np.ndarray, /) -> np.ndarray:
        """The parameters' own values at `positions`."""

    def log_mass(self, positions: np.ndarray, /) -> np.ndarray:
        """The log of the density at `positions` times the volume of a cell there."""


@immutable
class Box:
    """Equal cells along the parameters' own axes."""

    surface: Surface
    ends: np.ndarray  # (2, axes)
    shape: tuple[int, ...]

    def points(self, positions: np.ndarray) -> np.ndarray:
        return self.ends[0] + positions * _steps(self.ends, self.shape)

    def log_mass(self, positions: np.ndarray) -> np.ndarray:
        return self.surface(self.points(positions)) + np.log(_steps(self.ends, self.shape)).sum()


@immutable
class Region:
    """One peak's share of the posterior, on the unconstrained scale. The shares add up to the whole."""

    space: Space
    density: Density
    peak: Peak
    peaks: Sequence[Peak]

    def __call__(self, free: np.ndarray) -> np.ndarray:
        levels = finite_log_densities(self.density, free)
        if len(self.peaks) == 1:
            return levels
        claims = [_claim(peak, free) for peak in self.peaks]
        return levels + _claim(self.peak, free) - np.logaddexp.reduce(claims)


@immutable
class Bent:
    """Cells along a peak's principal axes, which grow toward its tails."""

    region: Region
    axes: np.ndarray  # triangular; a column for each, one standard deviation long
    ends: np.ndarray  # (2, axes), before stretching
    shape: tuple[int, ...]

    def points(self, positions: np.ndarray) -> np.ndarray:
        values = self.region.space.constrain(self._free(self._even(positions)))
        return np.hstack([array.reshape(len(positions), -1) for array in values.values()])

    def log_mass(self, positions: np.ndarray) -> np.ndarray:
        even = self._even(positions)
        volume = np.log(np.abs(np.diagonal(self.axes)) * _steps(self.ends, self.shape)).sum()
        return self.region(self._free(even)) + np.log(np.cosh(even / _STRAIGHT)).sum(axis=1) + volume

    def _even(self, positions: np.ndarray) -> np.ndarray:
        return self.ends[0] + positions * _steps(self.ends, self.shape)

    def _free(self, even: np.ndarray) -> np.ndarray:
        return self.region.peak.x + _STRAIGHT * np.sinh(even / _STRAIGHT) @ self.axes.T


def principal_axes(peak: Peak) -> np.ndarray:
    """A triangular root of the peak's covariance."""
    return np.transpose(np.linalg.qr(peak.metric.unwhiten(np.eye(len(peak.x))), mode="r"))


def _steps(ends: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return (ends[1] - ends[0]) / shape


def _claim(peak: Peak, free: np.ndarray) -> np.ndarray:
    whitened = (free - peak.x) @ np.linalg.inv(principal_axes(peak)).T
    power = (_SHARING_TAILS + len(peak.x)) / 2
    return peak.height - power * np.log1p(np.square(whitened).sum(axis=1) / _SHARING_TAILS)
