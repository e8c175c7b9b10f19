"""Mel-frequency cepstral coefficients, weighted so that plain distances between frames work well."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import SILENCE, hamming, power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.cepstrum import cosines, mel_filters
from recognizer.features.steps.derivatives import regression, weighted_neighbours, with_derivatives
from recognizer.features.steps.framing import analyse, regular
from recognizer.quantities import Matrix, Samples
from recognizer.registry import option

LENGTH, HOP = 200, 80
PRE_EMPHASIS = 0.9
BANDS, LOW, HIGH = 23, 120, 3900
COUNT = 12
NAMES = tuple(f"c{i}" for i in range(COUNT))
LIFTER = 14
VELOCITY_REACH, VELOCITY_WEIGHT = 3, 5
ACCELERATION_REACH, ACCELERATION_WEIGHT = 2, 2.5

_WEIGHTS = (1 + LIFTER / 2 * np.sin(np.pi * np.arange(COUNT) / LIFTER)) / BANDS
_TO_CEPSTRA = (cosines(BANDS, COUNT) * _WEIGHTS).astype(np.float32)
_VELOCITY = VELOCITY_WEIGHT * regression(VELOCITY_REACH)
_ACCELERATION = ACCELERATION_WEIGHT * regression(ACCELERATION_REACH)


@FRONT_ENDS.register("mfcc")
@dataclass(frozen=True)
class Mfcc(FrontEnd):
    """Twelve liftered mel cepstra and their velocities, whatever the level of the recording."""

    floor: float = option(60.0, "Decibels under the loudest band at which detail is hidden", low=10, high=120)
    centre: float = option(
        0.5, "The share of the recording's mean cepstrum to remove, as due to the microphone", low=0, high=1
    )
    derivatives: int = option(1, "0 for none, 1 for velocities, 2 for accelerations too", low=0, high=2)

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        spectra = analyse((regular(clip, LENGTH, HOP) for clip in clips), NAMES, _mel_spectra)
        # All of c0's mean goes: it is the level, which says nothing about the word.
        shares = np.array([1] + [self.centre] * (COUNT - 1), np.float32)
        return [word.with_values(self._cepstra(word.values, shares)) for word in spectra]

    def _cepstra(self, mel: Matrix, shares: Matrix) -> Matrix:
        cepstra = np.log(mel / max(mel.max(), SILENCE) + 10 ** (-self.floor / 10)) @ _TO_CEPSTRA
        return cepstra - shares * cepstra.sum(axis=0) / len(cepstra)

    def derive(self, statics: Frames) -> Frames:
        orders = [statics.values]
        for weights in (_VELOCITY, _ACCELERATION)[: self.derivatives]:
            orders.append(weighted_neighbours(orders[-1], weights))
        return with_derivatives(statics, *orders[1:])


def _mel_spectra(frames: Samples) -> Matrix:
    emphasised = frames[:, 1:] - PRE_EMPHASIS * frames[:, :-1]
    return power_spectra(emphasised, hamming(LENGTH - 1)) @ mel_filters(BANDS, LOW, HIGH)
