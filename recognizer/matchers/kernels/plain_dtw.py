"""The fast path of `dtw.warp` for symmetric1 and symmetric2 without limits, with the very same totals.

Here the recurrence, in which every cell waits for the one before, stays in registers and hides behind the
arithmetic of the distances.
"""

from typing import Any

import numpy as np

from recognizer.matchers.kernels.distances import ROWS, column_distances, strip_rows
from recognizer.matchers.kernels.lanes import (
    LANES,
    fill,
    inlined,
    kernel,
    least,
    load,
    store,
)


@inlined
def _sweep(query: Any, top: int, templates: Any, metric: int, doubled: int, totals: Any) -> None:
    """Move `totals` from the row above the strip to its last real row."""
    rows, more = strip_rows(query, top), len(query) - 1 - top
    corner = g0 = g1 = g2 = g3 = g4 = g5 = fill(totals, np.inf)
    if top == 0:  # The path enters the first cell from above, at no cost.
        store(totals, 0, fill(totals, 0))
    for j in range(len(templates)):
        d0, d1, d2, d3, d4, d5 = column_distances(rows, templates, j, metric)
        above = load(totals, j)
        e0, e1, e2, e3, e4, e5 = corner, g0, g1, g2, g3, g4  # What each diagonal step brings.
        if doubled:
            e0, e1, e2, e3, e4, e5 = e0 + d0, e1 + d1, e2 + d2, e3 + d3, e4 + d4, e5 + d5
        corner = above if top else corner
        g0 = least(least(g0, e0), above) + d0
        g1 = least(least(g1, e1), g0) + d1
        g2 = least(least(g2, e2), g1) + d2
        g3 = least(least(g3, e3), g2) + d3
        g4 = least(least(g4, e4), g3) + d4
        g5 = least(least(g5, e5), g4) + d5
        store(totals, j, g5 if more >= ROWS - 1 else (g0, g1, g2, g3, g4)[more])


@kernel
def warp(
    queries: Any,
    query_starts: Any,
    packed: Any,
    block_starts: Any,
    lengths: Any,
    wanted: Any,
    metric: int,
    doubled: int,
    row: Any,
    totals: Any,
) -> None:
    """With `doubled`, a diagonal step pays for its cell twice."""
    for block in range(len(lengths)):
        templates = packed[block_starts[block] : block_starts[block + 1]]
        for q in range(len(wanted)):
            if not wanted[q, block]:
                continue
            query = queries[query_starts[q] : query_starts[q + 1]]
            for j in range(len(templates)):
                store(row, j, fill(row, np.inf))
            for top in range(0, len(query), ROWS):
                _sweep(query, top, templates, metric, doubled, row)
            for lane in range(LANES):
                totals[q, block, lane] = row[int(lengths[block, lane]) - 1, lane]
