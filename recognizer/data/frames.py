"""A recording on its way to a matcher: first a clip of audio, then frames of coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import decibels
from recognizer.quantities import RATE, Matrix, Samples, Seconds


@dataclass(frozen=True, slots=True)
class Clip:
    """Uncropped mono audio. The speech is `samples[start:end]`, which is never empty."""

    samples: Samples
    start: int
    end: int
    rate: int = RATE
    """Samples a second: whichever the front end asked for."""


@dataclass(frozen=True, slots=True, eq=False)
class Frames:
    """One recording as a sequence of vectors. There is always at least one kept frame."""

    values: Matrix
    """Shape (frames, coefficients), float32, finite."""
    names: tuple[str, ...]
    """The name of each coefficient, such as `c1`."""
    times: Matrix
    """Shape (frames,): the centre of each frame, in seconds from the start of the uncropped clip."""
    energy: Matrix
    """Shape (frames,): the level of each frame in dB of full scale, whatever stages do to `values`."""
    keep: NDArray[np.bool_]
    """Shape (frames,): the frames that reach the matcher. The others only serve stages and derivatives."""

    @classmethod
    def spread(cls, values: Matrix, clip: Clip) -> Self:
        """Return frames of shape (frames, coefficients) that are evenly spread over a clip's speech."""
        count, width = values.shape
        edges = np.linspace(clip.start, clip.end, count + 1)
        total = np.concatenate([[0], np.cumsum(np.square(clip.samples, dtype=np.float64))])
        power = np.diff(np.interp(edges, np.arange(len(total)), total)) / np.diff(edges)
        names, times = tuple(f"x{n}" for n in range(width)), (edges[:-1] + edges[1:]) / 2 / clip.rate
        return cls(values.astype(np.float32), names, times, decibels(power), np.ones(count, bool))

    def __len__(self) -> int:
        return len(self.values)

    def with_values(self, values: Matrix, names: tuple[str, ...] | None = None) -> Self:
        values = values.astype(np.float32, copy=False)
        return type(self)(values, names or self.names, self.times, self.energy, self.keep)

    def within(self, start: Seconds, end: Seconds) -> Self:
        """Return the frames from the nearest to `start` to the nearest to `end`."""
        first, last = (int(np.abs(self.times - time).argmin()) for time in (start, end))
        rows = slice(first, last + 1)
        return type(self)(self.values[rows], self.names, self.times[rows], self.energy[rows], self.keep[rows])

    def kept(self) -> Self:
        """Return these frames after frame dropping."""
        keep = self.keep
        if keep.all():
            return self
        return type(self)(self.values[keep], self.names, self.times[keep], self.energy[keep], keep[keep])
