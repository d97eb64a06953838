"""Replace the dummy columns of a factor by one index, so that a row's work doesn't grow with its levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axis, Expr, Op
from bayes_xl.model.density.runs import LEAST_ROWS

_FEWEST = 6  # dummies. Fewer cost no more than an index


@dataclass
class _Factor:
    """Columns of two values each, whose higher values never share a row."""

    levels: np.ndarray  # for each row, which column is high, from 1, or 0 for none
    addends: list[tuple[Expr, Expr, Expr]] = field(default_factory=list)  # with its coefficient and column

    def as_lookup(self, rows: Axis) -> Expr:
        levels = Axis(len(self.addends) + 1, g.Length.GROUPS)
        examples = np.zeros(levels.size, int)
        examples[self.levels] = np.arange(rows.size)
        table = g.added(b * g.data(column.value[examples], (levels,)) for _, b, column in self.addends)
        return g.take(table, {levels: g.data(self.levels, (rows,))})


def with_dummies_indexed(exprs: Sequence[Expr], rows: Axis) -> list[Expr]:
    """Rewrite each sum of coefficients times a factor's dummies as a lookup of the sum for each level."""
    if rows.size < LEAST_ROWS:
        return list(exprs)
    nodes = g.walk(exprs)
    sums = [expr for expr in nodes if expr.op is Op.ADD and expr.axes == (rows,)]
    inner = {argument for expr in sums for argument in expr.arguments}
    replacements = {}
    for whole in (expr for expr in sums if expr not in inner):
        addends = list(_addends(whole))
        if factors := [factor for factor in _factors(addends, rows) if len(factor.addends) >= _FEWEST]:
            for addend, _, _ in (each for factor in factors for each in factor.addends):
                addends.remove(addend)
            replacements[whole] = g.added([*addends, *(factor.as_lookup(rows) for factor in factors)])
    return g.substitute(exprs, replacements) if replacements else list(exprs)


def _addends(whole: Expr) -> Iterator[Expr]:
    """List a sum's addends from left to right. One that is used twice is listed twice."""
    stack, opened = [whole], set()
    while stack:
        if (expr := stack.pop()).op is Op.ADD and expr not in opened:
            opened.add(expr)
            stack += reversed(expr.arguments)
        else:
            yield expr


def _factors(addends: list[Expr], rows: Axis) -> list[_Factor]:
    """Put each dummy with the one before it, if their rows allow that."""
    factors: list[_Factor] = []
    for addend in addends if len(addends) >= _FEWEST else ():
        if addend.op is not Op.MULTIPLY:
            continue
        coefficient, column = sorted(addend.arguments, key=lambda factor: factor.fixed)
        if coefficient.axes or not (column.fixed and column.axes == (rows,)):
            continue
        if len(is_high := _high_rows(column.value)):
            if not factors or factors[-1].levels[is_high].any():
                factors.append(_Factor(np.zeros(rows.size, np.int64)))
            factors[-1].addends.append((addend, coefficient, column))
            factors[-1].levels[is_high] = len(factors[-1].addends)
    return factors


def _high_rows(values: np.ndarray) -> np.ndarray:
    """Find the rows with the higher of a column's two values. There are none unless it has just two."""
    if len(set(values[:64].tolist())) > 2:
        return np.empty(0, int)
    high = np.flatnonzero(values > (low := values.min()))
    return high if len(high) and not np.ptp(values[high]) and np.isfinite(low) else high[:0]
