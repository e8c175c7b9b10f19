"""Training on augmented copies of each recording, as if from other voices, microphones and rooms."""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.data.frames import Clip
from recognizer.quantities import RATE, Matrix
from recognizer.stages import STAGES, Augmentation

SPEED_CHANGES = 0.04, 0.14
"""The least and the greatest, as natural logarithms. Pitch and formants change with the speed."""
RIPPLES, RIPPLE_DECIBELS = 4, 4
"""A microphone's response is the sum of this many cosines. The first has this standard deviation."""
SNRS = 12, 40
NOISE_SLOPES, NOISE_CORNER = (0, 2), 0.3
"""The noise's amplitude falls as a power of the pitch above the corner: from white to a rumble."""
MOST_JITTER, MOST_JITTER_SHARE = 0.04, 1 / 6
"""How far each endpoint may move, in seconds and as a share of the speech."""
BLOCK = 64
"""Transforms have a multiple of this length, which keeps them quick."""

_ORDERS = np.arange(1, RIPPLES + 1, dtype=np.float32)


@STAGES.register("augment", "augmented training")
@dataclass(frozen=True)
class Augment(Augmentation):
    """Also train on copies that are faster or slower, brighter or duller, noisier and cut differently."""

    def alter(self, clip: Clip, copy: int, random: np.random.Generator) -> Clip:
        # The padding keeps the filter's ringing from wrapping round.
        before = 4 * BLOCK * (len(clip.samples) // (4 * BLOCK) + 2)
        after = BLOCK * round(before * np.exp((-1) ** copy * random.uniform(*SPEED_CHANGES)) / BLOCK)
        stretch = after / before
        length = max(int(stretch * len(clip.samples)), 1)
        start = min(int(stretch * clip.start), length - 1)
        end = max(int(stretch * clip.end), start + 1)

        # Roughly the mel scale, which reaches π at the top of the telephone band.
        pitch = np.pi * np.linspace(0, clip.rate / RATE, after // 2 + 1, dtype=np.float32) ** 0.6
        ripples = np.cos(_ORDERS[:, None] * pitch)
        spectrum = np.fft.rfft(clip.samples, before, norm="forward")[: len(pitch)]
        spectra = np.zeros((2, len(pitch)), np.complex64)
        spectra[0, : len(spectrum)] = spectrum * _response(ripples, random)[: len(spectrum)]

        hiss = random.standard_normal(2 * len(pitch), np.float32).view(np.complex64)
        colour = _response(ripples, random) / (pitch + NOISE_CORNER) ** random.uniform(*NOISE_SLOPES)
        spectra[1] = hiss * colour
        speech, noise = np.fft.irfft(spectra, after, norm="forward")
        speech = speech[:length]
        gain = speech[start:end].std() / noise.std() * 10 ** (-random.uniform(*SNRS) / 20)

        jitter = min(MOST_JITTER * clip.rate, MOST_JITTER_SHARE * (end - start))
        early, late = map(int, random.uniform(-jitter, jitter, 2))
        samples = (speech + gain * noise[:length]).astype(np.float32, copy=False)
        return Clip(samples, max(start + early, 0), min(end + late, length), clip.rate)


def _response(ripples: Matrix, random: np.random.Generator) -> Matrix:
    """Return a random, smooth amplitude response: in decibels, a weighted sum of the ripples."""
    decibels = RIPPLE_DECIBELS * random.standard_normal(RIPPLES, np.float32) / np.sqrt(_ORDERS)
    return np.exp(math.log(10) / 20 * decibels @ ripples)
