"""Sum discrete parameters out of a log density exactly, one after another (variable elimination).

A parameter is summed element by element if each term of the density reads only one of its elements, as in
a mixture, and by the forward algorithm if it is a chain. Any other is summed over all the combinations of
its elements' values, provided that those are few.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import reduce

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.errors import LimitError
from bayes_xl.graph import Axes, Axis, Expr
from bayes_xl.graph.scalars import depending_on
from bayes_xl.immutable import immutable
from bayes_xl.model.density.chains import Chain
from bayes_xl.model.density.change_points import totals_by_place
from bayes_xl.model.density.collapse import merged_sum, summed
from bayes_xl.model.density.parameters import Parameter
from bayes_xl.model.lower.discrete import element_read, every_combination

_IMPOSSIBLE = -1e200  # stands for a log density of -inf, whose differences and slopes would be NaN
_WRITTEN_OUT = 8  # values, up to which each gets its own copy of the code
_WRITTEN_OUT_NODES = 4000


@immutable
class Summand:
    """Terms of a log density, one at each position along `over`."""

    expr: Expr
    over: Axes
    prior_of: Parameter | None = None
    # For each parameter that is summed element by element, the element that each position reads.
    reads: Mapping[Parameter, np.ndarray] = field(default_factory=dict)

    @property
    def total(self) -> Expr:
        return merged_sum(self.expr, *self.over) if len(self.over) == 1 else summed(self.expr, self.over)


@immutable
class Conditional:
    """The distribution of one parameter, given the data and the continuous parameters."""

    parameter: Parameter
    choices: np.ndarray  # the values of one element, or with no `elements` those of the whole parameter
    along: Axis  # of the choices
    log_weights: Expr
    elements: Axis | None = None  # along which it is drawn independently, or else as `chain` says
    chain: g.HiddenChain | None = None


class Elimination:
    """The sum of some summands, with the `unknown` parameters summed out. `last` is the last of those."""

    def __init__(
        self, summands: Sequence[Summand], unknown: Sequence[Parameter], chains: Mapping[Parameter, Chain]
    ) -> None:
        self._chains = {each: chain for each, chain in chains.items() if each in unknown}
        whole = [each for each in unknown if not each.axes]
        while tangled := self._sum_by_element(summands, [each for each in unknown if each not in whole]):
            whole.append(tangled)
            self._chains.pop(tangled, None)
            _refuse_combinations(tangled)
        for parameter in sorted(whole, key=lambda each: -len(each.site.variable.values)):
            try:
                self._sum_whole(parameter)
            except LimitError:
                raise _too_many(parameter) from None
        total = g.added(each.total for each in self._summands)
        self.total = g.where(g.less(_IMPOSSIBLE / 2, total), total, -math.inf)

    def _sum_by_element(self, summands: Sequence[Summand], parameters: list[Parameter]) -> Parameter | None:
        """Sum out each of the parameters element by element, or else give one that doesn't allow it."""
        self._summands = [each for each in summands if each.prior_of not in self._chains]
        self._element = {each: g.variable(each.name) for each in parameters}  # whichever one a term reads
        moves = g.walk(part for chain in self._chains.values() for part in (chain.transition, chain.initial))
        for parameter in parameters:
            opened = [self._opened(each, parameter) for each in self._summands]
            if None in opened or parameter.variable in moves:
                return parameter
            self._summands = [each for each in opened if each]
        pending = sorted(parameters, key=lambda each: (-g.size_of(each.axes), each in self._chains))
        while pending:
            if (summed_out := next(filter(self._sum_elements, pending), None)) is None:
                return pending[-1]
            pending.remove(summed_out)
        return None

    def _opened(self, summand: Summand, parameter: Parameter) -> Summand | None:
        """Put one number in the place of a parameter, noting which element it is at each position."""
        if parameter.variable not in g.walk([summand.expr]):
            return summand
        expr, over = summand.expr, summand.over
        if len(over) != 1:
            flat = Axis(g.size_of(over))
            places = np.indices(g.shape_of(over)).reshape(len(over), flat.size)
            expr = g.take(expr, {axis: g.data(at, (flat,)) for axis, at in zip(over, places, strict=True)})
            over = (flat,)
        if (read := element_read(expr, parameter.variable)) is None:
            return None
        (expr,) = g.substitute([expr], {parameter.variable: self._element[parameter]})
        reads = {**summand.reads, parameter: g.spread(read, over).value.astype(int)}
        return Summand(expr, over, reads=reads)

    def _sum_elements(self, parameter: Parameter) -> bool:
        """Sum out a parameter, unless one of its elements goes with several of another's."""
        own, size = [each for each in self._summands if parameter in each.reads], g.size_of(parameter.axes)
        chain = self._chains.get(parameter)
        unit = chain.starts if chain else np.arange(size)
        reads: dict[Parameter, np.ndarray] = {}
        for other in {other: None for each in own for other in each.reads if other is not parameter}:
            pairs = [(unit[each.reads[parameter]], each.reads[other]) for each in own if other in each.reads]
            units, elements = map(np.concatenate, zip(*pairs, strict=True))
            found = np.full(size, elements[0])
            found[units] = elements
            if (found[units] != elements).any():
                return False
            reads[other] = found[unit]

        axis = parameter.axes[0] if len(parameter.axes) == 1 else Axis(size)
        density = g.added(_by_element(each, each.reads[parameter], axis) for each in own)
        values, element = np.array(parameter.site.variable.values, float), self._element[parameter]
        along = chain.states if chain else _axis_for(values)
        if chain:
            table = g.spread(
                _possible(_table(density, element, g.data(values, (along,)), along)), [along, axis]
            )
            found_chain = g.hidden_chain(
                axis, along, chain.to, table, chain.transition, chain.initial, chain.source
            )
            results = [Summand(found_chain.log_likelihood, (axis,), reads=reads), Summand(chain.barrier, ())]
            self.last = Conditional(parameter, values, along, table, axis, found_chain)
        else:
            table, result = _summed_out(density, element, g.data(values, (along,)), along)
            results = [Summand(result, (axis,), reads=reads)]
            self.last = Conditional(parameter, values, along, table, axis)
        self._summands = [*(each for each in self._summands if parameter not in each.reads), *results]
        return True

    def _sum_whole(self, parameter: Parameter) -> None:
        variable = parameter.variable
        along, choices = every_combination(np.array(parameter.site.variable.values, float), parameter.axes)
        density, ready, others = g.ZERO, g.ZERO, []
        for each in self._summands:
            is_long = along.size > _WRITTEN_OUT and len(each.over) == 1 and not parameter.axes
            if variable not in g.walk([each.expr]):
                others.append(each)
            elif is_long and (totals := totals_by_place(each.expr, each.over[0], variable, choices)):
                ready += totals
            else:
                density += each.total
        table, result = _summed_out(density, variable, choices, along, ready)
        if any(
            along in node.axes and g.size_of(node.axes) > limits.SUMMED_TERMS for node in g.walk([result])
        ):
            raise _too_many(parameter)
        self._summands = [*others, Summand(result, ())]
        laid_out = g.aligned(choices.value, choices.axes, (along, *parameter.axes))
        self.last = Conditional(parameter, laid_out, along, table)


