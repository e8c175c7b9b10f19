"""Augmented copies of takes: faster and slower, in rooms, over speech and noise, through poor channels."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy.signal import lfilter

from recognizer.audio.calls import band_passed
from recognizer.audio.channels import clipped
from recognizer.audio.level import active_level
from recognizer.audio.noise import noise_at
from recognizer.audio.rooms import random_room, reverberated
from recognizer.audio.voices import octave_higher
from recognizer.quantities import WIDEBAND_RATE, Decibels, Samples

# Each pair is a range that values are drawn from.
SPEED, HIGH_VOICE_SPEED = (0.88, 1.12), (1.0, 1.2)
SPEECH_SNR, NOISE_SNR, FAINT_SNR = (6, 24), (4, 28), (30, 60)
NOISE_POLE, TILT = (0.0, 0.99), (-0.6, 0.6)
CLIPPED_SHARE = (0, 0.05)
LOW_EDGES, HIGH_EDGES = [100, 200, 300, 400], [3000, 3300, 3600, 3900]
# The chance that a scene has each.
ROOM, TALKER, NOISE, BAND, CLIPPING = 0.55, 0.4, 0.4, 0.2, 0.1
HIGH_VOICE = 0.25
"""The share of the copies for strangers that get a high voice."""


def at_speed(samples: Samples, speed: float) -> Samples:
    """Return the samples played `speed` times as fast, which moves their pitch and formants too."""
    return soxr.resample(np.ascontiguousarray(samples), speed, 1, "LQ")


def respoken(samples: Samples, random: np.random.Generator, rate: int, *, strangers: bool) -> Samples:
    """Return speech a little faster or slower. For `strangers`, some of it gets a higher voice as well."""
    if strangers and random.random() < HIGH_VOICE:
        return at_speed(octave_higher(samples, rate), random.uniform(*HIGH_VOICE_SPEED))
    return at_speed(samples, random.uniform(*SPEED))


def degraded(
    scene: Samples,
    talkers: Samples,
    noises: Sequence[Samples],
    random: np.random.Generator,
    rate: int = WIDEBAND_RATE,
) -> Samples:
    """Return some seconds of speech as they might be heard in use, with their timing unchanged.

    Args:
        scene: The speech.
        talkers: Other speech, for the background.
        noises: Recorded backgrounds, which take turns with generated noise.
        random: Draws the conditions.
        rate: The samples a second of all these sounds.
    """
    scene = lfilter([1, random.uniform(*TILT)], 1, scene).astype(np.float32)
    if random.random() < ROOM:
        scene = reverberated(scene, random_room(random, rate))
    level = active_level(scene, rate)

    def background(sound: Samples, snr: tuple[Decibels, Decibels]) -> Samples:
        return noise_at(level - random.uniform(*snr), sound, len(scene), random)

    if random.random() < TALKER:
        scene += background(talkers, SPEECH_SNR)
    if random.random() < NOISE:
        kinds = [_coloured(len(scene), random), _babble(talkers, len(scene), random)]
        kinds += [noises[int(random.integers(len(noises)))]] * 2 if noises else []
        scene += background(kinds[random.integers(len(kinds))], NOISE_SNR)
    scene += background(_coloured(len(scene), random), FAINT_SNR)
    if random.random() < BAND:
        low, high = random.choice(LOW_EDGES), min(random.choice(HIGH_EDGES), 0.49 * rate)
        scene = band_passed(scene, rate, low, high)
    if random.random() < CLIPPING:
        scene = clipped(scene, random.uniform(*CLIPPED_SHARE))
    return scene


def _coloured(length: int, random: np.random.Generator) -> Samples:
    return lfilter([1], [1, -random.uniform(*NOISE_POLE)], random.standard_normal(length)).astype(np.float32)


def _babble(talkers: Samples, length: int, random: np.random.Generator, voices: int = 6) -> Samples:
    starts = random.integers(len(talkers), size=(voices, 1))
    return talkers.take(starts + np.arange(length), mode="wrap").sum(axis=0)
