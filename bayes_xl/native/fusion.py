"""Evaluate expressions of rows at thousands of draws, with all the steps for a row fused into one loop.

NumPy would make a pass over memory for each step. The loop runs along the draws, so each row's results lie
together, as the summaries of predictions and of likelihoods read them.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.graph import Axes, Axis, Expr, Op
from bayes_xl.graph.axes import laid_out
from bayes_xl.graph.evaluation import batch_of
from bayes_xl.model.density.collapse import distinct_rows
from bayes_xl.native.builder import Value
from bayes_xl.native.frame import Frame, Position
from bayes_xl.native.instructions import FOREIGN
from bayes_xl.native.loops import Nest
from bayes_xl.native.machine import machine_code
from bayes_xl.native.memory import PADDING
from bayes_xl.native.module import module_text

Array = np.ndarray

_MOST_SHARED = 2**21  # numbers. A larger step for each group is repeated in its rows, to spare memory
_SLOW, _LEAST_REPEATS = {Op.LGAMMA, *FOREIGN}, 16
_SHORT_SUM = 16  # terms, up to which a sum may be repeated too


def fused(
    roots: Sequence[Expr], layouts: Sequence[Axes], values: Mapping[Expr, Array], rows: Axis
) -> g.Slicer | None:
    """Do as `graph.slicer` does, for eight draws or more. Gives None if that would take too much memory.

    What the rows share is computed once, and so is any recursion down them.
    """
    draws, roots = batch_of(values), _by_distinct_data(roots, rows)

    def is_fused(expr: Expr) -> bool:
        if not expr.arguments or (expr.op.across_axes and expr.op not in (Op.GATHER, Op.SPREAD, Op.SUM)):
            return False
        is_cheap = expr.op is not Op.SUM or g.size_of(expr.detail) <= _SHORT_SUM
        return rows in expr.axes or (is_cheap and g.size_of(expr.axes) * draws > _MOST_SHARED)

    nodes = g.walk(roots, lambda expr: expr.arguments if is_fused(expr) else ())
    shared = [expr for expr in nodes if not is_fused(expr) and not expr.fixed]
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
        if is_fused(root):
            return _Loop(root, rows, layout, known, draws).run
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


class _Loop:
    """The code for one expression. `known` has the values of the nodes that it reads, but for the data."""

    def __init__(self, root: Expr, rows: Axis, layout: Axes, known: Mapping[Expr, Array], draws: int) -> None:
        self.frame, self.known = Frame(PADDING), known
        self._shape, code = (*g.shape_of(layout), draws), self.frame.code
        # The function's first array has the number of positions, and then the positions.
        asked, results = Value(code, "%x", "ptr"), Value(code, "%gradient", "ptr")
        self.draws = self.frame.word("draws", "i64", lambda: draws)
        with ExitStack() as loops:
            line = loops.enter_context(code.loop(0, code.load(asked, "i64"))).index
            at = {rows: code.load(code.element(asked, line + 1, "i64"), "i64")}
            for axis in layout:
                at[axis] = loops.enter_context(code.loop(0, self.frame.size(axis))).index
                line = line * self.frame.size(axis) + at[axis]
            draw = loops.enter_context(code.loop(0, self.draws, PADDING)).index
            # The last turn overlaps the one before, so the arrays need no padding.
            last = self.draws - PADDING
            self.draw = code.pure(f"select {draw.test('slt', last)}, {draw}, {last}", "i64")
            found = code.widened(self.value(root, at), "double", PADDING)
            code.store(found, code.element(results, line * self.draws + self.draw))
        self._code = machine_code(module_text(code, code.widened(0.0, "double", 1)), optimised=True)
        self.frame.memory.close({})
        self._workspace = self.frame.memory.workspace({})  # only read, so threads can share it

    def value(self, expr: Expr, at: Position) -> Value:
        """Write the steps of an expression inside the current innermost loop."""
        others: dict[frozenset, _Element] = {}
        found = _Element(self, at, others).read(expr)
        others.clear()  # their circle of references would keep `known` alive
        return found

    def run(self, positions: Array) -> Array:
        """Evaluate the expression as (draws, positions, *layout)."""
        asked = np.concatenate([[len(positions)], positions], dtype=np.int64)
        results = np.empty((1, len(positions), *self._shape))
        self._code.run(asked[None], np.empty(1), results, self._workspace.table.ctypes.data, cost=0)
        return np.moveaxis(results[0], -1, 0)


class _Element(Nest):
    """Writes the steps of expressions at one position along their axes, for a vector of draws."""

    def __init__(self, loop: _Loop, at: Position, others: dict[frozenset, "_Element"]) -> None:
        """`others` has the positions that were visited in the same turn of the innermost loop."""
        super().__init__(loop.frame, (), {}, set())
        self._loop, self._at, self._others, self._lanes = loop, dict(at), others, PADDING

    def read(self, expr: Expr) -> Value:
        for node in () if expr in self._values else g.walk([expr], self._operands):
            if node not in self._values:
                self._values[node] = self._value(node)
        return self._values[expr]

    def _operands(self, expr: Expr) -> Sequence[Expr]:
        """List the arguments that are yet to be computed at this position."""
        is_done = expr in self._values or expr in self._loop.known
        return () if is_done or expr.op in (Op.GATHER, Op.SUM) else expr.arguments

    def _value(self, expr: Expr) -> Value:
        code, loop = self._code, self._loop
        if expr.op is Op.CONST:
            return code.widened(expr.detail, "double", 1)
        if expr.fixed:
            return self._datum(expr, "double")
        if expr in loop.known:
            start = self._frame.word(expr, "ptr", lambda: _contiguous(np.moveaxis(loop.known[expr], 0, -1)))
            return code.load(code.element(start, loop.draws * self._offset(expr) + loop.draw), lanes=PADDING)
        if expr.op is Op.GATHER:
            indices = zip(expr.detail[0], expr.arguments[1:], strict=True)
            at = self._at | {axis: self._datum(index, "i64") for axis, index in indices}
            element = self._others.setdefault(frozenset(at.items()), _Element(loop, at, self._others))
            return element.read(expr.arguments[0])
        if expr.op is Op.SUM:
            return self._sum(expr.arguments[0], expr.detail, self._at, code.widened(0.0, "double", PADDING))
        return self._compute(expr)

    def _sum(self, term: Expr, axes: Axes, at: Position, before: Value) -> Value:
        if not axes:
            return before + self._loop.value(term, at)
        with self._code.loop(0, self._frame.size(axes[0])) as loop:
            total = loop.carry(before)
            loop.update(total, self._sum(term, axes[1:], {**at, axes[0]: loop.index}, total))
        return total

    def _datum(self, expr: Expr, kind: str) -> Value:
        dtype = np.int64 if kind == "i64" else np.float64
        start = self._frame.word((expr, kind), "ptr", lambda: _contiguous(expr.value, dtype))
        return self._code.load_constant(self._code.element(start, self._offset(expr), kind), kind)

    def _offset(self, expr: Expr) -> Value:
        offset = self._code.widened(0, "i64", 1)
        for axis in expr.axes:
            offset = offset * self._frame.size(axis) + self._at[axis]
        return offset


def _contiguous(array: Array, dtype: type = np.float64) -> Array:
    return np.require(array, dtype, ["C", "A", "E"])
