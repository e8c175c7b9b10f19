"""Baum-Welch and Viterbi on a `markov.graphs.Graph`, sixteen nodes at a time.

`sources[arc, node]` is where each arc into a node comes from, and `weights[link, node]` a log probability.
`reach` is scratch, (2, nodes + LANES): the log probability of each node at this frame and the one before.
The slots after the last node are hubs, through which any word may follow any other.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.hmm.mixtures import LOWEST_POWER, NEVER, emit, exp, log
from recognizer.kernels.compilation import inlined, kernel
from recognizer.kernels.lanes import (
    LANES,
    aligned_zeros,
    fill,
    gather,
    greatest,
    if_less,
    load,
    multiply_add,
    store,
)
from recognizer.quantities import Matrix

ARCS = 3
# Beside its arcs, a node has a row each for starting there, finishing there and leaving for a hub.
START, FINISH, LEAVE, LINKS = range(ARCS, ARCS + 4)
NO_EXITS = np.empty((0, 2), np.intp)
NEGLIGIBLE = 1e-5
"""Occupancy below which a node or a Gaussian takes no part in a frame."""


@inlined
def _arrivals(before: Any, sources: Any, weights: Any, chunk: int, chunks: int) -> Any:
    return (
        load(before, chunk) + load(weights, chunk),  # The first arc is always the node's own loop.
        gather(before, sources, chunks + chunk) + load(weights, chunks + chunk),
        gather(before, sources, 2 * chunks + chunk) + load(weights, 2 * chunks + chunk),
    )


@inlined
def _forward(
    count: int,
    scores: Any,
    rows: Any,
    sources: Any,
    weights: Any,
    node_scores: Any,
    arc_posteriors: Any,
    transition_counts: Any,
) -> float:
    """Return the log likelihood of `count` frames over all paths.

    `scores.flat[rows[node] + t]` is a node's log likelihood at frame t. `arc_posteriors[t, arc, node]` gets
    the share of the paths into a node that came by each arc. `node_scores` is left as the last frame's
    occupancy.
    """
    chunks = len(rows) // LANES
    for chunk in range(chunks):
        store(node_scores, chunk, load(weights, START * chunks + chunk) + gather(scores, rows, chunk))
    for t in range(1, count):
        before, now, frame = node_scores[(t - 1) & 1], node_scores[t & 1], scores[0, t:]
        for chunk in range(chunks):
            a, b, c = _arrivals(before, sources, weights, chunk, chunks)
            best = greatest(a, greatest(b, c))
            a, b, c = exp(a - best), exp(b - best), exp(c - best)
            total = a + b + c
            store(now, chunk, best + log(total) + gather(frame, rows, chunk))
            inverse = fill(total, 1) / total
            store(arc_posteriors, t * ARCS * chunks + chunk, a * inverse)
            store(arc_posteriors, (t * ARCS + 1) * chunks + chunk, b * inverse)
            store(arc_posteriors, (t * ARCS + 2) * chunks + chunk, c * inverse)
    last, peak, mass = node_scores[(count - 1) & 1], NEVER, 0.0
    for node in range(len(rows)):
        last[node] += weights[FINISH, node]
        peak = last[node] if last[node] > peak else peak
    for node in range(len(rows)):
        last[node] = math.exp(last[node] - peak) if last[node] - peak > LOWEST_POWER else 0
        mass += last[node]
    for node in range(len(rows)):
        last[node] /= mass
        transition_counts[FINISH, node] += last[node]
    return peak + math.log(mass)


@inlined
def _backward(
    frames: Any,
    mixtures: Any,
    sources: Any,
    arc_posteriors: Any,
    occupancy: Any,
    first: Any,
    shares: Any,
    means: Any,
    transition_counts: Any,
    counts: Any,
    moments: Any,
) -> None:
    """Pass `occupancy[(frames - 1) % 2]` back along the arcs, and add to the statistics on the way.

    `transition_counts[arc, node]` counts uses of arcs, `counts[g]` a Gaussian's frames, and `moments[g]`
    their deviations from its mean and the squares of those. Rows of `frames` and `means` fill whole lanes.
    """
    nodes, vectors = len(mixtures), frames.shape[1] // LANES
    for t in range(len(frames) - 1, -1, -1):
        now, before = t & 1, (t - 1) & 1
        for node in range(nodes):
            occupancy[before, node] = 0
        for node in range(nodes):
            here = occupancy[now, node]
            if here < NEGLIGIBLE:
                continue
            for arc in range(ARCS if t else 0):
                flow = here * arc_posteriors[(t * ARCS + arc) * nodes + node]
                occupancy[before, sources[arc, node]] += flow
                transition_counts[arc, node] += flow
            for g in range(first[mixtures[node]], first[mixtures[node] + 1]):
                share = here * shares[g, t]
                if share < NEGLIGIBLE:
                    continue
                counts[g] += share
                weight = fill(moments, share)
                for k in range(vectors):
                    deviation = load(frames, t * vectors + k) - load(means, g * vectors + k)
                    sums, squares = 2 * g * vectors + k, (2 * g + 1) * vectors + k
                    store(moments, sums, multiply_add(weight, deviation, load(moments, sums)))
                    store(
                        moments, squares, multiply_add(weight * deviation, deviation, load(moments, squares))
                    )


@kernel
def forward_backward(
    frames: Any, starts: Any, emitting: Any, graph: Any, scratch: Any, means: Any, statistics: Any
) -> float:
    """Add to the statistics, and return the log likelihood, of recordings that lie end to end in `frames`.

    One call takes them all, since threads would take longer to pass the GIL than to work on a recording.
    """
    _, _, first, _, _, shares, scores = emitting
    mixtures, rows, sources, weights = graph
    node_scores, arc_posteriors = scratch
    transition_counts, counts, moments = statistics
    log_likelihood = 0.0
    for k in range(len(starts) - 1):
        own = frames[starts[k] : starts[k + 1]]
        emit(own, *emitting)
        log_likelihood += _forward(
            len(own), scores, rows, sources, weights, node_scores, arc_posteriors, transition_counts
        )
        _backward(
            own, mixtures, sources, arc_posteriors, node_scores,
            first, shares, means, transition_counts, counts, moments,
        )  # fmt: skip
    return log_likelihood


@kernel
def viterbi(
    scores: Any,
    rows: Any,
    sources: Any,
    weights: Any,
    exits: Any,
    node_scores: Any,
    backpointers: Any,
    arrivals: Any,
    path: Any,
) -> None:
    """Fill `path` with the best node for each frame, and `node_scores[0]` with the best total at each.

    Each row of `exits` is a node and the hub to which it leads. `arrivals` is scratch, (frames, hubs).
    """
    nodes, chunks, count = len(rows), len(rows) // LANES, len(path)
    for chunk in range(chunks):
        store(node_scores, chunk, load(weights, START * chunks + chunk) + gather(scores, rows, chunk))
    for t in range(1, count):
        before, now, frame = node_scores[(t - 1) & 1], node_scores[t & 1], scores[0, t:]
        for hub in range(arrivals.shape[1]):
            before[nodes + hub], arrivals[t, hub] = NEVER, 0
        for row in range(len(exits)):
            node, hub = exits[row, 0], exits[row, 1]
            if before[node] + weights[LEAVE, node] > before[nodes + hub]:
                before[nodes + hub], arrivals[t, hub] = before[node] + weights[LEAVE, node], node
        for chunk in range(chunks):
            a, b, c = _arrivals(before, sources, weights, chunk, chunks)
            arc, best = if_less(a, b, fill(a, 1), fill(a, 0)), greatest(a, b)
            store(backpointers, t * chunks + chunk, if_less(best, c, fill(a, 2), arc))
            store(now, chunk, greatest(best, c) + gather(frame, rows, chunk))
    node = 0
    for end in range(nodes):
        node_scores[0, end] = node_scores[(count - 1) & 1, end] + weights[FINISH, end]
        if node_scores[0, end] > node_scores[0, node]:
            node = end
    for t in range(count - 1, 0, -1):
        source = sources[int(backpointers[t * nodes + node]), node]
        path[t], node = node, arrivals[t, source - nodes] if source >= nodes else source
    path[0] = node


def best_path(
    count: int, scores: Matrix, rows: Any, sources: Any, weights: Matrix, exits: Any = NO_EXITS
) -> tuple[NDArray[np.int64], Matrix]:
    """Return the best node for each of `count` frames, and the best log probability to end at each node."""
    nodes, hubs, path = len(rows), int(exits[:, 1].max(initial=-1)) + 1, np.empty(count, np.int64)
    node_scores = aligned_zeros((2, nodes + LANES * (1 + hubs // LANES)))
    scratch = aligned_zeros((count * nodes,)), np.empty((count, hubs), np.int64)
    viterbi(scores, rows, sources, weights, exits, node_scores, *scratch, path)
    return path, node_scores[0, :nodes].astype(np.float64)
