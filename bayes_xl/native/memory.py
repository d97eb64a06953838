"""Where generated code finds its numbers.

The code knows only positions in a table of 64-bit words, which hold sizes and addresses. Data are shared
by all threads. Everything that a call writes lies in an arena, of which each thread has its own.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from weakref import WeakKeyDictionary

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axes, Axis, Expr, Op
from bayes_xl.graph.numeric import positions
from bayes_xl.model.density import runs

PADDING = 8  # an array's last dimension is a multiple of this, so vector loops need no remainder
_CHUNK_BYTES = 400_000  # of data, which then stay in a core's own cache

_padded_data: WeakKeyDictionary[Expr, np.ndarray] = WeakKeyDictionary()  # shared by a model's functions


def padded(size: int) -> int:
    return -(-size // PADDING) * PADDING


def _padded_shape(axes: Axes) -> tuple[int, ...]:
    return (*g.shape_of(axes[:-1]), padded(axes[-1].size)) if axes else ()


def _room(axes: Axes) -> int:
    """The numbers that an array takes up, with a spare place for the lanes past an axis's end."""
    return math.prod(_padded_shape(axes)) + PADDING


def aligned(size: int, dtype: type = np.float64) -> np.ndarray:
    """Zeros that start a cache line."""
    block: np.ndarray = np.zeros(size + 64, dtype)
    skip = -block.ctypes.data % 64 // block.itemsize
    return block[skip : skip + size]


def _pad(values: np.ndarray, axes: Axes, dtype: type, filler: np.ndarray | int) -> np.ndarray:
    shape = _padded_shape(axes)
    block = aligned(_room(axes), dtype)
    view = block[: math.prod(shape)].reshape(shape)
    view[..., : axes[-1].size] = values
    view[..., axes[-1].size :] = filler
    return block


def padded_data(expr: Expr) -> np.ndarray:
    """Give a data node's numbers as generated code reads them."""
    if expr not in _padded_data:
        # Spare lanes repeat the last element, so they compute nothing stranger than real ones do.
        filler = expr.value[..., -1:] if expr.axes[-1].size else 0
        _padded_data[expr] = _pad(expr.value, expr.axes, np.float64, filler)
        if len(expr.axes) == 1 and expr.value.dtype == float:  # a long column is then held only once
            expr.detail = _padded_data[expr][: expr.axes[0].size]
    return _padded_data[expr]


def _flat_offsets(axes: Axes, along: list[np.ndarray]) -> np.ndarray:
    offsets = np.zeros((), np.int64)
    for size, position in zip(_padded_shape(axes), along, strict=True):
        offsets = offsets * size + position
    return offsets


def _are_runs(offsets: np.ndarray) -> bool:
    if offsets.size < runs.LEAST_ROWS or offsets.size % runs.RUN:
        return False
    return bool((offsets.reshape(-1, runs.RUN) == offsets[:: runs.RUN, None]).all())


class Workspace:
    """One thread's memory. `table` is the third argument of the generated function."""

    def __init__(self, table: np.ndarray, arena: np.ndarray, memory: "Memory") -> None:
        self.table = table
        self._keep_alive = (arena, memory)


