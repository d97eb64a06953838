"""Whether a fit should try the samplers for large tables before NUTS. Asking loads none of them."""

from bayes_xl import graph as g
from bayes_xl.engines.mixing import can_be_judged
from bayes_xl.engines.options import Options
from bayes_xl.model import Model

_LEAST_ROWS = 1000
# The work of one step of NUTS, in numbers computed. With less, NUTS is done in about a tenth of a second.
_LEAST_WORK, _WORK_OF_A_PARAMETER = 30_000, 100


def tries_structure(model: Model, options: Options) -> bool:
    """Say whether to try them. Their draws are kept only if they pass checks, so there must be enough."""
    if options.keeps_to_nuts or options.prior_only:
        return False
    return can_be_judged(options) and (options.sampler == "structured" or _is_large(model))


def _is_large(model: Model) -> bool:
    if model.rows < _LEAST_ROWS:
        return False
    space = model.space()
    steps = g.walk([space.objective(jacobian=True).value])
    numbers = sum(g.size_of(step.axes) for step in steps if step.arguments)
    return numbers + _WORK_OF_A_PARAMETER * space.size >= _LEAST_WORK
