"""The fast path of `tiled.warp` for symmetric1 and symmetric2 without limits, with the very same totals.

Here the recurrence, in which every cell waits for the one before, stays in registers and hides behind the
arithmetic of the distances.
"""

from typing import Any

import numpy as np

from recognizer.dtw.distances import ROWS, column_distances, strip_rows
from recognizer.dtw.tiled import symmetric_total
from recognizer.kernels.compilation import inlined, kernel
from recognizer.kernels.lanes import LANES, fill, load, store


@inlined
def _sweep(query: Any, top: int, templates: Any, metric: int, surcharge: Any, totals: Any) -> None:
    """Move `totals` from the row above the strip to its last real row."""
    rows, more = strip_rows(query, top), len(query) - 1 - top
    corner = g0 = g1 = g2 = g3 = g4 = g5 = fill(totals, np.inf)
    if top == 0:  # The path enters the first cell from above, at no cost.
        store(totals, 0, fill(totals, 0))
    for j in range(len(templates)):
        d0, d1, d2, d3, d4, d5 = column_distances(rows, templates, j, metric)
        above = load(totals, j)
        t0 = symmetric_total(d0, g0, above, corner, surcharge)
        t1 = symmetric_total(d1, g1, t0, g0, surcharge)
        t2 = symmetric_total(d2, g2, t1, g1, surcharge)
        t3 = symmetric_total(d3, g3, t2, g2, surcharge)
        t4 = symmetric_total(d4, g4, t3, g3, surcharge)
        g5 = symmetric_total(d5, g5, t4, g4, surcharge)
        corner, g0, g1, g2, g3, g4 = above if top else corner, t0, t1, t2, t3, t4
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
    step: int,
    row: Any,
    totals: Any,
) -> None:
    for block in range(len(lengths)):
        templates = packed[block_starts[block] : block_starts[block + 1]]
        for q in range(len(wanted)):
            if not wanted[q, block]:
                continue
            query = queries[query_starts[q] : query_starts[q + 1]]
            for j in range(len(templates)):
                store(row, j, fill(row, np.inf))
            for top in range(0, len(query), ROWS):
                _sweep(query, top, templates, metric, fill(row, step), row)
            for lane in range(LANES):
                totals[q, block, lane] = row[int(lengths[block, lane]) - 1, lane]
