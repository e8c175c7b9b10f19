"""How the states of words and silence join up, for a transcript, a choice of words or a string of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.hmm.mixtures import NEVER
from recognizer.hmm.trellis import ARCS, FINISH, LEAVE, LINKS, START
from recognizer.kernels.lanes import LANES
from recognizer.quantities import Matrix, Words
from recognizer.registry import saveable

# States 0 to 2 are silence and 3 is the short pause, which shares the Gaussians of silence's middle state.
SILENCE, PAUSE = range(3), 3
# What a state can do next. Only silence jumps: from its first state to its last, and back.
STAY, ADVANCE, JUMP, MOVES = range(4)
SILENCE_CHANCE, PAUSE_CHANCE = 0.5, 0.7
MAX_STATES = 64
_OUTSIDE, _HUB = -1, -2
"""The sources of arcs that are no nodes. Hub `k` is `_HUB - k`."""

Way = tuple[int, float]
"""A node from which a path may advance, and the log probability of the choices that it has made since."""


@dataclass(frozen=True)
class Graph:
    """Nodes, each standing for a state, padded with unreachable ones to fill whole lanes."""

    states: NDArray[np.int32]
    mixtures: NDArray[np.int32]
    sources: NDArray[np.int32]
    """Shape (ARCS, nodes)."""
    moves: NDArray[np.intp]
    """Shape (LINKS, nodes): the `state * MOVES + move` that each link makes, or -1 for none."""
    choices: Matrix
    """Shape (LINKS, nodes): the fixed part of each link's log probability."""
    exits: NDArray[np.intp]
    """Shape (exits, 2): each node at which a word may end, and the hub that leads on to the next word."""

    def weights(self, transitions: Matrix) -> Matrix:
        """Shape (LINKS, nodes), from each state's probability of each move."""
        with np.errstate(divide="ignore"):
            logs = np.append(np.log(transitions), 0)
        return np.maximum(logs[self.moves] + self.choices, NEVER).astype(np.float32)


@saveable("topology")
@dataclass(eq=False)
class Topology:
    """The states of a vocabulary: silence, the pause, then each word's in turn."""

    sizes: dict[str, int]
    silence: bool

    def __post_init__(self) -> None:
        if not 0 < min(self.sizes.values()) <= max(self.sizes.values()) <= MAX_STATES:
            raise ValueError(f"a word has from 1 to {MAX_STATES} states")
        self.states: dict[str, range] = {}
        self.count = PAUSE + 1
        for word, size in self.sizes.items():
            self.states[word] = range(self.count, self.count + size)
            self.count += size

    def mixture(self, states: NDArray[np.integer]) -> NDArray[np.int32]:
        """The mixture of Gaussians that each state uses."""
        return np.where(states == PAUSE, SILENCE[1], states - (states > PAUSE)).astype(np.int32)

    def shortest(self, words: Words) -> int:
        """The fewest frames in which the words can be said."""
        return sum(len(self.states[word]) for word in words)

    def initial_transitions(self) -> Matrix:
        transitions = np.tile([0.6, 0.4, 0.0], (self.count, 1))
        transitions[SILENCE[-1]] = 0.7, 0.3, 0
        transitions[[states[-1] for states in self.states.values()]] = 0.9, 0.1, 0
        return transitions

    def transcripts(self, alternatives: Sequence[Words], *, pauses: bool = True) -> Graph:
        """Any one of the alternatives, with optional silence around it and optional pauses inside."""
        builder = _Builder(self)
        for words in alternatives:
            ways = builder.optional_silence([(_OUTSIDE, 0.0)])
            for position, word in enumerate(words):
                ways = builder.optional_pause(ways) if position and pauses else ways
                ways = builder.chain(self.states[word], ways)
            builder.end(FINISH, builder.optional_silence(ways))
        return builder.graph()

    def loop(self, penalty: float) -> Graph:
        """One or more words in any order, each costing `penalty`."""
        builder = _Builder(self)
        openings = [*builder.optional_silence([(_OUTSIDE, 0.0)]), (_HUB, 0.0)]
        builder.any_word(openings, penalty, hub=0, may_finish=True)
        return builder.graph()

    def counted(self, lengths: range, penalty: float) -> Graph:
        """Like `loop`, but of one of these numbers of words. Each place in the string has its own nodes."""
        builder = _Builder(self)
        openings = builder.optional_silence([(_OUTSIDE, 0.0)])
        for place in range(lengths[-1]):
            builder.any_word(openings, penalty, hub=place, may_finish=place + 1 in lengths)
            openings = [(_HUB - place, 0.0)]
        return builder.graph()


