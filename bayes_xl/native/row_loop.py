"""The machine code that evaluates an expression in some of the rows, for one vector of draws at a time."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axes, Axis, Expr, Op
from bayes_xl.native.builder import Value
from bayes_xl.native.frame import Frame, Position
from bayes_xl.native.loops import Nest
from bayes_xl.native.machine import machine_code
from bayes_xl.native.memory import PADDING
from bayes_xl.native.module import module_text

Array = np.ndarray


class RowLoop:
    """The code for one expression. `known` has the values of the nodes that it reads, but for the data.

    Each thread runs any other scans down the rows for itself, and keeps their latest rows in a ring.
    """

    def __init__(
        self, root: Expr, rows: Axis, layout: Axes, known: Mapping[Expr, Array], draws: int, look_back: int
    ) -> None:
        self.frame, self.known, self._rows = Frame(PADDING), known, rows
        self._shape, code = (*g.shape_of(layout), draws), self.frame.code
        self._ring, self._per_thread = Axis(1 << look_back.bit_length()), threading.local()
        self._scans: dict[Expr, int] = {}  # where each starts in the ring's memory
        self._ring_numbers = 0
        for expr in g.walk([root], lambda expr: () if expr in known else expr.arguments):
            if expr.op is Op.SCAN and expr not in known:
                self._scans[expr] = self._ring_numbers
                self._ring_numbers += g.size_of(expr.axes) // rows.size * self._ring.size * draws
        # The function's first array has the number of positions, the rows scanned so far, the ring's
        # address, and then the positions.
        asked, results = Value(code, "%x", "ptr"), Value(code, "%gradient", "ptr")
        count, start, address = (code.load(code.element(asked, at, "i64"), "i64") for at in range(3))
        self._memory, self._draws = (
            address.cast("inttoptr", "ptr"),
            self.frame.word("draws", "i64", lambda: draws),
        )
        with code.loop(0, count) as positions:
            row, line = code.load(code.element(asked, positions.index + 3, "i64"), "i64"), positions.index
            if self._scans:
                scanned = positions.carry(start)
                with code.loop(scanned, row + 1) as walk:
                    for scan in self._scans:
                        self._write_step(scan, walk.index)
                positions.update(scanned, row + 1)
            with self._loops(layout, row) as at:
                for axis in layout:
                    line = line * self.frame.size(axis) + at[axis]
                self._store(self.value(root, at), self.address(results, line))
        self._code = machine_code(module_text(code, code.widened(0.0, "double", 1)), optimised=True)
        self.frame.memory.close({})
        self._workspace = self.frame.memory.workspace({})  # only read, so threads can share it

    @contextmanager
    def _loops(self, axes: Axes, row: Value) -> Iterator[Position]:
        """Loop over some axes within a row, and innermost over the draws."""
        code, at = self.frame.code, {self._rows: row}
        with ExitStack() as loops:
            for axis in axes:
                at[axis] = loops.enter_context(code.loop(0, self.frame.size(axis))).index
            draw = loops.enter_context(code.loop(0, self._draws, PADDING)).index
            # The last turn overlaps the one before, so the arrays need no padding.
            last = self._draws - PADDING
            self._draw = code.pure(f"select {draw.test('slt', last)}, {draw}, {last}", "i64")
            yield at

    def address(self, array: Value, element: Value) -> Value:
        """Find the current draws of an array's element."""
        return self.frame.code.element(array, element * self._draws + self._draw)

    def _store(self, value: Value, address: Value) -> None:
        self.frame.code.store(self.frame.code.widened(value, "double", PADDING), address)

    def offset(self, axes: Axes, at: Position) -> Value:
        offset = self.frame.code.widened(0, "i64", 1)
        for axis in axes:
            offset = offset * self.frame.size(axis) + at[axis]
        return offset

    def in_ring(self, scan: Expr, at: Position) -> Value:
        """Find the address of a scan's element in one of the latest rows."""
        first = self.frame.word((scan, "ring"), "i64", lambda: self._scans[scan])
        place = at[self._rows] & (self.frame.size(self._ring) - 1)
        offset = self.offset((self._ring, *g.without(scan.axes, [self._rows])), {**at, self._ring: place})
        return self.address(self.frame.code.element(self._memory, first), offset)

    def _write_step(self, scan: Expr, row: Value) -> None:
        code, recursion = self.frame.code, scan.detail
        given = dict(zip(recursion.inputs, scan.arguments, strict=True))
        with self._loops(g.without(scan.axes, [recursion.slots, self._rows]), row) as at:
            step = _Element(self, at, {})
            step.values |= {each: self.value(argument, at) for each, argument in given.items()}
            slots = [{**at, recursion.slots: code.widened(k, "i64", 1)} for k in range(len(recursion.states))]
            for state, slot in zip(recursion.states, slots, strict=True):
                source = step.datum(given[state.source], "i64")
                before = code.load(self.in_ring(scan, slot | {self._rows: source}), lanes=PADDING)
                step.values[state.before] = source.test("slt", 0).choose(step.read(state.first), before)
            for state, slot in zip(recursion.states, slots, strict=True):
                self._store(step.read(state.update), self.in_ring(scan, slot))

    def value(self, expr: Expr, at: Position) -> Value:
        """Write the steps of an expression inside the current innermost loop."""
        others: dict[frozenset, _Element] = {}
        found = _Element(self, at, others).read(expr)
        others.clear()  # their circle of references would keep `known` alive
        return found

    def run(self, positions: Array) -> Array:
        """Evaluate the expression as (draws, positions, *layout)."""
        if self._scans and (np.diff(positions) < 0).any():
            return self.run(ordered := np.unique(positions))[:, np.searchsorted(ordered, positions)]
        own = self._per_thread
        if not hasattr(own, "ring") or positions.min(initial=own.scanned) + 1 < own.scanned:
            own.ring, own.scanned = np.zeros(self._ring_numbers), 0
        asked = np.concatenate(
            [[len(positions), own.scanned, own.ring.ctypes.data], positions], dtype=np.int64
        )
        results = np.empty((1, len(positions), *self._shape))
        self._code.run(asked[None], np.empty(1), results, self._workspace.table.ctypes.data, cost=0)
        own.scanned = positions.max(initial=own.scanned - 1) + 1
        return np.moveaxis(results[0], -1, 0)


