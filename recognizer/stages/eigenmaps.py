"""Laplacian eigenmaps of training frames, with an extension to new frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recognizer.data.frames import Frames
from recognizer.digests import seeded
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix
from recognizer.registry import saveable
from recognizer.stages import STAGES, Training, Transform
from recognizer.stages.learning.projection import Reduction, speech_values

LANDMARKS = 800
"""How many training frames are embedded. Every later frame is compared with each of them."""
WIDTH = 1.0
"""The kernel's σ in exp(-d²/σ), as a share of the mean squared distance between frames."""


@STAGES.register("eigenmaps", "Laplacian eigenmaps")
@dataclass(frozen=True)
class Eigenmaps(Reduction):
    """Describe each frame by its place on a graph of similar training frames (Laplacian eigenmaps)."""

    linear: ClassVar[bool] = False

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        with IMPORT_LOCK:
            from sklearn.manifold import spectral_embedding
            from sklearn.metrics.pairwise import rbf_kernel

        values = speech_values(training)
        mean, deviation = values.mean(axis=0), values.std(axis=0)
        # Standardised frames lie at a mean squared distance of twice their dimension.
        unit = np.where(deviation > 0, deviation, 1) * np.sqrt(2 * len(names) * WIDTH)
        landmarks = (values[seeded(training.seed).permutation(len(values))[:LANDMARKS]] - mean) / unit
        embedding = np.zeros((len(landmarks), self.dims))
        if (found := min(self.dims, len(landmarks) - 2)) > 0:
            affinity = rbf_kernel(landmarks, gamma=1)
            embedding[:, :found] = spectral_embedding(affinity, n_components=found, random_state=0)
        arrays = (array.astype(np.float32) for array in (mean, unit, landmarks, embedding))
        return Transform(KernelMean(*arrays), {"dimensions": self.dims})


@saveable("kernel-mean")
@dataclass(frozen=True, eq=False)
class KernelMean:
    """Maps a frame to the mean of the landmarks' embeddings, weighted by the graph's own kernel."""

    mean: Matrix
    unit: Matrix
    """For each coefficient, the distance at which the kernel falls to 1/e."""
    landmarks: Matrix
    """Shape (landmarks, coefficients), in those units."""
    embedding: Matrix
    """Shape (landmarks, dimensions)."""

    def __post_init__(self) -> None:
        if len(self.landmarks) > LANDMARKS:
            raise ValueError(f"an embedding has at most {LANDMARKS} landmarks")

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        names = tuple(f"le{number}" for number in range(1, self.embedding.shape[1] + 1))
        squares = np.einsum("ij,ij->i", self.landmarks, self.landmarks)
        embedded = []
        for frames in recordings:
            # The frame's own square is the same for every landmark, so it cancels in the mean.
            closeness = 2 * (frames.values - self.mean) / self.unit @ self.landmarks.T - squares
            weights = np.exp(closeness - closeness.max(axis=1, keepdims=True))
            values = weights @ self.embedding / weights.sum(axis=1, keepdims=True)
            embedded.append(frames.with_values(values, names))
        return embedded
