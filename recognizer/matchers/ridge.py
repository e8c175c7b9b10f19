"""A discriminative classifier that is trained in one step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import MATCHERS, Matcher, Model
from recognizer.quantities import Matrix
from recognizer.registry import option, saveable

MAX_INPUTS = 8192
"""Training takes memory in the square of this, and time in its cube."""


@MATCHERS.register("ridge", "ridge regression")
@dataclass(frozen=True)
class Ridge(Matcher):
    """Ridge regression from the mean frames of a word's equal parts to its label."""

    parts: int = option(3, "Equal parts of the word that are averaged", low=1, high=50)
    penalty: float = option(0.5, "The ridge, for each standardised input", low=0.001, high=1000)

    def fit(self, examples: Sequence[Example]) -> Model:
        with IMPORT_LOCK:
            from sklearn.linear_model import Ridge as Regression

        if (size := self.parts * len(examples[0].frames.names)) > MAX_INPUTS:
            raise SpecError(f"ridge takes at most {MAX_INPUTS:,} inputs, not {size:,}; ask for fewer parts")
        inputs = np.stack([part_means(example.frames.values, self.parts) for example in examples])
        mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
        # An input that is constant but for rounding must not be magnified.
        deviation = np.maximum(deviation, 1e-3 * (deviation.mean() or 1))
        transcripts = [example.words[0] for example in examples]
        words = sorted(set(transcripts))
        labels = np.searchsorted(words, transcripts)
        # Each word counts the same, however many examples it has.
        balance = (len(labels) / len(words) / np.bincount(labels))[labels].astype(np.float32)
        targets = np.eye(len(words), dtype=np.float32)[labels]
        fitted = Regression(self.penalty * size).fit((inputs - mean) / deviation, targets, balance)
        weights = fitted.coef_.reshape(len(words), size) / deviation
        return LinearModel(words, self.parts, mean, weights, np.ravel(fitted.intercept_))


@saveable("linear-model")
@dataclass(frozen=True, eq=False)
class LinearModel:
    words: list[str]
    parts: int
    mean: Matrix
    weights: Matrix
    """Shape (words, inputs)."""
    intercepts: Matrix

    def __post_init__(self) -> None:
        fitting = self.weights.shape == (len(self.words), *self.mean.shape) and self.intercepts.ndim == 1
        if not (fitting and 0 < self.parts <= self.mean.size <= MAX_INPUTS):
            raise ValueError("the arrays of the linear model do not fit together")

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        """A word costs what its output falls short of one."""
        centred = (part_means(frames.values, self.parts) - self.mean for frames in tests)
        costs = (1 - (self.weights @ inputs + self.intercepts).astype(np.float64) for inputs in centred)
        return [Hypothesis.of_costs(self.words, row) for row in costs]


def part_means(values: Matrix, parts: int) -> Matrix:
    """Return the means of equal parts of the frames, end to end. A frame on a border counts for both."""
    if parts == 1:
        return values.mean(axis=0)
    borders, starts = np.linspace(0, len(values), parts + 1)[:, None], np.arange(len(values))
    overlaps = (np.minimum(starts + 1, borders[1:]) - np.maximum(starts, borders[:-1])).clip(0)
    return ((overlaps * parts / len(values)).astype(np.float32) @ values).ravel()
