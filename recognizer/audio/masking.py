"""How audible a small change to a sound is, after van de Par and others' model of spectral masking (2005)."""

from functools import cache

import numpy as np

from recognizer.quantities import Decibels, Matrix

FILTERS = 64
LOWEST_CENTRE = 50
LISTENING_LEVEL: Decibels = 70
"""The sound pressure level at which the loudest frame is taken to be heard."""


def distortion(frames: Matrix, changed: Matrix, rate: int) -> Matrix:
    """Return each frame's audible distortion, up to a constant factor.

    In each auditory filter, the power of the change in the magnitude spectrum is divided by the power of the
    frame, which masks it, plus the ear's own noise. The ratios are summed.

    Args:
        frames: One recording's samples, shape (frames, length).
        changed: The same frames after the change.
        rate: The sampling rate in Hz.
    """
    length = frames.shape[1]
    before, after = (np.abs(np.fft.rfft(each * np.hamming(length))) for each in (frames, changed))
    filters = _filters(length, rate)
    internal_noise = (before**2).sum(axis=1).max() * 10 ** (-LISTENING_LEVEL / 10) or 1
    return ((after - before) ** 2 @ filters / (before**2 @ filters + internal_noise)).sum(axis=1)


@cache
def _filters(length: int, rate: int) -> Matrix:
    """Return the power gains of the outer and middle ear and each gammatone filter, shape (bins, FILTERS)."""
    hertz = np.fft.rfftfreq(length, 1 / rate)[:, None]
    # Terhardt's threshold in quiet, in dB SPL. The ear's filter is its inverse.
    khz = np.maximum(hertz, 1) / 1000
    threshold = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 1e-3 * khz**4
    # Glasberg and Moore's bandwidths. Centres that are even on the ERB scale have them in geometric steps.
    narrowest, widest = (24.7 * (1 + 0.00437 * centre) for centre in (LOWEST_CENTRE, rate / 2))
    bandwidths = np.geomspace(narrowest, widest, FILTERS)
    centres = (bandwidths / 24.7 - 1) / 0.00437
    gammatones = (1 + ((hertz - centres) / (1.019 * bandwidths)) ** 2) ** -4
    return 10 ** (-threshold / 10) * gammatones
