"""Training on augmented copies of each recording, as if from other voices, microphones and rooms."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from recognizer.audio.rooms import random_room, reverberated
from recognizer.audio.spectra import padded
from recognizer.data.frames import Clip
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.registry import option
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
LONGEST_ECHO = 0.5
"""How much of a room's reverberation time may count as speech."""
BLOCK = 64
"""Transforms have a multiple of this length, which keeps them quick."""

_ORDERS = np.arange(1, RIPPLES + 1, dtype=np.float32)


@STAGES.register("augment", "augmented training")
@dataclass(frozen=True)
class Augment(Augmentation):
    """Also train on copies that are faster or slower, brighter or duller, noisier and cut differently."""

    rooms: float = option(0.0, "The share of the copies that are heard across a room", low=0, high=1)

    def alter(self, clip: Clip, copy: int, random: np.random.Generator) -> Clip:
        if self.rooms and (own := random.spawn(1)[0]).random() < self.rooms:
            clip = _across_a_room(clip, own)
        # The padding keeps the filter's ringing from wrapping round.
        before = 4 * BLOCK * (len(clip.samples) // (4 * BLOCK) + 2)
        after = BLOCK * round(before * np.exp((-1) ** copy * random.uniform(*SPEED_CHANGES)) / BLOCK)
        stretch = after / before
        length = max(int(stretch * len(clip.samples)), 1)
        start = min(int(stretch * clip.start), length - 1)
        end = max(int(stretch * clip.end), start + 1)

        pitch, ripples = _curves(after // 2 + 1, clip.rate)
        spectrum = np.fft.rfft(clip.samples, before, norm="forward")[: len(pitch)]
        spectra = np.zeros((2, len(pitch)), np.complex64)
        spectra[0, : len(spectrum)] = spectrum * _response(ripples, random)[: len(spectrum)]

        hiss = random.standard_normal(2 * len(pitch), np.float32).view(np.complex64)
        colour = _response(ripples, random) / (pitch + NOISE_CORNER) ** random.uniform(*NOISE_SLOPES)
        spectra[1] = hiss * colour
        speech, noise = np.fft.irfft(spectra, after, norm="forward")
        speech = speech[:length]
        gain = _deviation(speech[start:end]) / _deviation(noise) * 10 ** (-random.uniform(*SNRS) / 20)

        jitter = min(MOST_JITTER * clip.rate, MOST_JITTER_SHARE * (end - start))
        early, late = map(int, random.uniform(-jitter, jitter, 2))
        samples = (speech + gain * noise[:length]).astype(np.float32, copy=False)
        return Clip(samples, max(start + early, 0), min(end + late, length), clip.rate)


def _across_a_room(clip: Clip, random: np.random.Generator) -> Clip:
    """The speech ends later, as its endpoints would be found somewhere in the echo."""
    response = random_room(random, clip.rate)
    end = clip.end + int(len(response) * random.uniform(0, LONGEST_ECHO))
    samples = padded(clip.samples, 0, max(end - len(clip.samples), 0))
    return Clip(reverberated(samples, response), clip.start, end, clip.rate)


def _deviation(samples: Samples) -> float:
    """Return the standard deviation, several times as quickly as `np.std`."""
    centred = samples - samples.sum() / len(samples)
    return np.sqrt(centred @ centred / len(samples))


@lru_cache(maxsize=256)
def _curves(bins: int, rate: int) -> tuple[Matrix, Matrix]:
    """Return roughly the mel scale, with π at the top of the telephone band, and ripples along it."""
    pitch = np.pi * np.linspace(0, rate / RATE, bins, dtype=np.float32) ** 0.6
    return pitch, np.cos(_ORDERS[:, None] * pitch)


def _response(ripples: Matrix, random: np.random.Generator) -> Matrix:
    """Return a random, smooth amplitude response: in decibels, a weighted sum of the ripples."""
    decibels = RIPPLE_DECIBELS * random.standard_normal(RIPPLES, np.float32) / np.sqrt(_ORDERS)
    return np.exp(math.log(10) / 20 * decibels @ ripples)
