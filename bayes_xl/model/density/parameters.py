"""Each parameter, lowered: its variable, its prior and its bounds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axes, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.collapse import summed
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.lower.discrete import with_largest_counts
from bayes_xl.model.lower.guards import barrier, check_arguments
from bayes_xl.model.lower.law import Law, law_of, scalar_law
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.mistakes import Mistake, at
from bayes_xl.model.sites import UNBOUNDED, DiscreteSite, ParameterSite, Quantity, Range, Values
from bayes_xl.model.terms import same_row_names
from bayes_xl.table import Column


@immutable(eq=False)
class Parameter:
    """A parameter's site with its graph variable and its prior."""

    site: ParameterSite
    lowering: Lowering
    variable: Expr
    law: Law
    possible: Range = UNBOUNDED  # by the data, as the largest y does in `y ~ dunif(0, top)`

    @property
    def name(self) -> str:
        return self.site.name

    @property
    def names(self) -> tuple[str, ...]:
        return self.site.names

    @property
    def kind(self) -> str:
        return self.site.variable.kind

    @property
    def imputes(self) -> Column | None:
        return self.site.variable.imputes

    @property
    def axes(self) -> Axes:
        axes: Axes = self.variable.detail[1]
        return axes

    @property
    def independent_axes(self) -> Axes:
        return g.without(self.axes, self.law.event)

    @property
    def log_prior(self) -> Expr:
        return summed(self.law.log_density(self.variable), self.independent_axes)

    def ends(self, with_data: bool = True, cut: bool = True) -> tuple[Expr | None, Expr | None]:
        """Find the parameter's lower and upper bound, if it has them.

        Without `cut`, those of its prior alone.
        """
        family = self.law.family
        ranges = [self.site.bounds if cut else UNBOUNDED, self.possible if with_data and cut else UNBOUNDED]
        ranges += [(family.support.lower, family.support.upper)] if family else []
        numbers = max(lower for lower, _ in ranges), min(upper for _, upper in ranges)
        positions = (family.lower_argument, family.upper_argument) if family else (None, None)
        ends: list[Expr | None] = []
        for number, position, tighter in zip(numbers, positions, (g.maximum, g.minimum), strict=True):
            # 0 and 1 are compiled in, so that log(p) and log(1 - p) undo the transform and never saturate.
            own = None if math.isinf(number) else (g.const if number in (0, 1) else g.data)(number)
            given = None if position is None else self.law.arguments[position]
            ends.append(tighter(own, given) if own and given else own or given)
        return ends[0], ends[1]

    @property
    def quantities(self) -> list[Quantity]:
        """What a fit reports of it, with its constant bounds."""
        (lower, upper), bounds = self.ends(), self.site.bounds
        least = float(lower.value.min()) if lower and lower.fixed else max(bounds[0], self.possible[0])
        most = float(upper.value.max()) if upper and upper.fixed else min(bounds[1], self.possible[1])
        dims = self.site.dims[: -1 if len(self.names) > 1 else None]
        return [Quantity(name, dims, least, most, self.kind) for name in self.names]

    @property
    def is_proper(self) -> bool:
        if self.law.draw is None:
            return all(self.ends(with_data=False))
        return self.kind in ("real", "ordered", "discrete") or bool(
            self.law.event and self.law.name != "multi_normal"
        )

    def outside_barrier(self) -> Expr:
        """Make the term that is -inf where the variable is out of its bounds or its order."""
        (lower, upper), x = self.ends(with_data=False), self.variable
        allowed = (g.less_equal(lower, x) if lower else g.ONE) * (g.less_equal(x, upper) if upper else g.ONE)
        if self.kind == "ordered":
            along = self.axes[-1]
            allowed *= g.either(g.equal(g.positions(along), 0), g.less(g.previous(x, along), x))
        return summed(barrier(allowed), self.axes)


