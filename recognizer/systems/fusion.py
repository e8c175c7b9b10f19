"""Averages several systems' costs for the same recordings, once each is on a common scale."""

from collections.abc import Sequence

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.quantities import Matrix

WORST_MARGIN = 10.0
"""In typical margins, the most that one system holds against a word, even if it cannot align it."""


def typical_margin(costs: Matrix) -> float:
    """Return how far a word usually lies behind the best one, from costs of shape (recordings, words)."""
    margins = costs - _least(costs)
    behind = margins[np.isfinite(margins) & (margins > 0)]
    return float(np.median(behind)) if behind.size else 1.0


def fuse(
    heard: Sequence[Sequence[Hypothesis]],
    words: Sequence[str],
    weights: Sequence[float],
    margins: Sequence[float],
) -> list[Hypothesis]:
    """Return one hypothesis for each recording, from those of each system.

    A word costs the weighted mean of its costs, each divided by that system's typical margin in training.
    """
    costs = [Hypothesis.cost_matrix(own, words) / margin for own, margin in zip(heard, margins, strict=True)]
    capped = (np.minimum(own, _least(own) + WORST_MARGIN) for own in costs)
    mean = np.sum([weight * own for weight, own in zip(weights, capped, strict=True)], axis=0) / sum(weights)
    mean[~np.isfinite(costs).any(axis=0)] = np.inf
    fused = []
    for row, *opinions in zip(mean, *heard, strict=True):
        winner = (words[row.argmin()],)
        agreeing = (one.template for one in opinions if one.words == winner and one.template is not None)
        fused.append(Hypothesis.of_costs(words, row, next(agreeing, None)))
    return fused


def _least(costs: Matrix) -> Matrix:
    best = costs.min(axis=1, keepdims=True)
    return np.where(np.isfinite(best), best, 0)
