"""A matcher whose model can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.matchers import MATCHERS, Matcher
from recognizer.registry import saveable

POINTS = 10


def resampled(frames: Frames) -> np.ndarray:
    """Return evenly spaced frames, end to end."""
    return frames.values[np.linspace(0, len(frames) - 1, POINTS).round().astype(int)].ravel()


@saveable
@dataclass(frozen=True, eq=False)
class Centroids:
    words: list[str]
    means: np.ndarray
    power: float

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        costs = (np.linalg.norm(self.means - resampled(test), self.power, axis=1) for test in tests)
        return [Hypothesis.of_costs(self.words, own) for own in costs]


@MATCHERS.register("centroid")
@dataclass(frozen=True)
class NearestCentroid(Matcher):
    """The word whose mean example is nearest."""

    P: float = 2.0

    def fit(self, examples: Sequence[Example]) -> Centroids:
        words = sorted({example.words[0] for example in examples})
        takes = [[resampled(e.frames) for e in examples if e.words == (word,)] for word in words]
        return Centroids(words, np.array([np.mean(own, axis=0) for own in takes]), self.P)
