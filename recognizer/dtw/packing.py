"""Sequences laid out for the DTW kernel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recognizer.dtw import distances, fixed_point, one_pass, plain, tiled
from recognizer.dtw.rules import Rules
from recognizer.errors import RecognizerError
from recognizer.kernels.lanes import LANES, aligned_zeros
from recognizer.quantities import Matrix

_METRICS = {
    "sqeuclidean": distances.SQUARED,
    "cosine": distances.SQUARED,
    "euclidean": distances.EUCLIDEAN,
    "cityblock": distances.CITYBLOCK,
}
_STEPS = {
    "symmetric1": tiled.SYMMETRIC1,
    "symmetric2": tiled.SYMMETRIC2,
    "symmetric-p1": tiled.SYMMETRIC_P1,
    "asymmetric-p1": tiled.ASYMMETRIC_P1,
    "asymmetric": tiled.ASYMMETRIC,
}
_NO_LIMITS = (-1, False, False, 0)


@dataclass(frozen=True, slots=True)
class Joined:
    """Sequences end to end: sequence `k` is `frames[starts[k]:starts[k + 1]]`."""

    frames: Matrix
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sequences: Sequence[Matrix], dtype: type[np.floating] = np.float32) -> Self:
        frames = np.ascontiguousarray(np.concatenate(sequences, dtype=dtype))
        return cls(frames, _starts(map(len, sequences)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    def split(self, count: int) -> tuple[Self, Self]:
        """The first `count` sequences, and the rest."""
        return type(self)(self.frames, self.starts[: count + 1]), type(self)(self.frames, self.starts[count:])


def _starts(lengths: Iterable[int]) -> NDArray[np.int64]:
    return np.fromiter(accumulate(lengths, initial=0), np.int64)


def for_metric(sequences: Joined, metric: str) -> Joined:
    """The cosine distance is the squared distance between vectors of length √½. Zero vectors stay zero."""
    if metric != "cosine":
        return sequences
    frames = sequences.frames
    norms = np.sqrt(2 * np.einsum("ij,ij->i", frames, frames, dtype=np.float64))
    return Joined(frames / np.where(norms > 0, norms, 1).astype(frames.dtype)[:, None], sequences.starts)


class Packed:
    """Templates sorted by length and interleaved in blocks, as `[frame][dimension][lane]`."""

    def __init__(self, templates: Joined, rules: Rules, *, rounded: bool = False) -> None:
        """Under a squared distance, frames that are no longer than √½ may be `rounded` to 16 bits."""
        self.rules, self._rounded, self._width = rules, rounded, templates.frames.shape[1]
        self.lengths = templates.lengths
        # Longest first, so that the block with empty lanes is the cheapest.
        self.order = (-self.lengths).argsort(kind="stable")
        self.place = self.order.argsort()
        self.block_starts = _starts(self.lengths[self.order[::LANES]].tolist())
        frames = self._comparable(templates, fixed_point.TEMPLATE)
        self.frames = aligned_zeros((int(self.block_starts[-1]), frames.shape[1], LANES), frames.dtype)
        self.lane_lengths = np.empty((len(self.block_starts) - 1, LANES), templates.frames.dtype)
        distances.interleave(
            frames, templates.starts, self.order, self.block_starts, self.frames, self.lane_lengths
        )

    def costs(
        self, queries: Joined, needed: NDArray[np.bool_] | None = None, trace: Matrix | None = None
    ) -> Matrix:
        """Shape (queries, templates). Pairs that are not `needed` may be left infinite."""
        rules, dtype, blocks = self.rules, self.lane_lengths.dtype, len(self.lane_lengths)
        if needed is None:
            wanted = np.ones((len(queries), blocks), np.bool_)
        else:
            by_lane = np.zeros((len(queries), blocks * LANES), np.bool_)
            by_lane[:, : len(self.order)] = needed.take(self.order, axis=1)
            halves = by_lane.view(np.uint64)
            wanted = (halves[:, 0::2] | halves[:, 1::2]) != 0
        totals = np.full((len(queries), blocks, LANES), np.inf, dtype)
        frames, longest = self._comparable(queries), int(self.block_starts[1])
        metric, step = _METRICS[rules.metric], _STEPS[rules.step]
        work = (frames, queries.starts, self.frames, self.block_starts, self.lane_lengths, wanted, metric)
        window = (-1 if rules.band is None else rules.band, rules.slanted, rules.itakura, rules.relax)
        if step <= tiled.SYMMETRIC2 and window == _NO_LIMITS and trace is None:
            plain.warp(*work, step, aligned_zeros((longest, LANES), dtype), totals)
        else:
            strip = aligned_zeros((longest + 1, tiled.PER_COLUMN, LANES), dtype)
            limits = aligned_zeros((distances.ROWS, tiled.PER_ROW, LANES), dtype)
            trace = np.empty((0, 0), dtype) if trace is None else trace
            tiled.warp(*work, step, tuple(map(int, window)), strip, limits, totals, trace)
        costs = totals.reshape(len(queries), -1).take(self.place, axis=1)
        if self._rounded:
            costs /= fixed_point.ONE**2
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
        place = self.place[own].astype(np.int32)
        # A slice, where it will do, is several times quicker than a list of columns.
        columns = slice(own[0], own[-1] + 1) if (np.diff(own) == 1).all() else own
        mutual = needed[:, columns]
        needed[:, columns] = (mutual | mutual.T) & (place[:, None] >= place)
        costs = self.costs(queries, needed)
        square = costs[:, columns]
        costs[:, columns] = np.minimum(square, square.T)
        return costs

    def connect(self, test: Matrix, entry: Matrix) -> list[int]:
        """The string of templates that fits the test best, if any does, when each costs its `entry`."""
        by_lane = np.full(self.lane_lengths.size, np.inf, np.float32)
        by_lane[self.place] = entry
        strip = aligned_zeros((len(self.frames) + 1, one_pass.PER_COLUMN, LANES))
        strip[:, one_pass.TOTAL] = np.inf
        ends = np.zeros((len(test), 2), np.int64)
        frames, metric = self._comparable(Joined.of([test])), _METRICS[self.rules.metric]
        cost = one_pass.connect(
            frames, self.frames, self.block_starts, self.lane_lengths, metric, by_lane, strip, ends
        )
        string, stop = [], len(test) if np.isfinite(cost) else 0
        while stop:
            lane, stop = ends[stop - 1]
            string.append(int(self.order[lane]))
        return string[::-1]

    def _comparable(self, sequences: Joined, side: int = fixed_point.QUERY) -> NDArray[Any]:
        width, expected = sequences.frames.shape[1], self._width
        if width != expected:
            raise RecognizerError(f"frames of {width} values cannot be compared with templates of {expected}")
        frames = for_metric(sequences, self.rules.metric).frames
        return fixed_point.rounded(frames, side) if self._rounded else frames
