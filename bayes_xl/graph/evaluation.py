"""The NumPy evaluator, for many values of the variables at once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayes_xl import progress
from bayes_xl.graph.axes import Axes, aligned, laid_out, shape_of, size_of
from bayes_xl.graph.expr import Expr, as_expr, variable, walk
from bayes_xl.graph.ops import Op, compute

_BLOCK = 2**18  # numbers in one step's result, so that it stays in the processor's cache
_SCANNED_BLOCK = 2**21  # a scan's loop over the rows is started again for each block


def evaluate(
    roots: Sequence[Expr], values: Mapping[Expr, np.ndarray], *, along_draws: bool = False
) -> list[np.ndarray]:
    """Evaluate each root as (batch, *its axes), from each variable as (batch or 1, *its axes as declared).

    With `along_draws`, a large result has each element's values for the batch together in memory.
    """
    nodes, batch = walk(roots), batch_of(values)
    widest = max((size_of(expr.axes) for expr in nodes if expr.arguments or along_draws), default=1)
    most = _SCANNED_BLOCK if any(expr.op is Op.SCAN for expr in nodes) else _BLOCK
    step = max(most // max(widest, 1), 1)
    if batch <= step:
        arrays = _run(nodes, roots, values, slice(None))
        return [a if len(a) == batch else np.broadcast_to(a, (batch, *a.shape[1:])) for a in arrays]
    results = [
        np.moveaxis(np.empty((*shape, batch)), -1, 0) if along_draws else np.empty((batch, *shape))
        for shape in (shape_of(root.axes) for root in roots)
    ]
    for first in range(0, batch, step):
        progress.check()
        block = slice(first, first + step)
        for result, array in zip(results, _run(nodes, roots, values, block), strict=True):
            result[block] = array
    return results


def batch_of(values: Mapping[Expr, np.ndarray]) -> int:
    return next((len(array) for array in values.values() if len(array) != 1), 1)


def evaluate_over(
    roots: Sequence[Expr], layouts: Sequence[Axes], values: Mapping[Expr, np.ndarray]
) -> list[np.ndarray]:
    """Evaluate each root, laid out over the axes given for it."""
    parts = zip(evaluate(roots, values), roots, layouts, strict=True)
    return [laid_out(array, root.axes, layout) for array, root, layout in parts]


def _run(
    nodes: list[Expr], roots: Sequence[Expr], values: Mapping[Expr, np.ndarray], block: slice
) -> list[np.ndarray]:
    last_user = {argument: expr for expr in nodes for argument in expr.arguments}
    for root in roots:
        last_user.pop(root, None)
    known: dict[Expr, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for expr in nodes:
            if expr.fixed:
                known[expr] = expr.value[None]
            elif expr.op is Op.VARIABLE:
                given = values[expr]
                known[expr] = aligned(given if len(given) == 1 else given[block], expr.detail[1], expr.axes)
            else:
                known[expr] = compute(expr.op, expr, [known[argument] for argument in expr.arguments])
                for argument in expr.arguments:
                    if last_user.get(argument) is expr:
                        known.pop(argument, None)
    return [known[root] for root in roots]


def on_arrays(function: Callable[..., Expr], *arrays: Any) -> np.ndarray:
    """Apply a function of expressions to arrays, which broadcast as in NumPy."""
    given = [np.asarray(array, dtype=float) for array in arrays]
    shape = np.broadcast_shapes(*(array.shape for array in given))
    values = {
        variable("argument"): (array if array.size == 1 else np.broadcast_to(array, shape)).reshape(-1)
        for array in given
    }
    return np.array(evaluate([as_expr(function(*values))], values)[0]).reshape(shape)
