"""Families on a half-line."""

import math
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions.arrays import evaluated, log_above, special
from bayes_xl.distributions.family import NON_NEGATIVE, POSITIVE, REAL, Argument, Distribution, Standardised
from bayes_xl.distributions.real import CAUCHY, NORMAL
from bayes_xl.distributions.special import HALF_LOG_TWO_PI, or_normal, stirling_error
from bayes_xl.graph import Expr

_NEXT_TO_ZERO = (
    1e-5  # in scales. Here a cut family's two tails cancel, and the midpoint rule is the more exact.
)

LOGNORMAL = Distribution(
    "dlnorm",
    "lognormal",
    (
        Argument("meanlog", REAL, "The mean of the logarithm.", ("mu", "location", "mean"), 0.0),
        Argument(
            "sdlog", POSITIVE, "The standard deviation of the logarithm.", ("sigma", "scale", "sd"), 1.0
        ),
    ),
    POSITIVE,
    log_density=lambda y, mu, sigma: NORMAL.log_density(g.log(y), mu, sigma) - g.log(y),
    aliases=("lognormal",),
    standardised=NORMAL.standardised,
    typical=lambda mu, _: np.exp(mu),
    log_cdf=lambda y, mu, sigma: g.log_normal_cdf((g.log(y) - mu) / sigma),
    log_ccdf=lambda y, mu, sigma: g.log_normal_cdf((mu - g.log(y)) / sigma),
    quantile=lambda p, mu, sigma, upper_tail=False: np.exp(
        mu + (-sigma if upper_tail else sigma) * special().ndtri(p)
    ),
    draw=lambda rng, shape, mu, sigma: rng.lognormal(mu, sigma, shape),
    mean=lambda mu, sigma: np.exp(mu + 0.5 * np.square(sigma)),
)
EXPONENTIAL = Distribution(
    "dexp",
    "exponential",
    (Argument("rate", POSITIVE, "The rate, which is 1 over the mean.", ("lambda",), 1.0),),
    NON_NEGATIVE,
    log_density=lambda y, rate: g.log(rate) - rate * y,
    aliases=("exponential",),
    log_cdf=lambda y, rate: g.log1m_exp(-rate * y),
    log_ccdf=lambda y, rate: -rate * y,
    quantile=lambda p, rate, upper_tail=False: -log_above(p, upper_tail) / rate,
    draw=lambda rng, shape, rate: rng.standard_exponential(shape) / rate,
    mean=lambda rate: 1 / rate,
)


def _gamma_log_density(y: Expr, shape: Expr, rate: Expr) -> Expr:
    return shape * g.log(rate) - g.lgamma(shape) + g.times(shape - 1, g.log(y)) - rate * y


def _gamma_standardised(shape: Expr, rate: Expr) -> Standardised:
    """Standardise a gamma by the mode and curvature of log(y), keeping its digits at any shape."""
    scale = 1 / g.sqrt(shape)

    def log_density(z: Expr) -> Expr:
        kernel = shape * (scale * z - g.expm1(scale * z))
        return or_normal(kernel - stirling_error(shape) - HALF_LOG_TWO_PI, z, scale)

    return Standardised(g.log(shape / rate), scale, log_density)


def _gamma_quantile(p: Any, shape: Any, rate: Any, upper_tail: bool = False) -> Any:
    return (special().gammainccinv if upper_tail else special().gammaincinv)(shape, p) / rate


