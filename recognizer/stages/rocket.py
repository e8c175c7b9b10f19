"""Random convolutional kernels, which let a linear classifier find patterns wherever they lie in a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer.data.examples import Indices
from recognizer.data.frames import Frames
from recognizer.quantities import Matrix
from recognizer.registry import option
from recognizer.stages import STAGES, Stage, Training, Transform

OFFSETS = np.arange(-6, 7, 3)
"""The frames that a kernel sees, relative to its own."""
HEIGHT = 10
"""How many neighbouring coefficients it sees."""
STRIDE = 2
REGIONS = 4
"""Into how many ranges the coefficients are cut. A formant may move within one, as it does between voices."""
BLUR = 0.5, 0.8
"""The standard deviations of the Gaussians that smooth a kernel, along `OFFSETS` and along coefficients."""
MEAN_REMOVED = 0.8
"""The share of a kernel's mean that is removed, so that it answers to shapes more than to levels."""
ROWS_AT_ONCE = 4096


@STAGES.register("rocket", "random convolutions")
@dataclass(frozen=True)
class Rocket(Stage):
    """Sum up a word in one frame: the strongest responses of random kernels. It suits fbank and ridge."""

    after_derivatives: ClassVar[bool] = True

    kernels: int = option(256, "How many kernels; each gives four values", low=1, high=1024)

    def fit(self, training: Training) -> Transform:
        return Transform(self._apply)

    def _apply(self, recordings: Sequence[Frames]) -> list[Frames]:
        summaries = []
        for frames in recordings:
            peaks, middle = self._peaks(frames.values), [len(frames) // 2]
            about = frames.times[middle], frames.energy[middle], np.ones(1, bool)
            summaries.append(Frames(peaks[None], _names(len(peaks)), *about))
        return summaries

    def _peaks(self, values: Matrix) -> Matrix:
        """Return each kernel's greatest response at any time, in each range of coefficients."""
        height = min(HEIGHT, values.shape[1])
        kernels, places = _kernels(self.kernels, height), values.shape[1] - height + 1
        centres = np.arange(0, len(values), STRIDE)
        peaks = np.full((places, self.kernels), -np.inf, np.float32)
        step = max(ROWS_AT_ONCE // places, 1)
        for some in (centres[first : first + step] for first in range(0, len(centres), step)):
            context = values.take(some[:, None] + OFFSETS, axis=0, mode="clip").reshape(len(some), -1)
            patches = context.take(_patches(values.shape[1], height), axis=1).reshape(-1, len(kernels))
            peaks = np.maximum(peaks, (patches @ kernels).reshape(len(some), places, -1).max(axis=0))
        return np.concatenate([peaks[first:last].max(axis=0) for first, last in _regions(places)])


@cache
def _patches(width: int, height: int) -> Indices:
    """Return which values of a frame's context a kernel sees at each place: (places, offsets, height)."""
    context = np.arange(len(OFFSETS) * width).reshape(-1, width)
    return sliding_window_view(context, height, axis=1).swapaxes(0, 1).copy()


@cache
def _regions(places: int) -> list[tuple[int, int]]:
    return [(each[0], each[-1] + 1) for each in np.array_split(np.arange(places), min(REGIONS, places))]


@cache
def _kernels(count: int, height: int) -> Matrix:
    """Return unit columns, of shape (offsets * height, count). Saved models rely on their never changing."""
    # NumPy promises the same numbers in every release only from this generator.
    noise = np.random.RandomState(0).standard_normal((len(OFFSETS), height, count))
    smooth = np.einsum("ab,cd,bdk->ack", *map(_blur, noise.shape, BLUR), noise, optimize=True)
    kernels = (smooth - MEAN_REMOVED * smooth.mean(axis=(0, 1))).reshape(-1, count)
    return (kernels / np.linalg.norm(kernels, axis=0)).astype(np.float32)


def _blur(size: int, deviation: float) -> Matrix:
    return np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / deviation) ** 2)


@cache
def _names(count: int) -> tuple[str, ...]:
    return tuple(f"k{number}" for number in range(1, count + 1))