def _axis_for(values: np.ndarray) -> Axis:
    return Axis(len(values), g.Length.SHORT if len(values) <= _WRITTEN_OUT else g.Length.GROUPS)


def _by_element(summand: Summand, read: np.ndarray, elements: Axis) -> Expr:
    """Add up, for each element, the terms that read it."""
    (over,), expr = summand.over, summand.expr
    if over is elements and np.array_equal(read, np.arange(elements.size)):
        return expr
    last = np.full(elements.size, -1)
    last[read] = np.arange(over.size)
    if not over.size:
        return g.ZERO
    if np.count_nonzero(last >= 0) < over.size:
        expr = g.cumulative_sum(g.spread(expr, [over]), over, source=g.predecessors(over, 1, read))
    (expr,) = g.select([expr], over, g.data(np.maximum(last, 0), (elements,)))
    return expr if (last >= 0).all() else g.where(g.data(last >= 0, (elements,)), expr, 0)


def _possible(log_density: Expr) -> Expr:
    return g.where(g.less(_IMPOSSIBLE, log_density), log_density, _IMPOSSIBLE)


def _copies(density: Expr, variable: Expr, choices: Expr, along: Axis) -> list[Expr]:
    """Write a density out for each choice. A single number is compiled in, so that the copy simplifies."""
    picked = (g.take(choices, {along: at}) for at in range(along.size))
    return [g.substitute([density], {variable: e if e.axes else g.const(float(e.value))})[0] for e in picked]


