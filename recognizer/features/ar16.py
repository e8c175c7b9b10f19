"""System A's front end: autoregressive spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.audio.spectra import decibels, hamming
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.framing import analyse, regular, spread
from recognizer.features.steps.prediction import autocorrelation, levinson
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.registry import option

LENGTH, HOP = 160, 80
ORDER = 16
FREQUENCIES = 125 * np.arange(32)
NAMES = tuple(f"{frequency}hz" for frequency in FREQUENCIES)
_PHASES = 2 * np.pi * np.outer(np.arange(ORDER + 1), FREQUENCIES / RATE)
_COSINES, _SINES = np.cos(_PHASES), np.sin(_PHASES)


@FRONT_ENDS.register("ar16", "autoregressive spectrum")
@dataclass(frozen=True)
class Autoregressive(FrontEnd):
    """The response in dB of an order-16 autoregressive model at 32 frequencies (system A)."""

    frames: int = option(
        0,
        "How many frames to spread over the word; 0 takes one every 10 ms.",
        low=0,
        high=1000,
        zero="every 10 ms",
    )

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        framed = (spread(c, LENGTH, self.frames) if self.frames else regular(c, LENGTH, HOP) for c in clips)
        return analyse(framed, NAMES, _response)

    def evenly_spaced(self, count: int) -> FrontEnd:
        return replace(self, frames=count)


def _response(frames: Samples) -> Matrix:
    """|1/A| in dB. The gain is left out."""
    a, _ = levinson(autocorrelation(frames * hamming(LENGTH), ORDER))
    return -decibels((a @ _COSINES) ** 2 + (a @ _SINES) ** 2)
