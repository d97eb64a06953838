"""From LLVM IR to machine code for this processor, with a cache."""

import ctypes
import os
import threading
from functools import lru_cache

import llvmlite.binding as llvm
import numpy as np

from bayes_xl import progress

_POINTER, _COUNT = ctypes.c_void_p, ctypes.c_int64
_ONE = ctypes.CFUNCTYPE(ctypes.c_double, _POINTER, _POINTER, _POINTER)
_MANY = ctypes.CFUNCTYPE(None, _COUNT, _COUNT, _COUNT, _POINTER, _POINTER, _POINTER, _POINTER)
_OPERATIONS_BETWEEN_CHECKS = 200_000_000  # a few hundredths of a second
_lock = threading.Lock()


def target_machine(portable: bool, effort: int) -> llvm.TargetMachine:
    """Make a code generator for this processor, or for its architecture. `effort` is from 0 to 3."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu="" if portable else llvm.get_host_cpu_name(),
        features="" if portable else llvm.get_host_cpu_features().flatten(),
        opt=effort,
        jit=True,
    )


class MachineCode:
    """The functions of one module, which live as long as this object. Calls release the GIL."""

    def __init__(self, text: str, portable: bool, optimised: bool) -> None:
        # The IR comes vectorised and free of repeats, so it needs no optimiser, only the code generator.
        machine = target_machine(portable, 1 if optimised else 0)
        self._context = llvm.create_context()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(text, self._context), machine)
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address("density")
        self._one = _ONE(self.address)
        self._many = _MANY(self._engine.get_function_address("many"))

    def call(self, x: int, gradient: int, table: int) -> float:
        """Call the function once, with the addresses of its arrays."""
        progress.check()
        value: float = self._one(x, gradient, table)
        return value

    def run(
        self, points: np.ndarray, values: np.ndarray, results: np.ndarray | None, table: int, cost: int
    ) -> None:
        """Call the function on each row of `points`, filling a row of `values` and of `results`."""
        step = max(_OPERATIONS_BETWEEN_CHECKS // (cost + 1), 1)
        for first in range(0, len(points), step):
            progress.check()
            block = points[first : first + step]
            width, address = (0, None) if results is None else (results.shape[1], results[first:].ctypes.data)
            self._many(*block.shape, width, block.ctypes.data, values[first:].ctypes.data, address, table)

    def __del__(self) -> None:
        self.__dict__.pop("_engine", None)  # before the context that its module lives in


_compiled = lru_cache(maxsize=128)(MachineCode)


def machine_code(text: str, optimised: bool) -> MachineCode:
    """Compile a module, or find it in the cache. Optimising doubles compile time and halves run time.

    BAYES_XL_PORTABLE=1 keeps to the instructions that every processor of this architecture has.
    """
    with _lock:
        return _compiled(text, bool(os.environ.get("BAYES_XL_PORTABLE")), optimised)


def compilations() -> int:
    """How many modules this process has compiled."""
    return _compiled.cache_info().misses
