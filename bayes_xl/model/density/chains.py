"""A discrete parameter whose prior reads its own value in the row above, as a Markov chain."""

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.density.parameters import Parameter, parameter_of
from bayes_xl.model.lower.guards import barrier
from bayes_xl.model.lower.vector_families import are_shares
from bayes_xl.model.mistakes import at


@immutable
class Chain:
    """The arguments of the forward algorithm. Whatever varies by row lies along the parameter's axis."""

    states: Axis
    to: Axis
    transition: Expr
    initial: Expr
    source: Expr
    barrier: Expr  # -inf unless the probabilities are valid

    @property
    def starts(self) -> np.ndarray:
        """Find, for each row, the row at which its chain starts."""
        first = np.where(self.source.value < 0, np.arange(len(self.source.value)), self.source.value)
        while not np.array_equal(first[first], first):
            first = first[first]
        return first


def chain_of(parameter: Parameter) -> Chain | None:
    """Read a parameter's prior as a chain. None if it looks back further than one row, or not at all."""
    site, lowering = parameter.site, parameter.lowering
    terms = [each for each in t.reading(site.arguments.values(), site.is_own) if isinstance(each, t.Lag)]
    if site.series != {site.name} or any(term.distance != 1 or term.recursion for term in terms):
        return None
    opened, lags = lowering.opened(terms)
    (rows,), law = parameter.axes, parameter_of(opened, site).law
    own = g.renamed(parameter.variable, {rows: lowering.rows})
    if any(
        lag.value is not own or not np.array_equal(lag.source.value, lags[0].source.value) for lag in lags
    ):
        return None
    if parameter.variable in g.walk([*law.arguments, *(lag.first for lag in lags)]):
        return None

    values = np.array(site.variable.values, float)
    states, to = (Axis(len(values), g.Length.SHORT) for _ in range(2))
    if law.family:
        chances = g.exp(law.log_density(g.data(values, (to,))))
    else:
        chances = g.spread(g.renamed(law.arguments[0], {law.own_axes[0][0]: to}), [to])
    above = g.data(values, (states,))
    (transition,) = g.substitute([chances], {lag.placeholder: above for lag in lags})
    (initial,) = g.substitute([chances], {lag.placeholder: lag.first for lag in lags})
    with at(site.place):
        tests = [are_shares(each, to, lowering) for each in (transition, initial)]
    return Chain(
        states,
        to,
        g.spread(transition, [states]),
        g.renamed(initial, {to: states}),
        g.data(lags[0].source.value, (rows,)),
        g.added(g.total(barrier(test), test.axes) for test in tests),
    )
