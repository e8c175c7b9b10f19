"""Speaker normalisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Frames
from recognizer.quantities import Matrix
from recognizer.stages import STAGES, Stage, Training, Transform


@STAGES.register("cmvn")
@dataclass(frozen=True)
class MeanAndVariance(Stage):
    """Give each coefficient zero mean and unit variance over the speaker's own unlabelled audio."""

    per_speaker: ClassVar[bool] = True
    after_derivatives: ClassVar[bool] = True

    def fit(self, training: Training) -> Transform:
        return Transform(self._apply)

    def statistics(self, recordings: Sequence[Frames]) -> Matrix:
        """Shape (2, coefficients): the means and the standard deviations."""
        values = np.concatenate([frames.values for frames in recordings], dtype=np.float64)
        deviations = values.std(axis=0)
        return np.stack([values.mean(axis=0), np.where(deviations > 0, deviations, 1)]).astype(np.float32)

    def normalise(self, frames: Frames, statistics: Matrix) -> Frames:
        return frames.with_values((frames.values - statistics[0]) / statistics[1])

    def _apply(self, recordings: Sequence[Frames]) -> list[Frames]:
        statistics = self.statistics(recordings)
        return [self.normalise(frames, statistics) for frames in recordings]
