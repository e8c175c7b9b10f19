"""The graph's decoder against the same formulas in plain NumPy, on random frames."""

import numpy as np
import pytest
from scipy.special import logsumexp

from recognizer.features.steps.onnx_graph import Graph, session
from recognizer.spotting import decoder
from recognizer.spotting.decoder import HOP, Classifier, State, add_alignment, add_pick


def run(build, inputs):
    """Feed arrays, whose first axis counts hops, to the graph that `build` adds."""
    graph = Graph()
    outputs = build(graph, state := State(graph))
    state.finish()
    shapes = {name: value.shape[1:] for name, value in inputs.items()} | {"state": [state.size]}
    running = session(graph.model(shapes, dict.fromkeys([*outputs, "next_state"])))
    carried, hops = np.zeros(state.size, np.float32), []
    for values in zip(*inputs.values(), strict=True):
        *results, carried = running.run(
            None, dict(zip(inputs, np.float32(values), strict=True), state=carried)
        )
        hops.append(results)
    return [np.concatenate(each, axis=-1) for each in zip(*hops, strict=True)]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def best_alignments(scores):
    """Return the best total and its length for each last frame, given scores of shape (states, frames)."""
    paths = [(score, 0) for score in scores[0]]
    for row in scores[1:]:
        paths = [
            max(
                (
                    paths[t - step][0] + row[t] - decoder.WARPING * np.log(max(step, 0.5) / 2) ** 2,
                    paths[t - step][1] + step,
                )
                for step in range(min(t, decoder.LONGEST_STEP) + 1)
            )
            for t in range(len(row))
        ]
    return np.array(paths).T


@pytest.mark.parametrize("counts", [(4,), (9, 4, 6), (5, 12)])
def test_words_of_any_lengths_are_aligned_across_hops(counts):
    random = np.random.default_rng(counts)
    states, filler = [unit(random.normal(size=(n, 2, 24))) for n in counts], unit(random.normal(size=(7, 24)))
    classifier, frames = (
        Classifier(random.normal(size=(24, 24)), states, filler),
        random.normal(size=(5 * HOP, 24)),
    )
    inputs = {"frames": frames.reshape(5, HOP, 24)}
    aligned, lengths = run(lambda graph, state: add_alignment(graph, state, "frames", classifier), inputs)
    directions = unit(frames @ classifier.whitening).T
    cosines = [(each @ directions).max(axis=1) for each in states]
    for word, own in enumerate(cosines):
        rivals = np.concatenate([filler @ directions, *cosines[:word], *cosines[word + 1 :]])
        scores = own - decoder.COMPETITION * logsumexp(decoder.SHARPNESS * rivals, 0) / decoder.SHARPNESS
        totals, expected = best_alignments(scores - decoder.MISMATCH * scores.clip(max=0) ** 2)
        assert aligned[word, HOP:] == pytest.approx(totals[HOP:] / len(own), abs=1e-3)
        assert np.mean(lengths[word, HOP:] == expected[HOP:]) > 0.9  # Steps of equal cost may tie.


@pytest.mark.parametrize("offset", range(0, HOP, 3))
def test_the_best_of_overlapping_words_is_picked_and_neighbours_are_all_kept(offset):
    scores, lengths = np.zeros((2, 3, 8 * HOP))
    # Each is a word, its last frame, its length and its score.
    wanted = [(1, 24, 15, 0.9), (2, 33, 8, 0.6), (2, 42, 8, 0.7), (0, 80, 20, 0.8)]
    unwanted = [(0, 20, 15, 0.7), (1, 26, 15, 0.8), (0, 55, 8, 0.4), (1, 90, 25, 0.7)]
    for word, end, length, score in wanted + unwanted:
        scores[word, offset + end], lengths[word, offset + end] = score, length
    inputs = {"scores": np.stack(np.hsplit(scores, 8)), "lengths": np.stack(np.hsplit(lengths, 8))}
    picks = run(lambda graph, state: add_pick(graph, state, *inputs, graph.constant([0.5])), inputs)
    found = [
        (word, (hop + 1) * HOP - 1 - age - offset, length, pytest.approx(score))
        for hop, (word, score, length, age) in enumerate(zip(*picks, strict=True))
        if word >= 0
    ]
    assert wanted == found
