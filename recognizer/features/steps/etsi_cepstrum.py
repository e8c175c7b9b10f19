"""The mel cepstrum that both ETSI front ends share. Samples are on the 16-bit scale."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import FFT_SIZE, decibels, frame, mean_square
from recognizer.audio.telephone import FULL_SCALE
from recognizer.data.frames import Clip, Frames
from recognizer.features.steps.cepstrum import cosines, mel_spaced
from recognizer.features.steps.framing import regular
from recognizer.features.steps.lead_in import with_lead_in
from recognizer.quantities import RATE, Matrix

LENGTH, HOP = 200, 80
BANDS, LOWEST = 23, 64
NAMES = (*(f"c{i}" for i in range(1, 13)), "energy")
LEAST_LOG = -50
LOOK_AHEAD = 12 * HOP


@cache
def filter_bank() -> Matrix:
    """23 triangles whose end bins have weight too, shape (129, 23)."""
    b = np.floor(FFT_SIZE * mel_spaced(LOWEST, RATE / 2, BANDS + 2) / RATE + 0.5)
    bins = np.arange(FFT_SIZE // 2 + 1)
    return np.stack(
        [np.interp(bins, [b[k] - 1, b[k + 1], b[k + 2] + 1], [0, 1, 0]) for k in range(BANDS)], axis=1
    )


def cepstrum(spectra: Matrix, least_log: float) -> Matrix:
    """c0 to c12 of each spectrum."""
    return np.log(np.maximum(spectra @ filter_bank(), np.exp(least_log))) @ cosines(BANDS, 13)


def log_energy(frames: Matrix) -> Matrix:
    return np.log(np.maximum(LENGTH * mean_square(frames), np.exp(LEAST_LOG)))


def frames_with_history(signal: Matrix) -> Matrix:
    """Each frame after the one sample before it, which pre-emphasis needs: shape (frames, 201)."""
    return frame(np.concatenate([[0.0], signal]), LENGTH + 1, HOP)


def word_frames(clip: Clip, analyse: Callable[[Matrix], tuple[Matrix, NDArray[np.bool_]]]) -> Frames:
    """Run `analyse` from the lead-in onwards, and keep the statics and speech flags of the word itself."""
    led = with_lead_in(clip)
    signal = led.samples[: led.end + LOOK_AHEAD].astype(np.float64) * FULL_SCALE
    if (missing := led.start + LENGTH - len(signal)) > 0:
        signal = np.pad(signal, (0, missing))
    statics, speech = analyse(signal)
    frames, starts = regular(clip, LENGTH, HOP)
    word = slice(led.start // HOP, led.start // HOP + len(frames))
    keep = speech[word] | ~speech[word].any()
    times = (starts + LENGTH / 2) / RATE
    return Frames(statics[word].astype(np.float32), NAMES, times, decibels(mean_square(frames)), keep)
