"""Machine code for a sparse Cholesky factor whose pattern is fixed, on several matrices at once.

Each number is a vector with a lane for each matrix, so an array is shaped (numbers, lanes). The three
functions have the signature of a `Density`, and the pattern reaches them through the table. Their loops run
over flat lists, since a loop over each short column would spend its time on mispredicted branches.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from bayes_xl.native import kernels
from bayes_xl.native.builder import Builder, Loop, Number, Value
from bayes_xl.native.machine import MachineCode, machine_code
from bayes_xl.native.memory import PADDING
from bayes_xl.native.module import module_text

Array = np.ndarray


class Pattern(NamedTuple):
    """The work of a factorisation, as flat lists of int32.

    A factor's entries are its diagonal, and then those below it, column by column. A *stage* is a run of
    columns that don't depend on one another.
    """

    rows: Array  # of each entry
    columns: Array
    # An update subtracts the product of two entries from a third.
    firsts: Array
    seconds: Array
    targets: Array
    # Where each stage starts, and then where the last ends.
    stage_columns: Array
    stage_entries: Array
    stage_updates: Array


class _Assembly(NamedTuple):
    """Terms that each add a weight times a coefficient to a slot. The first ones fill each slot in turn."""

    slots: Array
    coefficients: Array
    weights: Array

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        lengths = np.diff(matrix.indptr)
        leading = np.where(lengths > 0, matrix.indptr[:-1], matrix.nnz)
        further = np.delete(np.arange(matrix.nnz), leading[lengths > 0])
        slots = np.concatenate(
            [np.arange(len(lengths)), np.repeat(np.arange(len(lengths)), lengths)[further]]
        )
        terms = np.concatenate([leading, further])
        coefficients, weights = (np.append(array, 0)[terms] for array in (matrix.indices, matrix.data))
        return cls(slots.astype(np.int32), coefficients.astype(np.int32), weights.astype(float))


_ARRAYS = (*Pattern._fields, *_Assembly._fields)
_SIZES = ("size", "entries", "stages", "assembled", "terms")


class SparseCholesky:
    """Factorises matrices that are weighted sums of known ones, and solves with the factors.

    `assembly` is a SciPy CSR matrix with a column for each coefficient. Its first rows give the pattern's
    entries. Any further rows are assembled too, and left as they are.
    """

    def __init__(self, pattern: Pattern, assembly: sparse.csr_array) -> None:
        terms = _Assembly.of(assembly)
        self._arrays = (*pattern, *terms)
        stages = len(pattern.stage_columns) - 1
        sizes = (pattern.stage_columns[-1], len(pattern.rows), stages, assembly.shape[0], len(terms.slots))
        self.table = np.array([*(array.ctypes.data for array in self._arrays), *sizes], np.int64)
        self.length = assembly.shape[0] + 1  # of a factor's array

    @staticmethod
    def addresses(lanes: int) -> tuple[int, ...]:
        """Give the addresses of the code to factorise, to solve, and to solve with the transpose."""
        return tuple(_compiled(write, lanes).address for write in _FUNCTIONS)

    def factorise(self, coefficients: Array, factor: Array) -> None:
        """Fill `factor` with L, then the further rows, and last -log det L.

        That last is not finite unless the matrix is positive definite. L's diagonal is stored inverted, and
        the rest of each column is divided by it.
        """
        self._call(_factorise, coefficients, factor)

    def solve(self, factor: Array, vector: Array, transposed: bool = False) -> None:
        """Multiply `vector` in place by the inverse of L, or of its transpose."""
        self._call(_solve_transposed if transposed else _solve, factor, vector)

    def _call(self, write: Callable[["_Writer"], None], source: Array, result: Array) -> None:
        assert all(a.flags.c_contiguous and a.shape[1] == result.shape[1] for a in (source, result))
        code, point = _compiled(write, result.shape[1]), source.reshape(1, -1)
        code.run(point, np.empty(1), result.reshape(1, -1), self.table.ctypes.data, cost=0)


class _Writer:
    """The instructions that reach a function's two arrays and its table."""

    def __init__(self, lanes: int) -> None:
        self.code, self.lanes = Builder(), lanes
        self.source, self.result, table = (
            Value(self.code, f"%{n}", "ptr") for n in ("x", "gradient", "table")
        )
        self.words = {
            name: self.code.load_constant(
                self.code.element(table, at, "i64"), "i64" if name in _SIZES else "ptr"
            )
            for at, name in enumerate((*_ARRAYS, *_SIZES))
        }

    def index(self, name: str, at: Number) -> Value:
        """Read an element of one of the table's integer arrays."""
        address = self.code.element(self.words[name], at, "i32")
        return self.code.load_constant(address, "i32").cast("zext", "i64")

    def get(self, array: Value, at: Value) -> Value:
        return self.code.load(self.code.element(array, at * self.lanes), lanes=self.lanes)

    def put(self, at: Value, value: Value) -> None:
        self.code.store(value, self.code.element(self.result, at * self.lanes))

    def stage(self, name: str, number: Value) -> AbstractContextManager[Loop]:
        """Loop over one stage's columns, entries or updates."""
        return self.code.loop(*self.stage_ends(name, number))

    def stage_ends(self, name: str, number: Value) -> tuple[Value, Value]:
        return self.index(f"stage_{name}", number), self.index(f"stage_{name}", number + 1)

    def diagonal(self, start: Value, stop: Value) -> Iterator[tuple[Loop, Value, int]]:
        """Write loops over part of the result's diagonal. With one lane, most of it goes in whole vectors.

        Each gives its loop, the address of its numbers and how many those are.
        """
        if self.lanes == 1:
            middle = stop - ((stop - start) & (PADDING - 1))
            with self.code.loop(start, middle, PADDING) as loop:
                yield loop, self.code.element(self.result, loop.index), PADDING
            start = middle
        with self.code.loop(start, stop) as loop:
            yield loop, self.code.element(self.result, loop.index * self.lanes), self.lanes


