"""The pretrained front end. It needs the extra `pretrained`; the networks are run in `steps.encoders`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from recognizer.audio.spectra import decibels, frame, mean_square
from recognizer.data.frames import Clip, Frames
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.quantities import RATE, Matrix, Samples
from recognizer.registry import option

DEFAULT_MODEL = "openai/whisper-tiny"
HOP = RATE // 50
CONTEXT = 5 * HOP
"""Samples that the encoder hears on each side of the speech."""
PIECE = 1400 * HOP
"""Longer speech is encoded in pieces, since Whisper hears at most 30 s."""
PEAK = 0.5


@FRONT_ENDS.register("whisper")
@dataclass(frozen=True)
class Whisper(FrontEnd):
    """The frames of a pretrained speech encoder. Needs the extra `pretrained`."""

    model: str = option(DEFAULT_MODEL, "A Whisper or wav2vec 2.0 model: a Hugging Face name, or a folder")

    @property
    def loads_named_model(self) -> bool:
        return self.model != DEFAULT_MODEL

    def require(self) -> None:
        if not all(find_spec(package) for package in ("torch", "transformers")):
            raise SpecError('whisper needs PyTorch and Transformers: pip install -e ".[pretrained]"')

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        self.require()
        return [self._frames(clip) for clip in clips]

    def _frames(self, clip: Clip) -> Frames:
        encode = _encoder(self.model)
        speech = clip.samples[clip.start : clip.end]
        energy = decibels(mean_square(frame(speech, HOP, HOP)))
        length = HOP * len(energy)
        heard = np.pad(clip.samples, CONTEXT + HOP)[clip.start + HOP :] * (PEAK / (np.abs(speech).max() or 1))
        pieces = []
        for start in range(0, length, PIECE):
            size = min(PIECE, length - start)
            encoded = encode(heard[start : start + size + 2 * CONTEXT])
            pieces.append(encoded[CONTEXT // HOP : (CONTEXT + size) // HOP])
        values = np.concatenate(pieces)
        names = tuple(f"u{unit}" for unit in range(values.shape[1]))
        times = (clip.start + HOP * (np.arange(len(values)) + 0.5)) / RATE
        return Frames(values, names, times, energy, np.ones(len(values), bool))


def _encoder(model: str) -> Callable[[Samples], Matrix]:
    """PyTorch is imported only now, when there is audio to encode."""
    from recognizer.features.steps.encoders import load_encoder

    return load_encoder(model)
