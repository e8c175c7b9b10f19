"""Each word as a row of states, and how well a sound's frames fit them in order.

Frames are whitened, so that what varies within a state counts for little, and are then compared by their
direction. A state has a few prototypes, for different voices and conditions. One more state stands for the
background.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recognizer.data.examples import Indices
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix, Words
from recognizer.registry import saveable

FRAMES_PER_STATE, STATES = 2, (3, 64)
FRAMES_PER_PROTOTYPE, PROTOTYPES, CLUSTERING_PASSES = 40, (8, 16), 5
SHRINKAGE, LEAST_SHRINKAGE = 1.0, 0.15
"""The variance that is added in every direction, as a share of the mean, with one frame for each dimension.
More frames need less."""
SKIP_COST = 0.3
"""What a path pays for each state that it leaves out. A frame that fits nothing costs about 1."""
LEAST_BACKGROUND_COST = 0.4
"""However well a frame fits the background, that says nothing for a word."""


@saveable("word-states")
@dataclass(frozen=True, eq=False)
class WordStates:
    sizes: dict[str, int]
    """How many states each word has. They are numbered in this order, and the background comes last."""
    mean: Matrix
    whitening: Matrix
    prototypes: Matrix
    """Unit vectors, of shape (states, prototypes, whitened dimensions)."""

    def __post_init__(self) -> None:
        """Check the shapes, since the search does not and a file may be damaged."""
        count, _, width = self.prototypes.shape
        if min(self.sizes.values()) < 1 or count != sum(self.sizes.values()) + 1:
            raise ValueError("the verifier's words do not fit its states")
        if self.whitening.shape != (*self.mean.shape, width):
            raise ValueError("the verifier's arrays do not fit together")

    @classmethod
    def estimate(
        cls, sizes: dict[str, int], values: Matrix, labels: Indices, independent: int, dims: int
    ) -> Self:
        """Return the states of frames, given the state of each.

        `independent` is how many of the frames are from takes as they were said, and not from copies.
        Of the whitened directions, the `dims` in which the states differ most are kept.
        """
        count, mean = sum(sizes.values()) + 1, values.mean(axis=0)
        centred = values - mean
        sums, total = _sums(centred, labels, count), centred.T @ centred
        within = total - (sums.T / np.bincount(labels, minlength=count).clip(1)) @ sums
        shrinkage = max(SHRINKAGE * len(within) / independent, LEAST_SHRINKAGE)
        variances, axes = np.linalg.eigh(within)
        whitening = axes / np.sqrt(variances.clip(0) + (shrinkage * variances.mean() or 1))
        directions = np.linalg.eigh(whitening.T @ total @ whitening)[1][:, ::-1]
        whitening = (whitening @ directions[:, :dims]).astype(np.float32)
        return cls(sizes, mean, whitening, _prototypes(_unit(centred @ whitening), labels, count))

    def costs(self, values: Matrix) -> Matrix:
        """Return shape (states, frames): the squared cosine distance to each state's nearest prototype."""
        cosines = self.prototypes.reshape(-1, self.whitening.shape[1]) @ _unit(self._whitened(values)).T
        return (1 - cosines.reshape(len(self.prototypes), -1, len(values)).max(axis=1)).clip(0) ** 2

    def word_costs(self, costs: Matrix) -> Matrix:
        """Return what the frames cost as each word, in the order of `sizes`.

        A path can linger in the one state that fits a noise. So the mean cost of a frame on the best path is
        averaged with the mean cost of a state at its best frame.
        """
        rows, costs = self._every_word, np.vstack([costs[:-1], costs[-1].clip(LEAST_BACKGROUND_COST)])
        of_frames = np.minimum.reduceat(rows.search(costs)[1], rows.starts) / costs.shape[1]
        sizes = np.array(list(self.sizes.values()))
        of_states = np.add.reduceat(costs[:-1].min(axis=1), sizes.cumsum() - sizes) / sizes
        return (of_frames + of_states) / 2

    def align(self, costs: Matrix, words: Words) -> tuple[Indices, Indices]:
        """Return each frame's state on the best path through these words, and the last word begun by then."""
        row = transcript_states(self.sizes, words)
        path, _ = _one_row(tuple(row.tolist())).search(costs)
        begun = np.cumsum(row == row[0]) - (row == row[0]) - 1
        return row[path], begun[path].clip(0)

    def _whitened(self, values: Matrix) -> Matrix:
        return (values - self.mean) @ self.whitening

    @cached_property
    def _every_word(self) -> "_Rows":
        background, edges = len(self.prototypes) - 1, accumulate(self.sizes.values(), initial=0)
        return _Rows(
            [np.r_[background, first:last, background] for first, last in pairwise(edges)], background
        )


