"""Evaluation at some positions of one axis: for a block of rows, or for one row after another."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from bayes_xl.graph.axes import Axes, Axis, aligned, shape_of, size_of
from bayes_xl.graph.evaluation import batch_of, evaluate, evaluate_over
from bayes_xl.graph.expr import Expr, data, walk
from bayes_xl.graph.ops import Op, compute
from bayes_xl.graph.rewrite import select

_FEW = 16  # positions. For more, the time goes into arithmetic, which `evaluate` does better

Slicer = Callable[[np.ndarray], list[np.ndarray]]  # from positions to the roots' values there


class Compiled:
    """The hook through which `native`, once it is loaded, offers machine code for many draws of many rows."""

    LEAST_BATCH, LEAST_NUMBERS = 64, 2**19  # fewer would not repay compiling
    slicer: Callable[..., Slicer | None] | None = None


def slicer(
    roots: Sequence[Expr], layouts: Sequence[Axes], values: Mapping[Expr, np.ndarray], axis: Axis
) -> Slicer:
    """Prepare to do `evaluate_at` for many blocks of positions, on any thread. `values` must not change."""
    batch, size = batch_of(values), axis.size * max(map(size_of, layouts), default=1)
    repays = batch >= Compiled.LEAST_BATCH and batch * size >= Compiled.LEAST_NUMBERS
    compiled = Compiled.slicer(roots, layouts, values, axis) if repays and Compiled.slicer else None
    return compiled or partial(evaluate_at, roots, layouts, values, axis)


def evaluate_at(
    roots: Sequence[Expr],
    layouts: Sequence[Axes],
    values: Mapping[Expr, np.ndarray],
    axis: Axis,
    positions: np.ndarray,
) -> list[np.ndarray]:
    """Evaluate each root as (batch, positions, *its layout), computing nothing for the other positions.

    For a few positions it slices arrays, which is much quicker than rewriting the expressions to select them.
    """
    block = Axis(len(positions))
    if len(positions) > _FEW:
        selected = select(roots, axis, data(positions, (block,)))
        return evaluate_over(selected, [(block, *layout) for layout in layouts], values)

    def value_of(expr: Expr) -> np.ndarray:
        if expr.fixed or expr.op is Op.VARIABLE:
            array = expr.value[None] if expr.fixed else aligned(values[expr], expr.detail[1], expr.axes)
            return array.take(positions, 1 + expr.axes.index(axis)) if axis in expr.axes else array
        if _is_sliced(expr, axis):
            source = evaluate(expr.arguments[:1], values) if expr.op is Op.GATHER else []
            return compute(expr.op, expr, [*source, *(known[each] for each in _operands(expr, axis))])
        layout = tuple(block if each is axis else each for each in expr.axes)
        return evaluate_over(select([expr], axis, data(positions, (block,))), [layout], values)[0]

    known: dict[Expr, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for expr in walk(roots, lambda expr: _operands(expr, axis)):
            known[expr] = value_of(expr)
    batch = batch_of(values)
    return [
        np.broadcast_to(aligned(known[root], root.axes, (axis, *own)), (batch, block.size, *shape_of(own)))
        for root, own in zip(roots, layouts, strict=True)
    ]


def _is_sliced(expr: Expr, axis: Axis) -> bool:
    """Whether a node can be computed from slices of its operands without knowing the axis' size."""
    if expr.op is Op.GATHER:
        return axis in expr.detail[0] or axis not in expr.arguments[0].axes
    return bool(expr.arguments) and not expr.op.across_axes


def _operands(expr: Expr, axis: Axis) -> Sequence[Expr]:
    """The arguments that are sliced in their turn. A gather needs the whole of its source."""
    if expr.fixed or not _is_sliced(expr, axis):
        return ()
    return expr.arguments[1:] if expr.op is Op.GATHER else expr.arguments
