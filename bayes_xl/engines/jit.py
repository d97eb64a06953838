"""Inner loops, written in Python and compiled by numba once for each installation.

Importing numba takes longer than a fit. So each kernel's machine code is kept in a file, which later
processes load without numba. A kernel allocates nothing, and returns None or one number. Its arguments are
arrays, numbers, random generators and tuples of these.
"""

import ctypes
import hashlib
import inspect
import json
import math
import os
import struct
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
import platformdirs

from bayes_xl.native import kernels as polynomials
from bayes_xl.native.foreign import Foreign
from bayes_xl.native.machine import target_machine

INNER: list[Callable[..., Any]] = []  # the functions that numba has yet to hear of

_COMPILER = "bayes_xl.engines.jit_compiler"
_SHARED_SOURCES = (Path(__file__), Path(__file__).with_name("jit_compiler.py"), Path(polynomials.__file__))
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_modules_with_inner: set[str] = set()
_lock = threading.Lock()


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call a function."""
    INNER.append(function)
    _modules_with_inner.add(function.__module__)
    return function


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. While it runs, it doesn't hold Python's lock."""
    loaded: dict[tuple[Any, ...], _Loaded] = {}

    def run(*arguments: Any) -> Any:
        words: list[int] = []
        kinds = _encode(arguments, words)
        if kinds not in loaded:
            with _lock:
                if kinds not in loaded:
                    loaded[kinds] = _Loaded(_object_code(function, kinds, arguments))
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


class ObjectCode(NamedTuple):
    """A compiled kernel, as it is kept in a file."""

    entry: str  # the name of its `int32 f(result*, error*, int64* words)`
    returns: str  # a NumPy type, or "none"
    calls: list[str]  # the functions that it needs from libraries
    code: bytes


class _Loaded:
    """A kernel's machine code in this process."""

    def __init__(self, compiled: ObjectCode) -> None:
        for name in compiled.calls:
            try:
                llvm.add_symbol(name, Foreign(name).address())
            except AttributeError:  # not in the C library, so it is one that numba supplies
                import_module(_COMPILER).offer_runtime()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(False, 3))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(compiled.code))
        self._engine.finalize_object()
        self._entry = _ENTRY(self._engine.get_function_address(compiled.entry))
        self._returns = None if compiled.returns == "none" else np.dtype(compiled.returns)

    def run(self, words: list[int]) -> Any:
        result, error = ctypes.c_int64(), ctypes.c_void_p()
        status = self._entry(ctypes.byref(result), ctypes.byref(error), struct.pack(f"{len(words)}q", *words))
        if status not in (0, -2):  # numba's for a value, and for None
            raise RuntimeError("a kernel raised an exception")
        return None if self._returns is None else np.frombuffer(bytes(result), self._returns)[0].item()


def _object_code(function: Callable[..., Any], kinds: tuple[Any, ...], arguments: Any) -> ObjectCode:
    """Read a kernel from its file, or else compile it and write that."""
    source = Path(inspect.getfile(function))
    variant = repr((str(source), kinds, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()))
    name = f"{source.stem}.{function.__name__}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.kernel"
    sources = b"".join(path.read_bytes() for path in (*_sources(function), *_SHARED_SOURCES))

    def checksum(content: bytes) -> bytes:
        """Tell a sound file from a damaged one, and from one of other sources."""
        return hashlib.sha256(sources + content).digest()

    for folder in _folders(source):
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:32] == checksum(stored[32:]):
                header, _, code = stored[32:].partition(b"\n")
                return ObjectCode._make([*json.loads(header), code])
    compiled: ObjectCode = import_module(_COMPILER).compile_kernel(function, kinds, arguments)
    content = json.dumps(compiled[:-1]).encode() + b"\n" + compiled.code
    for folder in _folders(source):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / f"{name}.{os.getpid()}"
            draft.write_bytes(checksum(content) + content)
            draft.replace(folder / name)
            break
    return compiled


def _sources(function: Callable[..., Any]) -> list[Path]:
    """List a kernel's own file, and those from which it imports inner functions, however indirectly."""
    namespaces = [function.__globals__]
    for namespace in namespaces:  # grows as it goes
        for value in namespace.values():
            module = inspect.getmodule(value) if inspect.isfunction(value) else value
            is_used = inspect.ismodule(module) and module.__name__ in _modules_with_inner
            if is_used and not any(vars(module) is each for each in namespaces):
                namespaces.append(vars(module))
    return [Path(namespace["__file__"]) for namespace in namespaces]


def _folders(source: Path) -> Iterator[Path]:
    yield source.parent / "__pycache__"
    yield platformdirs.user_cache_path("bayes_xl", appauthor=False)
