"""When to say "not sure": a cough, a noise or a word that has no template.

A sound's doubt is the cost of its best word over that of its rivals: the geometric mean of the runner-up's
cost and the other words' average. Whatever raises all costs together leaves that ratio much as it was.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recognizer.quantities import Matrix

MARGIN = 0.85
"""The threshold, as a share of the doubt that is typical of a word without templates."""
LONE_WORD_REACH = 3.0
"""With no other word to compare, their cost is taken as this many times that between the word's own takes."""
MAX_TRIALS = 50
"""Enough for a median, and few enough that the first live word does not wait for them."""


@dataclass(frozen=True)
class Rejection:
    threshold: float = 0.7
    """The default serves sets of one or two words, which cannot spare one to calibrate with."""
    lone_reference: float = 0.0

    @classmethod
    def calibrate(cls, costs: Matrix, own: NDArray[np.bool_]) -> Self:
        rejection = cls()
        if (doubts := _finite(rejection.doubts(np.where(own, np.inf, costs)))).size:
            rejection = replace(rejection, threshold=MARGIN * float(np.median(doubts)))
        if (genuine := _finite(costs[own])).size:
            rejection = replace(rejection, lone_reference=LONE_WORD_REACH * float(np.median(genuine)))
        return rejection

    def accepts(self, costs: Matrix) -> NDArray[np.bool_]:
        return self.doubts(costs) <= self.threshold

    def doubts(self, costs: Matrix) -> Matrix:
        """From shape (sounds, words) to (sounds,). Not finite where there is nothing to compare."""
        best, others = np.hsplit(np.sort(costs, axis=1), [1])
        rivals = np.isfinite(others)
        with np.errstate(divide="ignore", invalid="ignore"):
            average = others.sum(axis=1, where=rivals) / rivals.sum(axis=1)
            mean = np.sqrt(average * others.min(axis=1, initial=np.inf))
            return best[:, 0] / np.where(rivals.any(axis=1), mean, self.lone_reference)


def _finite(values: Matrix) -> Matrix:
    return values[np.isfinite(values)]
