"""How well a clip was recorded. Flags inform a curator; they never refuse a clip."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.activity import HOP, Activity
from recognizer.audio.spectra import SILENCE, decibels, frame
from recognizer.quantities import RATE, Decibels, Hertz, Samples

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

FLAGS = ("quiet", "clipped", "noisy", "cut-off", "several-words", "narrow-band")

QUIET: Decibels = -48
CLIPPED_SHARE = 0.002
FULL_SCALE = 0.99
NOISY: Decibels = 15
NOISY_IF_TRIMMED: Decibels = 10
MIN_SNR: Decibels = -20
MAX_SNR: Decibels = 90
LOUD_EDGES = (-12, -12)
"""A clip that begins or ends this close to its vowel's level has lost part of the word."""
LOUD_EDGES_IF_TRIMMED = (1, -5)
"""The same for the start and the end of a trimmed clip. Many words do begin abruptly."""

BIN: Hertz = 125
CLIFF: Decibels = 30
CLIFF_BINS = 6
LOWEST_CLIFF: Hertz = 1500
MAX_SPECTRA = 64
NARROW: Hertz = 3000
NARROW_IF_WIDEBAND: Hertz = 4500
WIDEBAND_RATE = 16_000

_blackman = lru_cache(np.blackman)


class Quality(NamedTuple):
    level: Decibels
    """Of the speech, relative to full scale."""
    clipping: float
    """The share of the speech's samples that are stuck at the recorder's limit."""
    snr: Decibels
    """Rough for a tightly trimmed clip, which has no background to measure."""
    bandwidth: Hertz
    """Where the original's spectrum falls off a cliff, or else half its sample rate."""
    flags: tuple[str, ...]


def measure(decoded: "Decoded", samples: Samples, activity: Activity) -> Quality:
    """`samples` is the telephone-band form of `decoded`, and `activity` was found in it."""
    start, end = activity.span
    original = decoded.samples[:, start * decoded.rate // RATE : 1 + end * decoded.rate // RATE]
    speech = np.concatenate([samples[first:last] for first, last in activity.words])
    level = _decibels(float(speech @ speech) / len(speech))
    clipping, snr, bandwidth = _clipping(original), _snr(activity), _bandwidth(original, decoded.rate)
    edges = float(activity.power[0]) * (start == 0), float(activity.power[-1]) * (end == len(samples))
    loud = LOUD_EDGES_IF_TRIMMED if activity.trimmed else LOUD_EDGES
    raised = {
        "quiet": level < QUIET,
        "clipped": clipping > CLIPPED_SHARE,
        "noisy": snr < (NOISY_IF_TRIMMED if activity.trimmed else NOISY),
        "cut-off": any(_decibels(edge / activity.peak) > top for edge, top in zip(edges, loud, strict=True)),
        "several-words": len(activity.words) > 1,
        "narrow-band": bandwidth < (NARROW_IF_WIDEBAND if decoded.rate >= WIDEBAND_RATE else NARROW),
    }
    return Quality(level, clipping, snr, bandwidth, tuple(flag for flag in FLAGS if raised[flag]))


def _decibels(power: float) -> Decibels:
    return 10 * math.log10(max(power, SILENCE))


def _clipping(channels: NDArray[np.float32]) -> float:
    """Samples at full scale, or on a flat top: the sound may have been turned down after it clipped."""
    high, low = float(channels.max()), float(channels.min())
    extreme = (channels == high) | (channels == low)
    if max(high, -low) < FULL_SCALE and np.count_nonzero(extreme) < 3:
        return 0.0
    flat = extreme[:, 2:] & extreme[:, 1:-1] & extreme[:, :-2] & (channels[:, 2:] != 0)
    full = np.abs(channels) >= FULL_SCALE * max(1, high / 2, -low / 2)
    return float(max(map(np.count_nonzero, (*flat, *full))) / channels.shape[1])


def _snr(activity: Activity) -> Decibels:
    speech = np.concatenate([activity.power[start // HOP : 1 + end // HOP] for start, end in activity.words])
    speech_power = float(speech.sum()) / len(speech)
    snr = _decibels(speech_power - activity.background) - _decibels(activity.background)
    return min(max(snr, MIN_SNR), MAX_SNR)


def _bandwidth(channels: NDArray[np.float32], rate: int) -> Hertz:
    length = round(rate / BIN)
    hop = max(length, channels.shape[1] // MAX_SPECTRA)
    frames = np.concatenate([frame(channel, length, hop) for channel in channels])
    spectra = np.fft.rfft(frames * _blackman(length))
    spectrum = decibels(np.vecdot(spectra.T, spectra.T).real / len(frames))
    loudest_above = np.maximum.accumulate(spectrum[::-1])[::-1]
    first = round(LOWEST_CLIFF / BIN)
    drops = loudest_above[first:-CLIFF_BINS] - loudest_above[first + CLIFF_BINS :]
    if drops.max(initial=0) < CLIFF:
        return rate / 2
    return float((first + drops.argmax() + CLIFF_BINS // 2) * rate / length)
