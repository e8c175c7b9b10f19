"""Stages that mix coefficients into fewer, or into less correlated, ones."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.stages import STAGES, Stage, Training, Transform
from recognizer.stages.learning.classes import Scatter, covariance, scatter_in_noise, states
from recognizer.stages.learning.projection import Reduction, onto, speech_values
from recognizer.stages.learning.semi_tied import maximise

HLDA_SMOOTHING = 0.75
"""Unsmoothed, HLDA spends rows on differences in variance that do not carry over to other noises."""


@STAGES.register("pca", "principal components")
@dataclass(frozen=True)
class PrincipalComponents(Reduction):
    """Keep the directions in which the statics vary most."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        directions = np.linalg.eigh(covariance(speech_values(training)))[1][:, ::-1]
        return onto(directions[:, : self.dims], "pc")


@STAGES.register("lda", "linear discriminants")
@dataclass(frozen=True)
class LinearDiscriminants(Reduction):
    """Keep the directions that best separate the parts of words."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        return onto(scatter_in_noise(training).discriminants()[:, : self.dims], "ld")


@STAGES.register("hlda", "heteroscedastic discriminants")
@dataclass(frozen=True)
class Heteroscedastic(Reduction):
    """Like LDA, but each class has its own variances, and the result suits diagonal Gaussians."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        # The kept rows are optimised for diagonal covariances, so they include the semi-tied transform.
        scatter = scatter_in_noise(training).smoothed(HLDA_SMOOTHING)
        return onto(maximise(scatter.discriminants().T, scatter, self.dims)[: self.dims].T, "h")


@STAGES.register("stc", "semi-tied covariances")
@dataclass(frozen=True)
class SemiTied(Stage):
    """A semi-tied covariance transform of statics and derivatives together, at the server."""

    learns: ClassVar[bool] = True
    after_derivatives: ClassVar[bool] = True

    def fit(self, training: Training) -> Transform:
        scatter = Scatter.of(speech_values(training), states(training.examples))
        start = np.diag(scatter.within.diagonal() ** -0.5)
        return Transform(onto(maximise(start, scatter, len(start)).T, "s").apply)