class Memory:
    """Hands out places while code is written, and makes workspaces afterwards."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, int] = {}
        self._words: list[int] = []
        self._shared: list[np.ndarray] = []
        self._scalars: dict[Expr, int] = {}  # the arena starts with these, at offsets known to the code
        self._arrays: dict[Expr, int] = {}  # offsets into the arena, once `close` has run
        self._into_arena: dict[int, int] = {}  # slot: offset
        self._arena_size = 0
        self._runs: set[int] = set()  # slots of offsets that are equal within each run of rows
        self._data: dict[int, tuple[Axes, int]] = {}  # slot: the axes of its array, and the bytes of a number

    def slot(self, key: Hashable, make: Callable[[], int | np.ndarray] = int) -> int:
        """The table position for `key`. It holds the number that `make` gives, or its array's address."""
        if key not in self._slots:
            self._slots[key] = len(self._words)
            self._words.append(0)
            self._fill(key, make())
        return self._slots[key]

    def _fill(self, key: Hashable, content: int | np.ndarray) -> None:
        if isinstance(content, np.ndarray):
            self._shared.append(content)
            content = content.ctypes.data
        self._words[self._slots[key]] = content

    def scalar(self, expr: Expr) -> int:
        return self._scalars.setdefault(expr, len(self._scalars))

    def array(self, expr: Expr) -> int:
        if not expr.fixed:
            self._arrays.setdefault(expr, 0)
            return self.slot(expr)
        slot = self.slot(expr, lambda: padded_data(expr))
        self._data[slot] = expr.axes, 8
        return slot

    def offsets(self, expr: Expr) -> int:
        """For each element that a gather makes or a scatter takes, its place in the indexed array."""
        indexed, over = expr.arguments[0].axes, expr.axes
        if expr.op is Op.SCATTER:
            indexed, over = over, indexed

        key = (indexed, expr.detail[0], expr.arguments[1:])

        def make() -> np.ndarray:
            along = positions(indexed, expr, [index.value for index in expr.arguments[1:]], over)
            offsets = _flat_offsets(indexed, along)
            if len(over) == 1 and _are_runs(offsets):
                self._runs.add(self._slots[key])
            return (
                _pad(offsets, over, np.int32, _room(indexed) - 1) if over else offsets.astype(np.int32)[None]
            )

        slot = self.slot(key, make)
        self._data[slot] = over, 4
        return slot

    def is_in_runs(self, expr: Expr) -> bool:
        """Say whether all the lanes of a gather or a scatter have one place, in every turn of its loop."""
        return self.offsets(expr) in self._runs

    def close(self, transfers: dict[str, list[tuple[Expr, Axes]]]) -> None:
        """Lay out the arena, with the arrays that start at 0 together, and fill the slots that depend on it.

        The slot of each transfer gets the arena offsets of its arrays' elements, end to end.
        """
        for key, parts in transfers.items():
            self.slot(key)
            for expr, _ in parts:
                self.array(expr) if expr.axes else self.scalar(expr)
        sums = [expr for expr in self._arrays if expr.op.accumulates]
        self._arena_size = padded(len(self._scalars))
        self._into_arena[self.slot("arena")] = 0
        self._into_arena[self.slot("sums")] = self._arena_size
        self.slot("sums size")
        self._fill("sums size", sum(_room(expr.axes) for expr in sums))
        for expr in dict.fromkeys([*sums, *self._arrays]):
            self._arrays[expr] = self._into_arena[self._slots[expr]] = self._arena_size
            self._arena_size += _room(expr.axes)
        for key, parts in transfers.items():
            offsets = [self._element_offsets(*part) for part in parts]
            self._fill(key, np.concatenate([*offsets, [0]]).astype(np.int32))

    def _element_offsets(self, expr: Expr, order: Axes) -> np.ndarray:
        if not expr.axes:
            return np.array([self._scalars[expr]])
        along = [g.aligned(np.arange(axis.size), (axis,), order) for axis in expr.axes]
        return self._arrays[expr] + _flat_offsets(expr.axes, along).ravel()

    def workspace(self, held: Mapping[Expr, np.ndarray]) -> Workspace:
        """Make one thread's memory, in which the variables `held` keep the given values."""
        arena = aligned(self._arena_size)
        arena[: len(self._scalars)] = [expr.value if expr.fixed else 0 for expr in self._scalars]
        for variable, values in held.items():
            if variable in self._scalars or variable in self._arrays:
                arena[self._element_offsets(variable, variable.detail[1])] = np.ravel(values)
        table = np.array(self._words, np.int64)
        for slot, offset in self._into_arena.items():
            table[slot] = arena.ctypes.data + offset * arena.itemsize
        return Workspace(table, arena, self)

    def chunk_tables(self, table: np.ndarray, rows: Axis) -> np.ndarray:
        """Copy a workspace's table: once with no rows, and then for each chunk of them."""
        steps = np.zeros_like(table)  # how far each address moves for one row
        for slot, (axes, width) in self._data.items():
            steps[slot] = width * (axes == (rows,))
        length = padded(_CHUNK_BYTES // max(int(steps.sum()), 8))
        firsts = np.array([0, *range(0, rows.size, length)])
        tables = table + firsts[:, None] * steps
        tables[:, self._slots[rows]] = [0, *np.minimum(length, rows.size - firsts[1:])]
        return tables
