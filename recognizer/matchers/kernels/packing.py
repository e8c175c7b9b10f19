"""Sequences laid out for the DTW kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from recognizer.matchers.kernels import dtw, one_pass
from recognizer.matchers.kernels.lanes import LANES, aligned_zeros
from recognizer.quantities import Matrix

if TYPE_CHECKING:
    from recognizer.warping import Rules

_METRICS = {
    "sqeuclidean": dtw.SQUARED,
    "cosine": dtw.SQUARED,
    "euclidean": dtw.EUCLIDEAN,
    "cityblock": dtw.CITYBLOCK,
}
_STEPS = {
    "symmetric1": dtw.SYMMETRIC1,
    "symmetric2": dtw.SYMMETRIC2,
    "symmetric-p1": dtw.SYMMETRIC_P1,
    "asymmetric-p1": dtw.ASYMMETRIC_P1,
    "asymmetric": dtw.ASYMMETRIC,
}


@dataclass(frozen=True, slots=True)
class Joined:
    """Sequences end to end: sequence `k` is `frames[starts[k]:starts[k + 1]]`."""

    frames: Matrix
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sequences: Sequence[Matrix], dtype: type[np.floating] = np.float32) -> Self:
        frames = np.ascontiguousarray(np.concatenate(sequences, dtype=dtype))
        return cls(frames, np.cumsum([0, *map(len, sequences)], dtype=np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    def part(self, rows: slice) -> Self:
        return type(self)(self.frames, self.starts[rows.start : rows.stop + 1])


def for_metric(sequences: Joined, metric: str) -> Joined:
    """The cosine distance is the squared distance between vectors of length √½. Zero vectors stay zero."""
    if metric != "cosine":
        return sequences
    frames = sequences.frames
    norms = np.sqrt(2 * np.einsum("ij,ij->i", frames, frames))
    return Joined(frames / np.where(norms > 0, norms, 1)[:, None], sequences.starts)


class Packed:
    """Templates sorted by length and interleaved in blocks, as `[frame][dimension][lane]`."""

    def __init__(self, templates: Joined, rules: "Rules") -> None:
        templates = for_metric(templates, rules.metric)
        self.rules = rules
        self.lengths = templates.lengths
        # Longest first, so that the block with empty lanes is the cheapest.
        self.order = np.argsort(-self.lengths, kind="stable")
        self.place = np.argsort(self.order)
        lengths = self.lengths[self.order]
        self.lane_lengths = np.full((-(-len(lengths) // LANES), LANES), lengths[-1])
        self.lane_lengths.ravel()[: len(lengths)] = lengths
        self.block_starts = np.concatenate(([0], lengths[::LANES].cumsum()))
        frames = templates.frames
        self.frames = aligned_zeros((int(self.block_starts[-1]), frames.shape[1], LANES), frames.dtype)
        dtw.interleave(frames, templates.starts[self.order], lengths, self.block_starts, self.frames)

    def costs(
        self, queries: Joined, needed: NDArray[np.bool_] | None = None, trace: Matrix | None = None
    ) -> Matrix:
        """Shape (queries, templates). Pairs that are not `needed` may be left infinite."""
        rules, dtype, blocks = self.rules, self.frames.dtype, len(self.lane_lengths)
        if queries.frames.shape[1] != self.frames.shape[1]:
            raise ValueError(f"frames of {queries.frames.shape[1]} values meet {self.frames.shape[1]}")
        if needed is None:
            wanted = np.ones((len(queries), blocks), np.bool_)
        else:
            by_lane = np.zeros((len(queries), blocks * LANES), np.bool_)
            by_lane[:, : len(self.order)] = needed.take(self.order, axis=1)
            halves = by_lane.view(np.uint64)
            wanted = (halves[:, 0::2] | halves[:, 1::2]) != 0
        totals = np.full((len(queries), blocks, LANES), np.inf, dtype)
        dtw.warp(
            for_metric(queries, rules.metric).frames,
            queries.starts,
            self.frames,
            self.block_starts,
            self.lane_lengths,
            wanted,
            _METRICS[rules.metric],
            _STEPS[rules.step],
            (
                -1 if rules.band is None else int(rules.band),
                int(rules.slanted),
                int(rules.itakura),
                int(rules.relax),
            ),
            aligned_zeros((int(self.block_starts[1]) + 1, dtw.PER_COLUMN, LANES), dtype),
            np.empty((dtw.ROWS, dtw.PER_ROW, LANES), dtype),
            totals,
            np.empty((0, 0), dtype) if trace is None else trace,
        )
        costs = totals.reshape(len(queries), -1).take(self.place, axis=1)
        if rules.normalize:
            costs /= rules.path_weight(queries.lengths.astype(dtype)[:, None], self.lengths.astype(dtype))
        return costs

    def costs_among(
        self, queries: Joined, own: NDArray[np.intp], needed: NDArray[np.bool_] | None = None
    ) -> Matrix:
        """`costs`, where query `q` is template `own[q]`: a symmetric cost is computed once for each pair."""
        if not self.rules.symmetric:
            return self.costs(queries, needed)
        needed = np.ones((len(own), len(self.order)), np.bool_) if needed is None else needed.copy()
        computed = self.place[own][:, None] <= self.place[own]
        mutual = needed.take(own, axis=1)
        needed[:, own] = (mutual | mutual.T) & computed
        costs = self.costs(queries, needed)
        square = costs.take(own, axis=1)
        costs[:, own] = np.minimum(square, square.T)
        return costs

    def connect(self, test: Matrix, entry: Matrix) -> list[int]:
        """The string of templates that fits the test best, if any does, when each costs its `entry`."""
        by_lane = np.full(self.lane_lengths.size, np.inf, np.float32)
        by_lane[self.place] = entry
        cells = aligned_zeros((len(self.frames), one_pass.PER_FRAME, LANES))
        cells[:, one_pass.TOTAL] = np.inf
        ends = np.zeros((len(test), 2), np.int64)
        frames, metric = for_metric(Joined.of([test]), self.rules.metric).frames, _METRICS[self.rules.metric]
        cost = one_pass.connect(
            frames, self.frames, self.block_starts, self.lane_lengths, metric, by_lane, cells, ends
        )
        string, stop = [], len(test) if np.isfinite(cost) else 0
        while stop:
            lane, stop = ends[stop - 1]
            string.append(int(self.order[lane]))
        return string[::-1]
