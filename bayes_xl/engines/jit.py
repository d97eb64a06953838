"""Inner loops, written in Python and compiled by numba once for each installation.

Importing numba takes longer than a fit. So each kernel's machine code is kept in a file, which later
processes load without numba. A kernel allocates nothing, and returns None or one number. Its arguments are
arrays, numbers, random generators and tuples of these.
"""

import math
import struct
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

import numpy as np

INNER: list[Callable[..., Any]] = []  # the functions that numba has yet to hear of
MODULES_WITH_INNER: set[str] = set()

_lock = threading.Lock()


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call a function."""
    INNER.append(function)
    MODULES_WITH_INNER.add(function.__module__)
    return function


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. While it runs, it doesn't hold Python's lock."""
    loaded: dict[tuple[Any, ...], Any] = {}

    def run(*arguments: Any) -> Any:
        words: list[int] = []
        kinds = _encode(arguments, words)
        if kinds not in loaded:
            with _lock:
                if kinds not in loaded:
                    files = import_module("bayes_xl.engines.jit_files")  # it loads LLVM
                    loaded[kinds] = files.Loaded(files.object_code(function, kinds, arguments))
        return loaded[kinds].run(words)

    return run


def call(address: int, x: np.ndarray, gradient: np.ndarray, table: np.ndarray) -> float:
    """Call the `double f(double* x, double* gradient, int64* table)` at `address`."""
    raise NotImplementedError("only a kernel can call this")


# In a kernel these become branch-free code, so that a loop over them works on whole vectors.
def exp(x: float) -> float:
    return math.exp(x)


def expm1(x: float) -> float:
    return math.expm1(x)


def log(x: float) -> float:
    return math.log(x)


def log1p(x: float) -> float:
    return math.log1p(x)


def lgamma(x: float) -> float:
    return math.lgamma(x)


def larger(a: float, b: float) -> float:
    """Take the larger of two numbers, of which neither may be NaN."""
    return max(a, b)


def smaller(a: float, b: float) -> float:
    """Take the smaller of two numbers, of which neither may be NaN."""
    return min(a, b)


def _encode(values: Iterable[Any], words: list[int]) -> tuple[Any, ...]:
    """Add the values to `words` as `jit_compiler` reads them, and describe their types."""
    kinds: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags
            words += (value.ctypes.data, *value.shape, *value.strides)
            layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
            kinds.append((value.dtype.str, value.ndim, layout))
        elif isinstance(value, tuple):
            kinds.append((getattr(value, "_fields", ()), _encode(value, words)))
        elif isinstance(value, np.random.Generator):
            bits = value.bit_generator.ctypes
            functions = (bits.next_uint64, bits.next_uint32, bits.next_double)
            words += (bits.state_address, *(int.from_bytes(each, "little") for each in functions))
            kinds.append("generator")
        elif isinstance(value, float | np.floating):
            words += struct.unpack("q", struct.pack("d", value))
            kinds.append("float64")
        else:
            words.append(int(value))
            kinds.append("bool" if isinstance(value, bool | np.bool_) else "int64")
    return tuple(kinds)
