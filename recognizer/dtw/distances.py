"""Distances from frames of a query to sixteen templates at a time, one template to a lane.

The query is taken in strips of six frames. Each template frame that is loaded then serves six independent
sums, which is enough to keep the processor busy and just fits the registers of AVX2.
"""

from typing import Any

from numba import types

from recognizer.dtw.fixed_point import squared_distances
from recognizer.kernels.compilation import chosen_by_types, inlined, kernel
from recognizer.kernels.lanes import LANES, absolute, add_square, fill, load, root, spread, store

ROWS = 6
SQUARED, EUCLIDEAN, CITYBLOCK = range(3)


@kernel
def interleave(frames: Any, starts: Any, order: Any, block_starts: Any, packed: Any, lengths: Any) -> None:
    """Copy sequence `order[k]` to lane `k % LANES` of block `k // LANES`, and note its length."""
    for k in range(len(order)):
        block, lane, source = k // LANES, k % LANES, starts[order[k]]
        count, target = starts[order[k] + 1] - source, block_starts[block]
        for spare in range(lane, LANES):
            lengths[block, spare] = count
        for j in range(count):
            frame, column = frames[source + j], packed[target + j]
            for dimension in range(len(frame)):
                column[dimension, lane] = frame[dimension]


@inlined
def strip_rows(query: Any, top: int) -> Any:
    """The strip's frames. Rows past the query's end repeat its last."""
    more = len(query) - 1 - top
    r1 = top + (more > 0)
    r2 = r1 + (more > 1)
    r3 = r2 + (more > 2)
    r4 = r3 + (more > 3)
    return query[top], query[r1], query[r2], query[r3], query[r4], query[r4 + (more > 4)]


def column_distances(rows: Any, templates: Any, j: int, metric: int) -> Any:
    """Return the distances from a strip's six rows to frame `j` of sixteen templates."""
    raise TypeError("lanes exist only in compiled code")


@chosen_by_types(column_distances)
def _by_precision(rows: Any, templates: Any, j: int, metric: int) -> Any:
    return squared_distances if templates.dtype == types.int32 else _real_distances


def _real_distances(rows: Any, templates: Any, j: int, metric: int) -> Any:
    """There is a loop for each kind of sum, because LLVM would leave the test inside a shared one."""
    x0, x1, x2, x3, x4, x5 = rows
    d0 = d1 = d2 = d3 = d4 = d5 = fill(templates, 0)
    if metric == CITYBLOCK:
        for k in range(len(x0)):
            y = load(templates, j * len(x0) + k)
            d0, d1 = d0 + absolute(y - spread(x0, k)), d1 + absolute(y - spread(x1, k))
            d2, d3 = d2 + absolute(y - spread(x2, k)), d3 + absolute(y - spread(x3, k))
            d4, d5 = d4 + absolute(y - spread(x4, k)), d5 + absolute(y - spread(x5, k))
    else:
        for k in range(len(x0)):
            y = load(templates, j * len(x0) + k)
            d0, d1 = add_square(d0, y - spread(x0, k)), add_square(d1, y - spread(x1, k))
            d2, d3 = add_square(d2, y - spread(x2, k)), add_square(d3, y - spread(x3, k))
            d4, d5 = add_square(d4, y - spread(x4, k)), add_square(d5, y - spread(x5, k))
    if metric == EUCLIDEAN:
        return root(d0), root(d1), root(d2), root(d3), root(d4), root(d5)
    return d0, d1, d2, d3, d4, d5


@inlined
def measure(query: Any, top: int, templates: Any, metric: int, strip: Any, start: int, stop: int) -> None:
    """Put the distances of column j in `strip[j + 1, :ROWS]`, for j from `start` to `stop`."""
    rows = strip_rows(query, top)
    for j in range(start, stop):
        slot = (j + 1) * strip.shape[1]
        for distance in column_distances(rows, templates, j, metric):
            store(strip, slot, distance)
            slot += 1
