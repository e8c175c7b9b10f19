"""Trained word models, and decoding with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import RecognizerError
from recognizer.hmm import trellis
from recognizer.hmm.gaussians import Emissions, Gaussians, whole_lanes
from recognizer.hmm.graphs import MOVES, Graph, Topology
from recognizer.quantities import Matrix, Words
from recognizer.registry import saveable

MAX_COUNTED_CELLS = 50_000_000
"""Frames times nodes, in the search for a string of an expected length. Each takes four bytes."""


def by_transcript(transcripts: Sequence[Words]) -> dict[Words, list[int]]:
    groups: dict[Words, list[int]] = {}
    for index, words in enumerate(transcripts):
        groups.setdefault(words, []).append(index)
    return groups


@saveable("standardiser")
@dataclass(frozen=True)
class Standardiser:
    mean: Matrix
    deviation: Matrix

    def __call__(self, frames: Frames, shortest: int) -> Matrix:
        """What the kernels read: rows that fill whole lanes, repeated if too few to visit every state."""
        values = frames.values
        if len(values) < shortest:
            values = values[np.arange(shortest) * len(values) // shortest]
        rows = np.zeros((len(values), whole_lanes(len(self.mean))), np.float32)
        rows[:, : len(self.mean)] = (values - self.mean) / self.deviation
        return rows


@saveable("word-models")
@dataclass(frozen=True)
class WordModels:
    topology: Topology
    standardise: Standardiser
    gaussians: Gaussians
    """Of standardised frames."""
    transitions: Matrix
    """Shape (states, MOVES)."""
    loop: bool = False
    penalty: float = 0.0

    def __post_init__(self) -> None:
        """Check the arrays, since the kernels do not and a file may be damaged."""
        gaussians, count = self.gaussians, len(self.gaussians.owners)
        steps = np.diff(gaussians.owners, prepend=-1)
        if not (
            ((steps == 0) | (steps == 1)).all()
            and (gaussians.owners[0], gaussians.owners[-1]) == (0, self.topology.count - 2)
            and gaussians.means.shape == gaussians.variances.shape == (count, len(self.standardise.mean))
            and gaussians.weights.shape == (count,)
            and self.transitions.shape == (self.topology.count, MOVES)
            and (gaussians.variances > 0).all()
            and (self.standardise.deviation > 0).all()
            and min(gaussians.weights.min(), self.transitions.min()) >= 0
        ):
            raise ValueError("the arrays of the word models do not fit together")

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        grammar = self._grammar
        decoded = self.decode(grammar, [self.standardise(frames, self._longest_word) for frames in tests])
        return [
            self._string(grammar, path) if self.loop else self._word(totals / -len(path))
            for path, totals in decoded
        ]

    def recognise_counted(self, test: Frames, lengths: range) -> Hypothesis:
        """Return the best string that has one of these numbers of words."""
        rows = self.standardise(test, lengths[0] * self._longest_word)
        if len(rows) * lengths[-1] * self.topology.count > MAX_COUNTED_CELLS:
            raise RecognizerError(
                f"with {len(self.topology.states):,} words, this recording is too long to search for a "
                f"string of up to {lengths[-1]}; give no length, or a smaller one"
            )
        graph = self.topology.counted(lengths, self.penalty)
        [(path, _)] = self.decode(graph, [rows])
        return self._string(graph, path)

    def marginal(self, columns: Sequence[int]) -> "WordModels":
        """Return the models of only these coefficients, which is exact for diagonal Gaussians."""
        gaussians, standardise = self.gaussians, self.standardise
        means, variances = (array.take(columns, axis=1) for array in (gaussians.means, gaussians.variances))
        return replace(
            self,
            standardise=Standardiser(standardise.mean.take(columns), standardise.deviation.take(columns)),
            gaussians=replace(gaussians, means=means, variances=variances),
        )

    def align(self, examples: Sequence[Example]) -> list[NDArray[np.int32]]:
        """The state of each frame on the best path through its transcript, whose words must be known.

        States are numbered from 0 without gaps. 0 to 2 are silence, pauses included.
        """
        aligned = {}
        for words, members in by_transcript([example.words for example in examples]).items():
            graph, shortest = self.topology.transcripts([words]), self.topology.shortest(words)
            recordings = [self.standardise(examples[index].frames, shortest) for index in members]
            for index, (path, _) in zip(members, self.decode(graph, recordings), strict=True):
                count = len(examples[index].frames)
                aligned[index] = graph.mixtures[path[(2 * np.arange(count) + 1) * len(path) // (2 * count)]]
        return [aligned[index] for index in range(len(examples))]

    def decode(
        self, graph: Graph, recordings: Sequence[Matrix]
    ) -> Iterator[tuple[NDArray[np.int64], Matrix]]:
        """Each standardised recording's best path, and the best log likelihood to end at each node."""
        emissions = Emissions(self.gaussians, max(map(len, recordings), default=0))
        used, rows = emissions.select(graph.mixtures)
        weights = graph.weights(self.transitions)
        for frames in recordings:
            emissions.compute(frames, used)
            yield trellis.best_path(len(frames), emissions.scores, rows, graph.sources, weights, graph.exits)

    @cached_property
    def _grammar(self) -> Graph:
        if self.loop:
            return self.topology.loop(self.penalty)
        return self.topology.transcripts([(word,) for word in self.topology.states])

    @cached_property
    def _longest_word(self) -> int:
        return max(self.topology.sizes.values())

    @cached_property
    def _first_states(self) -> dict[int, str]:
        return {states[0]: word for word, states in self.topology.states.items()}

    @cached_property
    def _beginnings(self) -> dict[int, str]:
        """The node at which each word begins, in order."""
        words = self._first_states
        return {
            node: words[state] for node, state in enumerate(self._grammar.states.tolist()) if state in words
        }

    def _word(self, costs: Matrix) -> Hypothesis:
        # A word's paths all finish between its own beginning and the next word's.
        best = np.minimum.reduceat(costs, list(self._beginnings))
        return Hypothesis.of_costs(list(self._beginnings.values()), best)

    def _string(self, graph: Graph, path: NDArray[np.int64]) -> Hypothesis:
        visited = graph.states[path[np.diff(path, prepend=-1) != 0]].tolist()
        return Hypothesis(
            tuple(self._first_states[state] for state in visited if state in self._first_states)
        )
