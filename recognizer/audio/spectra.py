"""Frames and their power spectra, for endpoints, quality measures and front ends alike."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from recognizer.quantities import RATE, Matrix, Samples

FFT_SIZE = 256
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
SILENCE = 1e-12
"""The least power that a logarithm sees: 120 dB under full scale, below what 16 bits can hold."""


def frame(samples: Samples, length: int, hop: int) -> Samples:
    """A view of the complete frames, shape (frames, length). Audio shorter than one is padded to one."""
    if len(samples) < length:
        samples = np.pad(samples, (0, length - len(samples)))
    samples = np.ascontiguousarray(samples)
    shape = (1 + (len(samples) - length) // hop, length)
    return np.ndarray(shape, samples.dtype, samples, strides=(hop * samples.itemsize, samples.itemsize))


@cache
def hamming(length: int) -> Samples:
    return np.hamming(length).astype(np.float32)


def power_spectra(frames: Matrix, window: Matrix, size: int = FFT_SIZE) -> Matrix:
    """Return the squared magnitude of each windowed frame's unnormalised FFT: (frames, size // 2 + 1)."""
    padded = np.zeros((len(frames), size), np.result_type(frames, window))
    np.multiply(frames, window, out=padded[:, : len(window)])
    # NumPy transforms float32 natively only when it scales the result too.
    squares = np.square(np.fft.rfft(padded, norm="forward").view(padded.dtype))
    return (squares[:, ::2] + squares[:, 1::2]) * size**2


def mean_square(frames: Matrix) -> Matrix:
    return np.einsum("ij,ij->i", frames, frames) / frames.shape[1]


def decibels(power: Matrix) -> Matrix:
    return 10 * np.log10(np.maximum(power, SILENCE))


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first index, and one past the last, of each stretch of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
