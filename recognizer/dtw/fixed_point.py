"""Squared distances between frames of 16-bit numbers, as |x|² + |y|² - 2x·y, which is exact in integers.

A frame is an array of 32-bit integers: its squared length, and then two of its dimensions to an element. One
instruction multiplies both. No frame may be longer than √½, or the numbers overflow.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from recognizer.kernels.lanes import LANES, Lanes, intrinsic, load, spread
from recognizer.quantities import Matrix

ONE = 2**14
TEMPLATE, QUERY = 1, -2
"""The factor of each side's dimensions."""
_HALVES, _PRODUCTS = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))


def rounded(frames: Matrix, factor: int) -> NDArray[np.int32]:
    whole, width = np.rint(frames * ONE), frames.shape[1]
    packed = np.zeros((len(frames), 1 + (width + 1) // 2), np.int32)
    packed[:, 0] = np.einsum("ij,ij->i", whole, whole, dtype=np.float64)
    packed.view(np.int16)[:, 2 : 2 + width] = factor * whole
    return packed


@intrinsic
def _add(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda context, builder, signature, args: builder.add(*args)


@intrinsic
def _products(_: Any, a: Any, b: Any) -> Any:
    """The sum of both products in each lane. LLVM knows this form as one instruction of x86."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        both = builder.mul(*(builder.sext(builder.bitcast(each, _HALVES), _PRODUCTS) for each in args))
        picks = (args[0].type(list(range(first, 2 * LANES, 2))) for first in (0, 1))
        return builder.add(*(builder.shuffle_vector(both, both, pick) for pick in picks))

    return a(a, b), build


@intrinsic
def _real(_: Any, total: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return Lanes(types.float32)(total), build


def squared_distances(rows: Any, templates: Any, j: int, metric: int) -> Any:
    """Do what `column_distances` does, in units of 1 / `ONE`²."""
    x0, x1, x2, x3, x4, x5 = rows
    y = load(templates, j * len(x0))
    d0, d1, d2 = _add(y, spread(x0, 0)), _add(y, spread(x1, 0)), _add(y, spread(x2, 0))
    d3, d4, d5 = _add(y, spread(x3, 0)), _add(y, spread(x4, 0)), _add(y, spread(x5, 0))
    for k in range(1, len(x0)):
        y = load(templates, j * len(x0) + k)
        d0, d1 = _add(d0, _products(y, spread(x0, k))), _add(d1, _products(y, spread(x1, k)))
        d2, d3 = _add(d2, _products(y, spread(x2, k))), _add(d3, _products(y, spread(x3, k)))
        d4, d5 = _add(d4, _products(y, spread(x4, k))), _add(d5, _products(y, spread(x5, k)))
    return _real(d0), _real(d1), _real(d2), _real(d3), _real(d4), _real(d5)
