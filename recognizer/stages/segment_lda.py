"""Linear discriminant analysis of frames, which needs no alignment and is quick with wide frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np

from recognizer.data.examples import Indices
from recognizer.data.frames import Frames
from recognizer.data.sampling import balanced_sample
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix
from recognizer.registry import option, saveable
from recognizer.stages import STAGES, Stage, Training, Transform

SEGMENTS = 6
MOST_SAYINGS = 300
"""How many examples of each word it learns from."""


@STAGES.register("segment-lda", "discriminants of word segments")
@dataclass(frozen=True)
class SegmentDiscriminants(Stage):
    """Keep the directions that best tell apart the sixths of words, whoever says them."""

    learns: ClassVar[bool] = True
    after_derivatives: ClassVar[bool] = True

    dims: int = option(32, "The most dimensions to keep", low=1, high=1024)
    shrinkage: float = option(
        0.1, "How far the covariance within classes is drawn towards a sphere", low=0.001, high=1
    )

    def fit(self, training: Training) -> Transform:
        with IMPORT_LOCK:
            from scipy.linalg import eigh
            from scipy.sparse import csr_array

        examples = [training.examples[i] for i in balanced_sample(training.examples, MOST_SAYINGS)]
        vocabulary = {word: n for n, word in enumerate(sorted({w for e in examples for w in e.words}))}
        labels = np.concatenate(
            [_segments(tuple(vocabulary[w] for w in e.words), len(e.frames)) for e in examples]
        )
        values = np.concatenate([example.frames.values for example in examples])
        values -= (mean := values.mean(axis=0, dtype=np.float64).astype(np.float32))

        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        sums = csr_array((np.ones(len(values), np.float32), (classes, np.arange(len(values))))) @ values
        between = (sums.T / counts) @ sums / len(values)
        within = values.T @ values / len(values) - between
        # The second term counts only where each class has a single frame.
        variance = (np.trace(within) + 1e-3 * np.trace(between)) / len(within) or 1
        within = (1 - self.shrinkage) * within + self.shrinkage * variance * np.eye(len(within))

        dims = int(np.clip(len(counts) - 1, 1, min(self.dims, len(within))))
        directions = eigh(between, within, subset_by_index=(len(within) - dims, len(within) - 1))[1][:, ::-1]
        return Transform(Discriminants(mean, directions.astype(np.float32)))


@lru_cache(maxsize=4096)
def _segments(words: tuple[int, ...], frames: int) -> Indices:
    """Return the class of each frame, taking the words of a string to be equally long."""
    word, segment = np.divmod(np.arange(frames) * len(words) * SEGMENTS // frames, SEGMENTS)
    return np.array(words)[word] * SEGMENTS + segment


@saveable("discriminants")
@dataclass(frozen=True, eq=False)
class Discriminants:
    mean: Matrix
    directions: Matrix
    """Shape (coefficients in, coefficients out), best first."""

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        names = _names(self.directions.shape[1])
        return [f.with_values((f.values - self.mean) @ self.directions, names) for f in recordings]


@cache
def _names(count: int) -> tuple[str, ...]:
    return tuple(f"ld{number}" for number in range(1, count + 1))
