"""Training on altered copies of each recording."""

from dataclasses import dataclass

import numpy as np
import soxr

from recognizer.data.frames import Clip
from recognizer.stages import STAGES, Augmentation

SPEEDS = (0.9, 1.1)
MOST_TILT = 0.5
SNRS = (15, 40)
MOST_JITTER = 0.03
"""Seconds by which each endpoint may move."""


@STAGES.register("augment")
@dataclass(frozen=True)
class Augment(Augmentation):
    """Also train on copies that are faster or slower, brighter or duller, noisier and cut differently."""

    def alter(self, clip: Clip, copy: int, random: np.random.Generator) -> Clip:
        speed = SPEEDS[copy % len(SPEEDS)]
        samples = soxr.resample(clip.samples, speed * clip.rate, clip.rate)
        samples[1:] -= np.float32(random.uniform(-MOST_TILT, MOST_TILT)) * samples[:-1]
        level = np.std(clip.samples[clip.start : clip.end]) * 10 ** (-random.uniform(*SNRS) / 20)
        samples += level * random.standard_normal(len(samples), np.float32)
        jitter = random.uniform(-MOST_JITTER, MOST_JITTER, 2) * clip.rate
        start, end = np.clip(np.array([clip.start, clip.end]) / speed + jitter, 0, len(samples)).astype(int)
        return Clip(samples, *((int(start), int(end)) if start < end else (0, len(samples))), clip.rate)
