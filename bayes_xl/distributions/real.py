"""Families on the whole line. In each, y = location + scale * a standard variate."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions.arrays import special
from bayes_xl.distributions.family import POSITIVE, REAL, Argument, Distribution, Standardised
from bayes_xl.distributions.special import (
    HALF_LOG_TWO_PI,
    LOG_HALF,
    LOG_PI,
    beta_tail,
    log_cauchy_tail,
    log_rising_excess,
    magnitude,
)
from bayes_xl.graph import Expr


def _symmetric(
    name: str,
    title: str,
    arguments: tuple[Argument, ...],
    aliases: tuple[str, ...],
    *,
    log_density: Callable[..., Expr],
    log_cdf: Callable[..., Expr],
    quantile: Callable[..., Any],
    draw: Callable[..., Any],
    has_mean: bool = True,  # Student's centre serves as one, as a fit has a few draws of nu below 1
) -> Distribution:
    """A family from its standard form. Its arguments are any shapes, then the location and the scale."""

    def standard(y: Expr, given: tuple[Expr, ...]) -> Expr:
        return (y - given[-2]) / given[-1]

    def shifted_quantile(p: Any, *given: Any, upper_tail: bool = False) -> Any:
        z = quantile(p, *given[:-2])
        return given[-2] + given[-1] * (-z if upper_tail else z)

    return Distribution(
        name,
        title,
        arguments,
        REAL,
        log_density=lambda y, *given: log_density(standard(y, given), *given[:-2]) - g.log(given[-1]),
        aliases=aliases,
        location_scale=(len(arguments) - 2, len(arguments) - 1),
        standardised=lambda *given: Standardised(given[-2], given[-1], lambda z: log_density(z, *given[:-2])),
        log_cdf=lambda y, *given: log_cdf(standard(y, given), *given[:-2]),
        log_ccdf=lambda y, *given: log_cdf(-standard(y, given), *given[:-2]),
        quantile=shifted_quantile,
        draw=lambda rng, shape, *given: given[-2] + given[-1] * draw(rng, shape, *given[:-2]),
        mean=lambda *given: np.broadcast_arrays(given[-2] if has_mean else np.nan, *given[-2:])[0],
    )


def _cauchy_quantile(p: Any) -> Any:
    # The tangent is taken of whichever angle is small, and so exact.
    tail = np.minimum(p, 1 - p)
    return np.where(tail > 0.25, np.tan(math.pi * (p - 0.5)), np.sign(p - 0.5) / np.tan(math.pi * tail))


def _laplace_log_cdf(z: Expr) -> Expr:
    return g.where(g.less(z, 0), z + LOG_HALF, g.log1m(0.5 * g.exp(-magnitude(z))))


def _student_log_density(z: Expr, nu: Expr) -> Expr:
    return log_rising_excess(0.5 * nu, 0.5) - HALF_LOG_TWO_PI - 0.5 * (nu + 1) * g.log1p(g.square(z) / nu)


def _student_log_cdf(z: Expr, nu: Expr) -> Expr:
    squared = g.square(magnitude(z))
    beyond = 0.5 * beta_tail(0.5, 0.5 * nu, squared / (nu + squared), nu / (nu + squared), upper=True)
    return g.log(g.where(g.less(z, 0), beyond, 1 - beyond))


def _student_quantile(p: Any, nu: Any) -> Any:
    return np.where((p == 0) | (p == 1), (p - 0.5) * np.inf, special().stdtrit(nu, p))


_LOCATION = Argument("location", REAL, "The centre.", ("mu",), 0.0)
_SCALE = Argument("scale", POSITIVE, "The width.", ("sigma",), 1.0)

NORMAL = _symmetric(
    "dnorm",
    "normal",
    (
        Argument("mean", REAL, "The mean.", ("mu", "location"), 0.0),
        Argument("sd", POSITIVE, "The standard deviation.", ("sigma", "scale"), 1.0),
    ),
    ("normal",),
    log_density=lambda z: -0.5 * g.square(z) - HALF_LOG_TWO_PI,
    log_cdf=g.log_normal_cdf,
    quantile=lambda p: special().ndtri(p),
    draw=lambda rng, shape: rng.standard_normal(shape),
)
CAUCHY = _symmetric(
    "dcauchy",
    "Cauchy",
    (_LOCATION, _SCALE),
    ("cauchy",),
    log_density=lambda z: -g.log1p(g.square(z)) - LOG_PI,
    log_cdf=lambda z: log_cauchy_tail(-z),
    quantile=_cauchy_quantile,
    draw=lambda rng, shape: rng.standard_cauchy(shape),
    has_mean=False,
)
LAPLACE = _symmetric(
    "dlaplace",
    "Laplace",
    (_LOCATION, Argument("scale", POSITIVE, "The mean distance from the centre.", ("sigma", "lambda"), 1.0)),
    ("double_exponential", "laplace"),
    log_density=lambda z: LOG_HALF - g.absolute(z),
    log_cdf=_laplace_log_cdf,
    quantile=lambda p: np.sign(0.5 - p) * np.log(2 * np.minimum(p, 1 - p)),
    draw=lambda rng, shape: rng.laplace(size=shape),
)
LOGISTIC = _symmetric(
    "dlogis",
    "logistic",
    (_LOCATION, _SCALE),
    ("logistic",),
    log_density=lambda z: z - 2 * g.softplus(z),
    log_cdf=lambda z: -g.softplus(-z),
    quantile=lambda p: special().logit(p),
    draw=lambda rng, shape: rng.logistic(size=shape),
)
STUDENT = _symmetric(
    "dstudent",
    "Student's t",
    (
        Argument("nu", POSITIVE, "The degrees of freedom.", ("df",)),
        Argument("mu", REAL, "The centre.", ("location",), 0.0),
        Argument("sigma", POSITIVE, "The width.", ("scale",), 1.0),
    ),
    ("student_t",),
    log_density=_student_log_density,
    log_cdf=_student_log_cdf,
    quantile=_student_quantile,
    draw=lambda rng, shape, nu: rng.standard_t(nu, shape),
)
FLAT = Distribution("dflat", "flat", (), REAL, log_density=lambda y: 0 * y, aliases=("flat",))

FAMILIES = (NORMAL, STUDENT, CAUCHY, LAPLACE, LOGISTIC, FLAT)
