"""Baum-Welch and Viterbi on a `markov.graphs.Graph`, sixteen nodes at a time.

`sources[arc, node]` is where each arc into a node comes from, and `weights[link, node]` a log probability.
`reach` is scratch, (2, nodes + LANES): the log probability of each node at this frame and the one before.
The slot after the last node is the hub, through which any word may follow any other.
"""

import math
from typing import Any

from recognizer.hmm.mixtures import LOWEST_POWER, NEVER, exp, log
from recognizer.kernels.lanes import (
    LANES,
    fill,
    gather,
    greatest,
    if_less,
    inlined,
    kernel,
    load,
    multiply_add,
    store,
)

ARCS = 3
# Beside its arcs, a node has a row each for starting there, finishing there and leaving for the hub.
START, FINISH, LEAVE, LINKS = range(ARCS, ARCS + 4)
NEGLIGIBLE = 1e-5
"""Occupancy below which a node or a Gaussian takes no part in a frame."""


@inlined
def _arrivals(before: Any, sources: Any, weights: Any, chunk: int, chunks: int) -> Any:
    return (
        load(before, chunk) + load(weights, chunk),  # The first arc is always the node's own loop.
        gather(before, sources, chunks + chunk) + load(weights, chunks + chunk),
        gather(before, sources, 2 * chunks + chunk) + load(weights, 2 * chunks + chunk),
    )


@kernel
def forward(
    count: int, scores: Any, rows: Any, sources: Any, weights: Any, reach: Any, routes: Any, traffic: Any
) -> float:
    """The log likelihood of `count` frames over all paths. `reach` is left as the last frame's occupancy.

    `scores.flat[rows[node] + t]` is a node's log likelihood at frame t. `routes[t, arc, node]` gets the
    share of the paths into a node that came by each arc.
    """
    chunks = len(rows) // LANES
    for chunk in range(chunks):
        store(reach, chunk, load(weights, START * chunks + chunk) + gather(scores, rows, chunk))
    for t in range(1, count):
        before, now, frame = reach[(t - 1) & 1], reach[t & 1], scores[0, t:]
        for chunk in range(chunks):
            a, b, c = _arrivals(before, sources, weights, chunk, chunks)
            best = greatest(a, greatest(b, c))
            a, b, c = exp(a - best), exp(b - best), exp(c - best)
            total = a + b + c
            store(now, chunk, best + log(total) + gather(frame, rows, chunk))
            inverse = fill(total, 1) / total
            store(routes, t * ARCS * chunks + chunk, a * inverse)
            store(routes, (t * ARCS + 1) * chunks + chunk, b * inverse)
            store(routes, (t * ARCS + 2) * chunks + chunk, c * inverse)
    last, peak, mass = reach[(count - 1) & 1], NEVER, 0.0
    for node in range(len(rows)):
        last[node] += weights[FINISH, node]
        peak = last[node] if last[node] > peak else peak
    for node in range(len(rows)):
        last[node] = math.exp(last[node] - peak) if last[node] - peak > LOWEST_POWER else 0
        mass += last[node]
    for node in range(len(rows)):
        last[node] /= mass
        traffic[FINISH, node] += last[node]
    return peak + math.log(mass)


@kernel
def backward(
    frames: Any,
    mixtures: Any,
    sources: Any,
    routes: Any,
    occupancy: Any,
    first: Any,
    shares: Any,
    means: Any,
    traffic: Any,
    counts: Any,
    moments: Any,
) -> None:
    """Pass `occupancy[(frames - 1) % 2]` back along the `routes`, and add to the statistics on the way.

    `traffic[arc, node]` counts uses of arcs, `counts[g]` a Gaussian's frames, and `moments[g]` their
    deviations from its mean and the squares of those. Rows of `frames` and `means` fill whole lanes.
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
                flow = here * routes[(t * ARCS + arc) * nodes + node]
                occupancy[before, sources[arc, node]] += flow
                traffic[arc, node] += flow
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
def viterbi(
    scores: Any,
    rows: Any,
    sources: Any,
    weights: Any,
    exits: Any,
    reach: Any,
    routes: Any,
    path: Any,
) -> None:
    """Fill `path` with the best node for each frame, and `reach[0]` with the best total to end at each.

    The nodes `exits` lead to the hub.
    """
    nodes, chunks, count = len(rows), len(rows) // LANES, len(path)
    for chunk in range(chunks):
        store(reach, chunk, load(weights, START * chunks + chunk) + gather(scores, rows, chunk))
    for t in range(1, count):
        before, now, frame = reach[(t - 1) & 1], reach[t & 1], scores[0, t:]
        before[nodes], path[t] = NEVER, 0
        for node in exits:
            if before[node] + weights[LEAVE, node] > before[nodes]:
                before[nodes], path[t] = before[node] + weights[LEAVE, node], node
        for chunk in range(chunks):
            a, b, c = _arrivals(before, sources, weights, chunk, chunks)
            arc, best = if_less(a, b, fill(a, 1), fill(a, 0)), greatest(a, b)
            store(routes, t * chunks + chunk, if_less(best, c, fill(a, 2), arc))
            store(now, chunk, greatest(best, c) + gather(frame, rows, chunk))
    node = 0
    for end in range(nodes):
        reach[0, end] = reach[(count - 1) & 1, end] + weights[FINISH, end]
        if reach[0, end] > reach[0, node]:
            node = end
    for t in range(count - 1, 0, -1):
        source = sources[int(routes[t * nodes + node]), node]
        path[t], node = node, path[t] if source == nodes else source
    path[0] = node