def parameter_of(lowering: Lowering, site: ParameterSite) -> Parameter:
    """Lower a parameter's site, and check its prior's arguments."""
    law, variable = law_of(lowering, site), lowering.variable(site.variable)
    if law.family and ((column := site.variable.imputes) or site.series):
        rows = g.data(np.flatnonzero(column.blank), variable.axes) if column else g.positions(*variable.axes)
        law = scalar_law(law.family, g.select(law.arguments, lowering.rows, rows))
    elif not law.family and isinstance(site, DiscreteSite) and site.is_by_row:
        law = _by_element(law, lowering.rows, g.positions(*variable.axes))
    with at(site.place):
        if law.family:
            known = with_largest_counts(law.family, law.arguments, lowering.discrete)
            check_arguments(law.family, known, lowering.row_place)
    return _with_room(Parameter(site, lowering, variable, law), "its prior, its use and its constraints")


def _by_element(law: Law, rows: g.Axis, elements: Expr) -> Law:
    """Move a law from the rows to the elements of a parameter that has one for each row."""
    arguments = tuple(g.select(law.arguments, rows, elements))

    def log_density(y: Expr) -> Expr:
        value = g.variable("value")  # y itself would be paired with every row before they are moved
        return g.substitute(g.select([law.log_density(value)], rows, elements), {value: y})[0]

    return replace(law, arguments=arguments, log_density=log_density)


def _with_room(parameter: Parameter, reason: str) -> Parameter:
    lower, upper = parameter.ends()
    with at(parameter.site.place):
        if lower and upper and (width := upper - lower).fixed and (width.value <= 0).any():
            raise Mistake(f'no value of "{parameter.name}" suits {reason}. Widen its prior.')
    return parameter


def limited_by_data(parameter: Parameter, likelihoods: Iterable[Likelihood]) -> Parameter:
    """Narrow a parameter that is an end of a likelihood's support to the values that the data allow."""
    lower, upper = UNBOUNDED
    for likelihood in () if parameter.axes else likelihoods:
        family, arguments = likelihood.law.family, likelihood.law.arguments
        if family and parameter.variable in arguments:
            values = likelihood.y.value[... if likelihood.covered is None else likelihood.covered]
            if family.lower_argument is not None and arguments[family.lower_argument] is parameter.variable:
                upper = min(upper, values.min(initial=math.inf))
            if family.upper_argument is not None and arguments[family.upper_argument] is parameter.variable:
                lower = max(lower, values.max(initial=-math.inf))
    if (lower, upper) == UNBOUNDED:
        return parameter
    limited = replace(parameter, possible=(float(lower), float(upper)))
    return _with_room(limited, "both its prior and the data that it bounds")


def variables_in(exprs: Iterable[Expr]) -> list[Expr]:
    return [expr for expr in g.walk(exprs) if expr.op == "variable"]


def parents_first(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Order parameters so that each follows those that its prior reads."""
    owners = {parameter.variable: parameter for parameter in parameters}
    named = {parameter.name: parameter for parameter in parameters}
    parents = {}
    for child in parameters:
        read = [owners[v] for v in variables_in(child.law.arguments) if v in owners]
        # A series is drawn as a whole. Among its members, only what is read in the same row comes first.
        read += [named[name] for parent in read for name in sorted(parent.site.series)]
        in_row_names = same_row_names(child.site.arguments.values()) if child.site.series else set()
        in_row = {p for p in read if p is not child and (p.imputes or p).name in in_row_names}
        parents[child] = [p for p in read if p.name not in child.site.series or p in in_row]
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle: list[Parameter] = error.args[1]
        chain = " ~ ".join(parameter.name for parameter in cycle[::-1][:10])
        raise cycle[0].site.place.error(
            f'the prior of "{cycle[0].name}" depends on itself ({chain}). Break the circle.'
        ) from None


def stacked(names: Sequence[str], values: Values) -> np.ndarray:
    """Gather the values of a variable's names into one array."""
    return np.stack([values[name] for name in names], axis=-1) if len(names) > 1 else values[names[0]]


def by_variable(parameters: Iterable[Parameter], values: Values) -> dict[Expr, np.ndarray]:
    return {parameter.variable: stacked(parameter.names, values) for parameter in parameters}


def by_name(names: Sequence[str], array: np.ndarray) -> Values:
    """Split a variable's array among its names."""
    return {name: array[..., at] for at, name in enumerate(names)} if len(names) > 1 else {names[0]: array}
