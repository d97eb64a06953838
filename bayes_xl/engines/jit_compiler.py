"""From a kernel's Python to object code, through numba. Only a kernel that has no file yet imports this."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable

from bayes_xl.engines import jit
from bayes_xl.engines.jit_files import ObjectCode
from bayes_xl.native import kernels as polynomials
from bayes_xl.native.builder import Builder, Value
from bayes_xl.native.machine import target_machine

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning. Nothing is
# allocated, so there are no reference counts.
_FLAGS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,
}
_DOUBLE, _WORD = ir.DoubleType(), ir.IntType(64)


def compile_kernel(function: Callable[..., Any], kinds: Sequence[Any], arguments: Any) -> ObjectCode:
    """Compile a function for arguments like these, whose types `kinds` describes."""
    while jit.INNER:
        register_jitable(**_FLAGS)(jit.INNER.pop())
    body, wanted = numba.njit(**_FLAGS)(function), _type_of(((), kinds), arguments)

    def decoder(_: Any, pointer: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
            words = (builder.load(builder.gep(given[0], [_WORD(at)])) for at in count())
            return _decoded(context, builder, wanted, words)

        return wanted(pointer), emit

    decode: Any = intrinsic(decoder)
    entry: Any = numba.njit((types.CPointer(types.int64),), **_FLAGS)(lambda words: body(*decode(words)))
    (compiled,) = entry.overloads.values()
    assert not compiled.library.has_dynamic_globals, "an address of this process can't be kept in a file"
    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    code = target_machine(False, 3).emit_object(module)
    returns = str(types.unliteral(compiled.signature.return_type))
    return ObjectCode(compiled.fndesc.mangled_name, returns, _library_calls(module), code)


def offer_runtime() -> None:
    """Make the functions of numba's own library known to LLVM."""
    cpu_target.target_context.refresh()


def _library_calls(module: llvm.ModuleRef) -> list[str]:
    """Name the functions that a module needs. LLVM turns some of its own, such as llvm.exp, into C's."""
    names = [each.name for each in module.functions if each.is_declaration]
    lowered = {name.split(".")[1] for name in names if name.startswith("llvm.")}
    return [name for name in names if not name.startswith("llvm.")] + sorted(lowered & set(dir(math)))


def _type_of(kind: Any, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), *kind[1:])
    if isinstance(value, tuple):
        return types.BaseTuple.from_types(list(map(_type_of, kind[1], value)), type(value))
    return numba.typeof(value if kind == "generator" else np.zeros((), kind)[()])


def _decoded(context: Any, builder: Any, wanted: Any, words: Iterator[Any]) -> Any:
    """Emit the code that makes one of numba's values from the words that `jit` encoded it as."""
    if hasattr(wanted, "types"):  # a tuple
        return context.make_tuple(builder, wanted, [_decoded(context, builder, e, words) for e in wanted])
    if isinstance(wanted, types.Array):
        array = context.make_array(wanted)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(wanted.ndim)] for _ in range(2))
        itemsize = context.get_abi_sizeof(context.get_data_type(wanted.dtype))
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
        )
        return array._getvalue()
    if isinstance(wanted, types.NumPyRandomGeneratorType):
        bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
        for field in ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"):
            setattr(bits, field, next(words))
        generator = context.make_helper(builder, wanted)
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()
    if wanted == types.float64:
        return builder.bitcast(next(words), _DOUBLE)
    return context.cast(builder, next(words), types.int64, wanted)


def _implement(function: Callable[..., float], emit: Callable[..., Any], *takes: Any) -> None:
    """Let kernels call one of `jit`'s functions. `emit` writes its instructions, as for any intrinsic."""

    @type_callable(function)
    def _(context: Any) -> Any:
        def typer(*given: Any) -> Any:
            return types.float64(*(takes or map(types.unliteral, given)))

        return functools.wraps(function)(typer)

    lower_builtin(function, types.VarArg(types.Any))(emit)


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    arrays = zip(signature.args[1:], arguments[1:], strict=True)
    pointers = [context.make_array(kind)(context, builder, array).data for kind, array in arrays]
    function = ir.FunctionType(_DOUBLE, [pointer.type for pointer in pointers])
    return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), pointers)


def _emit_polynomial(name: str, context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    context.add_linking_libs([_polynomial_library(name)])
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_DOUBLE, [_DOUBLE]), f"own_{name}"
    )
    return builder.call(function, arguments)


@functools.cache
def _polynomial_library(name: str) -> Any:
    """Write a function with the instructions that a model's own code has for it."""
    code = Builder()
    result = getattr(polynomials, name)(Value(code, "%x", "double"))
    lines = [f"define double @own_{name}(double %x) alwaysinline {{", *code.lines, f"ret {result}", "}"]
    library = cpu_target.target_context.codegen().create_library(name)
    library.add_llvm_module(llvm.parse_assembly("\n".join([*lines, *code.declarations])))
    return library


def _emit_choice(comparison: str, context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    flags = ("nnan", "nsz")
    return builder.select(builder.fcmp_ordered(comparison, *arguments, flags=flags), *arguments, flags=flags)


_implement(jit.call, _emit_call)
_implement(jit.larger, functools.partial(_emit_choice, ">"), types.float64, types.float64)
_implement(jit.smaller, functools.partial(_emit_choice, "<"), types.float64, types.float64)
for _function in (jit.exp, jit.expm1, jit.log, jit.log1p, jit.lgamma):
    _implement(_function, functools.partial(_emit_polynomial, _function.__name__), types.float64)
