"""The base of front ends that are no more than a function from samples to frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recognizer.data.checks import check_values
from recognizer.data.frames import Clip, Frames
from recognizer.features import FrontEnd
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Samples


@dataclass(frozen=True)
class FunctionFrontEnd(FrontEnd):
    def frames(self, samples: Samples, rate: int) -> ArrayLike:
        """Return shape (frames, coefficients) for the speech of one recording, cut at its endpoints."""
        raise NotImplementedError

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        statics = []
        for clip in clips:
            # Such functions are seldom written for threads, and libraries like librosa import on first use.
            with IMPORT_LOCK:
                values = np.asarray(self.frames(clip.samples[clip.start : clip.end].copy(), clip.rate))
            check_values(values)
            statics.append(Frames.spread(values, clip))
        return statics
