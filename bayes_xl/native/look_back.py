"""How far up the rows an expression reads its recursions, which is all of them that need be kept."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bayes_xl.graph import Axis, Expr, Op


def look_back(nodes: Sequence[Expr], roots: Sequence[Expr], rows: Axis) -> int | None:
    """Find the most rows by which any node reads a scan above its own row. Each follows its arguments.

    Gives None unless all the scans can be run in one walk down the rows, beside their readers.
    """
    users: dict[Expr, list[Expr]] = defaultdict(list)
    for expr in nodes:
        for argument in expr.arguments:
            users[argument].append(expr)
    reach: dict[Expr, float] = {}  # of the nodes that read a scan
    most = 0.0
    for expr in nodes:
        inner = [reach[argument] for argument in expr.arguments if argument in reach]
        if expr.op is Op.SCAN:
            recursion, reach[expr] = expr.detail, 0
            if recursion.rows is not rows or recursion.backward or recursion.until is not None:
                return None
            given = dict(zip(recursion.inputs, expr.arguments, strict=True))
            sources = [given[state.source] for state in recursion.states]
            most = max(most, *inner, *(_distance(each, rows, each.value >= 0) for each in sources))
        elif inner:
            reach[expr] = max(inner)
            if expr.op is Op.SUM and rows in expr.detail:
                return None
            if expr.op is Op.GATHER and rows in expr.detail[0]:
                index = expr.arguments[1 + expr.detail[0].index(rows)]
                reach[expr] += _distance(index, rows, _is_read(expr, users[expr], rows) | (expr in roots))
            most = max(most, reach[expr])
    return None if most == np.inf else int(most)


def _distance(index: Expr, rows: Axis, is_read: np.ndarray) -> float:
    """Find how far an index points above its own row. Any other kind of index is infinitely far."""
    if index.axes != (rows,):
        return np.inf
    distances = (np.arange(rows.size) - index.value)[is_read]
    return np.inf if (distances < 0).any() else float(distances.max(initial=0))


def _is_read(gather: Expr, users: Sequence[Expr], rows: Axis) -> np.ndarray:
    """Say in which rows a gather's value matters. Where a lag has no row above, it reads any and drops it."""
    is_read = np.zeros(rows.size, bool)
    for user in users:
        condition, *choices = user.arguments
        is_masked = (
            user.op is Op.WHERE and condition.fixed and condition.axes == (rows,) and choices[0] is not gather
        )
        is_read |= condition.value == 0 if is_masked else True
    return is_read
