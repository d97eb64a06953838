"""A kernel's machine code: kept in a file, and loaded from there without numba."""

import ctypes
import hashlib
import inspect
import json
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
import platformdirs

from bayes_xl.engines import jit
from bayes_xl.native import builder, kernels
from bayes_xl.native.foreign import Foreign
from bayes_xl.native.machine import target_machine

_COMPILER = "bayes_xl.engines.jit_compiler"
_SHARED_SOURCES = (
    *sorted(Path(__file__).parent.glob("jit*.py")),
    Path(builder.__file__),
    Path(kernels.__file__),
)
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)


class ObjectCode(NamedTuple):
    """A compiled kernel, as it is kept in a file."""

    entry: str  # the name of its `int32 f(result*, error*, int64* words)`
    returns: str  # a NumPy type, or "none"
    calls: list[str]  # the functions that it needs from libraries
    code: bytes


class Loaded:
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


def object_code(function: Callable[..., Any], kinds: tuple[Any, ...], arguments: Any) -> ObjectCode:
    """Read a kernel from its file, or else compile it and write that."""
    source = Path(inspect.getfile(function))
    variant = repr((str(source), kinds, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()))
    name = f"{source.stem}.{function.__name__}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.kernel"
    sources = b"".join([*map(_described, _namespaces(function)), *map(Path.read_bytes, _SHARED_SOURCES)])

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


def _described(namespace: dict[str, Any]) -> bytes:
    """Give a module's text and its constants, which are compiled in and may come from other files."""
    constants = [(name, value) for name, value in namespace.items() if isinstance(value, int | float)]
    return Path(namespace["__file__"]).read_bytes() + repr(constants).encode()


def _namespaces(function: Callable[..., Any]) -> list[dict[str, Any]]:
    """List a kernel's own module, and those from which it imports inner functions, however indirectly."""
    namespaces = [function.__globals__]
    for namespace in namespaces:  # grows as it goes
        for value in namespace.values():
            module = inspect.getmodule(value) if inspect.isfunction(value) else value
            is_used = inspect.ismodule(module) and module.__name__ in jit.MODULES_WITH_INNER
            if is_used and not any(vars(module) is each for each in namespaces):
                namespaces.append(vars(module))
    return namespaces


def _folders(source: Path) -> Iterator[Path]:
    yield source.parent / "__pycache__"
    yield platformdirs.user_cache_path("bayes_xl", appauthor=False)