@functools.cache
def _compiled(write: Callable[[_Writer], None], lanes: int) -> MachineCode:
    writer = _Writer(lanes)
    write(writer)
    return machine_code(module_text(writer.code, writer.code.widened(0.0, "double", 1)), True)


def _assemble(w: _Writer) -> None:
    def term(at: Value) -> Value:
        weight = w.code.load_constant(w.code.element(w.words["weights"], at), "double")
        return w.get(w.source, w.index("coefficients", at)) * weight

    with w.code.loop(0, w.words["assembled"]) as leading:
        w.put(leading.index, term(leading.index))
    with w.code.loop(w.words["assembled"], w.words["terms"]) as further:
        slot = w.index("slots", further.index)
        w.put(slot, w.get(w.result, slot) + term(further.index))


def _factorise(w: _Writer) -> None:
    code, factor = w.code, w.result

    def divide_columns(stage: Value) -> None:
        with w.stage("entries", stage) as entry:
            w.put(entry.index, w.get(factor, entry.index) * w.get(factor, w.index("columns", entry.index)))

    _assemble(w)
    with code.loop(0, w.words["stages"]) as stage:
        for _, address, lanes in w.diagonal(*w.stage_ends("columns", stage.index)):
            code.store(1 / code.load(address, lanes=lanes).intrinsic("sqrt"), address)
        divide_columns(stage.index)
        with w.stage("updates", stage.index) as update:
            first, second, target = (w.index(name, update.index) for name in ("firsts", "seconds", "targets"))
            w.put(target, w.get(factor, target) - w.get(factor, first) * w.get(factor, second))
        divide_columns(stage.index)
    sums = []
    for loop, address, lanes in w.diagonal(code.widened(0, "i64", 1), w.words["size"]):
        sums.append(loop.carry(code.widened(0.0, "double", lanes)))
        loop.update(sums[-1], sums[-1] + kernels.log(code.load(address, lanes=lanes)))
    w.put(w.words["assembled"], sums[0] if w.lanes > 1 else sums[0].lanes_summed() + sums[1])


def _solve(w: _Writer) -> None:
    with w.code.loop(w.words["size"], w.words["entries"]) as entry:
        _subtract(w, entry.index, "rows", "columns")
    _divide(w)


def _solve_transposed(w: _Writer) -> None:
    _divide(w)
    with w.code.loop(w.words["size"], w.words["entries"]) as entry:
        _subtract(w, w.words["entries"] + w.words["size"] - 1 - entry.index, "columns", "rows")


def _subtract(w: _Writer, entry: Value, onto: str, times: str) -> None:
    target, solved = w.index(onto, entry), w.get(w.result, w.index(times, entry))
    w.put(target, w.get(w.result, target) - w.get(w.source, entry) * solved)


def _divide(w: _Writer) -> None:
    code = w.code
    for loop, address, lanes in w.diagonal(code.widened(0, "i64", 1), w.words["size"]):
        inverse = code.load(code.element(w.source, loop.index * w.lanes), lanes=lanes)
        code.store(code.load(address, lanes=lanes) * inverse, address)


_FUNCTIONS = (_factorise, _solve, _solve_transposed)
