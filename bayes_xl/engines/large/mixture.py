"""A mixture of multivariate Student's t distributions, and its fit to weighted points by EM."""

import math
from typing import NamedTuple

import numpy as np

Array = np.ndarray

_EM_STEPS = 6
_CUTS = (0.06, 0.25, 0.6)  # shares of the points, from the far end of a tail, at which components start apart
_POINTS_A_DIMENSION = 6  # that each component needs
_EVENING = 0.8  # a power of the shares, which favours the small components in the tails


class Component(NamedTuple):
    """A Student's t whose scale matrix is `factor @ factor.T`, with its share of a mixture."""

    share: float
    centre: Array
    factor: Array
    freedom: float

    def squares(self, points: Array) -> Array:
        """Find each point's squared distance from the centre, in the component's own units."""
        return np.asarray(np.square((points - self.centre) @ np.linalg.inv(self.factor).T).sum(axis=1))

    def log_density(self, squares: Array) -> Array:
        """Evaluate the log of the share times the density, at points with those `squares`."""
        size, freedom = len(self.centre), self.freedom
        power = (freedom + size) / 2
        constant = math.lgamma(power) - math.lgamma(freedom / 2) - size / 2 * math.log(freedom * math.pi)
        constant += math.log(self.share) - float(np.linalg.slogdet(self.factor)[1])
        return np.asarray(constant - power * np.log1p(squares / freedom))


Mixture = tuple[Component, ...]


def draw(mixture: Mixture, rng: np.random.Generator, count: int) -> Array:
    picks = rng.choice(len(mixture), count, p=[component.share for component in mixture])
    freedoms = np.array([component.freedom for component in mixture])[picks]
    points = rng.standard_normal((count, len(mixture[0].centre)))
    points *= np.sqrt(freedoms / rng.chisquare(freedoms))[:, None]
    for at, component in enumerate(mixture):
        points[picks == at] = component.centre + points[picks == at] @ component.factor.T
    return points


def log_density(mixture: Mixture, points: Array) -> Array:
    return np.asarray(np.logaddexp.reduce([each.log_density(each.squares(points)) for each in mixture]))


def split(whole: Component, points: Array, counts: Array, along: Array) -> Mixture:
    """Split a component into as many as the points can support, which is one if they are few.

    Each point stands for `counts` independent ones. The components start as slices in the order of `along`.
    """
    size, total = len(whole.centre), counts.sum()
    number = int(min(len(_CUTS) + 1, total / (_POINTS_A_DIMENSION * max(size, 1))))
    if number < 2 or not size:
        return (whole,)
    order, slices = np.argsort(along), np.empty(len(points), int)
    slices[order] = np.searchsorted(
        _CUTS[: number - 1] if number > 2 else _CUTS[1:2], counts[order].cumsum() / total
    )
    memberships, closeness = np.eye(number)[slices].T, np.ones((number, len(points)))
    for _ in range(_EM_STEPS):
        parts = [
            _fitted(whole, points, counts * own, near)
            for own, near in zip(memberships, closeness, strict=True)
        ]
        squares = np.array([part.squares(points) for part in parts])
        heights = np.array([part.log_density(own) for part, own in zip(parts, squares, strict=True)])
        memberships = np.exp(heights - heights.max(axis=0))
        memberships /= memberships.sum(axis=0)
        closeness = (whole.freedom + size) / (whole.freedom + squares)
    shares = np.array([part.share for part in parts]) ** _EVENING
    return tuple(
        p._replace(share=whole.share * own / shares.sum()) for p, own in zip(parts, shares, strict=True)
    )


def _fitted(whole: Component, points: Array, counts: Array, closeness: Array) -> Component:
    """Fit one component, with `whole` as a prior that is worth a point for each dimension."""
    weights, size = counts * closeness, len(whole.centre)
    centre = (weights @ points + whole.centre / 2) / (weights.sum() + 0.5)
    scatter = (points - centre).T * weights @ (points - centre) + size * whole.factor @ whole.factor.T
    return Component(
        counts.sum() + 1, centre, np.linalg.cholesky(scatter / (counts.sum() + size)), whole.freedom
    )