class _Element(Nest):
    """Writes the steps of expressions at one position along their axes, for a vector of draws."""

    def __init__(self, loop: RowLoop, at: Position, others: dict[frozenset, "_Element"]) -> None:
        """`others` has the positions that were visited in the same turn of the innermost loop."""
        super().__init__(loop.frame, (), {}, set())
        self._loop, self._at, self._others, self._lanes = loop, dict(at), others, PADDING
        self.values = self._values

    def read(self, expr: Expr) -> Value:
        for node in () if expr in self._values else g.walk([expr], self._operands):
            if node not in self._values:
                self._values[node] = self._value(node)
        return self._values[expr]

    def _operands(self, expr: Expr) -> Sequence[Expr]:
        """List the arguments that are yet to be computed at this position."""
        is_done = expr in self._values or expr in self._loop.known
        return () if is_done or expr.op in (Op.GATHER, Op.SUM, Op.SCAN) else expr.arguments

    def _value(self, expr: Expr) -> Value:
        code, loop = self._code, self._loop
        if expr.op is Op.CONST:
            return code.widened(expr.detail, "double", 1)
        if expr.fixed:
            return self.datum(expr, "double")
        if expr in loop.known:
            start = self._frame.word(expr, "ptr", lambda: _contiguous(np.moveaxis(loop.known[expr], 0, -1)))
            return code.load(loop.address(start, loop.offset(expr.axes, self._at)), lanes=PADDING)
        if expr.op is Op.SCAN:
            return code.load(loop.in_ring(expr, self._at), lanes=PADDING)
        if expr.op is Op.GATHER:
            indices = zip(expr.detail[0], expr.arguments[1:], strict=True)
            at = self._at | {axis: self.datum(index, "i64") for axis, index in indices}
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

    def datum(self, expr: Expr, kind: str) -> Value:
        dtype = np.int64 if kind == "i64" else np.float64
        start = self._frame.word((expr, kind), "ptr", lambda: _contiguous(expr.value, dtype))
        return self._code.load_constant(
            self._code.element(start, self._loop.offset(expr.axes, self._at), kind), kind
        )


def _contiguous(array: Array, dtype: type = np.float64) -> Array:
    return np.require(array, dtype, ["C", "A", "E"])
