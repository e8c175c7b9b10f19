"""Wideband audio: mono at 16 kHz, made from the original, for front ends that ask for it."""

from typing import TYPE_CHECKING

import numpy as np
import soxr

from recognizer.audio.spectra import padded, power_spectra
from recognizer.audio.telephone import mono
from recognizer.quantities import RATE, WIDEBAND_RATE, Hertz, Samples

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

OVERSAMPLING = WIDEBAND_RATE // RATE
"""A position in telephone-band audio, times this, is the same moment in its wideband audio."""
ABOVE_TELEPHONE: Hertz = 4400
EMPTY_BAND = 1e-6
"""The share of the power that resampling and rounding may leave there."""


def to_wideband(decoded: "Decoded") -> Samples:
    """Return decoded audio as mono at 16 kHz, without DC."""
    samples = mono(decoded.samples)
    samples = samples - samples.mean()
    return samples if decoded.rate == WIDEBAND_RATE else soxr.resample(samples, decoded.rate, WIDEBAND_RATE)


def aligned(wideband: Samples, telephone: Samples) -> Samples:
    """Cut or pad wideband audio to the duration of its telephone-band audio, which rounding may change."""
    length = OVERSAMPLING * len(telephone)
    return padded(wideband[:length], 0, max(length - len(wideband), 0))


def upsampled(telephone: Samples) -> Samples:
    """Return telephone-band audio at 16 kHz, with nothing above 4 kHz."""
    return aligned(soxr.resample(telephone, RATE, WIDEBAND_RATE), telephone)


def is_narrowband(wideband: Samples) -> bool:
    """Return whether audio at 16 kHz has nothing above the telephone band, as if it had been at 8 kHz."""
    hann = np.sin(np.linspace(0, np.pi, len(wideband), dtype=np.float32)) ** 2
    [power] = power_spectra(wideband[None], hann, size := 1 << len(wideband).bit_length())
    return bool(power[size * ABOVE_TELEPHONE // WIDEBAND_RATE :].sum() <= EMPTY_BAND * power.sum())
