"""The voice detector for frame dropping, which watches the first Wiener stage's gains."""

import numpy as np
from numpy.typing import NDArray

from recognizer.features.kernels.wiener import FirstStage
from recognizer.kernels.compilation import compiled
from recognizer.quantities import Matrix

START_UP = 14
FIRST_BLOCK, BLOCKS = 4, 7
"""Frame f is judged by the seven blocks from row f + 4, so that it is kept just before speech starts."""


def speech_frames(stage: FirstStage, count: int) -> NDArray[np.bool_]:
    whole = stage.band_gains.sum(axis=1) ** 2 - 3
    low = np.convolve(stage.band_gains[:, 1:4].mean(axis=1), [0.75, 0.25])[:-1]
    spread = stage.bin_gains[:, :-1].var(axis=1)
    raw = (
        _stands_out(whole, _settling(whole), 0.75, 0.5, 1.65)
        | _stands_out(low, START_UP, 0.75, 0.5, 3.25)
        | _stands_out(spread, START_UP, 0.85, 0.25, 1.65)
        | (stage.speech_run > 4)
    )
    return _with_hangover(raw, count)


def _settling(measure: Matrix) -> int:
    """How many blocks the start-up lasts: a sudden rise ends it early."""
    mean = 0.0
    for t, x in enumerate(measure[:START_UP].tolist(), start=1):
        mean = 1.1 * (mean * (t - 1) + x) / t
        if mean and x / mean > 2.5:
            return t - 1
    return START_UP


@compiled
def _stands_out(measure: Matrix, start_up: int, near: float, far: float, fires: float) -> NDArray[np.bool_]:
    """Where a measure exceeds `fires` times a tracker of its level in noise."""
    fired, level = np.empty(len(measure), np.bool_), measure[0]
    for t in range(len(measure)):
        x = measure[t]
        if t < start_up:
            level = max(level, x)
        if near * level < x < 1.5 * level:
            level = 0.8 * level + 0.2 * x
        if x <= far * level:
            level = 0.97 * level + 0.03 * x
        fired[t] = x > fires * level
    return fired


@compiled
def _with_hangover(raw: NDArray[np.bool_], count: int) -> NDArray[np.bool_]:
    speech, long, short, hangover = np.empty(count, np.bool_), 0, 0, 23
    for f in range(count):
        end = min(f + FIRST_BLOCK + BLOCKS, len(raw))
        run = longest = 0
        for t in range(max(end - BLOCKS, 0), end):
            run = run + 1 if raw[t] else 0
            longest = max(longest, run)
        if longest >= 4:
            long = hangover
            if f + FIRST_BLOCK + BLOCKS <= 35:
                hangover = 50
        if longest >= 3:
            short = 5
        else:
            long, short = max(long - 1, 0), max(short - 1, 0)
        speech[f] = long > 0 or short > 0
    return speech
