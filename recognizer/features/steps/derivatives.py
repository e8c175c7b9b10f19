"""Velocities and accelerations of coefficients."""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from recognizer.data.frames import Frames
from recognizer.quantities import Matrix


@cache
def regression(reach: int) -> Matrix:
    """The weights that give the slope of a line fitted to `reach` frames on each side."""
    offsets = np.arange(-reach, reach + 1, dtype=np.float32)
    return offsets / (offsets @ offsets)


def weighted_neighbours(values: Matrix, weights: Matrix) -> Matrix:
    """Each frame's neighbours, summed with `weights` centred on it. The edge frames are repeated."""
    return weights @ values.take(_neighbours(len(values), len(weights)), axis=0, mode="clip")


@lru_cache(maxsize=512)
def _neighbours(count: int, width: int) -> NDArray[np.intp]:
    return np.arange(count)[:, None] + np.arange(width) - width // 2


def with_derivatives(statics: Frames, *derivatives: Matrix) -> Frames:
    """Append a velocity, and optionally an acceleration. Those of `c1` are named `dc1` and `ddc1`."""
    names = _names(statics.names, len(derivatives))
    return statics.with_values(np.concatenate([statics.values, *derivatives], axis=1), names)


@cache
def _names(statics: tuple[str, ...], orders: int) -> tuple[str, ...]:
    return tuple("d" * order + name for order in range(orders + 1) for name in statics)
