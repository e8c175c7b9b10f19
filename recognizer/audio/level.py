"""How loud speech and noise are, in dB of full scale."""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter

from recognizer.quantities import RATE, Decibels, Samples, Seconds

_SMOOTHING: Seconds = 0.03
_HANGOVER: Seconds = 0.2
_THRESHOLDS = 2.0 ** np.arange(-15, 0)
_MARGIN: Decibels = 15.9
_LEAST_POWER = 1e-20


def rms_level(samples: Samples) -> Decibels:
    return 10 * math.log10(max(np.square(samples, dtype=np.float64).mean(), _LEAST_POWER))


def active_level(samples: Samples, rate: int = RATE) -> Decibels:
    """The level while speech is present, by method B of ITU-T P.56, so that pauses do not lower it.

    Audio too quiet or too brief for the method has its plain RMS level.
    """
    decay, hangover = math.exp(-1 / (_SMOOTHING * rate)), round(_HANGOVER * rate)
    pole = [1 - decay], [1, -decay]
    envelope = lfilter(*pole, lfilter(*pole, np.abs(samples)))
    recent_peak = maximum_filter1d(envelope, hangover + 1, origin=hangover // 2, mode="constant")
    active = np.count_nonzero(recent_peak >= _THRESHOLDS[:, None], axis=1)
    reached = active > 0
    overall = rms_level(samples)
    levels = overall + 10 * np.log10(len(samples) / active[reached])
    excess = levels - 20 * np.log10(_THRESHOLDS[reached])
    within = np.flatnonzero(excess <= _MARGIN)
    if not within.size or within[0] == 0:
        return overall
    pair = [within[0], within[0] - 1]
    return float(np.interp(_MARGIN, excess[pair], levels[pair]))
