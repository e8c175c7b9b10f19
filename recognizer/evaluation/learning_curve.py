"""How the WER of new voices falls with the speakers trained on, and where more of them would take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.statistics import Interval, wer_interval

COVERAGE = 0.8
FEWEST_SPEAKERS = 4
"""Fewer give a curve of under three points, and too few voices to say how much they differ."""
_EXPONENT_DOUBT = 0.25
"""The standard deviation of the exponent beyond the data, where the curve need not keep its slope."""


def training_sizes(most: int) -> list[int]:
    """Return the numbers of training speakers to measure: `most`, and three halvings of it."""
    return sorted({max(1, round(most / divisor)) for divisor in (8, 4, 2, 1)})


class Needed(NamedTuple):
    """How many training speakers reach a WER. None means more than the curve can tell."""

    likely: int | None
    fewest: int | None
    most: int | None


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """A power law, which runs through the WER at the largest size with the slope of all the sizes.

    Its 80% interval is for the WER of a larger study, with other test speakers too. It adds up the doubt
    about the level and about the slope, both by the jackknife over speakers, and about the law itself.
    """

    sizes: Sequence[int]
    """The numbers of training speakers, rising."""
    errors: NDArray[np.int64]
    """Shape (sizes, test speakers)."""
    words: NDArray[np.int64]
    """Of each test speaker. All are above zero."""

    @property
    def furthest(self) -> int:
        """The most training speakers that it predicts for: twice the largest fold and its test speaker."""
        return 2 * (self.sizes[-1] + 1)

    def wer_at(self, size: int) -> Interval:
        """Return the WER with this many training speakers, from the most measured up to `furthest`."""
        from scipy.special import stdtrit

        if not self.sizes[-1] <= size <= self.furthest:
            raise ValueError(f"the curve predicts for {self.sizes[-1]} to {self.furthest}, not {size}")
        reach, errors = np.log(size / self.sizes[-1]), self.errors[-1].sum()
        (level, slope), (level_variance, slope_variance) = self._fitted
        variance = max(level_variance, 1 / (errors + 0.5)) + (slope_variance + _EXPONENT_DOUBT**2) * reach**2
        margin = stdtrit(len(self.words) - 1, (1 + COVERAGE) / 2) * np.sqrt(variance)
        wer = float(errors / self.words.sum() * np.exp(slope * reach))
        low, high = np.exp(level + slope * reach + np.array([-margin, margin])).tolist()
        return Interval(wer, min(low, wer), max(min(high, self._ceiling), wer))

    def needed_for(self, wer: float) -> Needed:
        """Return the first sizes at which the prediction and its two bounds are no higher than `wer`."""
        predicted = {size: self.wer_at(size) for size in range(self.sizes[-1], self.furthest + 1)}
        return Needed(
            *(
                next((size for size, each in predicted.items() if getattr(each, bound) <= wer), None)
                for bound in ("value", "low", "high")
            )
        )

    @cached_property
    def _ceiling(self) -> float:
        """More speakers are taken to do no harm, so the measured WER's own upper bound caps the interval."""
        measured = wer_interval(self.errors[-1], self.words)
        assert measured
        return measured.high

    @cached_property
    def _fitted(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The level and the slope, and their variances."""
        errors, words = self.errors.sum(axis=1, keepdims=True), self.words.sum(keepdims=True)
        without_each = self._fit(errors - self.errors, words - self.words)
        return self._fit(errors, words)[:, 0], (len(self.words) - 1) * without_each.var(axis=1)

    def _fit(self, errors: NDArray[np.int64], words: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return, for each column, the last log WER and the slope against log size, which never rises.

        Half an error keeps the logarithm finite, and larger sizes weigh more.
        """
        log_wer = np.log((errors + 0.5) / words)
        slopes = np.polyfit(np.log(self.sizes), log_wer, 1, w=np.sqrt(self.sizes))[0]
        return np.stack([log_wer[-1], np.minimum(slopes, 0)])
