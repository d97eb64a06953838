"""The pilot fit with its group terms, by penalised quasi-likelihood (Breslow and Clayton 1993).

The terms take turns. Each takes a Newton step together with the shared coefficients, and then its sd is
estimated again. A few rounds give sizes that are right within a small factor, which is all that priors need.
"""

from collections.abc import Sequence

import numpy as np

from bayes_xl import progress
from bayes_xl.immutable import immutable
from bayes_xl.regression.pilot.likelihood import Array, RowLikelihood
from bayes_xl.regression.pilot.newton import Maximum, share_of_step
from bayes_xl.regression.pilot.problem import GroupTerm, Rows

_ROUNDS = 8
_FIRST_SD, _LEAST_SD = 1e3, 1e-3  # in units of the linear predictor; the first step pools nothing


@immutable
class Pooled:
    coefficients: Array
    errors: Array
    sds: dict[str, float]  # by term
    likelihood: RowLikelihood


def pool(rows: Rows, top: Maximum, terms: Sequence[GroupTerm], unit: float, count: int) -> Pooled:
    """Start from `top`, the fit without group terms. `count` is the number of rows of data."""
    basis, eta, likelihood = rows.matrix @ top.settled, top.eta, top.likelihood
    position, errors = np.zeros(basis.shape[1]), top.errors
    terms = sorted(terms, key=lambda term: term.codes.max())  # regions go before the stores within them
    states = [_Effects(term, rows, unit) for term in terms]
    for _ in range(_ROUNDS):
        progress.report("Checking the data")
        for state in states:
            eta, step = state.advance(likelihood, basis, eta)
            position += step
        likelihood = likelihood.refitted(eta, count - basis.shape[1] - sum(state.used for state in states))
    for state in states:
        errors = np.fmax(errors, np.sqrt(np.abs((top.settled @ state.covariance * top.settled).sum(axis=1))))
    sds = {term.name: state.sd for term, state in zip(terms, states, strict=True)}
    return Pooled(top.coefficients + top.settled @ position, errors, sds, likelihood)


class _Effects:
    """One term's effects and their sd, as the rounds go by."""

    def __init__(self, term: GroupTerm, rows: Rows, unit: float) -> None:
        self._codes = np.unique(term.codes[rows.sources], return_inverse=True)[1]
        self._values = term.values[rows.sources] * (rows.likelihood.sizes > 0)
        self._unit = unit / (float(np.sqrt(np.mean(self._values**2))) or 1.0)
        self._effects = np.zeros(self._codes.max() + 1)
        self.sd = _FIRST_SD * self._unit
        self.used = 0.0  # degrees of freedom
        self.covariance = np.zeros(0)  # of the shared coefficients

    def advance(self, likelihood: RowLikelihood, basis: Array, eta: Array) -> tuple[Array, Array]:
        """Take one step, and give the new linear predictor and the shared coefficients' part of the step."""
        loss, score, weight = likelihood.at(eta)
        precision, weighted = self.sd**-2, basis * weight[:, None]
        own = 1 / (self._totals(weight * self._values) + precision)
        cross = np.array([self._totals(column) for column in weighted.T]).reshape(-1, len(own))
        pull = self._totals(score) - precision * self._effects
        self.covariance = np.linalg.pinv(basis.T @ weighted - (cross * own) @ cross.T, hermitian=True)
        step = self.covariance @ (basis.T @ score - cross @ (own * pull))
        change = own * (pull - step @ cross)
        move = basis @ step + change[self._codes] * self._values

        def penalty(share: float) -> float:
            return precision * float(np.square(self._effects + share * change).sum()) / 2

        share = share_of_step(lambda s: likelihood.at(eta + s * move).loss + penalty(s), loss + penalty(0))
        self._effects += share * change
        variances = own + own**2 * (self.covariance @ cross * cross).sum(axis=0)
        self.used = max(float((1 - precision * variances).sum()), 1e-3)
        self.sd = max(float(np.sqrt(self._effects @ self._effects / self.used)), _LEAST_SD * self._unit)
        return eta + share * move, share * step

    def _totals(self, by_row: Array) -> Array:
        return np.bincount(self._codes, by_row * self._values)
