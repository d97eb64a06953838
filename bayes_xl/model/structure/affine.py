"""Write an expression that is affine in some variables as a design matrix.

The matrix may depend on the other variables, through a few scalars that multiply its parts: in
`a + z[g]*sd`, the part for `z` is multiplied by `sd`.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axes, Axis, Expr, Op
from bayes_xl.graph.axes import laid_out
from bayes_xl.model.density.collapse import distinct_rows
from bayes_xl.model.structure.dependence import dependence, elements_in, linear_positions
from bayes_xl.model.structure.design import Design

_MOST_ADDENDS = 1000
_MOST_NUMBERS = 40_000_000  # in one matrix
_MOST_SCALARS = 40  # that one multiplier may be split into, as sigma[g] is


class TooDenseError(Exception):
    """The matrix would cost more than it saves."""


class _Addend(NamedTuple):
    """multiplier * weight * x[column]. The last two are data, and they all broadcast."""

    multiplier: Expr
    weight: Expr
    column: Expr | None = None  # None where there is no x


def design_of(root: Expr, axes: Axes, columns: Mapping[Expr, Expr], multipliers: dict[Expr, int]) -> Design:
    """Write an affine expression as a matrix with a row for each of its elements over `axes`.

    `columns` numbers the elements of each variable, which make up a vector x. The expression's value is the
    matrix times `kron(m, [*x, 1])`, where m holds the values of the scalars that `multipliers` numbers. New
    ones are added to it, and the matrix's width is for those that it has by then.
    """
    width, rows = elements_in(columns) + 1, g.size_of(axes)
    addends = [scalar for addend in _addends(root, columns) for scalar in _with_scalar_multipliers(addend)]
    if len(addends) * rows > _MOST_NUMBERS:
        raise TooDenseError

    def by_row(data: Expr) -> np.ndarray:
        return laid_out(data.value, data.axes, axes).reshape(-1)

    terms = []
    for multiplier, weight, column in addends:
        column = column or g.data(width - 1)
        offset = width * multipliers.setdefault(multiplier, len(multipliers))
        terms.append((np.asarray(offset + (by_row(column) if column.axes else column.value)), by_row(weight)))
    return Design.of(terms, (rows, width * len(multipliers)))


def _addends(root: Expr, columns: Mapping[Expr, Expr]) -> list[_Addend]:
    uses = dependence([root], columns)

    def linear_arguments(expr: Expr) -> list[Expr]:
        is_opaque = not uses[expr] and (not expr.axes or expr.op in (Op.SUM, Op.SOLVE))
        return [] if is_opaque else [expr.arguments[at] for at in linear_positions(expr)]

    forms: dict[Expr, list[_Addend]] = {}
    for expr in g.walk([root], linear_arguments):
        if expr in columns:
            forms[expr] = [_Addend(g.ONE, g.ONE, columns[expr])]
        elif arguments := linear_arguments(expr):
            forms[expr] = []
            for addend in _combined(expr, *(forms[argument] for argument in arguments)):
                forms[expr].append(addend)
                if len(forms[expr]) > _MOST_ADDENDS:
                    raise TooDenseError
        else:
            forms[expr] = [_Addend(g.ONE, expr) if expr.fixed else _Addend(expr, g.ONE)]
    return forms[root]


def _combined(expr: Expr, first: list[_Addend], *others: list[_Addend]) -> Iterator[_Addend]:
    """Apply a linear operation to the addends of its arguments."""
    match expr.op:
        case Op.ADD | Op.SPREAD:
            yield from (addend for form in (first, *others) for addend in form)
        case Op.NEGATIVE:
            yield from (a._replace(weight=-a.weight) for a in first)
        case Op.SUBTRACT:
            yield from first
            yield from (b._replace(weight=-b.weight) for b in others[0])
        case Op.MULTIPLY | Op.TIMES:
            yield from (_product(a, b) for a in first for b in others[0])
        case Op.DIVIDE:
            yield from (_times(a, 1 / expr.arguments[1]) for a in first)
        case Op.WHERE:
            yield from (a._replace(weight=g.where(expr.arguments[0], a.weight, 0)) for a in first)
            yield from (b._replace(weight=g.where(expr.arguments[0], 0, b.weight)) for b in others[0])
        case Op.GATHER:
            yield from (_taken(a, dict(zip(expr.detail[0], expr.arguments[1:], strict=True))) for a in first)
        case Op.SUM:
            for at in np.ndindex(g.shape_of(expr.detail)):
                yield from (_taken(a, dict(zip(expr.detail, at, strict=True))) for a in first)
        case Op.SOLVE:
            rows, columns, along, _ = expr.detail
            for column in range(along.size):
                unit = g.equal(g.positions(along), column)
                inverse_column = g.solve(expr.arguments[0], rows, columns, unit, along)
                yield from (_times(_taken(a, {along: column}), inverse_column) for a in first)


def _product(a: _Addend, b: _Addend) -> _Addend:
    return _Addend(a.multiplier * b.multiplier, a.weight * b.weight, a.column or b.column)


def _times(addend: _Addend, factor: Expr) -> _Addend:
    return _product(addend, _Addend(g.ONE, factor) if factor.fixed else _Addend(factor, g.ONE))


def _taken(addend: _Addend, indices: Mapping[Axis, Expr | int]) -> _Addend:
    multiplier, weight, column = addend
    return _Addend(g.take(multiplier, indices), g.take(weight, indices), column and g.take(column, indices))


def _with_scalar_multipliers(addend: _Addend) -> Iterator[_Addend]:
    """Split an addend into one for each distinct element of its multiplier, and drop those that are 0."""
    if not addend.weight.value.any():
        return
    if not addend.multiplier.axes:
        yield addend
        return
    axis = addend.multiplier.axes[0]
    kinds, examples = distinct_rows(g.sources([addend.multiplier], axis), axis)
    if len(examples) > _MOST_SCALARS:
        raise TooDenseError
    for kind, example in enumerate(examples):
        (element,) = g.select([addend.multiplier], axis, _index(int(example)))
        weight = g.where(g.data(kinds == kind, (axis,)), addend.weight, 0)
        yield from _with_scalar_multipliers(_Addend(element, weight, addend.column))


@functools.lru_cache(maxsize=1024)
def _index(position: int) -> Expr:
    """Give one node for each position, so that equal elements of multipliers are one node too."""
    return g.data(position)
