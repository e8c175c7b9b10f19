"""Mel-frequency cepstral coefficients, weighted so that plain distances between frames work well."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.cepstrum import cosines
from recognizer.features.steps.derivatives import regression, weighted_neighbours, with_derivatives
from recognizer.features.steps.mel_bands import compressed, mel_spectra
from recognizer.quantities import WIDEBAND_RATE, Matrix
from recognizer.registry import option

VELOCITY_REACH, VELOCITY_WEIGHT = 3, 5
ACCELERATION_REACH, ACCELERATION_WEIGHT = 2, 2.5

_VELOCITY = VELOCITY_WEIGHT * regression(VELOCITY_REACH)
_ACCELERATION = ACCELERATION_WEIGHT * regression(ACCELERATION_REACH)


@FRONT_ENDS.register("mfcc", "mel cepstra")
@dataclass(frozen=True)
class Mfcc(FrontEnd):
    """Liftered mel cepstra and their velocities, whatever the level of the recording."""

    floor: float = option(60.0, "Decibels under the loudest band at which detail is hidden", low=10, high=120)
    centre: float = option(
        0.5, "The share of the recording's mean cepstrum to remove, as due to the microphone", low=0, high=1
    )
    derivatives: int = option(1, "0 for none, 1 for velocities, 2 for accelerations too", low=0, high=2)
    count: int = option(12, "How many cepstra, from c0", low=2, high=23)
    exponent: float = option(0.0, "The power to which bands are raised; 0 for their logarithm", low=0, high=1)

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return list(map(self.from_spectra, mel_spectra(clips, self.rate)))

    def from_spectra(self, spectra: Frames) -> Frames:
        """Return the cepstra of one recording's mel powers."""
        mel, (names, shares) = spectra.values, _names_and_shares(self.count, self.centre)
        cepstra = compressed(mel, self.floor, self.exponent) @ _liftered_cosines(mel.shape[1], self.count)
        return spectra.with_values(cepstra - shares * cepstra.sum(axis=0) / len(cepstra), names)

    def derive(self, statics: Frames) -> Frames:
        orders = [statics.values]
        for weights in (_VELOCITY, _ACCELERATION)[: self.derivatives]:
            orders.append(weighted_neighbours(orders[-1], weights))
        return with_derivatives(statics, *orders[1:])


@FRONT_ENDS.register("mfcc16k", "wideband mel cepstra")
@dataclass(frozen=True)
class WidebandMfcc(Mfcc):
    """Like mfcc, but of 16 kHz audio, in which fricatives are easier to tell apart."""

    rate: ClassVar[int] = WIDEBAND_RATE


@cache
def _names_and_shares(count: int, centre: float) -> tuple[tuple[str, ...], Matrix]:
    """All of c0's mean is removed: it is the level, which says nothing about the word."""
    return tuple(f"c{i}" for i in range(count)), np.array([1] + [centre] * (count - 1), np.float32)


@cache
def _liftered_cosines(bands: int, count: int) -> Matrix:
    lifter = count + 2
    weights = (1 + lifter / 2 * np.sin(np.pi * np.arange(count) / lifter)) / bands
    return (cosines(bands, count) * weights).astype(np.float32)
