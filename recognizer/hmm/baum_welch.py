"""One pass of embedded Baum-Welch: expected counts under the models, and the models that fit them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.hmm import trellis
from recognizer.hmm.gaussians import Emissions, Gaussians, whole_lanes
from recognizer.hmm.graphs import Graph
from recognizer.hmm.model import WordModels
from recognizer.hmm.trellis import ARCS
from recognizer.kernels.lanes import LANES, aligned_zeros
from recognizer.quantities import Matrix

MOVE_PRIOR = 0.5
"""Added to the count of each possible move, so that few takes never rule one out."""
KEEP = 1e-3
"""Frames' worth of weight that a Gaussian's old parameters keep, which matters only if it gets none."""

Group = tuple[Graph, Sequence[Matrix]]
"""A transcript's graph and its standardised recordings."""


@dataclass
class Statistics:
    log_likelihood: float
    moves: Matrix
    """Shape (states, MOVES)."""
    counts: Matrix
    """Shape (Gaussians,)."""
    sums: Matrix
    """Shape (Gaussians, dimensions): of deviations from the current means."""
    squares: Matrix


def expect(models: WordModels, groups: Sequence[Group]) -> Statistics:
    gaussians = models.gaussians
    size, width = gaussians.means.shape
    emissions = Emissions(gaussians, max(len(frames) for _, recordings in groups for frames in recordings))
    means = aligned_zeros((size, whole_lanes(width)))
    means[:, :width] = gaussians.means
    counts, moments = np.zeros(size), aligned_zeros((size, 2, whole_lanes(width)))
    moves, log_likelihood = np.zeros(models.transitions.size + 1), 0.0
    arc_posteriors = aligned_zeros(
        (ARCS * max(len(g.states) * max(map(len, recordings)) for g, recordings in groups),)
    )
    for graph, recordings in groups:
        used, rows = emissions.select(graph.mixtures)
        weights = graph.weights(models.transitions)
        node_scores, transition_counts = aligned_zeros((2, len(rows) + LANES)), np.zeros(weights.shape)
        log_likelihood += trellis.forward_backward(
            np.concatenate(recordings),
            np.cumsum([0, *map(len, recordings)]),
            emissions.arguments(used),
            (graph.mixtures, rows, graph.sources, weights),
            (node_scores, arc_posteriors),
            means,
            (transition_counts, counts, moments),
        )
        np.add.at(moves, graph.moves, transition_counts)
    sums, squares = moments[:, :, :width].astype(np.float64).swapaxes(0, 1)
    return Statistics(log_likelihood, moves[:-1].reshape(models.transitions.shape), counts, sums, squares)


def maximise(models: WordModels, seen: Statistics, *, floor: float, prior: float) -> WordModels:
    """Each variance is drawn towards the pooled one by `prior` frames' worth, and is at least `floor`."""
    old = models.gaussians
    counts = seen.counts[:, None] + KEEP
    shift = seen.sums / counts
    scatter = seen.squares + KEEP * old.variances - counts * shift**2
    pooled = scatter.sum(axis=0) / counts.sum()
    variances = np.maximum((scatter + prior * pooled) / (counts + prior), floor)
    weights = counts[:, 0] / np.bincount(old.owners, counts[:, 0])[old.owners]
    moves = (seen.moves + MOVE_PRIOR) * (models.transitions > 0)
    return replace(
        models,
        gaussians=Gaussians(old.owners, weights, old.means + shift, variances),
        transitions=moves / moves.sum(axis=1, keepdims=True),
    )
