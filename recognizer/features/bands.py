"""System B's front ends: the share of a word's energy in each of 17 bands and each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import FREQUENCIES, SILENCE, hamming, power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.framing import analyse, regular
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.registry import option

LENGTH, HOP = 160, 80
BANDS = 17
NAMES = tuple(f"band{number}" for number in range(1, BANDS + 1))
FOLDED_LENGTH = 2 * BANDS - 1
BARK_EDGES = (0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700)


def _membership(edges: Matrix) -> Matrix:
    """Which band each FFT bin is summed into, shape (129, bands). The last band includes its upper edge."""
    return np.stack([np.histogram(frequency, edges)[0] for frequency in FREQUENCIES]).astype(np.float32)


_LINEAR = _membership(np.linspace(0, RATE / 2, BANDS + 1))
_BARK = _membership(np.array(BARK_EDGES, float))


@dataclass(frozen=True)
class BandEnergies(FrontEnd):
    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        words = analyse((regular(clip, LENGTH, HOP) for clip in clips), NAMES, self.energies)
        return [word.with_values(word.values / max(word.values.sum(), SILENCE)) for word in words]

    def energies(self, frames: Samples) -> Matrix:
        raise NotImplementedError


@FRONT_ENDS.register("linear17", "linear bands")
@dataclass(frozen=True)
class Linear(BandEnergies):
    """Energy in 17 equal bands up to 4 kHz (system B)."""

    fold: bool = option(False, "Use a 33-point DFT, which folds each frame onto itself.")

    def energies(self, frames: Samples) -> Matrix:
        if not self.fold:
            return power_spectra(frames, hamming(LENGTH)) @ _LINEAR
        padded = np.pad(frames * hamming(LENGTH), ((0, 0), (0, -LENGTH % FOLDED_LENGTH)))
        return np.abs(np.fft.rfft(padded.reshape(len(frames), -1, FOLDED_LENGTH).sum(axis=1))) ** 2


@FRONT_ENDS.register("bark17", "Bark bands")
@dataclass(frozen=True)
class Bark(BandEnergies):
    """Energy in the 17 Bark bands up to 3,700 Hz (system B)."""

    def energies(self, frames: Samples) -> Matrix:
        return power_spectra(frames, hamming(LENGTH)) @ _BARK
