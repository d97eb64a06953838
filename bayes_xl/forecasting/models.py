"""The forecasting models, written in the model language.

`growth` and `reverting` follow the local and global trend models of Smyl, Bergmeir, Dokumentov, Long,
Wibowo and Schmidt (International Journal of Forecasting 41, 2025). `base` is the level carried into a period,
`season` the season's effect, `push` that of the predictors, and `mu` the forecast one period ahead.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_xl.forecasting.history import History
from bayes_xl.immutable import immutable

Array = np.ndarray

_LEAST = 0.001  # of a positive series' mean: a simulated value below it updates the level as if it were this


@immutable
class Member:
    """A model of one series, with its data."""

    name: str
    meaning: str  # what its outcome `y` is
    lines: list[str]
    history: History
    start: dict[str, Any]
    restore: Callable[[Array], Array]  # takes `y` back to the series' own units
    power: float | None = None  # of the series in `y`, if effects multiply; None if they add
    share: float = 1  # of the paths, where several models are pooled


def growth(values: Array, seasons: tuple[float, ...], predictors: Array) -> Member:
    """Write a model of a positive series' square root, whose trend may grow with the level."""
    own = [
        "trend <- gamma*base^rho + lambda*pace",
        "gamma ~ dcauchy(0.003, 0.0035)",
        "lambda ~ dunif(-0.3, 0.9)",
    ]
    return replace(_multiplicative("growth", values, seasons, predictors, 0.5, "y", own), share=0.6)


def reverting(values: Array, seasons: tuple[float, ...], predictors: Array) -> Member:
    """Write a model of a positive series that distrusts outliers, and may be drawn back to its mean."""
    own = [
        "trend <- gamma*base^rho + lambda*pace + pull*(1 - base) + echo*lag(adjusted - level, 0)",
        "gamma ~ dcauchy(0.008, 0.007)",
        "lambda ~ dunif(0, 1)",
        "pull ~ dbeta(1, 49)",
        "echo ~ dnorm(0, 0.2)",
    ]
    tamed = "mu + (y - mu)/sqrt(1 + square((y - mu)/noise)/25)"  # at most 5 times the noise from mu
    return replace(_multiplicative("reverting", values, seasons, predictors, 1, tamed, own), share=0.4)


def _multiplicative(
    name: str,
    values: Array,
    seasons: tuple[float, ...],
    predictors: Array,
    power: float,
    latest: str,
    trend: list[str],
) -> Member:
    """Write a model whose season multiplies its level. `latest` is what the level learns from."""
    unit = float(np.nanmean(values**power) ** (1 / power))
    y = (values / unit) ** power
    history = History.of(y, np.log(y), seasons, predictors)
    first, step = float(np.exp(history.adjusted[0])), _typical_step(np.exp(history.adjusted))
    effects = "*season" * bool(history.waves) + "*push" * history.has_predictors
    known = f"ifelse(seen == 1, {latest}, mu)" if history.has_gaps else latest
    lines = [
        _likelihood(history, "dstudent(nu, mu, noise)"),
        f"mu <- (base + trend){effects}" if effects else "mu <- base + trend",
        f"noise <- {_widened(history, f'sigma*base^tau*exp(change*age) + {step / 50:.3g}')}",
        trend[0],
        "base <- lag(level, level0)",
        "pace <- lag(slope, 0)",
        f"adjusted <- max({known}, {min(_LEAST, np.nanmin(y) / 2):.3g}){effects.replace('*', '/')}",
        "level <- base + alpha*(adjusted - base)",
        "slope <- pace + beta*(level - base - pace)",
        *_drifting_season(history, "drifted*adjusted/level", multiplies=True),
        *_push(history, "exp(predictors %*% b)", float(np.nanstd(np.log(y)))),
        *trend[1:],
        "c(alpha, beta, tau) ~ dunif(0, 1)",
        "rho ~ dunif(-0.5, 0.6)",
        f"level0 ~ dlnorm({np.log(first):.9g}, {min(10 * step / first, 1):.3g})",
        *_noise_priors(step),
    ]
    start = {"level0": first, "sigma": step, "gamma": 0, **_starts(history)}
    meaning = f"the series over {unit:.6g}" + f", to the power {power:g}" * (power != 1)
    return Member(
        name, meaning, lines, history, start, lambda y: unit * np.maximum(y, 0) ** (1 / power), power
    )


