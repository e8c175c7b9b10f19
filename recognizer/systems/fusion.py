"""Adds several systems' costs for the same recordings, once each is on a common scale."""

from collections.abc import Sequence

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.quantities import Matrix

WORST_MARGIN = 10.0
"""In typical margins, what a word costs in a system that cannot align it."""


def typical_margin(costs: Matrix) -> float:
    """Return how far a word usually lies behind the best one, from costs of shape (recordings, words)."""
    margins = _margins(costs)
    behind = margins[np.isfinite(margins) & (margins > 0)]
    return float(np.median(behind)) if behind.size else 1.0


def fuse(
    heard: Sequence[Sequence[Hypothesis]],
    words: Sequence[str],
    weights: Sequence[float],
    margins: Sequence[float],
) -> list[Hypothesis]:
    """Return one hypothesis for each recording, from those of each system.

    A system's costs lose their least value and are divided by its typical margin in training.
    """
    costs = [Hypothesis.cost_matrix(own, words) for own in heard]
    total = sum(
        weight * np.minimum(_margins(own) / margin, WORST_MARGIN)
        for own, weight, margin in zip(costs, weights, margins, strict=True)
    )
    total = np.where(np.isfinite(costs).any(axis=0), total, np.inf)
    fused = []
    for row, *opinions in zip(total, *heard, strict=True):
        winner = (words[row.argmin()],)
        agreeing = (one.template for one in opinions if one.words == winner and one.template is not None)
        fused.append(Hypothesis.of_costs(words, row, next(agreeing, None)))
    return fused


def _margins(costs: Matrix) -> Matrix:
    best = costs.min(axis=1, keepdims=True)
    return costs - np.where(np.isfinite(best), best, 0)
