"""Cepstra of all-pole models: of the waveform (LPCC), and of an auditory spectrum (PLP)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import FREQUENCIES, SILENCE, hamming, power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.derivatives import regression, weighted_neighbours, with_derivatives
from recognizer.features.steps.framing import analyse, regular
from recognizer.features.steps.prediction import autocorrelation, levinson
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.registry import option

LENGTH, HOP = 200, 80
COUNT = 13
NAMES = tuple(f"c{i}" for i in range(COUNT))
LIFTER = np.r_[1, np.arange(1, COUNT) ** 0.6]
"""Evens out the variances, which fall with the index, for matchers that use plain distances."""
PRE_EMPHASIS = 0.95
LOUDNESS_POWER = 0.33

_BARKS = 6 * np.arcsinh(FREQUENCIES / 600)
_CENTRES = np.linspace(0, _BARKS[-1], int(np.ceil(6 * np.arcsinh(RATE / 2 / 600))) + 1)
_DISTANCE = _BARKS[:, None] - _CENTRES
_SQUARED_HERTZ = (600 * np.sinh(_CENTRES / 6)) ** 2
CRITICAL_BANDS = 10 ** np.minimum(0, np.minimum(_DISTANCE + 0.5, -2.5 * (_DISTANCE - 0.5)))
EQUAL_LOUDNESS = (
    (_SQUARED_HERTZ / (_SQUARED_HERTZ + 1.6e5)) ** 2 * (_SQUARED_HERTZ + 1.44e6) / (_SQUARED_HERTZ + 9.61e6)
)


def all_pole_cepstra(lags: Matrix) -> Matrix:
    """c0 to c12 of the model that fits each row of autocorrelations. c0 is the log prediction error."""
    predictor, error = levinson(lags)
    a = np.pad(predictor, ((0, 0), (0, COUNT)))
    c = np.empty((len(lags), COUNT))
    c[:, 0] = np.log(np.maximum(error, SILENCE))
    for n in range(1, COUNT):
        k = np.arange(1, n)
        c[:, n] = -a[:, n] - (a[:, k] * c[:, n - k]) @ (n - k) / n
    return c


@dataclass(frozen=True)
class AllPole(FrontEnd):
    order: int = option(12, "The number of poles.", low=2, high=16)

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        framed = (regular(clip, LENGTH, HOP) for clip in clips)
        words = analyse(framed, NAMES, lambda frames: all_pole_cepstra(self.lags(frames)) * self.weights())
        for word in words:  # The level of a recording says nothing about the word.
            word.values[:, 0] -= word.values[:, 0].max()
        return words

    def derive(self, statics: Frames) -> Frames:
        return with_derivatives(statics, 2 * weighted_neighbours(statics.values, regression(2)))

    def lags(self, frames: Samples) -> Matrix:
        raise NotImplementedError

    def weights(self) -> Matrix:
        return LIFTER


@FRONT_ENDS.register("lpcc", "linear-prediction cepstra")
@dataclass(frozen=True)
class Lpcc(AllPole):
    """13 linear-prediction cepstra and their velocities."""

    def lags(self, frames: Samples) -> Matrix:
        emphasised = frames[:, 1:] - PRE_EMPHASIS * frames[:, :-1]
        return autocorrelation(emphasised * hamming(LENGTH - 1), self.order)

    def weights(self) -> Matrix:
        # The error is a power with no compression, so its logarithm would swamp the shape.
        return np.r_[LOUDNESS_POWER, LIFTER[1:]]


@FRONT_ENDS.register("plp", "perceptual linear prediction")
@dataclass(frozen=True)
class Plp(AllPole):
    """13 cepstra by Hermansky's perceptual linear prediction, and their velocities."""

    def lags(self, frames: Samples) -> Matrix:
        bands = power_spectra(frames, hamming(LENGTH)) @ CRITICAL_BANDS * EQUAL_LOUDNESS
        loudness = (bands + SILENCE) ** LOUDNESS_POWER
        loudness[:, 0], loudness[:, -1] = loudness[:, 1], loudness[:, -2]
        return np.fft.irfft(loudness)[:, : self.order + 1]
