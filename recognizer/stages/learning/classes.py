"""Classes of frames, which are the states of whole-word models, and their covariances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.matchers.hmm import state_labels
from recognizer.quantities import Matrix
from recognizer.stages import Training

RIDGE = 1e-6
"""A share of the mean variance added to every covariance, so that constant coefficients do no harm."""
PRIOR_FRAMES = 30
"""A class's covariance is smoothed as if it also held this many frames with the pooled covariance."""


@dataclass(frozen=True)
class Scatter:
    counts: Matrix
    covariances: Matrix
    """Shape (classes, coefficients, coefficients)."""
    within: Matrix
    total: Matrix

    @classmethod
    def of(cls, values: Matrix, labels: NDArray[np.integer]) -> "Scatter":
        counts = np.unique(labels, return_counts=True)[1]
        groups = np.split(values[np.argsort(labels, kind="stable")], np.cumsum(counts)[:-1])
        sums = np.stack([len(group) * covariance(group) for group in groups])
        total = covariance(values)
        ridge = RIDGE * (total.diagonal().mean() or 1) * np.eye(len(total))
        within = sums.sum(axis=0) / len(values) + ridge
        smoothed = (sums + PRIOR_FRAMES * within) / (counts + PRIOR_FRAMES)[:, None, None]
        return cls(counts.astype(float), smoothed, within, total + ridge)

    def discriminants(self) -> Matrix:
        """Columns v with the largest ratio of between- to within-class variance first, and vᵀWv = 1."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.within)).T
        return whitening @ np.linalg.eigh(whitening.T @ self.total @ whitening)[1][:, ::-1]


def covariance(values: Matrix) -> Matrix:
    centred = values - values.mean(axis=0)
    return centred.T @ centred / len(values)


def as_matched(training: Training) -> list[Example]:
    """The examples with derivatives, after frame dropping."""
    return [
        Example(training.front_end.derive(e.frames).kept(), e.words, e.speaker) for e in training.examples
    ]


def states(examples: Sequence[Example]) -> NDArray[np.integer]:
    """The class of every frame of the examples."""
    return np.concatenate(state_labels(examples))
