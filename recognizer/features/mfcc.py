"""Mel-frequency cepstral coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import SILENCE, hamming, power_spectra
from recognizer.features import FRONT_ENDS, Clip, Frames, FrontEnd
from recognizer.features.steps.cepstrum import cosines, mel_filters
from recognizer.features.steps.derivatives import regression, weighted_neighbours, with_derivatives
from recognizer.features.steps.framing import analyse, regular
from recognizer.quantities import Matrix, Samples

LENGTH, HOP = 200, 80
BANDS, LOW, HIGH = 23, 80, 3800
COUNT = 13
NAMES = tuple(f"c{i}" for i in range(COUNT))
FLOOR = 1e-5
LIFTER = (1 + 11 * np.sin(np.pi * np.arange(COUNT) / 22)).astype(np.float32) / BANDS


@FRONT_ENDS.register("mfcc")
@dataclass(frozen=True)
class Mfcc(FrontEnd):
    """13 liftered mel cepstra and their velocities, whatever the level of the recording."""

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        spectra = analyse((regular(clip, LENGTH, HOP) for clip in clips), NAMES, _mel_spectra)
        return [word.with_values(_cepstra(word.values)) for word in spectra]

    def derive(self, statics: Frames) -> Frames:
        return with_derivatives(statics, 2 * weighted_neighbours(statics.values, regression(2)))


def _mel_spectra(frames: Samples) -> Matrix:
    return power_spectra(frames, hamming(LENGTH)) @ mel_filters(BANDS, LOW, HIGH)


def _cepstra(mel: Matrix) -> Matrix:
    return np.log(mel / max(mel.max(), SILENCE) + FLOOR) @ cosines(BANDS, COUNT) * LIFTER
