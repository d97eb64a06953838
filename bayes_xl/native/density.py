"""A compiled log density."""

import functools
import threading
from typing import NamedTuple

import numpy as np

from bayes_xl import graph as g
from bayes_xl.model import Objective
from bayes_xl.native.chunks import pad_columns, run_in_chunks, separable_rows
from bayes_xl.native.machine import machine_code
from bayes_xl.native.memory import Workspace
from bayes_xl.native.module import write_module

_UNOPTIMISED_COST = 2_000_000  # above this, a few hundred calls repay optimising
_UNOPTIMISED_CHARACTERS = 200_000  # such code keeps every value on the stack, which is small on Windows
_CHUNKED_COST, _CHUNKED_POINTS, _CHUNKED_SIZE = 20_000_000, 4, 500  # each chunk has a call's overheads


class _ThreadMemory(NamedTuple):
    """What one thread's calls use. Finding an array's address takes longer than a small model's gradient."""

    workspace: Workspace
    x: np.ndarray
    gradient: np.ndarray
    addresses: tuple[int, int, int]  # of x, the gradient and the table


class Density:
    """A function of one flat vector. NaN or -inf means that the point is outside the support.

    `address` is that of `double f(double* x, double* gradient, int64* table)`, where `table` comes from a
    workspace that no other thread is using.
    """

    def __init__(self, objective: Objective, gradient: bool, few_calls: bool) -> None:
        key = gradient, few_calls
        if key not in objective.compiled:
            pad_columns(objective.value)
            slopes = g.gradient(objective.value, objective.variables) if gradient else []
            parts = [
                (slope, each.detail[1]) for slope, each in zip(slopes, objective.variables, strict=False)
            ]
            objective.compiled[key] = write_module(objective.value, objective.variables, parts, few_calls)
        self.source, self._memory, self.cost = objective.compiled[key]
        is_small = self.cost < _UNOPTIMISED_COST and len(self.source) < _UNOPTIMISED_CHARACTERS
        self._code = machine_code(self.source, optimised=not (few_calls and is_small))
        self.size = sum(g.size_of(variable.axes) for variable in objective.variables)
        self.address: int = self._code.address
        self._value, self._held = objective.value, objective.held
        self._has_gradient = gradient
        self._per_thread = threading.local()

    def workspace(self) -> Workspace:
        workspace: Workspace = self._memory.workspace(self._held)
        return workspace

    @property
    def table(self) -> np.ndarray:
        """The table of the calling thread's own workspace."""
        return self._own.workspace.table

    @property
    def _own(self) -> _ThreadMemory:
        if not hasattr(self._per_thread, "memory"):
            workspace, x, gradient = (
                self.workspace(),
                np.empty(self.size),
                np.empty(self.size * self._has_gradient),
            )
            addresses = (x.ctypes.data, gradient.ctypes.data, workspace.table.ctypes.data)
            self._per_thread.memory = _ThreadMemory(workspace, x, gradient, addresses)
        memory: _ThreadMemory = self._per_thread.memory
        return memory

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """Give the value at one point, and the gradient if it was compiled."""
        own = self._own
        own.x[:] = x
        return self._code.call(*own.addresses), own.gradient.copy()

    def many(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The value at each row of `points`, and the gradients if they were compiled."""
        points = np.ascontiguousarray(points, dtype=float)
        if points.ndim != 2 or points.shape[1] != self.size:
            raise ValueError(f"expected points of {self.size} numbers, not an array shaped {points.shape}")
        if len(points) >= _CHUNKED_POINTS and (rows := self._chunked_rows):
            found = run_in_chunks(
                self._code,
                points,
                lambda: self._memory.chunk_tables(self.table, rows),
                self.cost,
                self._has_gradient,
            )
            return found[:, 0], found[:, 1:] if self._has_gradient else None
        values = np.empty(len(points))
        gradients = np.empty_like(points) if self._has_gradient else None
        self._code.run(points, values, gradients, self._own.addresses[2], self.cost)
        return values, gradients

    @functools.cached_property
    def _chunked_rows(self) -> g.Axis | None:
        return (
            separable_rows(self._value) if self.cost > _CHUNKED_COST and self.size < _CHUNKED_SIZE else None
        )


def compile_density(objective: Objective, gradient: bool = True, few_calls: bool = False) -> Density:
    """Compile an objective. Code is cached by structure, of which data and sizes are no part."""
    return Density(objective, gradient, few_calls)
