"""How much a posterior depends on the priors that the user stated, by power-scaling.

Kallioinen, Paananen, Bürkner and Vehtari (2023) raise the prior, or the
likelihood, to a power near 1 by reweighting the draws, and measure how far each parameter's distribution
moves. A parameter that both move is pulled two ways. Priors within a hierarchy are not scaled.
"""

import numpy as np

from bayes_xl.distributions.arrays import times_log
from bayes_xl.engines import elements
from bayes_xl.engines.fit import Fit
from bayes_xl.errors import listing
from bayes_xl.immutable import immutable
from bayes_xl.model import Values
from bayes_xl.model.top_priors import top_log_priors
from bayes_xl.posterior import points
from bayes_xl.posterior.default_priors import defaults_of

SENSITIVE = 0.05  # the paper's threshold
_POWER = 1.01
_DRAWS = 4000


@immutable
class PriorSensitivity:
    """The finding for the parameters whose priors the user stated."""

    largest: float  # of their sensitivities to those priors
    in_conflict: list[str]  # sensitive to the prior and to the likelihood
    prior_led: list[str]  # sensitive to the prior alone

    @property
    def sentence(self) -> str:
        parts = []
        if self.in_conflict:
            parts.append(
                f"The priors and the data pull {listing(self.in_conflict, 4)} in different directions. "
                "Check that the priors say what you believe, in the data's units."
            )
        if self.prior_led:
            parts.append(f"The priors, more than the data, settle {listing(self.prior_led, 4)}.")
        return " ".join(parts) or f"Below {SENSITIVE}, the results hardly depend on the priors' strength."


def prior_sensitivity(fit: Fit) -> PriorSensitivity | None:
    """Check the stated priors against the data. Gives None if there are none, or no posterior to check."""
    if fit.options.prior_only or not fit.trusted:
        return None
    values = points.equal_draws(fit, min(points.count(fit.values), _DRAWS) if fit.weights is None else None)
    defaults = {prior.parameter for prior in defaults_of(fit)}
    stated = {key: each for key, each in top_log_priors(fit.model, values).items() if key[0] not in defaults}
    if not stated:
        return None
    parameters = [q for q in fit.model.parameters if any(q.name in names for names in stated)]
    labels, draws = np.array(elements.labels(parameters)), elements.flatten(parameters, values)
    to_prior = sensitivities(draws, np.sum(list(stated.values()), axis=0))
    moved = np.argsort(-to_prior)[: np.count_nonzero(to_prior >= SENSITIVE)]
    if not len(moved):  # which spares a pass over the data for each draw
        return PriorSensitivity(float(to_prior.max()), [], [])
    is_pulled = sensitivities(draws[:, moved], _log_likelihood(fit, values)) >= SENSITIVE
    names = labels[moved]
    return PriorSensitivity(float(to_prior.max()), names[is_pulled].tolist(), names[~is_pulled].tolist())


def _log_likelihood(fit: Fit, values: Values) -> np.ndarray:
    from bayes_xl.engines.grid.surface import Surface

    return Surface(fit.model).parts(elements.flatten(fit.model.parameters, values))[0]


def sensitivities(draws: np.ndarray, log_factor: np.ndarray) -> np.ndarray:
    """Measure how far each column's distribution moves for each doubling of a factor's power."""
    possible = np.isfinite(log_factor)
    draws, log_factor = draws[possible], log_factor[possible] - np.median(log_factor[possible])
    found = np.zeros(draws.shape[1])
    for power in (1 / _POWER, _POWER):
        weights = np.exp(np.minimum((power - 1) * log_factor, 100))
        for at, column in enumerate(draws.T):
            order = np.argsort(column)
            found[at] += max(_distance(column[each], weights[each]) for each in (order, order[::-1]))
    return found / (2 * np.log2(_POWER))


def _distance(ordered: np.ndarray, weights: np.ndarray) -> float:
    """Give the cumulative Jensen-Shannon distance between draws in order and the same with weights."""
    widths = np.abs(np.diff(ordered))
    plain, weighted = np.arange(1, len(ordered)) / len(ordered), np.cumsum(weights)[:-1] / weights.sum()
    middle = (plain + weighted) / 2
    divergence = (
        widths @ (times_log(plain, plain / middle) + times_log(weighted, weighted / middle)) / np.log(2)
    )
    return float(np.sqrt(max(divergence, 0) / (2 * widths @ middle))) if widths.any() else 0.0
