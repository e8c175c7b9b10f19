"""Reverberation, by Polack's model of a room: the direct sound, then noise that decays exponentially."""

import numpy as np
from scipy.signal import oaconvolve

from recognizer.quantities import Decibels, Samples, Seconds


def impulse_response(
    random: np.random.Generator, rate: int, *, rt60: Seconds, direct_to_tail: Decibels
) -> Samples:
    """Return a room's response, `rt60` long, with the direct sound in its first sample and an energy of one.

    The tail falls by 60 dB in `rt60`. `direct_to_tail` is the energy of the direct sound over that of the
    tail, so it is negative for a talker who is far from the microphone.
    """
    seconds = np.arange(1, round(rt60 * rate)) / rate
    tail = random.standard_normal(len(seconds)) * 10 ** (-60 / 20 * seconds / rt60)
    response = np.r_[np.linalg.norm(tail) * 10 ** (direct_to_tail / 20), tail]
    return (response / np.linalg.norm(response)).astype(np.float32)


def reverberated(samples: Samples, response: Samples) -> Samples:
    """Return the samples as heard in a room. They keep their length, so pad them to hear the tail die out."""
    return oaconvolve(samples, response)[: len(samples)].astype(np.float32)
