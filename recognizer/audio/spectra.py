"""Frames and their power spectra, for endpoints, quality measures and front ends alike."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from recognizer.quantities import RATE, Matrix, Samples

FFT_SIZE = 256
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
SILENCE = 1e-12
"""The least power that a logarithm sees: 120 dB under full scale, below what 16 bits can hold."""


def padded(samples: Samples, before: int, after: int) -> Samples:
    """Return samples between zeros, several times as quickly as `np.pad`."""
    return np.concatenate([np.zeros(before, samples.dtype), samples, np.zeros(after, samples.dtype)])


def frame(samples: Samples, length: int, hop: int) -> Samples:
    """A view of the complete frames, shape (frames, length). Audio shorter than one is padded to one."""
    if len(samples) < length:
        samples = padded(samples, 0, length - len(samples))
    samples = np.ascontiguousarray(samples)
    shape = (1 + (len(samples) - length) // hop, length)
    return np.ndarray(shape, samples.dtype, samples, strides=(hop * samples.itemsize, samples.itemsize))


@cache
def hamming(length: int) -> Samples:
    return np.hamming(length).astype(np.float32)


def power_spectra(frames: Matrix, window: Matrix, size: int = FFT_SIZE) -> Matrix:
    """Return the squared magnitude of each windowed frame's unnormalised FFT: (frames, size // 2 + 1)."""
    rows = np.zeros((len(frames), size), np.result_type(frames, window))
    np.multiply(frames, window, out=rows[:, : len(window)])
    # NumPy transforms float32 natively only when it scales the result too.
    squares = np.square(np.fft.rfft(rows, norm="forward").view(rows.dtype))
    return (squares[:, ::2] + squares[:, 1::2]) * size**2


def mean_square(frames: Matrix) -> Matrix:
    return np.einsum("ij,ij->i", frames, frames) / frames.shape[1]


def decibels(power: Matrix) -> Matrix:
    return 10 * np.log10(np.maximum(power, SILENCE))


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first index, and one past the last, of each stretch of true values."""
    closed = np.zeros(len(mask) + 2, bool)
    closed[1:-1] = mask
    edges = (closed[1:] != closed[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
