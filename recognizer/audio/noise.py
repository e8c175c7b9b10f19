"""Making noise, and adding it to speech at a signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np

from recognizer.audio.activity import find_activity
from recognizer.audio.channels import g712
from recognizer.audio.level import active_level, rms_level
from recognizer.audio.wideband import OVERSAMPLING
from recognizer.quantities import RATE, WIDEBAND_RATE, Decibels, Hertz, Samples

GENERATED_LENGTH = 16 * RATE
BABBLE_VOICES = 8
_LOWEST: Hertz = 50
_CABIN_CORNER: Hertz = 150
_GAP: Decibels = 30
"""A stretch this far under the rest of a noise is a gap in it, and would need an absurd gain."""
_DRAWS = 32


def coloured(kind: str, random: np.random.Generator, *, wideband: bool = False) -> Samples:
    """Return Gaussian noise that is `white`, `pink` (-3 dB an octave) or like a `car` (-12 dB above 150 Hz).

    With `wideband` it is the same noise at 16 kHz, continued above 4 kHz.
    """
    hertz = np.maximum(np.fft.rfftfreq(OVERSAMPLING * GENERATED_LENGTH, 1 / WIDEBAND_RATE), _LOWEST)
    gain = {"white": hertz**0, "pink": hertz**-0.5, "car": 1 / (1 + (hertz / _CABIN_CORNER) ** 2)}[kind]
    spectrum = np.fft.rfft(random.standard_normal(GENERATED_LENGTH))
    noise = np.fft.irfft(spectrum * gain[: len(spectrum)])
    peak = np.abs(noise).max()
    if wideband:
        above = np.fft.rfft(random.standard_normal(GENERATED_LENGTH))[1:]
        noise = OVERSAMPLING * np.fft.irfft(np.concatenate([spectrum, above]) * gain)
    return (noise / peak).astype(np.float32)


def babble(
    speech: Sequence[Samples], random: np.random.Generator, wideband: Sequence[Samples] | None = None
) -> Samples:
    """Return several equally loud voices at once, each saying these clips in an order of its own.

    Given the same clips as `wideband` audio, it returns the same babble at 16 kHz.
    """
    factor = 1 if wideband is None else OVERSAMPLING
    levelled = [
        clip[: factor * GENERATED_LENGTH] * 10 ** (-active_level(telephone) / 20)
        for telephone, clip in zip(speech, wideband or speech, strict=True)
    ]
    crowd = np.zeros(factor * GENERATED_LENGTH, np.float32)
    for _ in range(BABBLE_VOICES):
        voice = np.concatenate([levelled[i] for i in random.permutation(len(levelled))])
        crowd += _looped(voice, factor * int(random.integers(len(voice) // factor)), len(crowd))
    return crowd


def reversed_word(telephone: Samples, at_rate: Samples) -> tuple[Samples, Samples]:
    """Return a recording at 8 kHz and at a multiple of that, cut at its endpoints, levelled and reversed.

    Played forwards it would be a word to recognise, or the very template, and so do more harm than talk.
    """
    (start, end), factor = find_activity(telephone).span, len(at_rate) // len(telephone)
    gain = 10 ** (-rms_level(g712(telephone[start:end])) / 20)
    in_step = np.roll(at_rate[factor * start : factor * end], factor - 1)  # Both now end at the same moment.
    return gain * telephone[start:end][::-1], gain * in_step[::-1]


def noise_at(level: Decibels, noise: Samples, length: int, random: np.random.Generator) -> Samples:
    """Return a random stretch of noise at an RMS level."""
    stretch = _looped(noise, int(random.integers(len(noise))), length)
    return stretch * 10 ** ((level - max(rms_level(stretch), rms_level(noise) - _GAP)) / 20)


class Mixer:
    """Adds stretches of one noise to speech. Both levels are measured through G.712, as in Aurora 2."""

    def __init__(self, noise: Samples, wideband: Samples | None = None) -> None:
        self._noise = noise
        self._added = noise if wideband is None else wideband
        self._weighted = g712(noise)
        self._quietest = rms_level(self._weighted) - _GAP

    def mix(
        self,
        speech: Samples,
        snr: Decibels,
        random: np.random.Generator,
        lead_in: int = 0,
        wideband: Samples | None = None,
    ) -> Samples:
        """Return `lead_in` samples of noise alone, then the speech with noise `snr` under its active level.

        A mixer that has wideband noise needs the `wideband` speech too, and returns the mixture at 16 kHz.
        """
        start, level = self._place(len(speech), random)
        gain = 10 ** ((active_level(g712(speech)) - snr - level) / 20)
        factor, clean = (1, speech) if wideband is None else (OVERSAMPLING, wideband)
        mixture = gain * _looped(self._added, factor * (start - lead_in), factor * lead_in + len(clean))
        mixture[factor * lead_in :] += clean
        return mixture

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
