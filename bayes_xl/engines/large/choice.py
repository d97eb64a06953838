"""Whether a fit needs the methods that use a model's structure. Asking loads none of them."""

from bayes_xl import graph as g
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.mixing import can_be_judged
from bayes_xl.engines.options import Options
from bayes_xl.model import Model, Values

_LEAST_ROWS = 1000
# The work of one step of NUTS, in numbers computed. With less, NUTS is done in about a tenth of a second.
_LEAST_WORK, _WORK_OF_A_PARAMETER = 30_000, 100
_CONFLICT = 4.5  # in log density, which for a normal prior is three standard deviations
_LOOKED_AT = 16  # draws


def tries_structure(model: Model, options: Options) -> bool:
    """Say whether to try them. Their draws are kept only if they pass checks, so there must be enough."""
    if options.keeps_to_nuts or options.prior_only:
        return False
    return can_be_judged(options) and (options.sampler == "structured" or _is_large(model))


def in_conflict(fit: Fit) -> list[str]:
    """Name the parameters of a multilevel model that the data have pulled far out in their priors."""
    model = fit.model
    has_groups = model.hierarchies or not model.is_plain_regression  # as with z[g]*tau
    if not (has_groups and any(each.shape for each in model.parameters)):
        return []
    surprises = model.surprises(typical_point(fit))
    return sorted((name for name in surprises if surprises[name] > _CONFLICT), key=lambda n: -surprises[n])


def typical_point(fit: Fit) -> Values:
    """Average some draws of the first chain, which may be the only one on its peak."""
    some = slice(0, fit.options.kept, max(fit.options.kept // _LOOKED_AT, 1))
    return {each.name: fit.values[each.name][some].mean(axis=0)[None] for each in fit.model.parameters}


def _is_large(model: Model) -> bool:
    if model.rows < _LEAST_ROWS:
        return False
    space = model.space()
    steps = g.walk([space.objective(jacobian=True).value])
    numbers = sum(g.size_of(step.axes) for step in steps if step.arguments)
    return numbers + _WORK_OF_A_PARAMETER * space.size >= _LEAST_WORK