class _Builder:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.states: list[int] = []
        self.degrees: list[int] = []
        self.links: list[tuple[int, int, int, int, float]] = []
        self.exits: list[tuple[int, int]] = []

    def any_word(self, ways: list[Way], penalty: float, *, hub: int, may_finish: bool) -> None:
        """Add every word. Each leads to the hub and, if the string may finish here, to its end."""
        for states in self.topology.states.values():
            ends = self.chain(states, [(node, chance - penalty) for node, chance in ways])
            self.end(LEAVE, leaving := self.optional_pause(ends))
            self.exits += [(node, hub) for node, _ in sorted(leaving)]
            if may_finish:
                self.end(FINISH, ends)
        if may_finish:
            self.end(FINISH, [way for way in self.optional_silence([(_HUB - hub, 0.0)]) if way[0] >= 0])

    def chain(self, states: Sequence[int], ways: list[Way]) -> list[Way]:
        for state in states:
            node = len(self.states)
            self.states.append(state)
            self.degrees.append(0)
            self._arc(node, node, STAY)
            for source, chance in ways:
                self._arc(source, node, ADVANCE, chance)
            ways = [(node, 0.0)]
        return ways

    def optional_silence(self, ways: list[Way]) -> list[Way]:
        first = len(self.states)
        ways = self._optional(SILENCE, SILENCE_CHANCE, ways)
        if self.topology.silence:
            self._arc(first, first + SILENCE[-1], JUMP)
            self._arc(first + SILENCE[-1], first, JUMP)
        return ways

    def optional_pause(self, ways: list[Way]) -> list[Way]:
        return self._optional([PAUSE], PAUSE_CHANCE, ways)

    def end(self, link: int, ways: list[Way]) -> None:
        self.links += [
            (link, node, node, self.states[node] * MOVES + ADVANCE, chance) for node, chance in ways
        ]

    def graph(self) -> Graph:
        nodes = -(-len(self.states) // LANES) * LANES
        states = np.full(nodes, self.states[-1], np.int32)
        states[: len(self.states)] = self.states
        sources = np.zeros((LINKS, nodes), np.int32)
        moves, choices = np.full((LINKS, nodes), -1), np.full((LINKS, nodes), NEVER)
        link, node, source, move, chance = map(np.array, zip(*self.links, strict=True))
        sources[link, node] = np.where(source <= _HUB, nodes + _HUB - source, source)
        moves[link, node], choices[link, node] = move, chance
        exits = np.array(self.exits, np.intp).reshape(-1, 2)
        return Graph(states, self.topology.mixture(states), sources[:ARCS], moves, choices, exits)

    def _optional(self, states: Sequence[int], chance: float, ways: list[Way]) -> list[Way]:
        if not self.topology.silence:
            return ways
        through = self.chain(states, [(node, so_far + math.log(chance)) for node, so_far in ways])
        return through + [(node, so_far + math.log(1 - chance)) for node, so_far in ways]

    def _arc(self, source: int, node: int, move: int, chance: float = 0.0) -> None:
        if source == _OUTSIDE:
            self.links.append((START, node, node, -1, chance))
            return
        made = -1 if source <= _HUB else self.states[source] * MOVES + move
        self.links.append((self.degrees[node], node, source, made, chance))
        self.degrees[node] += 1
