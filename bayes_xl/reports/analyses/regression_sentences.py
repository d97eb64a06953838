"""A regression's coefficients and groups, in plain words."""

import math

import numpy as np

from bayes_xl import posterior
from bayes_xl.engines.fit import Fit
from bayes_xl.posterior.frame import percent
from bayes_xl.posterior.intervals import tails
from bayes_xl.regression.anova.contrasts import levels_of
from bayes_xl.regression.legend import Legend, Slope
from bayes_xl.reports.layout.wording import amount, chance, span

_MOST_SENTENCES = 6


def slope_sentences(fit: Fit, legend: Legend, only: str | None = None) -> list[str]:
    """Describe the clearest coefficients that can be read alone, or `only` those of one variable."""
    slopes = (s for s in legend.slopes if not s["is_conditional"] and only in (None, s["variable"]))
    plain = [(slope, draws_of(fit, slope["name"])) for slope in slopes]
    plain.sort(key=lambda pair: -abs(pair[1].mean()) / pair[1].std())
    return [_sentence(slope, draws, legend, fit.options.prob) for slope, draws in plain[:_MOST_SENTENCES]]


def draws_of(fit: Fit, name: str) -> np.ndarray:
    return posterior.draws(fit, name).values[:, 0]


def _sentence(slope: Slope, draws: np.ndarray, legend: Legend, prob: float) -> str:
    lead, step = _comparison(slope)
    outcome, is_ratio = _quantity(legend)
    if slope["level"] and not slope["reference"]:
        middle, low, high = np.quantile(draws, (0.5, *tails(prob)))
        return (
            f"The coefficient of {slope['name']} is about {amount(middle, high - low)} ({span(low, high)})."
        )
    change = 100 * np.expm1(np.minimum(step * draws, 600)) if is_ratio else step * draws
    return f"{lead}, {outcome} {change_in_words(change, '%' * is_ratio, prob)}"


def change_in_words(change: np.ndarray, unit: str, prob: float) -> str:
    """End a sentence with the size of a change and its interval, and say how sure its direction is."""
    middle, low, high = np.quantile(change, (0.5, *tails(prob)))
    direction, is_ratio, full_unit = "higher" if middle > 0 else "lower", unit == "%", unit
    unit = unit * is_ratio  # a word is said only once
    size, ends = f"{amount(abs(middle), high - low)}{full_unit} {direction}", span(low, high, unit)
    if high < 0:
        ends = span(-high, -low, unit)
    elif low < 0:
        ends = f"{amount(-low, high - low)}{unit} lower to {amount(high, high - low)}{unit} higher"
    if is_ratio and middle > 200 and low > 0:
        size, ends = (
            f"{1 + middle / 100:,.3g} times as high",
            f"{1 + low / 100:,.3g} to {1 + high / 100:,.3g}",
        )
    sure = float(np.mean(change * middle > 0))
    verdict = f"The chance that it is {direction} is {chance(sure)}"
    if low < 0 < high:
        verdict += ", so the direction is unclear"
    return f"about {size} ({percent(prob)} interval: {ends}). {verdict}."


def _comparison(slope: Slope) -> tuple[str, float]:
    """What changes, and by how much on the predictor's scale."""
    variable = slope["variable"]
    if variable.startswith("I(") and variable.endswith(")TRUE"):
        return f"Where {variable[2:-5]}", 1.0
    if slope["level"]:
        return f"Where {variable} is {slope['level']} rather than {slope['reference']}", 1.0
    if variable.startswith("log(") and variable.count("(") == 1 and variable.endswith(")"):
        return f"Where {variable[4:-1]} is 10% higher", math.log(1.1)
    step = round_step(slope["sd"], slope["is_whole"])
    return f"Where {variable} is {step:,.12g} higher", step


def round_step(sd: float, is_whole: bool) -> float:
    """Choose the power of ten that a change in a predictor with this sd is best told in."""
    step = 1.0 if 0.3 <= sd < 30 or not sd else 10.0 ** round(math.log10(sd) - 0.25)
    return max(step, 1.0) if is_whole else step


def _quantity(legend: Legend) -> tuple[str, bool]:
    """What a coefficient changes, with its verb, and whether it does so by a ratio."""
    name = legend.outcome
    if legend.scale == "log":
        return f"{name} is", True
    if legend.link == "identity":
        is_logged = name.startswith("log(") and name.count("(") == 1 and name.endswith(")")
        return f"{name[4:-1] if is_logged else name} is", is_logged
    if legend.family == "ordinal":
        return f"the odds of a higher {name} are", True
    return {
        "logit": (f"the odds of {name} are", True),
        "cloglog": (f"the hazard of {name} is", True),
        "probit": (f"the probit score of {name} is", False),
    }[legend.link]


def group_sentences(fit: Fit, legend: Legend) -> list[str]:
    """Say which level of a group stands out.

    Only where just the intercept varies does one level lead whatever the predictors are.
    """
    groups = [group for group, vectors in legend.groups.items() if vectors == [f"r_{group}"]]
    is_alone = not legend.slopes and len(legend.groups) == 1 and not legend.has_offset
    claim = None if is_alone else f"stand furthest above what the other terms predict for {legend.outcome}"
    return [leader(group, levels_of(fit, f"r_{group}"), legend, claim) for group in groups]


def leader(term: str, levels: posterior.Sample, legend: Legend, claim: str | None = None) -> str:
    chances = (levels.values == levels.values.max(axis=1, keepdims=True)).mean(axis=0)
    claim = claim or f"have the highest expected {legend.outcome}"
    return (
        f"Of the {len(levels.labels):,} levels of {term}, {levels.labels[int(chances.argmax())]} is the "
        f"likeliest to {claim}: the chance is {chance(chances.max())}."
    )
