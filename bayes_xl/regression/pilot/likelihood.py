"""Each family's likelihood as a function of the linear predictor, with what Newton's method needs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayes_xl.distributions.arrays import special, times_log
from bayes_xl.immutable import immutable
from bayes_xl.regression.families import Family

Array = np.ndarray

_LEAST_DISPERSION = 1e-24  # of the first one, so that nearly exact data leave the weights finite
_LEAST_PHI = 1e-3


class Curve(NamedTuple):
    """Minus the log likelihood, measured from a perfect fit, and the shape of the log likelihood by row."""

    loss: float
    score: Array  # the slope
    weight: Array  # minus the curvature


@immutable
class RowLikelihood:
    """The likelihood of some rows. Student's t is taken for a normal, and a beta for a scaled binomial."""

    family: Family
    y: Array
    sizes: Array  # trials; 0 marks a row for the gap between two cutpoints
    extra: Array | None = None  # what a variant knows of each row
    dispersion: float = 1.0  # sigma squared, or 1 over the shape or phi

    @property
    def rounds(self) -> int:
        """How often to fit the coefficients and the dispersion in turn. Once, unless it moves them."""
        return 3 if self.family.name == "negative binomial" else 1

    @property
    def needs_noise(self) -> bool:
        """Whether an exact fit would leave the dispersion with no posterior."""
        return not self.can_separate

    @property
    def can_separate(self) -> bool:
        return self.family.name in ("binomial", "poisson", "negative binomial", "ordinal")

    def at(self, eta: Array) -> Curve:
        with np.errstate(all="ignore"):
            loss, score, weight = self._by_row(eta)
        scale = 1.0 if self.can_separate else self.dispersion
        return Curve(float(loss.sum()) / scale, score / scale, np.maximum(weight, 0) / scale)

    def refitted(self, eta: Array, spare: float) -> "RowLikelihood":
        """Choose the dispersion at which the deviance equals the rows to spare."""
        if not self.family.spread or spare < 1:
            return self
        if self.family.name != "negative binomial":
            share = max(2 * self.at(eta).loss / spare, _LEAST_DISPERSION)
            return replace(self, dispersion=self.dispersion * share)
        # Beyond the upper end, these counts can't tell the family from a Poisson.
        low, high = np.log(_LEAST_PHI), np.log(max(float(np.linalg.norm(self.y)), 1))
        for _ in range(10):
            middle = (low + high) / 2
            found = replace(self, dispersion=float(np.exp(-middle)))
            low, high = (low, middle) if 2 * found.at(eta).loss > spare else (middle, high)
        return found

    def _by_row(self, eta: Array) -> tuple[Array, Array, Array]:
        y, name = self.y, self.family.name
        if self.family.link == "identity":
            return (y - eta) ** 2 / 2, y - eta, np.ones(len(y))
        if name == "ordinal":
            return _ordinal(y, self.sizes, eta)
        if self.family.link != "log":
            return _binomial(y, self.sizes, eta, self.family.link)
        mean = np.exp(eta)
        if name == "gaussian":
            return (y - mean) ** 2 / 2, (y - mean) * mean, mean**2
        if name == "gamma":
            return y / mean - 1 - np.log(y / mean), y / mean - 1, y / mean
        shortfall = times_log(y, y) - y * eta
        if name == "poisson":
            return shortfall + mean - y, y - mean, mean
        phi = 1 / self.dispersion
        share = phi / (mean + phi)
        loss = shortfall - (y + phi) * np.log((y + phi) / (mean + phi))
        return loss, share * (y - mean), (y + phi) * share * mean / (mean + phi)


def _binomial(y: Array, sizes: Array, eta: Array, link: str) -> tuple[Array, Array, Array]:
    """Compute each binomial row's loss, score and weight.

    `yes` and `no` are the slopes of log(p) and -log(1 - p); `bend` is that of the log of p's slope.
    """
    if link == "logit":
        log_p, log_q = -np.logaddexp(0, -eta), -np.logaddexp(0, eta)
        yes, no = np.exp(log_q), np.exp(log_p)
        bend = yes - no
    elif link == "probit":
        eta = np.clip(eta, -1e4, 1e4)
        log_p, log_q, log_slope = (
            special().log_ndtr(eta),
            special().log_ndtr(-eta),
            -(eta**2 + np.log(2 * np.pi)) / 2,
        )
        yes, no, bend = np.exp(log_slope - log_p), np.exp(log_slope - log_q), -eta
    else:
        no = np.exp(np.clip(eta, -700, 30))
        log_p, log_q = np.where(eta < -30, eta, np.log(-np.expm1(-no))), -no
        yes, bend = no / np.expm1(no), 1 - no
    rest, trials = sizes - y, np.maximum(sizes, 1)
    loss = times_log(y, y / trials) + times_log(rest, rest / trials) - y * log_p - rest * log_q
    return loss, y * yes - rest * no, y * yes * (yes - bend) + rest * no * (no + bend)


def _ordinal(y: Array, sizes: Array, eta: Array) -> tuple[Array, Array, Array]:
    """A rank's chance is P(above its lower cutpoint) * P(below its upper one) * (1 - exp(-their gap))."""
    loss, score, weight = _binomial(y, sizes, eta, "logit")
    gaps = sizes == 0
    odds = 1 / np.expm1(eta[gaps])
    loss[gaps], score[gaps], weight[gaps] = -np.log(-np.expm1(-eta[gaps])), odds, odds * (1 + odds)
    return loss, score, weight
