"""Dynamic time warping of sequences of vectors: every pair's cost, or one pair's path."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.dtw.rules import STEPS, Rules
from recognizer.errors import RecognizerError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix

if TYPE_CHECKING:
    from recognizer.dtw.packing import Joined

MAX_PATH_CELLS = 100_000_000
# Single precision serves unless squares would leave its range, or rounding would blur the frames' movement.
SINGLE_RANGE = (1e-9, 1e12)
MAX_OFFSET_IN_STEPS = 250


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


def align(rules: Rules, a: Matrix, b: Matrix, dtype: type[np.floating] = np.float32) -> Warping:
    """Return the `dtw_path` of arrays that are known to be valid."""
    with IMPORT_LOCK:
        from scipy.spatial.distance import cdist

        from recognizer.dtw.packing import Joined, Packed, for_metric

    if len(a) * len(b) > MAX_PATH_CELLS:
        raise RecognizerError(f"a path takes at most {MAX_PATH_CELLS:,} cells, not {len(a)} x {len(b)}")
    first, second = Joined.of([a], dtype), Joined.of([b], dtype)
    accumulated = np.full((len(a), len(b)), np.inf, dtype)
    cost = float(Packed(second, rules).costs(first, trace=accumulated)[0, 0])
    vectors = [for_metric(one, rules.metric).frames for one in (first, second)]
    local = cdist(*vectors, "sqeuclidean" if rules.metric == "cosine" else rules.metric)
    path = _trace_back(rules, local, accumulated) if np.isfinite(cost) else []
    return Warping(cost, np.array(path, np.intp).reshape(-1, 2), local, accumulated.astype(np.float64))


def _trace_back(rules: Rules, local: Matrix, total: Matrix) -> list[tuple[int, int]]:
    n, m = local.shape
    rows, columns = (range(min(rules.relax, (length - 1) // 2) + 1) for length in (n, m))
    starts = [(i, 0) for i in rows] + [(0, j) for j in columns]
    i, j = min(((n - 1 - i, m - 1 - j) for i, j in starts), key=lambda cell: total[cell])
    path = []
    while (i, j) not in starts:
        moves = [move for move in STEPS[rules.step] if move[0][0] <= i and move[0][1] <= j]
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

    Example:
        >>> import recognizer
        >>> recognizer.dtw_matrix([[0, 1, 2]], [[0, 0, 1, 2], [0, 1, 4]])
        array([[0., 4.]])
    """
    with IMPORT_LOCK:
        from recognizer.dtw.packing import Packed

    rules = Rules(metric, step, normalize, band, slanted, itakura, relax)
    rows, columns = list(sequences), [] if others is None else list(others)
    count = len(rows)
    if not rows or not (columns or others is None):
        return np.empty((count, len(columns)))
    joined = _join(rows + columns, lambda k: f"sequences[{k}]" if k < count else f"others[{k - count}]")
    first, second = joined.split(count)
    if others is None:
        costs = Packed(first, rules).costs_among(first, np.arange(count))
    elif rules.symmetric and count > len(columns):
        costs = Packed(first, rules).costs(second).T  # The larger group fills the lanes better.
    else:
        costs = Packed(second, rules).costs(first)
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
    """The best path between two sequences, under the options of `dtw_matrix`.

    Example:
        >>> import recognizer
        >>> recognizer.dtw_path([0, 1, 2], [0, 0, 1, 2]).path.tolist()
        [[0, 0], [0, 1], [1, 2], [2, 3]]
    """
    rules = Rules(metric, step, normalize, band, slanted, itakura, relax)
    joined = _join([a, b], lambda k: "ab"[k])
    first, second = np.split(joined.frames, joined.starts[1:2])
    return align(rules, first, second, joined.frames.dtype.type)


def _join(sequences: list[ArrayLike], name: Callable[[int], str]) -> "Joined":
    """At least one sequence, checked, in the precision that they need. `name` is for messages."""
    with IMPORT_LOCK:
        from recognizer.dtw.packing import Joined

    try:
        with np.errstate(over="ignore"):
            joined = Joined.of(sequences)  # type: ignore[arg-type]
        usual = joined.frames.ndim == 2 and joined.frames.size and joined.lengths.all()
    except (TypeError, ValueError):
        usual = False
    if not usual:
        return _join(list(_checked(sequences, name)), name)
    peak, first = max(joined.frames.max(), -joined.frames.min()), joined.frames[: joined.starts[1]]
    if SINGLE_RANGE[0] < peak < SINGLE_RANGE[1]:
        movement = np.abs(first[1:] - first[:-1]).sum() / first.size
        if peak < MAX_OFFSET_IN_STEPS * movement or all(np.asarray(s).dtype == np.float32 for s in sequences):
            return joined
    return Joined.of(list(_checked(sequences, name)), np.float64)


def _checked(sequences: list[ArrayLike], name: Callable[[int], str]) -> Iterator[Matrix]:
    width = None
    for index, sequence in enumerate(sequences):
        try:
            array = np.asarray(sequence)
        except ValueError:
            raise RecognizerError(f"the frames of {name(index)} differ in size") from None
        if array.dtype.kind not in "fiub":
            raise RecognizerError(f"{name(index)} must hold real numbers, not {array.dtype}")
        if not array.size or not 1 <= array.ndim <= 2:
            raise RecognizerError(
                f"{name(index)} must be (frames, dimensions), with some of each, not {array.shape}"
            )
        if not np.isfinite(array).all():
            raise RecognizerError(f"{name(index)} holds NaN or infinity")
        array = array.reshape(len(array), -1)
        width = width or array.shape[1]
        if array.shape[1] != width:
            raise RecognizerError(
                f"{name(index)} has {array.shape[1]} dimensions and {name(0)} has {width};"
                " the shape must be (frames, dimensions)"
            )
        yield array
