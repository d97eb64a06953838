"""A fit as ArviZ's DataTree."""

from typing import Any

import numpy as np

from bayes_xl import limits
from bayes_xl.engines.fit import Fit
from bayes_xl.errors import BayesError
from bayes_xl.posterior import points
from bayes_xl.version import __version__

_SAMPLE_STATS = {"divergent": "diverging", "tree_depth": "tree_depth", "energy": "energy"}
_SAMPLE_STATS |= {"leapfrogs": "n_steps", "log_density": "lp", "acceptance": "acceptance_rate"}


def to_arviz(fit: Fit, log_likelihood: bool) -> Any:
    try:
        from arviz_base import from_dict
    except ImportError:
        raise BayesError('to_arviz needs ArviZ. Run: pip install "bayes-xl[arviz]"') from None

    def by_chain(array: np.ndarray) -> np.ndarray:
        return np.array(array).reshape(fit.chains, -1, *array.shape[1:])

    values, outcome = points.equal_draws(fit), fit.model.outcome
    groups = {"posterior": {name: by_chain(array) for name, array in values.items()}}
    if fit.sampling and (trajectories := fit.sampling.trajectories):
        groups["sample_stats"] = {
            theirs: getattr(trajectories, ours).copy() for ours, theirs in _SAMPLE_STATS.items()
        }
    if outcome is not None and not fit.options.prior_only:
        groups["observed_data"] = {name: column.copy() for name, column in outcome.columns.items()}
        if log_likelihood:
            rows, count = len(outcome.values), points.count(values)
            remedy = "Pass log_likelihood=False; loo() and waic() need no such array."
            limits.refuse_above(rows * count, limits.STORED_NUMBERS, "The likelihood has {} numbers", remedy)
            points.prepare_for(rows * count)
            blocks = list(map(fit.model.scorer(values), points.row_blocks(rows, count, "Scoring")))
            groups["log_likelihood"] = {outcome.name: by_chain(np.hstack(blocks))}
    coords = {
        f"{quantity.name}_dim_0": [label[len(quantity.name) + 1 : -1] for label in quantity.labels]
        for quantity in fit.model.reported
        if len(quantity.shape) == 1
    }
    tree = from_dict(groups, coords=coords, sample_dims=["chain", "draw"])
    tree.attrs.update(inference_library="bayes_xl", inference_library_version=__version__)
    return tree
