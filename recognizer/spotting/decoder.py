"""The decoder, as ONNX operations on one hop of frames: score the states, align the words, pick one.

A word is a row of states. A frame's score for a state is its cosine with that state, less the best that the
filler and the other words can do. A word's score is the mean over its states along the best alignment.
"""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from recognizer.features.steps.onnx_graph import Graph
from recognizer.quantities import Matrix

# Durations in frames.
HOP = 16
FRAMES_PER_STATE, LONGEST_STEP = 2, 4
PATIENCE = 6
"""How long a word's best end must stay unbeaten before it is reported."""
HISTORY = 2 * HOP + PATIENCE
"""A hop reports one word, so a second may have to wait for the next."""

SHARPNESS = 30.0
"""Of the soft maximum over the competing cosines."""
COMPETITION = 1.2
"""The weight of that maximum. Above 1, it excuses frames that noise has taken far from everything."""
MISMATCH = 2.0
"""The weight of the square of a negative score, so that a word cannot match in part only."""
WARPING = 0.07
"""The cost of a step, for each squared neper by which its length is unusual."""
OVERLAP = 0.25
"""The share of a word that may lie before the end of the previous one."""
HEAD_START = 3.0
"""Added to each state's score, so that the zeros of a new stream are paths that cannot win."""
NEVER = -1e4


@dataclass(frozen=True)
class Classifier:
    """A linear discriminant. Its states and filler are rows of length one in the whitened space."""

    whitening: Matrix
    states: list[Matrix]
    """For each word, of shape (states, variants, width). A frame meets the nearest variant of a state."""
    filler: Matrix


class Pick(NamedTuple):
    word: str
    """A place in the vocabulary, or -1."""
    score: str
    length: str
    """In frames, from its first state to its last."""
    age: str
    """How many frames came after its last state."""


class State:
    """Packs all that one hop leaves for the next into one vector, which starts as zeros."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self.size = graph, 0
        self._next: dict[str, str] = {}

    def recall(self, *shape: int) -> str:
        """Return a new part of the state. `keep` must give it its next value."""
        start, self.size = self.size, self.size + prod(shape)
        part = self._graph.op("Reshape", self._graph.slice("state", start, self.size), shape)
        self._next[part] = ""
        return part

    def keep(self, part: str, value: str) -> None:
        self._next[part] = self._graph.op("Reshape", value, [-1])

    def extended(self, new: str, *shape: int) -> str:
        """Return a tensor behind its latest past, which has this shape. Time is the last axis."""
        joined = self._graph.op("Concat", past := self.recall(*shape), new, axis=-1)
        self.keep(past, self._graph.slice(joined, -shape[-1], np.iinfo(np.int32).max, axis=-1))
        return joined

    def finish(self) -> None:
        self._graph.op("Concat", *self._next.values(), axis=0, result="next_state")


def add_alignment(graph: Graph, state: State, frames: str, classifier: Classifier) -> tuple[str, str]:
    """Add the score and the length of each word if it ends at each frame. Both have shape (words, HOP)."""
    op, counts = graph.op, np.array([len(states) for states in classifier.states])
    # Shorter words are padded with states that add nothing and take no time.
    real = np.arange(counts.max())[:, None] < counts
    scores = op("Add", _state_scores(graph, frames, classifier, real), HEAD_START)
    # A path has two channels, its score and its length. States add to the first, and steps to both.
    shares = np.stack([real / counts, np.zeros(real.shape)], axis=1)[..., None]
    gains = op("Mul", op("Unsqueeze", scores, [1]), shares)  # (states, 2, words, HOP)
    steps = np.arange(LONGEST_STEP + 1)
    warping = WARPING * np.log(np.maximum(steps, 0.5) / FRAMES_PER_STATE) ** 2
    earlier = graph.constant(np.arange(HOP)[:, None] + LONGEST_STEP - steps)
    paths = op("Gather", gains, 0)
    for place in range(1, len(real)):
        costs = np.where(real[place, :, None], -warping / counts[:, None], NEVER * (steps > 0))
        moves = np.stack(np.broadcast_arrays(costs, steps))[:, :, None]
        before = state.extended(paths, 2, len(counts), LONGEST_STEP)
        options = op("Add", op("Gather", before, earlier, axis=2), moves)  # (2, words, HOP, steps)
        best = op("ArgMax", graph.slice(options, 0, 1), axis=3)
        chosen = op("GatherElements", options, op("Concat", best, best, axis=0), axis=3)
        paths = op("Add", op("Squeeze", chosen, [3]), op("Gather", gains, place))
    return op("Sub", op("Gather", paths, 0), HEAD_START), op("Gather", paths, 1)


def _state_scores(graph: Graph, frames: str, classifier: Classifier, real: NDArray[np.bool_]) -> str:
    """Add each frame's score for each state, of shape (states, words, HOP)."""
    op, words = graph.op, len(classifier.states)
    whitened = op("MatMul", frames, classifier.whitening)
    directions = op("Transpose", op("Div", whitened, op("ReduceL2", whitened, [1])))
    padded = [np.pad(states, ((0, len(real) - len(states)), (0, 0), (0, 0))) for states in classifier.states]
    cosines = op("MatMul", np.stack(padded, axis=1).reshape(-1, classifier.filler.shape[1]), directions)
    cosines = op("ReduceMax", op("Reshape", cosines, [*real.shape, -1, HOP]), [2], keepdims=0)
    weights = op("Mul", op("Exp", op("Mul", cosines, SHARPNESS)), real[..., None].astype(float))
    other_words = op("MatMul", 1 - np.eye(words), op("ReduceSum", weights, [0], keepdims=0))
    filler = op("ReduceSum", op("Exp", op("MatMul", SHARPNESS * classifier.filler, directions)), [0])
    scores = op("Sub", cosines, op("Mul", op("Log", op("Add", other_words, filler)), COMPETITION / SHARPNESS))
    shortfall = op("Min", scores, 0.0)
    return op("Sub", scores, op("Mul", op("Mul", shortfall, shortfall), MISMATCH))


