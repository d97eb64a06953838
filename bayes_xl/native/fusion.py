"""Evaluate expressions of rows at thousands of draws, with all the steps for a row fused into one loop.

NumPy would make a pass over memory for each step. The loop runs along the draws, so each row's results lie
together, as the summaries of predictions and of likelihoods read them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.graph import Axes, Axis, Expr, Op
from bayes_xl.graph.axes import laid_out
from bayes_xl.graph.evaluation import batch_of
from bayes_xl.model.density.collapse import distinct_rows
from bayes_xl.native.instructions import FOREIGN
from bayes_xl.native.look_back import look_back
from bayes_xl.native.row_loop import RowLoop

Array = np.ndarray

_MOST_SHARED = 2**21  # numbers. A larger step for each group is repeated in its rows, to spare memory
_SLOW, _LEAST_REPEATS = {Op.LGAMMA, *FOREIGN}, 16
_MOST_KEPT = 2**23  # numbers of a recursion's latest rows, on each thread
_SHORT_SUM = 16  # terms, up to which a sum may be repeated too


def fused(
    roots: Sequence[Expr], layouts: Sequence[Axes], values: Mapping[Expr, Array], rows: Axis
) -> g.Slicer | None:
    """Do as `graph.slicer` does, for eight draws or more. Gives None if that would take too much memory.

    What the rows share is computed once. A recursion runs beside the rows if it can, and else is held whole.
    """
    draws, roots = batch_of(values), _by_distinct_data(roots, rows)

    def operands(expr: Expr, has_scans: bool) -> Sequence[Expr]:
        """List the arguments of a node that the loop computes. It has none for one that it reads."""
        if expr.op is Op.SCAN:
            return expr.arguments if has_scans and rows in expr.axes else ()
        if expr.op.across_axes and expr.op not in (Op.GATHER, Op.SPREAD, Op.SUM):
            return ()
        is_cheap = expr.op is not Op.SUM or g.size_of(expr.detail) <= _SHORT_SUM
        is_fused = rows in expr.axes or (is_cheap and g.size_of(expr.axes) * draws > _MOST_SHARED)
        return expr.arguments if is_fused else ()

    below = partial(operands, has_scans=True)
    steps = [expr for expr in g.walk(roots, below) if below(expr)]
    above = look_back(steps, roots, rows)
    if above is None or above * draws > _MOST_KEPT:
        below, above = partial(operands, has_scans=False), 0
    shared = [expr for expr in g.walk(roots, below) if not below(expr) and not expr.fixed]
    known = {
        expr: g.evaluate([expr], values)[0]
        for expr in shared
        if expr.op is Op.VARIABLE and np.moveaxis(values[expr], 0, -1).flags.c_contiguous
    }
    rest = [expr for expr in shared if expr not in known]
    if draws * sum(g.size_of(expr.axes) for expr in rest) > limits.STORED_NUMBERS:
        return None
    known |= zip(rest, g.evaluate(rest, values, along_draws=True), strict=True)

    def slicing(root: Expr, layout: Axes) -> Callable[[Array], Array]:
        if below(root):
            return RowLoop(root, rows, layout, known, draws, above).run
        whole = laid_out(root.value[None] if root.fixed else known[root], root.axes, (rows, *layout))

        def sliced(positions: Array) -> Array:
            found = (whole[:1] if root.fixed else whole)[:, positions if rows in root.axes else [0]]
            return np.broadcast_to(found, (draws, len(positions), *found.shape[2:]))

        return sliced

    each_root = list(map(slicing, roots, layouts))
    return lambda positions: [evaluate(positions) for evaluate in each_root]


def _by_distinct_data(roots: Sequence[Expr], rows: Axis) -> list[Expr]:
    """Compute each slow step that reads few distinct data once for each, as log-gamma of a count allows."""
    gathered = {}
    for expr in g.walk(roots):
        if expr.axes == (rows,) and expr.op in _SLOW:
            alike, distinct = distinct_rows(g.sources([expr], rows), rows)
            if len(distinct) * _LEAST_REPEATS <= rows.size:
                kinds = Axis(len(distinct), g.Length.GROUPS)
                (once,) = g.select([expr], rows, g.data(distinct, (kinds,)))
                gathered[expr] = g.take(once, {kinds: g.data(alike, (rows,))})
    return g.substitute(roots, gathered) if gathered else list(roots)
