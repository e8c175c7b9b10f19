"""What distances to labelled templates say about a recording's word and voice."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.quantities import Matrix

Indices = NDArray[np.intp]
NO_DISTANCE = 1e-3
"""Added before taking a logarithm, for sounds that match exactly."""
TAKES_FOR_A_NORM = 5


@dataclass(frozen=True)
class Costs:
    """How far recordings are from each word in one set of templates. Shapes are (recordings, words)."""

    cost: Matrix
    """The logarithm of the mean distance to the word's nearest templates; 0 where it has none."""
    trust: Matrix
    """The share that it has of the templates wanted."""

    @classmethod
    def of(cls, distances: Matrix, labels: Indices, words: int, neighbours: int) -> "Costs":
        """From distances of shape (recordings, templates), infinite where a pair must not be compared."""
        cost, trust = np.zeros((2, len(distances), words))
        for word in np.unique(labels):
            nearest = np.sort(distances[:, labels == word], axis=1)[:, :neighbours]
            count = (found := np.isfinite(nearest)).sum(axis=1)
            mean = nearest.sum(axis=1, where=found) / count.clip(1)
            cost[:, word] = np.where(count, np.log(mean.clip(0) + NO_DISTANCE), 0)
            trust[:, word] = count / neighbours
        return cls(cost, trust)


def word_margins(labels: Indices, *votes: Costs) -> Matrix:
    """By how much each word fits better than the label, as a log ratio of distances.

    A vote counts only as far as it knows both words. So a speaker with one take of each word is judged
    by the cohort alone, and the only speaker of a study by their own takes alone.
    """
    rows = np.arange(len(labels))
    total, weight = np.zeros((2, *votes[0].cost.shape))
    for vote in votes:
        trust = np.minimum(vote.trust, vote.trust[rows, labels, None])
        total += trust * (vote.cost[rows, labels, None] - vote.cost)
        weight += trust
    return total / weight.clip(1)


def best_competitor(labels: Indices, margins: Matrix) -> Matrix:
    """Return the margin of the best word other than the label. It is negative if the label fits best."""
    return margins.max(axis=1, where=np.arange(margins.shape[1]) != labels[:, None], initial=-np.inf)


def oddness(labels: Indices, own: Costs) -> Matrix:
    """The log ratio of each take's distance from its fellows to what is usual for that speaker and word.

    It is 0 for a take with fewer than two fellows, since either of a pair could be the odd one.
    """
    rows = np.arange(len(labels))
    cost, judged = own.cost[rows, labels], np.bincount(labels)[labels] > 2
    judged &= own.trust[rows, labels] > 0
    if not judged.any():
        return np.zeros(len(labels))
    usual = np.full(len(labels), np.median(cost[judged]))
    for word in np.unique(labels):
        if np.count_nonzero(takes := judged & (labels == word)) >= TAKES_FOR_A_NORM:
            usual[takes] = np.median(cost[takes])
    return np.where(judged, cost - usual, 0)