def _stacked(parts: Sequence[Expr], along: Axis) -> Expr:
    stack = parts[0]
    for at, part in enumerate(parts[1:], 1):
        stack = g.where(g.equal(g.positions(along), at), part, stack)
    return stack


def _needs_copies(density: Expr, variable: Expr) -> bool:
    """Whether a variable enters a matrix operation, which takes no further axis."""
    return any(node.op in (g.Op.CHOLESKY, g.Op.SOLVE) for node in depending_on([variable], [density]))


def _table(density: Expr, variable: Expr, choices: Expr, along: Axis) -> Expr:
    """Evaluate a density at each choice of a variable, along the axis of those."""
    if not _needs_copies(density, variable):
        return g.substitute([density], {variable: choices})[0]
    remedy = "Give the discrete parameter fewer values."
    limits.refuse_above(along.size, limits.COMPARED_ELEMENTS, "The sum factorises {} matrices", remedy)
    return _stacked(_copies(density, variable, choices, along), along)


def _summed_out(
    density: Expr, variable: Expr, choices: Expr, along: Axis, ready: Expr = g.ZERO
) -> tuple[Expr, Expr]:
    """Give the log density at each choice, and the log of its sum. `ready` is a part already over `along`."""
    nodes = along.size * len(depending_on([variable], [density]))
    if along.size <= _WRITTEN_OUT and nodes <= _WRITTEN_OUT_NODES:
        parts = [_possible(each) for each in _copies(density, variable, choices, along)]
        if len(parts) <= 2:
            return _stacked(parts, along), reduce(g.log_add_exp, parts)
        peak = g.detached(reduce(g.maximum, parts))
        return _stacked(parts, along), peak + g.log(g.added(g.exp(part - peak) for part in parts))
    table = g.spread(_possible(_table(density, variable, choices, along) + ready), [along])
    peak, axis = g.detached(table), along
    while axis.size > 1:  # by halves, so that the code grows only with the logarithm of the size
        half = Axis((axis.size + 1) // 2, axis.length)
        ends = np.arange(half.size), axis.size - 1 - np.arange(half.size)
        peak, axis = g.maximum(*(g.take(peak, {axis: g.data(end, (half,))}) for end in ends)), half
    peak = g.take(peak, {axis: 0})
    return table, peak + g.log(g.total(g.exp(table - peak), [along]))


def _refuse_combinations(parameter: Parameter) -> None:
    size, count = g.size_of(parameter.axes), len(parameter.site.variable.values)
    if size * math.log(count) > math.log(limits.SUMMED_COMBINATIONS):
        raise LimitError(
            f'{parameter.site.place}: the elements of "{parameter.name}" can\'t be summed out one at a time, '
            f"because a line reads several of them together or crosses them with another discrete "
            f"parameter's, and all their {count}^{size} combinations are too many. Let each row read one "
            "element. For a state that depends on the row above, use dmarkov; to choose among predictors, "
            "give each coefficient a prior such as mixture(0.5, dnorm(0, 0.01), dnorm(0, 1))."
        )


def _too_many(parameter: Parameter) -> LimitError:
    return LimitError(
        f'{parameter.site.place}: summing over "{parameter.name}", with the other discrete parameters and '
        f"the rows that go with it, takes more than {limits.SUMMED_TERMS:,} terms. Give them fewer values, "
        "or make one continuous, as inv_logit((t - k)/width) does for a change point."
    )
