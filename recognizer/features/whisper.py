"""The pretrained front end. The encoder itself is in `steps.whisper_encoder`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from recognizer.audio.spectra import decibels, frame, mean_square, padded
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps.whisper_weights import DEFAULT_DIGEST, DEFAULT_MODEL, find_folder
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import WIDEBAND_RATE, Matrix, Samples
from recognizer.registry import option

if TYPE_CHECKING:
    from recognizer.features.steps.whisper_encoder import Encoder

HOP = 320
# Durations in frames.
CONTEXT = 8
"""How much of the clip the encoder hears on each side of the speech."""
TRAILING_SILENCE = 6
PIECE = 500
"""Longer speech is encoded in pieces, since the cost of attention grows with the square of their length."""


@FRONT_ENDS.register("whisper", "Whisper encoder")
@dataclass(frozen=True)
class Whisper(FrontEnd):
    """The frames of Whisper's pretrained encoder. Its first use downloads 151 MB."""

    rate: ClassVar[int] = WIDEBAND_RATE
    pretrained: ClassVar[bool] = True
    rounding: ClassVar[float] = 0.1
    """Its 8-bit products magnify the least difference between processors, to as much as 0.05."""

    model: str = option(DEFAULT_MODEL, "A Whisper model: a folder, or a Hugging Face NAME or NAME@REVISION")

    @property
    def loads_named_model(self) -> bool:
        return self.model != DEFAULT_MODEL

    @property
    def available(self) -> bool:
        return find_folder(self.model) is not None

    @property
    def revision(self) -> str:
        """A hash of the model's weights. Any model but the default must be loaded to find it."""
        return self._encoder().digest if self.loads_named_model else DEFAULT_DIGEST

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return [self._frames(clip) for clip in clips]

    def _frames(self, clip: Clip) -> Frames:
        energy = decibels(mean_square(frame(clip.samples[clip.start : clip.end], HOP, HOP)))
        count = len(energy)
        heard = padded(clip.samples, CONTEXT * HOP, (CONTEXT + 1) * HOP)[clip.start :]
        pieces = [(first, min(first + PIECE, count)) for first in range(0, count, PIECE)]
        values = np.concatenate([self._encode(heard[a * HOP : (b + 2 * CONTEXT) * HOP]) for a, b in pieces])
        times = (clip.start + HOP * (np.arange(count) + 0.5)) / self.rate
        return Frames(values, _names(values.shape[1]), times, energy, np.ones(count, bool))

    def _encode(self, samples: Samples) -> Matrix:
        """Return the frames of a piece of speech, without those of its context."""
        speech = slice(CONTEXT, -CONTEXT - TRAILING_SILENCE)
        return self._encoder().encode(padded(samples, 0, TRAILING_SILENCE * HOP), speech)

    def _encoder(self) -> "Encoder":
        with IMPORT_LOCK:
            from recognizer.features.steps.whisper_encoder import load_encoder

        return load_encoder(self.model)


@cache
def _names(width: int) -> tuple[str, ...]:
    return tuple(f"u{unit}" for unit in range(width))
