"""Augmented copies of takes: faster and slower, in rooms, over speech and noise, through poor channels."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy.signal import lfilter

from recognizer.audio.calls import band_passed
from recognizer.audio.channels import clipped
from recognizer.audio.noise import mixed
from recognizer.audio.rooms import impulse_response, reverberated
from recognizer.quantities import WIDEBAND_RATE, Samples

# Each pair is a range that values are drawn from.
SPEED = (0.88, 1.12)
RT60, DIRECT_TO_TAIL = (0.2, 0.9), (-8, 8)
SPEECH_SNR, NOISE_SNR, FAINT_SNR = (6, 24), (4, 28), (30, 60)
NOISE_POLE, TILT = (0.0, 0.99), (-0.6, 0.6)
LOW_EDGE, HIGH_EDGE = (100, 400), (3000, 4000)
CLIPPED_SHARE = (0, 0.05)
# The chance that a scene has each.
ROOM, TALKER, NOISE, BAND, CLIPPING = 0.4, 0.4, 0.4, 0.2, 0.1


def at_speed(samples: Samples, speed: float) -> Samples:
    """Return the samples played `speed` times as fast, which moves their pitch and formants too."""
    return soxr.resample(np.ascontiguousarray(samples), speed, 1, "LQ")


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
        room = {"rt60": random.uniform(*RT60), "direct_to_tail": random.uniform(*DIRECT_TO_TAIL)}
        scene = reverberated(scene, impulse_response(random, rate, **room))
    if random.random() < TALKER:
        scene = mixed(scene, talkers, random.uniform(*SPEECH_SNR), rate, random)
    if random.random() < NOISE:
        kinds = [_coloured(len(scene), random), _babble(talkers, len(scene), random)]
        kinds += [noises[int(random.integers(len(noises)))]] * 2 if noises else []
        scene = mixed(scene, kinds[random.integers(len(kinds))], random.uniform(*NOISE_SNR), rate, random)
    scene = mixed(scene, _coloured(len(scene), random), random.uniform(*FAINT_SNR), rate, random)
    if random.random() < BAND:
        scene = band_passed(
            scene, rate, random.uniform(*LOW_EDGE), min(random.uniform(*HIGH_EDGE), 0.49 * rate)
        )
    if random.random() < CLIPPING:
        scene = clipped(scene, random.uniform(*CLIPPED_SHARE))
    return scene


def _coloured(length: int, random: np.random.Generator) -> Samples:
    return lfilter([1], [1, -random.uniform(*NOISE_POLE)], random.standard_normal(length)).astype(np.float32)


def _babble(talkers: Samples, length: int, random: np.random.Generator, voices: int = 6) -> Samples:
    starts = random.integers(len(talkers), size=(voices, 1))
    return talkers.take(starts + np.arange(length), mode="wrap").sum(axis=0)
