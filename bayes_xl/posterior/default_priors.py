"""The priors that were chosen for the user rather than stated, and what a Bayes factor may make of them."""

import math
from collections.abc import Mapping

import numpy as np

from bayes_xl import distributions
from bayes_xl.distributions.values import log_density
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.option_values import plain
from bayes_xl.engines.records import Record
from bayes_xl.errors import OptionError, listing
from bayes_xl.immutable import immutable
from bayes_xl.language import parse_expression, syntax, write_name
from bayes_xl.model import Values


@immutable
class DefaultPrior(Record):
    """One parameter's prior, scaled to the data so that it hardly matters to the posterior."""

    parameter: str  # its name in the model
    option: str  # the name under which a user states a prior in its place
    scale: str  # that the parameter is on, such as "logit"
    text: str  # such as "dnorm(0, 2.5)"

    @property
    def role(self) -> tuple[str, str]:
        """What the same parameter of another fit has in common with this one."""
        return self.option.casefold(), self.scale

    def log_density(self, draws: np.ndarray) -> np.ndarray:
        """Evaluate the log density of each draw."""
        call = parse_expression(self.text)
        assert isinstance(call, syntax.Call)
        heights = log_density(distributions.FAMILIES[call.function], draws, *map(plain, call.arguments))
        return heights.reshape(len(draws), -1).sum(axis=1)


@immutable
class DefaultPriors(Record):
    """All of a fit's default priors."""

    priors: tuple[DefaultPrior, ...]


def defaults_of(fit: Fit) -> tuple[DefaultPrior, ...]:
    """List a fit's default priors. A model that the user wrote has none."""
    return found.priors if (found := fit.attached(DefaultPriors)) else ()


def require_shared(fits: Mapping[str, Fit]) -> None:
    """Refuse two fits if a default prior has no counterpart, since its width would decide a Bayes factor."""
    ours, theirs = ({prior.role for prior in defaults_of(fit)} for fit in fits.values())
    for label, fit in fits.items():
        if alone := [prior for prior in defaults_of(fit) if prior.role not in ours & theirs]:
            name = "Intercept" if alone[0].option == "(Intercept)" else write_name(alone[0].option)
            raise OptionError(
                f"A Bayes factor would rest on the default prior of {listing(p.option for p in alone)} in "
                f"{label}, which the other fit doesn't share: twice its width may halve the evidence. "
                f"State what sizes are plausible in that fit's options, in the form {name} ~ {alone[0].text} "
                "with numbers of your own, or use COMPAREFITS."
            )


def log_change_of_evidence(fit: Fit, rival: Fit, values: Values) -> tuple[float, float]:
    """Estimate what giving two fits the same default priors does to the first one's log evidence.

    Each fit's defaults are sized by its own estimates. The even mixture of the two replaces both, by
    reweighting the posterior draws in `values`. The standard error comes second.
    """
    others = {prior.role: prior for prior in defaults_of(rival)}
    log_ratios = np.zeros(len(next(iter(values.values()))))
    for own in defaults_of(fit):
        if (other := others[own.role]).text != own.text:
            draws = values[own.parameter]
            log_ratios += np.logaddexp(0, other.log_density(draws) - own.log_density(draws)) - math.log(2)
    ratios = np.exp(log_ratios)
    return math.log(ratios.mean()), float(ratios.std() / ratios.mean() / math.sqrt(len(ratios)))
