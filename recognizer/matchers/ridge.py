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
ROWS_AT_ONCE = 2048


@MATCHERS.register("ridge", "ridge regression")
@dataclass(frozen=True)
class Ridge(Matcher):
    """Ridge regression from the mean frames of a word's equal parts to its label."""

    parts: int = option(3, "Equal parts of the word that are averaged", low=1, high=50)
    penalty: float = option(0.5, "The ridge, for each standardised input", low=0.001, high=1000)

    @property
    def summarises(self) -> bool:
        return True

    def fit(self, examples: Sequence[Example]) -> Model:
        if (size := self.parts * len(examples[0].frames.names)) > MAX_INPUTS:
            raise SpecError(f"ridge takes at most {MAX_INPUTS:,} inputs, not {size:,}; ask for fewer parts")
        inputs = [part_means(example.frames.values, self.parts) for example in examples]
        transcripts = [example.words[0] for example in examples]
        words = sorted(set(transcripts))
        labels = np.searchsorted(words, transcripts)
        # Each word counts the same, however many examples it has.
        balance = (len(labels) / len(words) / np.bincount(labels))[labels]
        mean, deviation = _mean_and_deviation(inputs, balance)
        shares = np.full(len(words), 1 / len(words), np.float32)

        def standardised(rows: slice) -> tuple[Matrix, Matrix]:
            """Return some inputs and their targets, centred and weighted."""
            block, weights = np.array(inputs[rows]), np.sqrt(balance[rows, None], dtype=np.float32)
            block -= mean
            block /= deviation
            block *= weights
            return block, weights * ((labels[rows, None] == np.arange(len(words))) - shares)

        if len(inputs) < size:  # The dual problem is the smaller.
            block, targets = standardised(slice(None))
            solution: Matrix = block.T @ _solve(block @ block.T, self.penalty * size, targets)
        else:
            gram, moments = np.zeros((size, size), np.float32), np.zeros((size, len(words)), np.float32)
            for block, targets in map(standardised, _blocks(len(inputs))):
                gram += block.T @ block
                moments += block.T @ targets
            solution = _solve(gram, self.penalty * size, moments)
        coefficients = np.ascontiguousarray(solution.T / deviation, np.float32)
        return LinearModel(words, self.parts, mean, coefficients, shares)


def _blocks(count: int) -> list[slice]:
    return [slice(first, first + ROWS_AT_ONCE) for first in range(0, count, ROWS_AT_ONCE)]


def _mean_and_deviation(inputs: list[Matrix], weights: Matrix) -> tuple[Matrix, Matrix]:
    """Return each input's weighted mean, and its standard deviation without the weights."""
    weighted, plain, squares = np.zeros((3, len(inputs[0])))
    for rows in _blocks(len(inputs)):
        block = np.array(inputs[rows])
        block -= inputs[0]  # Squares keep their precision near zero.
        weighted += weights[rows].astype(np.float32) @ block / len(inputs)
        plain += block.sum(axis=0) / len(inputs)
        squares += np.einsum("ij,ij->j", block, block) / len(inputs)
    deviation = np.sqrt(np.maximum(squares - plain**2, 0))
    # An input that is constant but for rounding must not be magnified.
    deviation = np.maximum(deviation, 1e-3 * (deviation.mean() or 1))
    return (inputs[0] + weighted).astype(np.float32), deviation.astype(np.float32)


def _solve(gram: Matrix, ridge: float, right: Matrix) -> Matrix:
    """Return the solution of (gram + ridge · I) x = right."""
    with IMPORT_LOCK:
        from scipy.linalg import LinAlgError, cho_factor, cho_solve, lstsq

    gram[np.diag_indices_from(gram)] += ridge
    try:
        return cho_solve(cho_factor(gram.T, lower=True, check_finite=False), right, check_finite=False)
    except LinAlgError:  # A very small ridge is lost in the rounding.
        return lstsq(gram, right)[0]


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
        return values[0] if len(values) == 1 else values.mean(axis=0)
    borders, starts = np.linspace(0, len(values), parts + 1)[:, None], np.arange(len(values))
    overlaps = (np.minimum(starts + 1, borders[1:]) - np.maximum(starts, borders[:-1])).clip(0)
    return ((overlaps * parts / len(values)).astype(np.float32) @ values).ravel()
