"""What a channel does to audio: the telephone filters of Aurora 2, and clipping."""

from functools import cache

import numpy as np
from scipy.interpolate import pchip_interpolate
from scipy.signal import firwin2, lfilter, oaconvolve

from recognizer.quantities import RATE, Matrix, Samples

_G712_ZEROS = 0.69529625 * np.convolve([1, 1.9714084, 1], [1, -1.9930131, 1])
_G712_POLES = np.convolve([1, 1.5681495, 0.69044531], [1, -1.797044, 0.8301293])

_MIRS_LENGTH = 511
# Gain in dB by frequency of the MIRS channel in FaNT, the tool that made Aurora 2. It runs ITU-T G.191's
# modified IRS filter at 16 kHz, so the fall above 3,500 Hz is that of resampling there and back.
_MIRS_GAINS = {
    0: -80.0, 50: -49.7, 100: -31.8, 150: -18.9, 200: -13.3, 300: -8.5, 400: -7.0, 600: -6.0, 800: -4.9,
    1000: -3.7, 1250: -2.3, 1600: -0.5, 2000: -0.1, 2500: 1.3, 3000: 2.0, 3200: 1.9, 3400: 0.5, 3500: -0.3,
    3600: -3.0, 3700: -11.6, 3800: -29.9, 3900: -64.3, 4000: -120.0,
}  # fmt: skip


def g712(samples: Samples) -> Samples:
    """The flat 300-3,400 Hz band of ITU-T G.712."""
    return lfilter(_G712_ZEROS, _G712_POLES, samples).astype(np.float32)


def mirs(samples: Samples) -> Samples:
    """A handset's rising response, as in Aurora 2's test set C. The filter has no delay."""
    return oaconvolve(samples, _mirs_taps(), mode="same").astype(np.float32)


FILTERS = {"g712": g712, "mirs": mirs}


def clipped(samples: Samples, share: float) -> Samples:
    """Return audio at any rate with its loudest `share` of samples, from 0 to 1, cut to one magnitude.

    Digital silence is not counted, so padding changes nothing.
    """
    if not samples.any():
        return samples
    limit = np.quantile(np.abs(samples[samples != 0]), 1 - share)
    return samples.clip(-limit, limit).astype(np.float32)


@cache
def _mirs_taps() -> Matrix:
    hertz = np.linspace(0, RATE / 2, _MIRS_LENGTH + 2)
    decibels = pchip_interpolate(list(_MIRS_GAINS), list(_MIRS_GAINS.values()), hertz)
    return firwin2(_MIRS_LENGTH, hertz, 10 ** (decibels / 20), window=("tukey", 0.5), fs=RATE)
