"""The mixtures of diagonal Gaussians that states emit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recognizer.hmm import mixtures
from recognizer.kernels.lanes import LANES, aligned_zeros
from recognizer.quantities import Matrix
from recognizer.registry import saveable

SPLIT_DEVIATIONS = 0.2


def whole_lanes(count: int) -> int:
    return -(-count // LANES) * LANES


@saveable("gaussians")
@dataclass(frozen=True)
class Gaussians:
    owners: NDArray[np.intp]
    """The mixture that each Gaussian belongs to, in order."""
    weights: Matrix
    means: Matrix
    variances: Matrix

    @classmethod
    def flat(cls, count: int, width: int) -> Self:
        """One Gaussian for each mixture, with the mean and variance of standardised frames."""
        return cls(np.arange(count), np.ones(count), np.zeros((count, width)), np.ones((count, width)))

    @cached_property
    def first(self) -> NDArray[np.intp]:
        """Mixture p has the Gaussians from `first[p]` up to `first[p + 1]`."""
        return np.searchsorted(self.owners, np.arange(self.owners[-1] + 2))

    def split_to(self, sizes: NDArray[np.integer]) -> Self:
        """Halve each mixture's heaviest Gaussian until it has at least its size."""
        short = np.flatnonzero(np.diff(self.first) < sizes)
        if not short.size:
            return self
        heaviest = np.lexsort((-self.weights, self.owners))[self.first[short]]
        copies = np.ones(len(self.owners), np.intp)
        copies[heaviest] = 2
        origin = np.repeat(np.arange(len(copies)), copies)
        side = np.zeros((len(origin), 1))
        side[copies[origin] == 2, 0] = np.tile([-SPLIT_DEVIATIONS, SPLIT_DEVIATIONS], len(short))
        variances = self.variances[origin]
        means = self.means[origin] + side * np.sqrt(variances)
        halved = type(self)(self.owners[origin], (self.weights / copies)[origin], means, variances)
        return halved.split_to(sizes)

    def joined_by(self, owners: Sequence[int], weight: float, mean: Matrix, variance: float) -> Self:
        """One more Gaussian in each of these mixtures."""
        places = self.first[owners]
        weights = self.weights * np.where(np.isin(self.owners, owners), 1 - weight, 1)
        return type(self)(
            np.insert(self.owners, places, owners),
            np.insert(weights, places, weight),
            np.insert(self.means, places, mean, axis=0),
            np.insert(self.variances, places, variance, axis=0),
        )

    @cached_property
    def exponents(self) -> tuple[Matrix, Matrix]:
        """The `terms` and `log_normalisers` of the kernel."""
        slopes = np.sqrt(0.5 / self.variances)
        log_normalisers = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)
        return np.stack((slopes, -self.means * slopes), axis=-1, dtype=np.float32), log_normalisers.astype(
            np.float32
        )


class Emissions:
    """Room for the likelihoods of one recording at a time, of up to `longest` frames."""

    def __init__(self, gaussians: Gaussians, longest: int) -> None:
        self._gaussians = gaussians
        self._across = aligned_zeros((gaussians.means.shape[1], LANES))
        self.shares = aligned_zeros((len(gaussians.owners), whole_lanes(longest)))
        self.scores = aligned_zeros((len(gaussians.first) - 1, whole_lanes(longest)))

    def select(self, nodes: NDArray[np.int32]) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Given the mixture of each node: which mixtures are used, and where each node's scores start."""
        count, frames = self.scores.shape
        return np.bincount(nodes, minlength=count) > 0, nodes.astype(np.int64) * frames

    def arguments(self, used: NDArray[np.bool_]) -> tuple[NDArray[Any], ...]:
        """Return what `mixtures.emit` takes after the frames."""
        return *self._gaussians.exponents, self._gaussians.first, used, self._across, self.shares, self.scores

    def compute(self, frames: Matrix, used: NDArray[np.bool_]) -> None:
        mixtures.emit(frames, *self.arguments(used))
