"""The spotter as a part of a system. Its training and its graph are in `recognizer.spotting`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.audio.spectra import decibels, mean_square
from recognizer.data.frames import Clip, Frames
from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.features.whisper import HOP, Whisper
from recognizer.matchers import MATCHERS, Matcher


@MATCHERS.register("spotter", "word spotter")
@dataclass(frozen=True)
class Spotter(Matcher):
    """Finds words anywhere in a stream, with no pauses around them. It goes with the feature whisper."""

    @property
    def spots(self) -> bool:
        return True

    def adjust(self, front_end: FrontEnd) -> FrontEnd:
        if front_end != Whisper():
            raise SpecError(f"the spotter goes with the feature whisper, and not with {front_end}")
        return Waveform()


@dataclass(frozen=True)
class Waveform(Whisper):
    """The whole clip, in rows of 20 ms, for the encoder inside a spotter's graph."""

    name = "waveform"

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return [self._rows(clip) for clip in clips]

    def _rows(self, clip: Clip) -> Frames:
        rows = np.pad(clip.samples, (0, -len(clip.samples) % HOP)).reshape(-1, HOP).astype(np.float32)
        names, times = tuple(f"s{n}" for n in range(HOP)), (np.arange(len(rows)) + 0.5) * HOP / self.rate
        return Frames(rows, names, times, decibels(mean_square(rows)), np.ones(len(rows), bool))
