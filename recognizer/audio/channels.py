"""Telephone channels as filters."""

import numpy as np
from scipy.signal import firwin2, lfilter, oaconvolve

from recognizer.quantities import RATE, Samples

_G712_ZEROS = 0.69529625 * np.convolve([1, 1.9714084, 1], [1, -1.9930131, 1])
_G712_POLES = np.convolve([1, 1.5681495, 0.69044531], [1, -1.797044, 0.8301293])

# Decibels relative to 1 kHz, by frequency. Only the two end points are our own.
MIRS_RESPONSE = {
    0: -80.0, 100: -28.1, 200: -9.6, 300: -4.8, 400: -3.3, 600: -2.3, 800: -1.2, 1000: 0.0, 1250: 1.4,
    1600: 3.2, 2000: 3.6, 2500: 5.0, 3000: 5.7, 3400: 4.3, 3600: 2.6, 4000: -20.0,
}  # fmt: skip
_MIRS_TAPS = firwin2(
    255, list(MIRS_RESPONSE), 10 ** (np.array(list(MIRS_RESPONSE.values())) / 20), window=None, fs=RATE
)


def g712(samples: Samples) -> Samples:
    """The flat 300-3,400 Hz band of ITU-T G.712."""
    return lfilter(_G712_ZEROS, _G712_POLES, samples).astype(np.float32)


def mirs(samples: Samples) -> Samples:
    """A handset's rising response: a filter without delay, fitted to the modified IRS curve."""
    return oaconvolve(samples, _MIRS_TAPS, mode="same").astype(np.float32)
