"""Making noise, and adding it to speech at a signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from recognizer.audio.channels import g712
from recognizer.audio.level import active_level, rms_level
from recognizer.quantities import RATE, Decibels, Hertz, Samples

GENERATED_LENGTH = 16 * RATE
BABBLE_VOICES = 8
_LOWEST: Hertz = 50
_CABIN_CORNER: Hertz = 150
_GAP: Decibels = 30
"""A stretch this far under the rest of a noise is a gap in it, and would need an absurd gain."""
_DRAWS = 32


def coloured(kind: str, random: np.random.Generator) -> Samples:
    """Gaussian noise that is `white`, `pink` (-3 dB an octave) or like a `car` (-12 dB above 150 Hz)."""
    hertz = np.maximum(np.fft.rfftfreq(GENERATED_LENGTH, 1 / RATE), _LOWEST)
    gain = {"white": hertz**0, "pink": hertz**-0.5, "car": 1 / (1 + (hertz / _CABIN_CORNER) ** 2)}[kind]
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(GENERATED_LENGTH)) * gain)
    return (noise / np.abs(noise).max()).astype(np.float32)


def babble(speech: Sequence[Samples], random: np.random.Generator) -> Samples:
    """Several equally loud voices at once, each saying these clips in an order of its own."""
    levelled = [clip[:GENERATED_LENGTH] * 10 ** (-active_level(clip) / 20) for clip in speech]
    crowd = np.zeros(GENERATED_LENGTH, np.float32)
    for _ in range(BABBLE_VOICES):
        voice = np.concatenate([levelled[i] for i in random.permutation(len(levelled))])
        crowd += _looped(voice, int(random.integers(len(voice))), GENERATED_LENGTH)
    return crowd


class Mixer:
    """Adds stretches of one noise to speech. Both levels are measured through G.712, as in Aurora 2."""

    def __init__(self, noise: Samples) -> None:
        self._noise = noise
        self._weighted = g712(noise)
        self._quietest = rms_level(self._weighted) - _GAP

    def mix(self, speech: Samples, snr: Decibels, random: np.random.Generator, lead_in: int = 0) -> Samples:
        """`lead_in` samples of noise alone, then the speech with noise `snr` under its active level."""
        start, level = self._place(len(speech), random)
        gain = 10 ** ((active_level(g712(speech)) - snr - level) / 20)
        mixed = gain * _looped(self._noise, start - lead_in, lead_in + len(speech))
        mixed[lead_in:] += speech
        return mixed

    def _place(self, length: int, random: np.random.Generator) -> tuple[int, Decibels]:
        starts: list[int] = random.integers(len(self._noise), size=_DRAWS).tolist()
        for start in starts:
            level = rms_level(_looped(self._weighted, start, length))
            if level >= self._quietest:
                return start, level
        start = int(np.abs(self._weighted).argmax()) - length // 2
        return start, rms_level(_looped(self._weighted, start, length))


def _looped(samples: Samples, start: int, length: int) -> Samples:
    return samples[np.arange(start, start + length) % len(samples)]