GAMMA = Distribution(
    "dgamma",
    "gamma",
    (
        Argument("shape", POSITIVE, "The shape.", ("alpha",)),
        Argument("rate", POSITIVE, "The rate, which is 1 over the scale.", ("beta",), 1.0),
    ),
    NON_NEGATIVE,
    log_density=_gamma_log_density,
    standardised=_gamma_standardised,
    log_cdf=lambda y, shape, rate: g.log(g.gamma_p(shape, rate * y)),
    log_ccdf=lambda y, shape, rate: g.log(g.gamma_q(shape, rate * y)),
    quantile=_gamma_quantile,
    draw=lambda rng, size, shape, rate: rng.standard_gamma(shape, size) / rate,
    mean=lambda shape, rate: shape / rate,
)
GAMMA_BY_MEAN = GAMMA.reparameterised(
    "dgamma2",
    "gamma (by mean and scale)",
    (
        Argument("mu", POSITIVE, "The mean.", ("mean",)),
        Argument("scale", POSITIVE, "The scale, which is the variance over the mean."),
    ),
    lambda mu, scale: (mu / scale, 1 / scale),
)


def _inverse_gamma_standardised(shape: Expr, scale: Expr) -> Standardised:
    of_inverse = _gamma_standardised(shape, scale)
    return Standardised(-of_inverse.location, of_inverse.scale, lambda z: of_inverse.log_density(-z))


INVERSE_GAMMA = Distribution(
    "dinvgamma",
    "inverse gamma",
    (
        Argument("shape", POSITIVE, "The shape.", ("alpha",)),
        Argument("scale", POSITIVE, "The scale, which is the rate of the gamma that 1/x follows.", ("beta",)),
    ),
    POSITIVE,
    log_density=lambda y, shape, scale: (
        shape * g.log(scale) - g.lgamma(shape) - (shape + 1) * g.log(y) - scale / y
    ),
    aliases=("inv_gamma",),
    standardised=_inverse_gamma_standardised,
    log_cdf=lambda y, shape, scale: g.log(g.gamma_q(shape, scale / y)),
    log_ccdf=lambda y, shape, scale: g.log(g.gamma_p(shape, scale / y)),
    quantile=lambda p, shape, scale, upper_tail=False: scale / _gamma_quantile(p, shape, 1.0, not upper_tail),
    draw=lambda rng, size, shape, scale: scale / rng.standard_gamma(shape, size),
    mean=lambda shape, scale: scale / np.where(shape > 1, shape - 1, np.nan),
    typical=lambda shape, scale: scale / shape,
)


def _weibull_hazard(y: Expr, shape: Expr, scale: Expr) -> Expr:
    return g.exp(shape * (g.log(y) - g.log(scale)))


def _weibull_log_density(y: Expr, shape: Expr, scale: Expr) -> Expr:
    kernel = g.times(shape - 1, g.log(y)) - _weibull_hazard(y, shape, scale)
    return g.log(shape) - shape * g.log(scale) + kernel


WEIBULL = Distribution(
    "dweibull",
    "Weibull",
    (
        Argument("shape", POSITIVE, "The shape: above 1, the hazard rises with time.", ("alpha",)),
        Argument("scale", POSITIVE, "The scale.", ("sigma",), 1.0),
    ),
    NON_NEGATIVE,
    log_density=_weibull_log_density,
    aliases=("weibull",),
    standardised=lambda shape, scale: Standardised(g.log(scale), 1 / shape, lambda z: z - g.exp(z)),
    log_cdf=lambda y, shape, scale: g.log1m_exp(-_weibull_hazard(y, shape, scale)),
    log_ccdf=lambda y, shape, scale: -_weibull_hazard(y, shape, scale),
    quantile=lambda p, shape, scale, upper_tail=False: scale * (-log_above(p, upper_tail)) ** (1 / shape),
    draw=lambda rng, size, shape, scale: scale * rng.weibull(shape, size),
    mean=lambda shape, scale: scale * special().gamma(1 + 1 / shape),
)
PARETO = Distribution(
    "dpareto",
    "Pareto",
    (
        Argument("xmin", POSITIVE, "The smallest possible value.", ("y_min",)),
        Argument("alpha", POSITIVE, "The shape: the smaller, the heavier the tail.", ("shape",)),
    ),
    POSITIVE,
    log_density=lambda y, xmin, alpha: g.log(alpha) + alpha * (g.log(xmin) - g.log(y)) - g.log(y),
    aliases=("pareto",),
    lower_argument=0,
    log_cdf=lambda y, xmin, alpha: g.log1m_exp(-alpha * g.log1p((y - xmin) / xmin)),
    log_ccdf=lambda y, xmin, alpha: -alpha * g.log1p((y - xmin) / xmin),
    quantile=lambda p, xmin, alpha, upper_tail=False: xmin * np.exp(-log_above(p, upper_tail) / alpha),
    draw=lambda rng, shape, xmin, alpha: xmin * np.exp(rng.standard_exponential(shape) / alpha),
    mean=lambda xmin, alpha: xmin * alpha / np.where(alpha > 1, alpha - 1, np.nan),
    typical=lambda xmin, alpha: xmin * (1 + 1 / alpha),
)


