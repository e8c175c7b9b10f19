"""A discriminative classifier that is trained in one step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from recognizer.data.examples import Example, Hypothesis, Indices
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
        if len(examples) >= self.parts * len(examples[0].frames.names):
            return self.sums(examples).model()
        # With fewer examples than inputs, the dual problem is the smaller.
        words, counts, means = _word_means(self, examples)
        rows = np.concatenate(list(_residuals(self, examples, words, means)))
        ridge = _ridge(self, counts, means, np.einsum("ij,ij->j", rows, rows))
        scaled = rows / np.sqrt(ridge)

        def solve(right: Matrix) -> Matrix:
            right = right / np.sqrt(ridge)[:, None]
            return (right - scaled.T @ _solve(scaled @ scaled.T, 1, scaled @ right)) / np.sqrt(ridge)[:, None]

        return _model(self, words, counts, means, solve)

    def sums(self, examples: Sequence[Example]) -> "Scatter":
        words, counts, means = _word_means(self, examples)
        within = np.zeros((means.shape[1],) * 2, np.float32)
        for rows in _residuals(self, examples, words, means):
            within += rows.T @ rows
        return Scatter(self, words, counts, means, within)


@dataclass(frozen=True, eq=False)
class Scatter:
    """All that the regression needs of its examples."""

    matcher: Ridge
    words: list[str]
    counts: Indices
    means: Matrix
    """Shape (words, inputs)."""
    within: Matrix
    """The sums of products of the inputs, each less its word's mean."""

    @property
    def nbytes(self) -> int:
        return self.within.nbytes

    def without(self, examples: Sequence[Example]) -> "Scatter":
        rows = np.concatenate(list(_residuals(self.matcher, examples, self.words, self.means)))
        members = _labels(examples, self.words) == np.arange(len(self.words))[:, None]
        counts = self.counts - members.sum(axis=1)
        left = counts > 0
        shifts = (members[left] @ rows) / counts[left, None]
        rows = np.concatenate([rows, np.sqrt(counts[left, None]) * shifts], dtype=np.float32)
        within = -rows.T @ rows
        within += self.within
        words = list(compress(self.words, left))
        return Scatter(self.matcher, words, counts[left], self.means[left] - shifts, within)

    def model(self) -> Model:
        ridge = _ridge(self.matcher, self.counts, self.means, self.within.diagonal().clip(0))
        solve = partial(_solve, self.within, ridge)
        return _model(self.matcher, self.words, self.counts, self.means, solve)


def _labels(examples: Sequence[Example], words: list[str]) -> Indices:
    return np.searchsorted(words, [example.words[0] for example in examples])


def _word_means(matcher: Ridge, examples: Sequence[Example]) -> tuple[list[str], Indices, Matrix]:
    """Return the words, how many examples each has, and their mean inputs."""
    if (size := matcher.parts * len(examples[0].frames.names)) > MAX_INPUTS:
        raise SpecError(f"ridge takes at most {MAX_INPUTS:,} inputs, not {size:,}; ask for fewer parts")
    words = sorted({example.words[0] for example in examples})
    labels, sums = _labels(examples, words), np.zeros((len(words), size))
    for label, example in zip(labels, examples, strict=True):
        sums[label] += part_means(example.frames.values, matcher.parts)
    counts = np.bincount(labels)
    return words, counts, sums / counts[:, None]


def _residuals(
    matcher: Ridge, examples: Sequence[Example], words: list[str], means: Matrix
) -> Iterator[Matrix]:
    """Yield the examples' inputs less their word's mean, some rows at a time."""
    for first in range(0, len(examples), ROWS_AT_ONCE):
        some = examples[first : first + ROWS_AT_ONCE]
        rows = np.array([part_means(example.frames.values, matcher.parts) for example in some], np.float32)
        rows -= means.astype(np.float32)[_labels(some, words)]
        yield rows


def _ridge(matcher: Ridge, counts: Indices, means: Matrix, squares: Matrix) -> Matrix:
    """Return each input's ridge, which is as if the inputs were standardised."""
    between = counts @ np.square(means - np.average(means, 0, counts))
    deviation = np.sqrt((squares + between) / counts.sum())
    # An input that is constant but for rounding must not be magnified.
    deviation = np.maximum(deviation, 1e-3 * (deviation.mean() or 1))
    return (matcher.penalty * len(deviation) * deviation**2).astype(np.float32)


def _model(
    matcher: Ridge, words: list[str], counts: Indices, means: Matrix, solve: Callable[[Matrix], Matrix]
) -> Model:
    """Each word counts the same, however many examples it has.

    `solve` divides by the ridge and the scatter within words. Woodbury's identity adds that between words.
    """
    centre, shares = means.mean(axis=0), np.full(len(words), 1 / len(words), np.float32)
    directions = solve((means - centre).T.astype(np.float32)).astype(np.float64)
    between = (means - centre) @ directions + np.eye(len(words)) / counts.mean()
    weights = directions @ np.linalg.solve(between, np.eye(len(words)) - shares)
    return LinearModel(
        words, matcher.parts, centre.astype(np.float32), np.ascontiguousarray(weights.T, np.float32), shares
    )


def _solve(gram: Matrix, ridge: Matrix | float, right: Matrix) -> Matrix:
    """Return the solution of (gram + diag(ridge)) x = right."""
    with IMPORT_LOCK:
        from scipy.linalg import LinAlgError, cho_factor, cho_solve, lstsq

    def ridged() -> Matrix:
        (matrix := gram.copy())[np.diag_indices_from(gram)] += ridge
        return matrix.T  # It is symmetric, and LAPACK reads this order in place.

    try:
        factor = cho_factor(ridged(), lower=True, overwrite_a=True, check_finite=False)
    except LinAlgError:  # A very small ridge is lost in the rounding.
        return lstsq(ridged(), right)[0]
    return cho_solve(factor, right, check_finite=False)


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
