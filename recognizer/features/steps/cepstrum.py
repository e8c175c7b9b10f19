"""Mel filters and the cosine transform, as matrices to multiply frames by."""

from functools import cache

import numpy as np

from recognizer.audio.spectra import FFT_SIZE
from recognizer.quantities import RATE, Hertz, Matrix


def mel_spaced(low: Hertz, high: Hertz, count: int) -> Matrix:
    """`count` frequencies, equally spaced on the scale 2595·log10(1 + f/700)."""
    return np.geomspace(700 + low, 700 + high, count) - 700


@cache
def mel_filters(bands: int, low: Hertz, high: Hertz, rate: int = RATE) -> Matrix:
    """Return triangles with a peak of one, of shape (bins, bands). Bins are 31.25 Hz apart at any rate."""
    frequencies = np.fft.rfftfreq(FFT_SIZE * rate // RATE, 1 / rate)
    corners = mel_spaced(low, high, bands + 2)
    triangles = [np.interp(frequencies, corners[k : k + 3], [0, 1, 0]) for k in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


@cache
def cosines(bands: int, count: int) -> Matrix:
    """The DCT-II with no scale factor, shape (bands, count): column i gives c_i."""
    return np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))).astype(np.float32)
