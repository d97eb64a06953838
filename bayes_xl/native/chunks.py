"""Evaluate a density at many points a chunk of rows at a time, so that they share each pass over the data.

A million rows don't fit in the processor's cache, and a chunk does. The same machine code serves: a chunk's
table has fewer rows and later addresses. The chunks depend on the model alone, and so does the rounding.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from bayes_xl import graph as g
from bayes_xl import progress
from bayes_xl.graph import Axis, Expr, Op
from bayes_xl.model.structure.dependence import dependence, not_affine_in
from bayes_xl.native.machine import MachineCode
from bayes_xl.native.memory import padded_data

Array = np.ndarray

_LEAST_ROWS = 50_000  # fewer stay in the cache anyway
_BY_ROW = (Op.GATHER, Op.SPREAD)
_PARTS = 8  # however many threads share them

_pool: ContextVar[Executor | None] = ContextVar("pool", default=None)


def separable_rows(value: Expr) -> Axis | None:
    """Find the longest axis, if it is long and `value` is a constant plus a sum of terms along it."""
    nodes = g.walk([value])
    rows = max((axis for expr in nodes for axis in expr.axes), key=lambda axis: axis.size, default=None)
    if rows is None or rows.size < _LEAST_ROWS:
        return None
    sums = {expr for expr in nodes if expr.op is Op.SUM and rows in expr.detail}
    uses = dependence([value], sums)
    for expr in nodes:
        if rows in expr.axes:
            is_leaf_or_elementwise = expr.op is not Op.VARIABLE and not expr.op.across_axes
            if expr.axes != (rows,) or uses[expr] or not (is_leaf_or_elementwise or expr.op in _BY_ROW):
                return None
        if expr.op is Op.GATHER and rows in expr.arguments[0].axes:
            return None
    return None if not_affine_in(value, sums) else rows


@contextmanager
def shared_with(pool: Executor) -> Iterator[None]:
    """Let a pool's threads take the chunks of the calling thread's evaluations."""
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)


def pad_columns(value: Expr) -> None:
    """Lay the long columns that `value` reads out for machine code, on the pool's threads if there is one."""
    if pool := _pool.get():
        data = (expr for expr in g.walk([value]) if expr.fixed and expr.value.dtype == float)
        list(pool.map(padded_data, [expr for expr in data if expr.value.size >= _LEAST_ROWS]))


def run_in_chunks(
    code: MachineCode, points: Array, own_tables: Callable[[], Array], cost: int, has_gradient: bool
) -> Array:
    """Evaluate at each point. Of a thread's `own_tables`, the first has no rows, and the others a chunk each.

    The result has a row for each point: its value, and then its gradient if the code computes one.
    """

    def evaluate(table: Array, cost: int) -> Array:
        values, gradients = np.empty(len(points)), np.empty((len(points), points.shape[1] * has_gradient))
        code.run(points, values, gradients if has_gradient else None, table.ctypes.data, cost)
        return np.column_stack([values, gradients])

    def add_up(part: int) -> Array:
        tables, total = own_tables(), np.zeros(outside.shape)
        for table in np.array_split(tables[1:], _PARTS)[part]:
            total += evaluate(table, cost // len(tables)) - outside
        return total

    outside, pool = evaluate(own_tables()[0], 0), _pool.get()
    total = outside.copy()
    for part in (pool.map if pool else map)(add_up, range(_PARTS)):
        progress.check()
        total += part
    return total
