"""A stage that learns from the training recordings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.frames import Frames
from recognizer.registry import option, saveable
from recognizer.stages import STAGES, Stage, Training, Transform


@saveable
@dataclass(frozen=True, eq=False)
class Limits:
    low: np.ndarray
    high: np.ndarray

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        return [frames.with_values(frames.values.clip(self.low, self.high)) for frames in recordings]


@STAGES.register("limit")
@dataclass(frozen=True)
class Limit(Stage):
    """Clip each coefficient to the range that most training frames lie in."""

    percent: float = option(1.0, "Share of frames clipped at each end", low=0, high=25)
    learns = True

    def fit(self, training: Training) -> Transform:
        values = np.concatenate([example.frames.values for example in training.examples])
        return Transform(Limits(*np.percentile(values, [self.percent, 100 - self.percent], axis=0)))
