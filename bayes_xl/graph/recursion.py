"""The step of a scan, as expressions in single numbers, and its loop in NumPy."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bayes_xl import progress
from bayes_xl.graph.axes import Axis, aligned, shape_of, size_of, union, without
from bayes_xl.graph.expr import Expr, node, walk
from bayes_xl.graph.ops import Op
from bayes_xl.immutable import immutable

_TURNS_WHEN_REPEATED = 30  # about how often a repeated step is taken at one row
_ONE_OF_MANY_BLOCKS = 2**17  # numbers. A scan so large is usually run again, for the next block of draws
_USUAL_DRAWS = 4000
_SLOWER_THAN_COMPILING = 20_000  # calls of NumPy


@immutable
class State:
    """One number that a scan passes from row to row."""

    before: Expr  # the variable that stands for its value in the source row
    update: Expr  # its value in this row
    source: Expr  # the input that gives the source row, or -1 where there is none
    first: Expr  # the input or constant that `before` is where there is no source row
    adjacent: bool  # whether the source row, if any, is always the one visited last


@immutable(eq=False)
class Recursion:
    """What a scan does at each row. Its expressions are scalar and elementwise.

    The scan's result holds each state's update, along `slots` if there are several. Any other axis of the
    result holds recursions that run side by side.
    """

    rows: Axis
    slots: Axis
    inputs: tuple[Expr, ...]  # the variables that stand for one element of each of the scan's arguments
    states: tuple[State, ...]
    backward: bool = False
    until: Expr | None = None  # if given, the step is repeated on its own updates until this is true

    # `native` sets this. It gives the result of a scan node from its arguments' values, in machine code.
    compiled_evaluation: ClassVar[Callable[[Expr, Sequence[np.ndarray]], np.ndarray] | None] = None

    def over(self, arguments: Sequence[Expr], side_by_side: Sequence[Axis] = ()) -> Expr:
        """The scan node that runs this recursion on `arguments`."""
        own = (self.slots, self.rows) if len(self.states) > 1 else (self.rows,)
        axes = union([*((axis,) for axis in (*own, *side_by_side)), *(each.axes for each in arguments)])
        return node(Op.SCAN, *arguments, axes=axes, detail=self)

    @cached_property
    def nodes(self) -> list[Expr]:
        """The nodes that one step computes, each after its arguments."""
        roots = [*(state.update for state in self.states), *([self.until] if self.until else [])]
        return [expr for expr in walk(roots) if expr.arguments]

    @property
    def operations(self) -> int:
        """About how many operations the scan takes at each row."""
        return (len(self.nodes) + len(self.states)) * (_TURNS_WHEN_REPEATED if self.until else 1)

    def evaluate(self, expr: Expr, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """Compute a scan node from its arguments' values, in machine code if the loop is long."""
        compiled = Recursion.compiled_evaluation
        batch = max(map(len, arrays))
        runs = max(_USUAL_DRAWS // batch, 1) if batch * size_of(expr.axes) > _ONE_OF_MANY_BLOCKS else 1
        if compiled and runs * self.rows.size * self.operations > _SLOWER_THAN_COMPILING:
            return compiled(expr, arrays)
        return self._in_numpy(expr, arrays)

    def _in_numpy(self, expr: Expr, arrays: Sequence[np.ndarray]) -> np.ndarray:
        count, others = self.rows.size, without(expr.axes, [self.slots, self.rows])
        by_row = {}  # each input as (rows, batch, *others)
        for each, argument, array in zip(self.inputs, expr.arguments, arrays, strict=True):
            array = aligned(array, argument.axes, (self.rows, *others)).swapaxes(0, 1)
            by_row[each] = np.broadcast_to(array, (count, *array.shape[1:]))
        sources = [by_row[state.source].ravel().astype(int).tolist() for state in self.states]
        result = np.empty((len(self.states), count, max(map(len, arrays)), *shape_of(others)))
        leaves = walk([each for state in self.states for each in (state.update, state.first)] + self.nodes)
        known: dict[Expr, Any] = {leaf: leaf.value for leaf in leaves if leaf.fixed}
        for row in reversed(range(count)) if self.backward else range(count):
            progress.check()
            for each, array in by_row.items():
                known[each] = array[row]
            for state, source, values in zip(self.states, sources, result, strict=True):
                known[state.before] = known[state.first] if source[row] < 0 else values[source[row]]
            for values, update in zip(result, self._step(known), strict=True):
                values[row] = update
        if len(self.states) == 1:
            return aligned(result[0].swapaxes(0, 1), (self.rows, *others), expr.axes)
        return aligned(np.moveaxis(result, 2, 0), (self.slots, self.rows, *others), expr.axes)

    def _step(self, known: dict[Expr, Any]) -> list[Any]:
        finished: Any = False
        while True:
            for expr in self.nodes:
                known[expr] = expr.op.function(*[known[argument] for argument in expr.arguments])
            if self.until is None:
                return [known[state.update] for state in self.states]
            updates = [np.where(finished, known[state.before], known[state.update]) for state in self.states]
            finished = finished | (known[self.until] != 0)
            if np.all(finished):
                return updates
            known.update(zip((state.before for state in self.states), updates, strict=True))
