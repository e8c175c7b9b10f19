"""The power in mel bands, in frames of 25 ms every 10 ms, at either sample rate."""

from collections.abc import Sequence

import numpy as np

from recognizer.audio.spectra import FFT_SIZE, SILENCE, hamming, power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features.steps.cepstrum import mel_filters
from recognizer.features.steps.framing import analyse, regular
from recognizer.quantities import RATE, WIDEBAND_RATE, Decibels, Matrix, Samples

LENGTH, HOP, PRE_EMPHASIS = 200, 80, 0.9
"""At the telephone rate."""
BANDS = {RATE: (23, 120, 3900), WIDEBAND_RATE: (30, 120, 7600)}
"""For each rate, the number of bands and the frequencies between which they lie."""


def mel_spectra(clips: Sequence[Clip], rate: int) -> list[Frames]:
    """Return the powers of each clip's speech. The clips all have this rate."""
    ratio = rate // RATE
    filters, window = mel_filters(*BANDS[rate], rate), hamming(ratio * LENGTH - 1)

    def powers(frames: Samples) -> Matrix:
        emphasised = frames[:, 1:] - PRE_EMPHASIS ** (1 / ratio) * frames[:, :-1]
        return power_spectra(emphasised, window, ratio * FFT_SIZE) @ filters

    names = tuple(f"m{band}" for band in range(1, filters.shape[1] + 1))
    return analyse((regular(clip, ratio * LENGTH, ratio * HOP) for clip in clips), names, powers, rate)


def compressed(powers: Matrix, floor: Decibels, exponent: float) -> Matrix:
    """Return the Box-Cox transform of a recording's powers, relative to the greatest and with a floor added.

    An exponent of 0 gives the logarithm. One near 0.1 gives less weight to quiet bands, which noise changes.
    """
    logarithms = np.log(powers / max(powers.max(), SILENCE) + 10 ** (-floor / 10))
    return np.expm1(exponent * logarithms) / exponent if exponent else logarithms
