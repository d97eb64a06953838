"""The true value of a predictor in new rows, where those give it with measurement error."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError
from bayes_xl.graph import Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.density.parameters import Parameter, variables_in
from bayes_xl.model.lower.law import law_of
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.mistakes import Mistake, at
from bayes_xl.model.sites import ObservationSite


@immutable
class Measurement:
    """A noisy reading of a parameter, from a line such as `x ~ dnorm(x_true, x_se)`."""

    name: str
    values: Expr
    error: Expr


def measurements(
    lowering: Lowering, parameter: Parameter, sites: Sequence[ObservationSite]
) -> list[Measurement]:
    """Find the columns of the new data that bear on a parameter with an element for each row."""
    found = []
    for site in sites:
        name = site.name
        read = t.walk(site.arguments.values(), lambda term: () if isinstance(term, t.Ref) else term.operands)
        is_read = any(isinstance(term, t.ParameterRef) and term.name == parameter.name for term in read)
        if not (is_read and isinstance(site.parts[0], t.ColumnRef) and lowering.table.find(name)):
            continue
        with at(site.place):
            law = law_of(lowering, site)
            is_normal = law.name == parameter.law.name == "dnorm" and not any(parameter.ends())
            if not (
                is_normal
                and not site.condition
                and law.arguments[0] is g.renamed(parameter.variable, {parameter.axes[0]: lowering.rows})
                and parameter.variable not in variables_in(law.arguments[1:])
            ):
                raise Mistake(
                    f'for new rows, "{parameter.name}" can be inferred from "{name}" only if both lines are '
                    f'plain dnorm. Leave "{name}" out of the new data to draw it from its prior.',
                    DataError,
                )
            found.append(Measurement(name, lowering.expr(site.parts[0]), law.arguments[1]))
    return found


def draw_given_measurements(
    rows: Axis,
    parameter: Parameter,
    found: Sequence[Measurement],
    known: Mapping[Expr, np.ndarray],
    from_prior: np.ndarray,
) -> np.ndarray:
    """Apply the normal update to draws from the prior."""
    centre, scale = parameter.law.evaluated(parameter.axes, known)
    precision, weighted = scale**-2, centre / scale**2
    for each in found:
        values, error = g.evaluate([g.spread(part, [rows]) for part in (each.values, each.error)], known)
        precision, weighted = precision + error**-2, weighted + values / error**2
    return np.asarray(weighted / precision + (from_prior - centre) / scale / np.sqrt(precision))