def additive(values: Array, seasons: tuple[float, ...], predictors: Array) -> Member:
    """Write a model of a series that may be negative, in which the trend and the season add to the level."""
    centre, unit = float(np.nanmean(values)), float(np.nanstd(values) or np.abs(np.nanmean(values)))
    y = (values - centre) / unit
    history = History.of(y, y, seasons, predictors)
    first, step = float(history.adjusted[0]), _typical_step(history.adjusted)
    effects = " + season" * bool(history.waves) + " + push" * history.has_predictors
    lines = [
        _likelihood(history, "dstudent(nu, mu, noise)"),
        f"mu <- base + steady + lambda*pace{effects}",
        f"noise <- {_widened(history, f'sigma*exp(change*age) + {step / 50:.3g}')}",
        "base <- lag(level, level0)",
        "pace <- lag(slope, 0)",
        f"error <- {'seen*(y - mu)' if history.has_gaps else 'y - mu'}",
        "steady <- gamma - pull*base",
        "level <- base + steady + alpha*(lambda*pace + error)",
        "slope <- pace + beta*(level - base - steady - pace)",
        *_drifting_season(history, "drifted + (1 - alpha)*error", multiplies=False),
        *_push(history, "predictors %*% b", 1),
        "c(alpha, beta, lambda) ~ dunif(0, 1)",
        "pull ~ dbeta(0.3, 6)",
        f"gamma ~ dcauchy(0, {step / 10:.3g})",
        f"level0 ~ dnorm({first:.6g}, {10 * step:.3g})",
        *_noise_priors(step),
    ]
    start = {"level0": first, "sigma": step, "gamma": 0, **_starts(history)}
    meaning = f"the series less {centre:.6g}, over {unit:.6g}"
    return Member("additive", meaning, lines, history, start, lambda y: centre + unit * y)


def counts(values: Array, seasons: tuple[float, ...], predictors: Array) -> Member:
    """Write a model of small counts, whose rate follows the latest ones and is drawn back to a usual rate."""
    mean = (np.nansum(values) + 0.5) / np.count_nonzero(~np.isnan(values))
    history = History.of(values, 1.5 * values / mean, seasons, predictors)
    effects = "*season" * bool(history.waves) + "*push" * history.has_predictors
    error = "seen*(y - mu)" if history.has_gaps else "(y - mu)"
    size = f"/max({effects[1:]}, 1)" if effects else ""
    lines = [
        _likelihood(history, "dgampois(mu, phi)"),
        f"mu <- base{effects}",
        "base <- lag(level + pull*(usual - level), level0)",
        f"level <- base + alpha*{error}{size}",
        *(["season <- exp(waves %*% w)", "w ~ dnorm(0, spreads)"] if history.waves else []),
        *_push(history, "exp(predictors %*% b)", 0.5),
        "alpha ~ dbeta(1, 4)",
        "pull ~ dbeta(1, 9)",
        f"c(usual, level0) ~ dlnorm({np.log(mean):.3g}, 1)",
        "phi ~ dlnorm(1, 2)",
    ]
    return Member("counts", "the series", lines, history, {"usual": mean, "level0": mean}, lambda y: y, 1)


def occurrence(values: Array, seasons: tuple[float, ...], predictors: Array) -> Member:
    """Write a model of whether a period's value is above 0."""
    y = np.where(np.isnan(values), np.nan, values > 0)
    history = History.of(y, 12 * y, seasons, predictors)  # from never to always is about 12 in log odds
    effects = " + season" * bool(history.waves) + " + push" * history.has_predictors
    lines = [
        _likelihood(history, "dbern(mu)"),
        f"logit(mu) <- usual + base{effects}",
        "base <- carry*lag(level, 0)",
        f"level <- base + alpha*{'seen*' * history.has_gaps}(y - mu)",
        *(["season <- waves %*% w", "w ~ dnorm(0, spreads)"] if history.waves else []),
        *_push(history, "predictors %*% b", 1.5),
        "alpha ~ dexp(1)",
        "carry ~ dbeta(9, 1)",
        "usual ~ dnorm(0, 3)",
    ]
    meaning = "1 where the series is above 0, and 0 where it is 0"
    return Member("occurrence", meaning, lines, history, {"usual": 0}, lambda y: y)


def _typical_step(adjusted: Array) -> float:
    """Measure the change from one period to the next. A series that never changes gets a small one."""
    steps = np.abs(np.diff(adjusted)) if len(adjusted) > 1 else np.ones(1)
    return float(max(np.median(steps), steps.mean() / 2, 1e-9) if steps.max() > 1e-9 else 1e-3)


def _likelihood(history: History, family: str) -> str:
    return f"y | seen == 1 ~ {family}" if history.has_gaps else f"y ~ {family}"


def _widened(history: History, noise: str) -> str:
    """Allow for how far the level may have moved in the periods that were missed."""
    return f"({noise})*sqrt(1 + missed*alpha^2)" if history.has_gaps else noise


def _noise_priors(step: float) -> list[str]:
    return [f"sigma ~ dlnorm({np.log(step):.3g}, 1.5)", "change ~ dnorm(0, 0.7)", "nu ~ dunif(2.5, 13)"]


def _drifting_season(history: History, latest: str, multiplies: bool) -> list[str]:
    """Write a season of fixed waves, with an adjustment that moves towards `latest` in each cycle."""
    if history.waves is None:
        return []
    return [
        f"season <- usual{'*' if multiplies else ' + '}drifted",
        "usual <- exp(waves %*% w)" if multiplies else "usual <- waves %*% w",
        f"drifted <- lag(drift, {int(multiplies)}, {history.cycle})",
        f"drift <- drifted + zeta*({latest} - drifted)",
        "w ~ dnorm(0, spreads)",
        "zeta ~ dbeta(1, 6)",
    ]


def _push(history: History, effect: str, spread: float) -> list[str]:
    return [f"push <- {effect}", f"b ~ dnorm(0, {max(spread, 0.001):.3g})"] if history.has_predictors else []


def _starts(history: History) -> dict[str, Any]:
    return {"w": history.waves.estimates.tolist(), "zeta": 0.1} if history.waves else {}
