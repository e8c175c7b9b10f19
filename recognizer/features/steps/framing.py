"""Cutting clips into frames, so that one array operation serves many clips."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import decibels, frame, mean_square
from recognizer.data.frames import Clip, Frames
from recognizer.quantities import RATE, Matrix, Samples

BLOCK_FRAMES = 512
"""About how many frames are analysed together: enough to share the overhead, few enough to stay in cache."""

Framed = tuple[Samples, NDArray[np.integer]]
"""One clip's frames, shape (frames, length), and the sample at which each starts."""


def regular(clip: Clip, length: int, hop: int) -> Framed:
    """A frame every `hop` samples of the speech."""
    frames = frame(clip.samples[clip.start : clip.end], length, hop)
    return frames, np.arange(clip.start, clip.start + hop * len(frames), hop)


def spread(clip: Clip, length: int, count: int) -> Framed:
    """`count` frames, the first starting at the speech's first sample and the last ending at its last."""
    frames = frame(clip.samples[clip.start : clip.end], length, 1)
    offsets = np.linspace(0, len(frames) - 1, count).round().astype(np.intp)
    return frames[offsets], clip.start + offsets


def analyse(
    clips: Iterable[Framed],
    names: tuple[str, ...],
    coefficients: Callable[[Samples], Matrix],
    rate: int = RATE,
) -> list[Frames]:
    """Each clip's `coefficients`: a function from (frames, length) to (frames, names), row by row."""
    analysed = []
    for block in _blocks(clips):
        frames = np.concatenate([frames for frames, _ in block])
        values = coefficients(frames).astype(np.float32, copy=False)
        times = (np.concatenate([starts for _, starts in block]) + frames.shape[1] / 2) / rate
        energy, keep = decibels(mean_square(frames)), np.ones(len(frames), bool)
        for a, b in pairwise(accumulate((len(starts) for _, starts in block), initial=0)):
            analysed.append(Frames(values[a:b], names, times[a:b], energy[a:b], keep[a:b]))
    return analysed


def _blocks(clips: Iterable[Framed]) -> Iterator[Sequence[Framed]]:
    block, size = [], 0
    for clip in clips:
        block.append(clip)
        size += len(clip[1])
        if size >= BLOCK_FRAMES:
            yield block
            block, size = [], 0
    if block:
        yield block
