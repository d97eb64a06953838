"""The posterior of one arm: of its rate, or of its mean amount for each visitor."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.special import betainc, betaincinv, ndtr, ndtri

from bayes_xl.immutable import immutable

Array = np.ndarray

_SCORES = np.linspace(-6, 6, 97)  # normal scores at which to average over a posterior
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
_TABULATED = np.linspace(-7, 7, 351)
_UNSEEN_SPREAD = 1.5  # the sd of the log of the amount that an arm has yet to meet
_DRAWS = 2**15
_SINGLED_OUT = 20  # an arm's largest amounts, which get a weight each. The others are drawn as one


class Posterior(Protocol):
    """The distribution of a positive quantity."""

    @property
    def estimate(self) -> float: ...

    def cdf(self, x: Array) -> Array: ...

    def quantile(self, p: Array) -> Array: ...


def nodes(posterior: Posterior) -> tuple[Array, Array]:
    """Give values and weights whose weighted sums are averages over the posterior."""
    return posterior.quantile(ndtr(_SCORES)), _WEIGHTS


def is_narrower(one: Posterior, other: Posterior) -> bool:
    """Compare the ratios of two posteriors' quartiles.

    Averaging the wider one's distribution function over the narrower one keeps an integrand smooth.
    """
    (low, high), (other_low, other_high) = (each.quantile(np.array([0.25, 0.75])) for each in (one, other))
    return bool(high * other_low < other_high * low)


@immutable
class Rate:
    """A beta distribution."""

    a: float
    b: float

    @property
    def estimate(self) -> float:
        """The mean."""
        return self.a / (self.a + self.b)

    def cdf(self, x: Array) -> Array:
        return betainc(self.a, self.b, np.minimum(x, 1))

    def quantile(self, p: Array) -> Array:
        return betaincinv(self.a, self.b, p)


@immutable
class Tabulated:
    """A distribution given by the logarithms of its quantiles at some normal scores."""

    logs: Array
    scores: Array

    @property
    def estimate(self) -> float:
        """The median, since the mean of a long tail is far from what the data show."""
        return float(self.quantile(np.array(0.5)))

    def cdf(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return ndtr(np.interp(np.log(x), self.logs, self.scores, -np.inf, np.inf))

    def quantile(self, p: Array) -> Array:
        return np.exp(np.interp(ndtri(p), self.scores, self.logs))


def product(one: Posterior, other: Posterior) -> Tabulated:
    """Find the distribution of the product of two independent quantities."""
    narrow, wide = (one, other) if is_narrower(one, other) else (other, one)
    x = np.maximum(one.quantile(ndtr(_TABULATED)) * other.quantile(ndtr(_TABULATED)), 1e-300)
    values, weights = nodes(narrow)
    cdf = wide.cdf(x[:, None] / values) @ weights
    kept = (cdf > 1e-13) & (cdf < 1 - 1e-13)
    return Tabulated(np.log(x[kept]), np.maximum.accumulate(ndtri(cdf[kept])))


def mean_amounts(amounts: Sequence[Array]) -> list[Tabulated]:
    """Find the posterior of each arm's mean amount, from its amounts above 0.

    It is the Bayesian bootstrap (Rubin, 1981) of those amounts and of one more that the arm has yet to meet,
    since an arm that has missed its rare large orders looks both poorer and steadier than it is. That one
    is lognormal, around the size of the order that the average unit of money comes from. All arms inform
    that size, each in proportion to its geometric mean.
    """
    logs = [np.log(each) for each in amounts]
    levels = [np.exp((each if len(each) else np.concatenate(logs)).mean()) for each in logs]
    relative = np.concatenate([each / level for each, level in zip(amounts, levels, strict=True)])
    size = np.average(relative, weights=relative)
    return [_bootstrapped(each / level, size, level) for each, level in zip(amounts, levels, strict=True)]


def _bootstrapped(amounts: Array, unseen: float, unit: float) -> Tabulated:
    """Tabulate the mean, under Dirichlet weights, of amounts in `unit` and of one around `unseen`."""
    rng, ordered = np.random.default_rng(1), np.sort(amounts)[::-1]  # one seed, so the arms' errors cancel
    largest, rest = ordered[:_SINGLED_OUT], ordered[_SINGLED_OUT:]
    weight = rng.standard_exponential(_DRAWS)
    total = weight * unseen * rng.lognormal(0, _UNSEEN_SPREAD, _DRAWS)
    for amount in largest:
        own = rng.standard_exponential(_DRAWS)
        weight, total = weight + own, total + own * amount
    if len(rest):  # their weighted mean is independent of their joint weight, and close to a gamma
        own, shape = (
            rng.standard_gamma(len(rest), _DRAWS),
            (len(rest) + 1) / (np.var(rest / rest.mean()) + 1e-12),
        )
        weight, total = weight + own, total + own * rng.gamma(shape, rest.mean() / shape, _DRAWS)
    ranks = np.unique((ndtr(_SCORES) * _DRAWS).astype(int))
    return Tabulated(np.log(unit * np.sort(total / weight)[ranks]), ndtri((ranks + 0.5) / _DRAWS))
