"""Sixteen numbers that numba treats as one value, so that a kernel vectorises whatever its loops look like.

Every operation is plain IEEE arithmetic within a lane: infinities are safe, and no lane affects another.
LLVM maps a value onto one AVX-512 register, two of AVX2 or four of NEON.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numba.extending
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 16
CACHE_LINE = 64
_INDEX = ir.IntType(32)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127

# Its declared types do not know that callers leave out the first argument.
intrinsic: Any = numba.extending.intrinsic


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array that starts on a cache line, since a load that straddles two costs twice as much."""
    raw = np.zeros(math.prod(shape) + CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, raw, -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % CACHE_LINE)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    vector = context.get_value_type(Lanes(kind.dtype))
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row], inbounds=True)


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`array.reshape(-1, LANES)[row]` of a contiguous array, unchecked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """The opposite of `load`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.none(array, types.intp, Lanes(array.dtype)), build


def _repeat(context: Any, builder: Any, kind: Lanes, number: Any) -> Any:
    vector = context.get_value_type(kind)
    first = builder.insert_element(vector(ir.Undefined), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


@intrinsic
def fill(_: Any, like: Any, number: Any) -> Any:
    """`number` in every lane, in the precision of the array or lanes `like`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(context, builder, signature.return_type, args[1])

    return Lanes(like.dtype)(like, like.dtype), build


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` of a contiguous array in every lane, unchecked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        number = builder.load(builder.gep(data, [args[1]], inbounds=True))
        return _repeat(context, builder, signature.return_type, number)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def gather(_: Any, array: Any, indices: Any, row: Any) -> Any:
    """`array[indices.reshape(-1, LANES)[row]]` of contiguous arrays, unchecked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        table = context.make_array(indices)(context, builder, args[1]).data
        table = builder.gep(table, [builder.mul(args[2], args[2].type(LANES))])
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(_INDEX, range(LANES)):
            index = builder.load(builder.gep(table, [lane]))
            vector = builder.insert_element(vector, builder.load(builder.gep(data, [index])), lane)
        return vector

    return Lanes(array.dtype)(array, indices, types.intp), build


def _lanewise(function: Any, arity: int, emit: Callable[..., Any]) -> Any:
    """Make `function` of `arity` lanes compile to what `emit(builder, *values)` builds."""

    def result(*kinds: Any) -> Any:
        return kinds[0] if isinstance(kinds[0], Lanes) and len(set(kinds)) == 1 else None

    typers: dict[int, Any] = {
        1: lambda a: result(a),
        2: lambda a, b: result(a, b),
        3: lambda a, b, c: result(a, b, c),
        4: lambda a, b, c, d: result(a, b, c, d),
    }
    type_callable(function)(lambda context: typers[arity])
    lower_builtin(function, *[Lanes] * arity)(lambda context, builder, _, args: emit(builder, *args))
    return function


def _operation(arity: int, emit: Callable[..., Any]) -> Any:
    def compiled_only(*lanes: Any) -> Any:
        raise TypeError("lanes exist only in compiled code")

    return _lanewise(compiled_only, arity, emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        kind = ir.FunctionType(vector, [vector] * len(values))
        full_name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values)

    return emit


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _power_of_two(builder: Any, exponent: Any) -> Any:
    whole = ir.VectorType(_INDEX, LANES)
    biased = builder.add(builder.fptosi(exponent, whole), whole([_EXPONENT_BIAS] * LANES))
    return builder.bitcast(builder.shl(biased, whole([_MANTISSA_BITS] * LANES)), exponent.type)


def _binary_exponent(builder: Any, value: Any) -> Any:
    whole = ir.VectorType(_INDEX, LANES)
    biased = builder.lshr(builder.bitcast(value, whole), whole([_MANTISSA_BITS] * LANES))
    return builder.sitofp(builder.sub(biased, whole([_EXPONENT_BIAS] * LANES)), value.type)


_lanewise(operator.add, 2, ir.IRBuilder.fadd)
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
_lanewise(operator.truediv, 2, ir.IRBuilder.fdiv)
absolute = _operation(1, _llvm("fabs"))
root = _operation(1, _llvm("sqrt"))
multiply_add = _operation(3, _llvm("fmuladd"))
"""`a * b + c`."""
add_square = _operation(2, lambda builder, a, b: _llvm("fmuladd")(builder, b, b, a))
"""`a + b * b`."""
if_less = _operation(4, _if_less)
"""`c if a < b else d`."""
least = _operation(2, lambda builder, a, b: _if_less(builder, a, b, a, b))
greatest = _operation(2, lambda builder, a, b: _if_less(builder, b, a, a, b))
nearest_whole = _operation(1, _llvm("rint"))
power_of_two = _operation(1, _power_of_two)
"""Of whole numbers from -126 to 127, in single precision."""
binary_exponent = _operation(1, _binary_exponent)
"""`floor(log2(a))` of positive numbers in single precision."""
