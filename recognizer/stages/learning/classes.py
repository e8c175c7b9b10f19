"""Classes of frames, which are the states of whole-word models, and their covariances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example
from recognizer.matchers.hmm import Hmm, state_labels
from recognizer.quantities import Matrix
from recognizer.stages import Training
from recognizer.stages.learning.sampling import as_matched, drawn, in_noise

NOISE_LEVELS = (15, 5)
"""The SNRs of the noisy copies that join the training frames in the statistics of states."""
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

    def smoothed(self, share: float) -> "Scatter":
        """Return these statistics with each class's covariance moved `share` of the way to the pooled one."""
        return replace(self, covariances=(1 - share) * self.covariances + share * self.within)

    def discriminants(self) -> Matrix:
        """Return columns v with vᵀWv = 1, by falling ratio of between- to within-class variance."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.within)).T
        return whitening @ np.linalg.eigh(whitening.T @ self.total @ whitening)[1][:, ::-1]


def covariance(values: Matrix) -> Matrix:
    centred = values - values.mean(axis=0)
    return centred.T @ centred / len(values)


def scatter_in_noise(training: Training) -> Scatter:
    """Return the scatter of the statics by state, over the training recordings and noisy copies of them.

    A direction that noise disturbs then has a large variance within states, and is not taken for a good one.
    """
    places = drawn(training)
    statics = [training.examples[place] for place in places]
    statics += [example for snr in NOISE_LEVELS for example in in_noise(training, snr, places)]
    matched = as_matched(statics, training.front_end)
    labels = Hmm(gaussians=1).train(matched[: len(places)]).align(matched)
    values = np.concatenate([example.frames.kept().values for example in statics], dtype=np.float64)
    return Scatter.of(values, np.concatenate(labels))


def states(examples: Sequence[Example]) -> NDArray[np.integer]:
    """Return the class of every frame of the examples."""
    return np.concatenate(state_labels(examples))
