"""The mel spectrogram, for stages and matchers that look for patterns in time and frequency."""

from collections.abc import Sequence
from dataclasses import dataclass

from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.mel_bands import compressed, mel_spectra
from recognizer.quantities import Matrix

FLOOR, EXPONENT = 50, 0.1
CENTRE = 0.5
"""The share of each band's mean that is removed, as due to the microphone."""


@FRONT_ENDS.register("fbank", "mel spectrogram")
@dataclass(frozen=True)
class FilterBank(FrontEnd):
    """The compressed power in 23 mel bands, with zero mean and unit variance over the recording."""

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return [word.with_values(_standardised(word.values)) for word in mel_spectra(clips, self.rate)]


def _standardised(powers: Matrix) -> Matrix:
    levels = compressed(powers, FLOOR, EXPONENT)
    levels -= levels.mean()
    levels -= CENTRE * levels.mean(axis=0)
    return levels / (levels.std() or 1)
