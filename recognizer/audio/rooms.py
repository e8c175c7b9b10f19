"""Reverberation, by Polack's model of a room: the direct sound, then noise that decays exponentially."""

from functools import lru_cache

import numpy as np

from recognizer.quantities import Decibels, Samples, Seconds

ROOMS, RT60, DIRECT_TO_TAIL = 200, (0.2, 0.9), (-8, 8)
"""How many rooms there are for training, and the ranges that they are drawn from."""
BLOCK = 1024
"""Transforms have a multiple of this length, which keeps them quick."""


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


def random_room(random: np.random.Generator, rate: int) -> Samples:
    """Return the response of some room, from an office to a hall, with the talker near or far."""
    return _room(int(random.integers(ROOMS)), rate)


@lru_cache(maxsize=2 * ROOMS)
def _room(number: int, rate: int) -> Samples:
    random = np.random.default_rng([number, ROOMS])
    rt60, direct_to_tail = random.uniform(*RT60), random.uniform(*DIRECT_TO_TAIL)
    return impulse_response(random, rate, rt60=rt60, direct_to_tail=direct_to_tail)


def reverberated(samples: Samples, response: Samples) -> Samples:
    """Return the samples as heard in a room. They keep their length, so pad them to hear the tail die out."""
    response = response[: len(samples)]
    size = BLOCK * ((len(samples) + len(response)) // BLOCK + 1)
    # NumPy transforms float32 natively only when it scales the result too.
    spectrum = np.fft.rfft(samples, size, norm="ortho") * np.fft.rfft(response, size, norm="ortho")
    return (np.fft.irfft(spectrum, size)[: len(samples)] * size).astype(np.float32, copy=False)
