"""A smooth map that straightens skewed coordinates, such as the log of a scale that may be near 0.

A coordinate x is sampled as y, where x = y + slant * (hypot(y - centre, width) - width). The map's slope is 1
at the centre, and nears 1 - slant on its left and 1 + slant on its right.
"""

from typing import NamedTuple, Self

import numpy as np

Array = np.ndarray

_WIDTH = 2.0  # in standard deviations
_LEAST_SLANT, _MOST_SLANT = 0.15, 0.8
_SLANT_OF_A_BEND = 0.4  # the ratio that makes the logs of gamma variates most nearly normal
_SIGNIFICANT = 2.0  # standard errors
_RIDGE = 3.0  # a coordinate's sd over its sd given the others. Bending one on a ridge would bend the ridge


class Skew(NamedTuple):
    """The coordinates that are straightened, and the map of each."""

    places: Array
    centres: Array
    widths: Array
    slants: Array

    @classmethod
    def fit(cls, points: Array, gradients: Array) -> Self:
        """Find the skew of each coordinate from how its gradient bends, which for a normal it doesn't."""
        centres, spreads = points.mean(axis=0), points.std(axis=0)
        line, slopes = (points - centres) / spreads, (gradients - gradients.mean(axis=0)) * spreads
        curve = np.sqrt(np.square(line) + _WIDTH**2)
        curve -= curve.mean(axis=0) + line * (line * curve).mean(axis=0)
        squares = np.square(curve).sum(axis=0)
        fall, bend = -(slopes * line).mean(axis=0), (slopes * curve).sum(axis=0) / squares
        errors = (slopes + fall * line - bend * curve).std(axis=0) / np.sqrt(squares)
        slants = _MOST_SLANT * np.tanh(_SLANT_OF_A_BEND * bend / fall / _MOST_SLANT)
        is_skewed = (np.abs(slants) > _LEAST_SLANT) & (np.abs(bend) > _SIGNIFICANT * errors)
        places = np.flatnonzero(is_skewed & (slopes.std(axis=0) < _RIDGE * fall))
        return cls(places, centres[places], _WIDTH * spreads[places], slants[places])

    def straightened(self, points: Array) -> Array:
        """Give the y of each row of `points`."""
        places, centres, widths, slants = self
        shifted, room = points[:, places] - centres + slants * widths, 1 - slants**2
        straight = points.copy()
        straight[:, places] = centres + (shifted - slants * np.sqrt(shifted**2 + room * widths**2)) / room
        return straight

    def gradients_at(self, straight: Array, gradients: Array) -> Array:
        """Turn the log density's `gradients` by x into those of y's own, at the points `straight`."""
        places, centres, widths, slants = self
        offsets = straight[:, places] - centres
        radii = np.hypot(offsets, widths)
        slopes, changed = 1 + slants * offsets / radii, gradients.copy()
        changed[:, places] = gradients[:, places] * slopes + slants * widths**2 / (radii**3 * slopes)
        return changed
