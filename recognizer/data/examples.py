"""What a matcher learns from, and what it says about a test."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recognizer.data.frames import Frames
from recognizer.quantities import Matrix, Words

CANDIDATES = 5

Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A training recording."""

    frames: Frames
    words: Words
    speaker: str
    copy: int = 0
    """Above 0, which augmented copy it is. Each set of copies follows the originals, in their order."""


@dataclass(frozen=True, slots=True)
class Hypothesis:
    words: Words
    """Empty when the recording could not be aligned with anything."""
    costs: tuple[tuple[str, float], ...] = ()
    """For an isolated word, the best few candidates with finite costs, winner first. Lower is better."""
    template: int | None = None
    """The index of the winning example, for matchers that keep templates."""
    all_costs: Matrix | None = field(default=None, compare=False, repr=False)
    """The cost of every word of the examples, in sorted order. Fusion and rejection use it."""

    @classmethod
    def of_costs(cls, words: Sequence[str], costs: Matrix, template: int | None = None) -> Self:
        """Return the hypothesis of the cheapest word, given the sorted vocabulary and a cost for each."""
        ranked = costs.argsort(kind="stable")[:CANDIDATES].tolist()
        best = tuple((words[word], float(costs[word])) for word in ranked if costs[word] < np.inf)
        return cls(tuple(word for word, _ in best[:1]), best, template, costs)

    @staticmethod
    def cost_matrix(heard: Sequence["Hypothesis"], words: Sequence[str]) -> Matrix:
        """Return shape (hypotheses, sorted words). A word that a hypothesis leaves out costs its worst."""
        matrix = np.empty((len(heard), len(words)))
        for row, one in zip(matrix, heard, strict=True):
            if one.all_costs is not None:
                row[:] = one.all_costs
            else:
                listed = dict(one.costs) or dict.fromkeys(one.words, 0.0)
                worst = max(listed.values()) + (len(listed) == 1) if listed else np.inf
                row[:] = [listed.get(word, worst) for word in words]
        return matrix


@dataclass(frozen=True)
class ExclusionMask:
    """Which examples a test may meet: those that differ from it in every column of these labels."""

    tests: NDArray[np.int64]
    """Shape (tests, labels)."""
    examples: NDArray[np.int64]
    """Shape (examples, labels)."""

    def allowed(self, rows: slice | Indices = slice(None)) -> NDArray[np.bool_]:
        """Return shape (tests in `rows`, examples)."""
        pairs = zip(self.tests[rows].T, self.examples.T, strict=True)
        return np.logical_and.reduce([mine[:, None] != theirs for mine, theirs in pairs])

    def repeated(self, times: int) -> Self:
        """Return the mask for examples that are followed by augmented copies of themselves."""
        return type(self)(self.tests, np.tile(self.examples, (times, 1)))


def codes(values: Sequence[Hashable]) -> Indices:
    """Return equal numbers for equal values."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.array([numbers[value] for value in values], dtype=np.intp)
