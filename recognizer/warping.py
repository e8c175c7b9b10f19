"""Dynamic time warping of sequences of vectors: every pair's cost, or one pair's path."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.errors import RecognizerError
from recognizer.quantities import Matrix

if TYPE_CHECKING:
    from recognizer.matchers.kernels.packing import Joined

METRICS = ("sqeuclidean", "euclidean", "cityblock", "cosine")
# Each move into a cell: where it comes from, then the cells that it pays for, as (rows back, columns back,
# weight). The first of equally good moves is taken.
STEPS: dict[str, list[tuple[tuple[int, int], list[tuple[int, int, float]]]]] = {
    "symmetric1": [((1, 1), [(0, 0, 1)]), ((1, 0), [(0, 0, 1)]), ((0, 1), [(0, 0, 1)])],
    "symmetric2": [((1, 1), [(0, 0, 2)]), ((1, 0), [(0, 0, 1)]), ((0, 1), [(0, 0, 1)])],
    "symmetric-p1": [
        ((1, 1), [(0, 0, 2)]),
        ((1, 2), [(0, 0, 1), (0, 1, 2)]),
        ((2, 1), [(0, 0, 1), (1, 0, 2)]),
    ],
    "asymmetric-p1": [
        ((1, 1), [(0, 0, 1)]),
        ((1, 2), [(0, 0, 0.5), (0, 1, 0.5)]),
        ((2, 1), [(0, 0, 1), (1, 0, 1)]),
    ],
    "asymmetric": [((1, 1), [(0, 0, 1)]), ((1, 0), [(0, 0, 1)]), ((1, 2), [(0, 0, 1)])],
}
MAX_PATH_CELLS = 100_000_000
# Single precision serves unless squares would leave its range, or rounding would blur the frames' movement.
SINGLE_RANGE = (1e-9, 1e12)
MAX_OFFSET_IN_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Warping:
    cost: float
    """Infinite when the rules leave no path."""
    path: NDArray[np.intp]
    """Shape (steps, 2): the frame of the first sequence and of the second, in order. Empty without a path."""
    local: Matrix
    """Shape (first's frames, second's frames): the distance between each pair of frames."""
    accumulated: Matrix
    """The same shape: the least total that reaches each cell, never normalised, or infinity."""


@dataclass(frozen=True)
class Rules:
    """Which paths are allowed and what they cost. `dtw_matrix` describes the fields."""

    metric: str = "sqeuclidean"
    step: str = "symmetric1"
    normalize: bool = False
    band: int | None = None
    slanted: bool = False
    itakura: bool = False
    relax: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("metric", METRICS), ("step", tuple(STEPS))):
            if getattr(self, name) not in choices:
                raise RecognizerError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        for name, frames in (("band", 0 if self.band is None else self.band), ("relax", self.relax)):
            if not isinstance(frames, Integral) or not 0 <= frames < 2**31:
                raise RecognizerError(f"{name} must be a whole number of frames, 0 or more, not {frames!r}")
        if self.slanted and self.band is None:
            raise RecognizerError("slanted needs a band")

    @property
    def symmetric(self) -> bool:
        return self.step.startswith("symmetric") and not self.slanted

    def path_weight(self, n: Any, m: Any) -> Any:
        return n + m if self.step.startswith("symmetric") else n

    def align(self, a: Matrix, b: Matrix, dtype: type[np.floating] = np.float32) -> Warping:
        """`dtw_path` of arrays that are known to be valid."""
        from scipy.spatial.distance import cdist

        from recognizer.matchers.kernels.packing import Joined, Packed, for_metric

        if len(a) * len(b) > MAX_PATH_CELLS:
            raise RecognizerError(f"a path takes at most {MAX_PATH_CELLS:,} cells, not {len(a)} x {len(b)}")
        first, second = Joined.of([a], dtype), Joined.of([b], dtype)
        accumulated = np.full((len(a), len(b)), np.inf, dtype)
        cost = float(Packed(second, self).costs(first, trace=accumulated)[0, 0])
        vectors = [for_metric(one, self.metric).frames for one in (first, second)]
        local = cdist(*vectors, "sqeuclidean" if self.metric == "cosine" else self.metric)
        path = self._trace_back(local, accumulated) if np.isfinite(cost) else []
        return Warping(cost, np.array(path, np.intp).reshape(-1, 2), local, accumulated.astype(np.float64))

    def _trace_back(self, local: Matrix, total: Matrix) -> list[tuple[int, int]]:
        n, m = local.shape
        rows, columns = (range(min(self.relax, (length - 1) // 2) + 1) for length in (n, m))
        starts = [(i, 0) for i in rows] + [(0, j) for j in columns]
        i, j = min(((n - 1 - i, m - 1 - j) for i, j in starts), key=lambda cell: total[cell])
        path = []
        while (i, j) not in starts:
            moves = [move for move in STEPS[self.step] if move[0][0] <= i and move[0][1] <= j]
            sums = [
                total[i - up, j - back] + sum(w * local[i - di, j - dj] for di, dj, w in paid)
                for (up, back), paid in moves
            ]
            (up, back), paid = moves[sums.index(min(sums))]
            path += [(i - di, j - dj) for di, dj, _ in paid]
            i, j = i - up, j - back
        return [(i, j), *reversed(path)]


def dtw_matrix(
    sequences: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    metric: str = "sqeuclidean",
    step: str = "symmetric1",
    normalize: bool = False,
    *,
    band: int | None = None,
    slanted: bool = False,
    itakura: bool = False,
    relax: int = 0,
) -> NDArray[np.float64]:
    """The accumulated cost of warping each sequence to each of `others`, or to each other, on one thread.

    Sequences are (frames, dimensions) arrays of real numbers; a flat array has one dimension. The result has
    shape (sequences, others) and is infinite where no path exists.

    - `metric`: the distance between frames, one of `METRICS`.
    - `step`: the step pattern, one of `STEPS`.
    - `normalize`: divide by the sum of the two lengths, or by the first for an asymmetric pattern.
    - `band`: allow only `|i - j| <= band`, or if `slanted`, `|j - i * M / N| <= band`.
    - `itakura`: allow only the parallelogram of slopes ½ and 2.
    - `relax`: at each end, either sequence may leave out up to this many frames, though not half of them.
    """
    from recognizer.matchers.kernels.packing import Packed

    rules = Rules(metric, step, normalize, band, slanted, itakura, relax)
    groups = [_arrays(sequences, "sequences[{}]")]
    if others is not None:
        groups.append(_arrays(others, "others[{}]"))
    if not all(groups):
        return np.empty((len(groups[0]), len(groups[-1])))
    joined = _join(groups, ("sequences[{}]", "others[{}]"))
    if others is None:
        costs = Packed(joined[0], rules).costs_among(joined[0], np.arange(len(joined[0])))
    elif rules.symmetric and len(joined[0]) > len(joined[1]):
        costs = Packed(joined[0], rules).costs(joined[1]).T  # The larger group fills the lanes better.
    else:
        costs = Packed(joined[1], rules).costs(joined[0])
    return costs.astype(np.float64, order="C")


def dtw_path(
    a: ArrayLike,
    b: ArrayLike,
    metric: str = "sqeuclidean",
    step: str = "symmetric1",
    normalize: bool = False,
    *,
    band: int | None = None,
    slanted: bool = False,
    itakura: bool = False,
    relax: int = 0,
) -> Warping:
    """The best path between two sequences, under the options of `dtw_matrix`."""
    rules = Rules(metric, step, normalize, band, slanted, itakura, relax)
    first, second = _join([_arrays([a], "a"), _arrays([b], "b")], ("a", "b"))
    return rules.align(first.frames, second.frames, first.frames.dtype.type)


def _arrays(sequences: Iterable[ArrayLike], name: str) -> list[Matrix]:
    arrays = []
    for index, sequence in enumerate(sequences):
        try:
            array = np.asarray(sequence)
        except ValueError:
            raise RecognizerError(f"the frames of {name.format(index)} differ in size") from None
        if array.dtype.kind not in "fiub":
            raise RecognizerError(f"{name.format(index)} must hold real numbers, not {array.dtype}")
        if not array.size or not 1 <= array.ndim <= 2:
            raise RecognizerError(
                f"{name.format(index)} must be (frames, dimensions), with some of each, not {array.shape}"
            )
        arrays.append(array if array.ndim == 2 else array[:, None])
    return arrays


def _join(groups: list[list[Matrix]], names: tuple[str, str]) -> list["Joined"]:
    """The groups in one precision, once their widths agree and their values are finite."""
    from recognizer.matchers.kernels.packing import Joined

    width = groups[0][0].shape[1]
    for group, name in zip(groups, names, strict=False):
        for index, array in enumerate(group):
            if array.shape[1] != width:
                raise RecognizerError(
                    f"{name.format(index)} has {array.shape[1]} dimensions and {names[0].format(0)}"
                    f" has {width}; the shape must be (frames, dimensions)"
                )
    with np.errstate(over="ignore"):
        joined = [Joined.of(group) for group in groups]
    peak = np.max([(one.frames.max(), -one.frames.min()) for one in joined])
    if SINGLE_RANGE[0] < peak < SINGLE_RANGE[1]:
        longest = groups[0][joined[0].lengths.argmax()].astype(np.float64, copy=False)
        movement = np.abs(longest[1:] - longest[:-1]).sum() / longest.size
        if peak < MAX_OFFSET_IN_STEPS * movement or all(a.dtype == np.float32 for g in groups for a in g):
            return joined
    for group, name in zip(groups, names, strict=False):
        for index, array in enumerate(group):
            if not np.isfinite(array).all():
                raise RecognizerError(f"{name.format(index)} holds NaN or infinity")
    return [Joined.of(group, np.float64) for group in groups]