def _cut_at_zero(whole: Distribution, name: str, alias: str, standard_isf: Any, mean: Any) -> Distribution:
    """The part of a symmetric family above 0. `standard_isf` inverts the log of its standard upper tail."""
    log_tail = whole.log_ccdf
    assert log_tail is not None

    def log_kept(location: Expr, scale: Expr) -> Expr:
        return log_tail(0.0, location, scale)

    def log_ccdf(y: Expr, location: Expr, scale: Expr) -> Expr:
        return log_tail(y, location, scale) - log_kept(location, scale)

    def log_cdf(y: Expr, location: Expr, scale: Expr) -> Expr:
        midpoint = g.log(y) + whole.log_density(0.5 * y, location, scale) - log_kept(location, scale)
        subtracted = g.log1m_exp(g.minimum(log_ccdf(y, location, scale), -1e-300))
        return g.where(g.less(y, _NEXT_TO_ZERO * scale), midpoint, subtracted)

    def quantile(p: Any, location: Any, scale: Any, upper_tail: bool = False) -> Any:
        kept = evaluated(log_kept, location, scale)
        y = location + scale * standard_isf(log_above(p, upper_tail) + kept)
        close = y < _NEXT_TO_ZERO * scale
        if not np.any(close):
            return y
        log_height = evaluated(whole.log_density, 0.5 * y, location, scale) - kept
        return np.where(close, (1 - p if upper_tail else p) * np.exp(-log_height), y)

    return Distribution(
        name,
        f"half-{whole.title}",
        # No defaults: `dhalfnorm(2)` would look like a scale and be read as a location.
        (
            Argument("location", REAL, "The centre before the cut at 0; usually 0.", ("mu", "mean")),
            Argument("scale", POSITIVE, "The width before the cut at 0.", ("sigma", "sd")),
        ),
        NON_NEGATIVE,
        log_density=lambda y, *given: whole.log_density(y, *given) - log_kept(*given),
        aliases=(alias,),
        uncut=whole,
        log_cdf=log_cdf,
        log_ccdf=log_ccdf,
        quantile=quantile,
        draw=lambda rng, shape, *given: quantile(rng.random(shape), *given),
        mean=mean,
    )


def _half_normal_mean(location: Any, scale: Any) -> Any:
    z = location / scale
    return location + scale * np.exp(-0.5 * z * z - HALF_LOG_TWO_PI - special().log_ndtr(z))


HALF_NORMAL = _cut_at_zero(
    NORMAL, "dhalfnorm", "half_normal", lambda log_p: -special().ndtri_exp(log_p), _half_normal_mean
)
HALF_CAUCHY = _cut_at_zero(
    CAUCHY, "dhalfcauchy", "half_cauchy", lambda log_p: 1 / np.tan(math.pi * np.exp(log_p)), CAUCHY.mean
)

FAMILIES = (
    LOGNORMAL,
    EXPONENTIAL,
    GAMMA,
    GAMMA_BY_MEAN,
    INVERSE_GAMMA,
    WEIBULL,
    PARETO,
    HALF_NORMAL,
    HALF_CAUCHY,
)
