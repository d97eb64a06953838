"""Each observation, lowered: its values, its law, and the rows that it covers."""

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError
from bayes_xl.graph import Axes, Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.collapse import merged_sum, summed
from bayes_xl.model.density.dummies import with_dummies_indexed
from bayes_xl.model.density.gaussian import reduced_normal
from bayes_xl.model.lower.discrete import with_largest_counts
from bayes_xl.model.lower.guards import barrier, check_arguments, check_outcome, inside_support
from bayes_xl.model.lower.law import Law, law_of
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.lower.tensor import axes_of
from bayes_xl.model.mistakes import Mistake, at, blank_error
from bayes_xl.model.sites import ObservationSite
from bayes_xl.model.terms import ColumnRef


@immutable
class Likelihood:
    """An observation's site with its law and its values."""

    site: ObservationSite
    law: Law
    y: Expr
    over: Axes  # the axes along which observations are independent
    covered: np.ndarray | None  # which rows count, where those are what it is over

    @property
    def log_density(self) -> Expr:
        """The log density of each observation, including any that don't count."""
        density, family = self.law.log_density(self.y), self.law.family
        if family is None:
            return density
        ends = zip(
            inside_support(family, self.y, self.law.arguments),
            (family.lower_argument, family.upper_argument),
            strict=True,
        )
        for inside, position in ends:
            if position is not None and not inside.fixed:
                density += barrier(inside)
        return density

    def total(self) -> Expr:
        """Sum the log density over the rows that count, with the exact savings that apply."""
        if len(self.over) != 1:
            return summed(self.log_density, self.over)
        (rows,), law = self.over, self.law
        if law.name in ("dnorm", "dlnorm"):
            rows, (y, mean, scale) = self.counted([self.y, *law.arguments])
            (mean,) = with_dummies_indexed([mean], rows)
            response = y if law.name == "dnorm" else g.log(y)
            if (reduced := reduced_normal(response, mean, scale, rows)) is not None:
                return reduced if law.name == "dnorm" else reduced - g.total(response, [rows])
        rows, (density,) = self.counted([self.log_density])
        return merged_sum(with_dummies_indexed([density], rows)[0], rows)

    def counted(self, exprs: list[Expr]) -> tuple[Axis, list[Expr]]:
        """Restrict expressions to the rows that count, and give the axis of those rows."""
        (rows,) = self.over
        if self.covered is None or (self.covered.all() and not self.site.condition):
            return rows, exprs
        kept = Axis(int(self.covered.sum()))
        return kept, g.select(exprs, rows, g.data(np.flatnonzero(self.covered), (kept,)))


def likelihood_of(lowering: Lowering, site: ObservationSite) -> Likelihood:
    """Lower an observation's site, and check its data."""
    y, law = lowering.expr(site.value), law_of(lowering, site)
    with at(site.place):
        over = g.without((*axes_of(site.dims), *[lowering.rows] * site.per_row), law.event)
        if site.condition and over != (lowering.rows,):
            raise Mistake("a row condition needs a column before it. Remove the condition.")
        covered = _covered(lowering, site) if over == (lowering.rows,) else None
        likelihood = Likelihood(site, law, g.spread(y, over), over, covered)
        _check(lowering, likelihood)
    return likelihood


def _covered(lowering: Lowering, site: ObservationSite) -> np.ndarray:
    rows, ref = lowering.rows_meeting(site.condition), site.parts[0]
    if not isinstance(ref, ColumnRef) or site.dims:
        return rows
    column = lowering.column(ref.name)
    if not (ref.imputed or site.skips_blanks) and (rows & column.blank).any():
        remedy = "Fill it in, or use the option missing=drop to leave out such rows."
        raise blank_error(column, np.flatnonzero(rows & column.blank), remedy)
    return np.asarray(rows & ~column.blank)  # an imputed value's term is its prior


def _check(lowering: Lowering, likelihood: Likelihood) -> None:
    site, law, name = likelihood.site, likelihood.law, likelihood.site.line.target.names[0]
    if law.name == "dirichlet" and not (
        np.all(likelihood.y.value > 0) and np.allclose(g.total(likelihood.y, law.event).value, 1)
    ):
        raise Mistake(f'"{name}" must hold positive shares that add up to 1. Correct it.', DataError)
    if law.family is None:
        return
    if not law.family.proper:
        raise Mistake(f'"{name}" is data, and {law.name} is only a prior. Choose a distribution for it.')
    exprs = [likelihood.y, *with_largest_counts(law.family, law.arguments, lowering.discrete)]
    covered = np.zeros(0, bool) if likelihood.covered is None else likelihood.covered
    counted = range(len(covered)) if covered.all() else np.flatnonzero(covered)
    y, *arguments = likelihood.counted(exprs)[1] if len(likelihood.over) == 1 else exprs
    cell, cells = lowering.place_of(site.parts[0]), lowering.place_of(*site.arguments.values())
    check_arguments(law.family, arguments, lambda at: cells(int(counted[at])))
    if site.condition and (gap := _first_gap(arguments)) is not None:
        raise Mistake(
            f'"{site.line.family.text}" has no value at {cells(int(counted[gap]))}, as with the log of a '
            "negative number or a row before the first. Mend the data, or leave it out of the condition.",
            DataError,
        )
    if site.has_data:
        locate = (lambda at: cell(int(counted[at]))) if len(counted) else (lambda at: f"its element {at + 1}")
        check_outcome(law.family, y, arguments, name, locate)


def _first_gap(arguments: list[Expr]) -> int | None:
    """Find a row whose data give NaN, which a row condition lets pass until its rows are known."""
    for expr in g.walk(arguments, lambda expr: () if expr.op == "where" else expr.arguments):
        if expr.fixed and expr.axes and expr.axes[-1].length is g.Length.ROWS and np.isnan(expr.value).any():
            return int(np.argwhere(np.isnan(expr.value))[0, -1])
    return None
