"""Background before a word, for front ends that take the start of a signal for noise."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import FREQUENCIES, frame, hamming, mean_square, power_spectra
from recognizer.data.frames import Clip
from recognizer.quantities import LEAD_IN, RATE, Matrix, Samples

_LENGTH, _HOP = 200, 80
_QUIETEST_SHARE = 0.1
_LOUDEST = 1e-3
"""Relative to the loudest frame: a clip cut inside the word has no background, only weaker speech."""
_ROUNDING_NOISE = 2.0**-30 / 12


def with_lead_in(clip: Clip) -> Clip:
    """The clip with at least `LEAD_IN` samples, and a whole number of hops, before the word.

    What the recording lacks, or has only as digital silence, is made up.
    """
    before = clip.samples[clip.start % _HOP : clip.start]
    sounding = np.flatnonzero(before)
    before = before[sounding[0] // _HOP * _HOP :] if sounding.size else before[:0]
    parts = [before, clip.samples[clip.start :]]
    if len(before) < LEAD_IN:
        parts.insert(0, _background(clip.samples[clip.start - len(before) :])[len(before) :])
    start = max(len(before), LEAD_IN)
    return Clip(np.concatenate(parts), start, start + clip.end - clip.start)


def _background(samples: Samples) -> Samples:
    """Noise with the spectrum of the quietest frames."""
    frames, window = frame(samples, _LENGTH, _HOP), hamming(_LENGTH)
    power = mean_square(frames)
    quietest = np.argsort(power)[: 1 + int(_QUIETEST_SHARE * len(power))]
    spectrum = power_spectra(frames[quietest], window).mean(axis=0) / (window @ window)
    spectrum *= min(1, _LOUDEST * power.max() / (power[quietest].mean() + _ROUNDING_NOISE))
    hertz, white = _white_noise()
    gain = np.sqrt(np.interp(hertz, FREQUENCIES, spectrum) + _ROUNDING_NOISE)
    return np.fft.irfft(white * gain).astype(np.float32)


@cache
def _white_noise() -> tuple[Matrix, NDArray[np.complex128]]:
    """The frequencies and spectrum of one fixed stretch of noise with unit variance."""
    return np.fft.rfftfreq(LEAD_IN, 1 / RATE), np.fft.rfft(np.random.default_rng(0).standard_normal(LEAD_IN))
