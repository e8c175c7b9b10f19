"""Speaker normalisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Frames
from recognizer.quantities import Matrix
from recognizer.registry import saveable
from recognizer.stages import STAGES, Stage, Training, Transform


@saveable("normalisation")
@dataclass(frozen=True, eq=False)
class Normalisation:
    mean: Matrix
    scale: Matrix
    """A factor for each coefficient, or a matrix that mixes them."""

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        combine = np.multiply if self.scale.ndim == 1 else np.matmul
        return [frames.with_values(combine(frames.values - self.mean, self.scale)) for frames in recordings]


@STAGES.register("cmvn", "mean and variance normalisation")
@dataclass(frozen=True)
class MeanAndVariance(Stage):
    """Give each coefficient zero mean and unit variance over the speaker's own unlabelled audio."""

    per_speaker: ClassVar[bool] = True
    after_derivatives: ClassVar[bool] = True

    def fit(self, training: Training) -> Transform:
        return Transform(lambda recordings: self.measure(recordings)(recordings))

    def enrol(self, recordings: Sequence[Frames]) -> Transform:
        return Transform(self.measure(recordings))

    def measure(self, recordings: Sequence[Frames]) -> Normalisation:
        values = np.concatenate([frames.values for frames in recordings], dtype=np.float64)
        deviations = values.std(axis=0)
        scale = 1 / np.where(deviations > 0, deviations, 1)
        return Normalisation(values.mean(axis=0).astype(np.float32), scale.astype(np.float32))
