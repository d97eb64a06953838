"""Maximum likelihood for the coefficients that all rows share, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayes_xl import progress
from bayes_xl.immutable import immutable
from bayes_xl.regression.design.least_squares import short_columns
from bayes_xl.regression.pilot.likelihood import Array, RowLikelihood
from bayes_xl.regression.pilot.problem import Rows

_MOST_STEPS, _MOST_LOOSENINGS = 100, 20
_CONVERGED, _NEAR = 1e-8, 0.01  # the gain in log likelihood that a further step promises
_MOVING = 0.01  # a change of the linear predictor that gains so little is one that has no end
_NO_WEIGHT = 1e-12  # of a row that is as good as certain
_NEGLIGIBLE = 1e-9  # of the largest singular value


@immutable
class Maximum:
    """The top of a likelihood. Coefficients are those of the problem's columns, measured from its start."""

    coefficients: Array  # along an open direction, the least that fits nearly as well as any
    errors: Array
    open_directions: Array  # (columns, directions) in which the data set no limit
    settled: Array  # (columns, directions) that span the rest, each a standard error long
    is_separated: bool  # along some open direction, rows come to be predicted perfectly
    eta: Array
    likelihood: RowLikelihood

    @property
    def is_open(self) -> Array:
        """Whether each coefficient takes part in an open direction."""
        return _takes_part(self.open_directions)


class _Point(NamedTuple):
    position: Array  # the weights of a basis of the columns
    eta: Array
    move: Array  # what a further step would add to `eta`


def maximise(rows: Rows, count: int) -> Maximum:
    """Find the top of the likelihood. `count` is the number of rows of data, each counted once."""
    spanned = orthonormalising(rows.matrix)
    basis, size = rows.matrix @ spanned, spanned.shape[1]
    likelihood, start = rows.likelihood.refitted(rows.eta, count), _Point(np.zeros(size), rows.eta, rows.eta)
    for _ in range(likelihood.rounds):
        top = _climb(likelihood, basis, start, np.zeros((0, size)), _CONVERGED)
        likelihood = likelihood.refitted(top.eta, count - size)
    is_moving = (np.abs(top.move) > _MOVING) & (
        likelihood.can_separate or likelihood.family.link != "identity"
    )
    curve = likelihood.at(top.eta)
    if likelihood.can_separate:  # one long step can carry rows so far that no slope is left to show it
        is_moving |= (curve.weight < _NO_WEIGHT) & (np.abs(top.eta - start.eta) > 1)
    firm = orthonormalising(rows.matrix[~is_moving]) if is_moving.any() else spanned
    open_directions = np.linalg.qr(firm, mode="complete")[0][:, firm.shape[1] :]
    coefficients = spanned @ top.position
    if is_unbounded := firm.shape[1] < size:
        least = _least_that_fits(likelihood, basis, start, open_directions.T @ spanned, curve.loss + 1)
        coefficients = np.where(_takes_part(open_directions), spanned @ least.position, coefficients)
    settled = firm @ _inverse_root(rows.matrix @ firm * np.sqrt(curve.weight)[:, None])
    errors, is_separated = np.linalg.norm(settled, axis=1), is_unbounded and likelihood.can_separate
    return Maximum(coefficients, errors, open_directions, settled, is_separated, top.eta, likelihood)


def _least_that_fits(
    likelihood: RowLikelihood, basis: Array, point: _Point, ridge: Array, goal: float
) -> _Point:
    """Loosen a normal prior on the open directions until the loss at its mode falls to `goal`."""
    for sd in 2.0 ** np.arange(_MOST_LOOSENINGS):
        point = _climb(likelihood, basis, point, ridge / sd, _NEAR)
        if likelihood.at(point.eta).loss <= goal:
            break
    return point


def _climb(likelihood: RowLikelihood, basis: Array, start: _Point, ridge: Array, enough: float) -> _Point:
    """Minimise the loss plus half the square of `ridge @ position`, until a step promises under `enough`."""
    position, eta, move = start

    def loss_at(share: float) -> float:
        penalty = float(np.square(ridge @ (position + share * step)).sum()) / 2
        return likelihood.at(eta + share * move).loss + penalty

    for _ in range(_MOST_STEPS):
        progress.report("Checking the data")
        curve, strain = likelihood.at(eta), ridge @ position
        root = _inverse_root(np.vstack([basis * np.sqrt(curve.weight)[:, None], ridge]))
        pull = root.T @ (basis.T @ curve.score - ridge.T @ strain)
        step = root @ pull
        move = basis @ step
        if pull @ pull < enough or not (share := share_of_step(loss_at, curve.loss + strain @ strain / 2)):
            break
        position, eta = position + share * step, eta + share * move
    return _Point(position, eta, move)


def _takes_part(directions: Array) -> Array:
    return np.linalg.norm(directions, axis=1) > 1e-6


def share_of_step(loss_at: Callable[[float], float], loss: float) -> float:
    """Halve a step until it lowers the loss. Gives 0 if none does."""
    return next((share for share in 0.5 ** np.arange(60) if loss_at(share) < loss), 0.0)


def orthonormalising(matrix: Array) -> Array:
    """Give the combinations of columns that are orthonormal and span the matrix."""
    _, sizes, directions = np.linalg.svd(short_columns(lambda: [matrix]), full_matrices=False)
    kept = sizes > _NEGLIGIBLE * sizes.max(initial=0)
    return directions[kept].T / sizes[kept]


def _inverse_root(weighted: Array) -> Array:
    """Give a matrix that, times its transpose, is the inverse of `weighted.T @ weighted`."""
    return np.linalg.pinv(short_columns(lambda: [weighted]), rcond=1e-14)