def state_counts(durations: dict[str, list[float]]) -> dict[str, int]:
    """Return how many states each word gets, from the frames in each saying of it."""
    return {
        word: int(np.clip(round(np.median(frames) / FRAMES_PER_STATE), *STATES))
        for word, frames in sorted(durations.items())
    }


def transcript_states(sizes: dict[str, int], words: Words) -> Indices:
    """Return the states of these words in order, with the background before, between and after them."""
    *firsts, background = accumulate(sizes.values(), initial=0)
    first = dict(zip(sizes, firsts, strict=True))
    parts = [[background, *range(first[word], first[word] + sizes[word])] for word in words]
    return np.concatenate([*parts, [background]])


class _Rows:
    """Rows of states, side by side, as the graph of a Viterbi search. A path stays in one row."""

    def __init__(self, rows: Sequence[Indices], background: int) -> None:
        with IMPORT_LOCK:
            from recognizer.hmm import trellis
            from recognizer.hmm.gaussians import whole_lanes
            from recognizer.hmm.mixtures import NEVER

        self.starts = np.cumsum([0, *map(len, rows[:-1])])
        nodes = whole_lanes(sum(map(len, rows)))
        self._states = np.resize(np.concatenate(rows), nodes).astype(np.int64)
        self._sources = (np.arange(nodes) - np.arange(trellis.ARCS)[:, None]).clip(0).astype(np.int32)
        self._weights = np.full((trellis.LINKS, nodes), NEVER, np.float32)
        for start, row in zip(self.starts.tolist(), rows, strict=True):
            own, skipping = self._weights[:, start : start + len(row)], -SKIP_COST * (row != background)
            own[0], own[1, 1:], own[2, 2:] = 0, 0, skipping[1:-1]  # Stay, advance, and leave one out.
            own[trellis.START] = skipping.cumsum() - skipping
            own[trellis.FINISH] = skipping.sum() - skipping.cumsum()

    def search(self, costs: Matrix) -> tuple[NDArray[np.int64], Matrix]:
        """Return the node of each frame on the best path, and the least total cost to end at each node."""
        with IMPORT_LOCK:
            from recognizer.hmm.trellis import best_path

        frames, scores = costs.shape[1], np.ascontiguousarray(-costs, np.float32)
        path, totals = best_path(frames, scores, self._states * frames, self._sources, self._weights)
        return path, -totals


@lru_cache(maxsize=256)
def _one_row(states: tuple[int, ...]) -> _Rows:
    return _Rows([np.array(states)], background=states[0])


def _prototypes(vectors: Matrix, labels: Indices, count: int) -> Matrix:
    """Cluster each state's unit vectors by k-means. The state's mean counts as a member of every cluster."""
    means = _unit(_sums(vectors, labels, count))[:, None]
    each = int(np.clip(len(labels) // count // FRAMES_PER_PROTOTYPE, *PROTOTYPES))
    cluster = np.random.default_rng(0).integers(each, size=len(labels))
    members = np.split(labels.argsort(), np.bincount(labels, minlength=count).cumsum()[:-1])
    for _ in range(CLUSTERING_PASSES):
        sums = _sums(vectors, labels * each + cluster, count * each)
        prototypes = _unit(sums.reshape(count, each, -1) + means)
        for own, candidates in zip(members, prototypes, strict=True):
            cluster[own] = (vectors[own] @ candidates.T).argmax(axis=1)
    return prototypes


def _sums(values: Matrix, labels: Indices, count: int) -> Matrix:
    with IMPORT_LOCK:
        from scipy.sparse import csr_array

    ones = np.ones(len(values), np.float32)
    return csr_array((ones, (labels, np.arange(len(values)))), (count, len(values))) @ values


def _unit(vectors: Matrix) -> Matrix:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
