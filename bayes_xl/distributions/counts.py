"""Families of counts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions.bounded import CONCENTRATION, MEAN_PROBABILITY, beta_draw
from bayes_xl.distributions.count_search import searched_quantile, summed_quantile
from bayes_xl.distributions.family import (
    BINARY,
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    Argument,
    Distribution,
)
from bayes_xl.distributions.special import beta_tail, log_choose, log_rising_excess
from bayes_xl.graph import Expr

_SIZE = Argument("size", COUNT, "The number of trials.", ("n", "N"))
_PROB = Argument("prob", PROBABILITY, "The probability of success in one trial.", ("p", "theta"))


def with_quantile(family: Distribution, variance: Callable[..., Any]) -> Distribution:
    """Give a family of counts the quantile that a search of its tails finds."""
    return replace(family, quantile=searched_quantile(family, variance))


def binomial_variance(size: Any, prob: Any) -> Any:
    return size * prob * (1 - prob)


def poisson_variance(rate: Any) -> Any:
    return rate


def poisson_draw(rng: np.random.Generator, shape: Any, rate: Any) -> Any:
    # NumPy refuses the astronomical rates that a wide prior gives. There the normal limit is exact enough.
    if np.max(rate, initial=0) < 1e15:
        return np.asarray(rng.poisson(rate, shape), dtype=float)
    huge = ~(np.asarray(rate) < 1e15)
    counts = rng.poisson(np.where(huge, 0.0, rate), shape)
    noise = rng.standard_normal(shape) / np.sqrt(np.maximum(rate, 1.0))
    return np.where(huge, np.rint(rate * (1 + noise)), counts)


def _binomial_draw(rng: np.random.Generator, shape: Any, size: Any, prob: Any) -> Any:
    if np.all(size == 1):  # ten times quicker
        return np.asarray(rng.random(shape) < prob, dtype=float)
    return np.asarray(rng.binomial(np.asarray(size).astype(np.int64), prob, shape), dtype=float)


def _binomial_log_density(y: Expr, size: Expr, prob: Expr) -> Expr:
    return g.times(y, g.log(prob)) + g.times(size - y, g.log1m(prob)) + log_choose(size, y)


def _binomial_log_tail(y: Expr, size: Expr, prob: Expr, upper: bool) -> Expr:
    tail = beta_tail(y + 1, g.maximum(size - y, 1), prob, 1 - prob, upper=not upper)
    return g.log(g.where(g.less(y, size), tail, 0.0 if upper else 1.0))


BINOMIAL = with_quantile(
    Distribution(
        "dbinom",
        "binomial",
        (_SIZE, _PROB),
        COUNT,
        log_density=_binomial_log_density,
        aliases=("binomial",),
        upper_argument=0,
        log_cdf=lambda y, size, prob: _binomial_log_tail(y, size, prob, upper=False),
        log_ccdf=lambda y, size, prob: _binomial_log_tail(y, size, prob, upper=True),
        draw=_binomial_draw,
        mean=lambda size, prob: size * prob,
    ),
    binomial_variance,
)
BERNOULLI = with_quantile(
    Distribution(
        "dbern",
        "Bernoulli",
        (_PROB,),
        BINARY,
        log_density=lambda y, prob: g.times(y, g.log(prob)) + g.times(1 - y, g.log1m(prob)),
        aliases=("bernoulli",),
        log_cdf=lambda y, prob: g.times(1 - y, g.log1m(prob)),
        log_ccdf=lambda y, prob: g.log(1 - y) + g.log(prob),
        draw=lambda rng, shape, prob: np.asarray(rng.random(shape) < prob, dtype=float),
        mean=lambda prob: prob,
    ),
    lambda prob: binomial_variance(1, prob),
)
POISSON = with_quantile(
    Distribution(
        "dpois",
        "Poisson",
        (Argument("lambda", NON_NEGATIVE, "The mean count.", ("rate", "mu")),),
        COUNT,
        log_density=lambda y, rate: g.times(y, g.log(rate)) - rate - g.lgamma(y + 1),
        aliases=("poisson",),
        log_cdf=lambda y, rate: g.log(g.gamma_q(y + 1, rate)),
        log_ccdf=lambda y, rate: g.log(g.gamma_p(y + 1, rate)),
        draw=poisson_draw,
        mean=lambda rate: rate,
    ),
    poisson_variance,
)


def gamma_poisson_variance(mu: Any, phi: Any) -> Any:
    return mu + mu * mu / phi


def _gamma_poisson_log_density(y: Expr, mu: Expr, phi: Expr) -> Expr:
    return g.times(y, g.log(mu)) - (y + phi) * g.log1p(mu / phi) + log_rising_excess(phi, y) - g.lgamma(y + 1)


def _gamma_poisson_log_tail(y: Expr, mu: Expr, phi: Expr, upper: bool) -> Expr:
    return g.log(beta_tail(phi, y + 1, phi / (mu + phi), mu / (mu + phi), upper))


GAMMA_POISSON = with_quantile(
    Distribution(
        "dgampois",
        "gamma-Poisson (negative binomial)",
        (
            Argument("mu", NON_NEGATIVE, "The mean count.", ("lambda",)),
            Argument("phi", POSITIVE, "The dispersion: the variance is mu + mu^2/phi.", ("scale", "size")),
        ),
        COUNT,
        log_density=_gamma_poisson_log_density,
        aliases=("neg_binomial_2",),
        log_cdf=lambda y, mu, phi: _gamma_poisson_log_tail(y, mu, phi, upper=False),
        log_ccdf=lambda y, mu, phi: _gamma_poisson_log_tail(y, mu, phi, upper=True),
        draw=lambda rng, shape, mu, phi: poisson_draw(rng, shape, rng.standard_gamma(phi, shape) * mu / phi),
        mean=lambda mu, phi: mu + 0 * phi,
    ),
    gamma_poisson_variance,
)


def _beta_binomial_log_density(y: Expr, size: Expr, prob: Expr, theta: Expr) -> Expr:
    # The binomial times a factor that tends to 1, so that a huge theta cancels nothing.
    excess = log_rising_excess(prob * theta, y) + log_rising_excess((1 - prob) * theta, size - y)
    return _binomial_log_density(y, size, prob) + excess - log_rising_excess(theta, size)


def _beta_binomial_draw(rng: np.random.Generator, shape: Any, size: Any, prob: Any, theta: Any) -> Any:
    return _binomial_draw(rng, shape, size, beta_draw(rng, shape, prob * theta, (1 - prob) * theta))


# Its distribution function has no closed form, so it has no log_cdf: arrays sum the density.
BETA_BINOMIAL = Distribution(
    "dbetabinom",
    "beta-binomial",
    (_SIZE, MEAN_PROBABILITY, CONCENTRATION),
    COUNT,
    log_density=_beta_binomial_log_density,
    upper_argument=0,
    quantile=summed_quantile(_beta_binomial_log_density),
    draw=_beta_binomial_draw,
    mean=lambda size, prob, theta: size * prob + 0 * theta,
)


FAMILIES = (BINOMIAL, BERNOULLI, POISSON, GAMMA_POISSON, BETA_BINOMIAL)
