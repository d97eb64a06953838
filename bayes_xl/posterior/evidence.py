"""Marginal likelihoods and Bayes factors: by summation on a grid, or by bridge sampling from draws."""

import math

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.engines.records import Grid, Quadrature
from bayes_xl.errors import DataError, FitError, ModelError, listing
from bayes_xl.immutable import immutable
from bayes_xl.posterior import default_priors
from bayes_xl.posterior.comparison import require_same_measure, require_same_outcome
from bayes_xl.posterior.criteria import require_data
from bayes_xl.posterior.frame import Frame


@immutable
class Evidence:
    """A marginal likelihood: the probability of the data under a model, averaged over its prior."""

    log: float
    error: float  # of the log
    method: str


def bayes_factor(first: Fit, second: Fit) -> Frame:
    """Compare two fits by their evidence. Above 1, the data favour the first."""
    fits = {"fit 1": first, "fit 2": second}
    for label, fit in fits.items():
        require_data(fit)
        if fit.model.improper:
            raise ModelError(
                f"A Bayes factor needs proper priors, but {label} has an improper one on "
                f"{listing(fit.model.improper)}. Give a prior such as dnorm, or compare with COMPAREFITS."
            )
    _require_same_data(fits)
    require_same_measure(fits)
    default_priors.require_shared(fits)
    one, two = evidence(first, second), evidence(second, first)
    with np.errstate(over="ignore"):
        factor = float(np.exp(one.log - two.log))
    return Frame.record(
        BF=factor,
        log_BF=one.log - two.log,
        log_BF_error=math.hypot(one.error, two.error),
        log_evidence_1=one.log,
        log_evidence_2=two.log,
        method=" and ".join(dict.fromkeys([one.method, two.method])),
    )


def _require_same_data(fits: dict[str, Fit]) -> None:
    """Refuse fits of different data, judging by every likelihood and not only the one that WAIC scores."""
    one, two = (fit.model.observed() for fit in fits.values())
    ours, theirs = (sorted(values.tolist() for values in each.values()) for each in (one, two))
    if ours and ours == theirs:
        return
    if len(one) == len(two) == 1 and all(fit.model.outcome for fit in fits.values()):
        require_same_outcome(fits)  # names the row
    raise DataError(
        "A Bayes factor needs both models to describe the same data, but fit 1 has likelihoods for "
        f"{listing(one) or 'nothing'} and fit 2 for {listing(two) or 'nothing'}, with other values. "
        "Use COMPAREFITS."
    )


def evidence(fit: Fit, rival: Fit | None = None) -> Evidence:
    """Compute a fit's evidence. Beside a rival, the two take the same priors where both have defaults."""
    if fit.grid and fit.grid.given and len(fit.grid.given.log_likelihood) == 1:  # such as a fair coin
        return Evidence(float(fit.grid.given.log_likelihood[0]), 0.0, "grid summation")
    if not fit.model.parameters:
        return Evidence(float(fit.model.discrete.log_density.value), 0.0, "exact summation")
    prior_mass = fit.model.log_prior_mass()
    if fit.grid:
        found = fit.grid.chosen or _covering(fit, fit.grid)
        return Evidence(
            float(found.log_evidence) - prior_mass, float(found.log_evidence_error), "grid summation"
        )
    from bayes_xl.posterior.bridge import bridge

    sampled = _sampled(fit)
    log, error = bridge(sampled)
    change, its_error = default_priors.log_change_of_evidence(fit, rival or fit, sampled.values)
    return Evidence(log - prior_mass + change, math.hypot(error, its_error), "bridge sampling")


def _covering(fit: Fit, grid: Grid) -> Quadrature:
    """Integrate on a chosen grid. A given one may be too coarse, and nothing in it would show that."""
    from bayes_xl.engines.grid.fit import fit_grid

    if grid.given and grid.given.cuts_off:
        raise FitError(
            "A Bayes factor needs a grid that covers the posterior, and this one cuts it off. "
            "Leave the grid out, and one is chosen."
        )
    if 1 in grid.shape:
        raise FitError(
            "A Bayes factor can't have only some parameters fixed by the grid. Fix them in the model."
        )
    covering = _trusted(fit_grid(fit.model, fit.options, None)).grid
    assert covering and covering.chosen
    return covering.chosen


def _sampled(fit: Fit) -> Fit:
    """Sample a QUAP fit's model, since the bridge needs draws of the posterior itself."""
    from bayes_xl.engines.ulam import fit_ulam

    return _trusted(fit_ulam(fit.model, fit.options)) if fit.engine == "quap" else fit


def _trusted(fit: Fit) -> Fit:
    if not fit.trusted:
        raise FitError(f"The evidence can't be computed. {fit.status}")
    return fit
