"""Mel filters and the cosine transform, as matrices to multiply frames by."""

from functools import cache

import numpy as np

from recognizer.audio.spectra import FREQUENCIES
from recognizer.quantities import Hertz, Matrix


def mel_spaced(low: Hertz, high: Hertz, count: int) -> Matrix:
    """`count` frequencies, equally spaced on the scale 2595·log10(1 + f/700)."""
    return np.geomspace(700 + low, 700 + high, count) - 700


@cache
def mel_filters(bands: int, low: Hertz, high: Hertz) -> Matrix:
    """Triangles with a peak of one, shape (129, bands)."""
    corners = mel_spaced(low, high, bands + 2)
    triangles = [np.interp(FREQUENCIES, corners[k : k + 3], [0, 1, 0]) for k in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


@cache
def cosines(bands: int, count: int) -> Matrix:
    """The DCT-II with no scale factor, shape (bands, count): column i gives c_i."""
    return np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))).astype(np.float32)