def add_pick(graph: Graph, state: State, scores: str, lengths: str, threshold: str) -> Pick:
    """Add the choice of the earliest word that reaches the threshold, and that no overlapping word beats."""
    op = graph.op
    best = op("ArgMax", scores, axis=0)
    newest = [op("GatherElements", each, best, axis=0) for each in (scores, lengths)]
    newest.append(op("Cast", best, to=TensorProto.FLOAT))
    history = state.extended(op("Concat", *newest, axis=0), 3, HISTORY - HOP)
    score, length, word = (op("Gather", history, row) for row in range(3))

    # Times count frames from the start of the history.
    ends, reported = np.arange(HISTORY, dtype=float), state.recall(1)
    starts = op("Sub", ends, op("Mul", length, 1 - OVERLAP))
    allowed = op("And", op("GreaterOrEqual", score, threshold), op("Greater", starts, reported))
    allowed = op("And", allowed, op("Greater", score, 0.0))
    starts_in_time = op("LessOrEqual", starts, ends[:, None])
    overlapping = op("And", starts_in_time, op("Transpose", starts_in_time))
    rivals = op("ReduceMax", op("Where", op("And", overlapping, allowed), score, 0.0), [1], keepdims=0)
    ready = op("And", op("And", allowed, op("GreaterOrEqual", score, rivals)), ends < HISTORY - PATIENCE)
    times = op("Where", ready, ends, float(HISTORY))
    first, end = op("ArgMin", times), op("ReduceMin", times)
    found = op("Less", end, float(HISTORY))
    state.keep(reported, op("Max", op("Sub", op("Where", found, end, reported), float(HOP)), NEVER))

    def chosen(values: str, otherwise: float) -> str:
        return op("Where", found, op("Gather", values, first), otherwise)

    return Pick(chosen(word, -1.0), chosen(score, 0.0), chosen(length, 0.0), op("Sub", HISTORY - 1.0, end))
