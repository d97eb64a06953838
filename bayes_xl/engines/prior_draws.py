"""Fits of independent draws, which need no sampler: of a prior, and of discrete parameters alone."""

import numpy as np

from bayes_xl.engines import elements, standards, streams
from bayes_xl.engines.fit import Engine, Fit
from bayes_xl.engines.options import Options
from bayes_xl.engines.records import Sampling
from bayes_xl.errors import FitError, ModelError
from bayes_xl.model import Model, Values

_LEAST_DISTINCT = 0.9  # of draws that were resampled by weight, as those of a prior that is cut short may be


def drawn_prior(engine: Engine, model: Model, options: Options) -> Fit | None:
    """Draw from the prior directly. None if it is improper or custom, or the draws are too few to check."""
    count = options.chains * options.kept
    if count < standards.FEWEST_DRAWS:  # the sampler's verdict says why that is too few
        return None
    try:
        values = model.sample_prior(count, streams.for_fit(model, options, "prior draws"))
    except ModelError:  # an improper or custom prior
        return None
    drawn = elements.flatten(model.parameters, values)
    if not np.isfinite(drawn).all() or len(np.unique(drawn.sum(axis=1))) < _LEAST_DISTINCT * count:
        return None
    return _fit(engine, model, options, values, "independent draws from the priors")


def drawn_discrete(engine: Engine, model: Model, options: Options) -> Fit:
    """Draw from the exact posterior of a model whose parameters are all discrete."""
    if not model.discrete.log_density.value > -np.inf:
        raise FitError("The data are impossible under every value of the parameters. Check the model.")
    rng, count = streams.for_fit(model, options, "discrete draws"), options.chains * options.kept
    values = model.discrete.drawn({}, model.discrete.parameters, count, rng)
    return _fit(engine, model, options, values, "independent draws from the exact posterior")


def _fit(engine: Engine, model: Model, options: Options, values: Values, method: str) -> Fit:
    values = model.complete(values)
    values = {quantity.name: values[quantity.name] for quantity in model.reported}
    table = elements.flatten(model.reported, values).reshape(options.chains, options.kept, -1)
    from bayes_xl.engines.convergence import summarise  # which QUAP does without

    checks = summarise(table, options.cores)
    sampling = Sampling(method, checks, is_independent=True)
    return Fit(engine, model, options, values, options.chains, sampling=sampling)
