"""The DTW kernel: one query against sixteen templates at a time, one template to a lane.

It sweeps four query frames along the templates together. Each template frame that it loads then serves
four distances, and the recurrence, whose every cell waits for the last, hides behind their arithmetic.
"""

from typing import Any

import numpy as np

from recognizer.matchers.kernels.lanes import (
    LANES,
    absolute,
    fill,
    if_less,
    inlined,
    kernel,
    least,
    load,
    multiply_add,
    root,
    spread,
    store,
)

ROWS = 4
SQUARED, EUCLIDEAN, CITYBLOCK = range(3)
SYMMETRIC1, SYMMETRIC2, SYMMETRIC_P1, ASYMMETRIC_P1, ASYMMETRIC = range(5)
# The scratch array has this many vectors for each column: the strip's totals, and what leaves it downwards.
DOWN, PER_COLUMN = ROWS, ROWS + 1
# For each row of a strip and each lane: its first and last column, and the last where a path may start.
FIRST, LAST, OPENS, PER_ROW = range(4)


@kernel
def interleave(frames: Any, starts: Any, lengths: Any, block_starts: Any, packed: Any) -> None:
    """Copy sequence `k` of `frames` to lane `k % LANES` of block `k // LANES`."""
    for k in range(len(starts)):
        source, target, lane = starts[k], block_starts[k // LANES], k % LANES
        for j in range(lengths[k]):
            for dimension in range(frames.shape[1]):
                packed[target + j, dimension, lane] = frames[source + j, dimension]


@inlined
def local_distances(queries: Any, rows: Any, packed: Any, column: int, metric: int) -> Any:
    """From four frames of `queries` to one frame of each lane."""
    width = queries.shape[1]
    d0 = d1 = d2 = d3 = fill(packed, 0)
    for k in range(width):
        y = load(packed, column * width + k)
        e0 = y - spread(queries, rows[0] * width + k)
        e1 = y - spread(queries, rows[1] * width + k)
        e2 = y - spread(queries, rows[2] * width + k)
        e3 = y - spread(queries, rows[3] * width + k)
        if metric == CITYBLOCK:
            d0, d1, d2, d3 = d0 + absolute(e0), d1 + absolute(e1), d2 + absolute(e2), d3 + absolute(e3)
        else:
            d0, d1 = multiply_add(e0, e0, d0), multiply_add(e1, e1, d1)
            d2, d3 = multiply_add(e2, e2, d2), multiply_add(e3, e3, d3)
    if metric == EUCLIDEAN:
        return root(d0), root(d1), root(d2), root(d3)
    return d0, d1, d2, d3


@inlined
def _cell(
    d: Any, diagonal: Any, left: Any, above: Any, step: int, edge: bool, j: int, limits: Any, row: int
) -> Any:
    """A cell's total, and what it offers to the cell on its right and to the one below.

    A step that spans two cells is split in two: the first cell offers its share and the second adds its own.
    """
    one, two, half = fill(d, 1), fill(d, 2), fill(d, 0.5)
    if step <= SYMMETRIC2:
        total = least(least(left, above) + d, multiply_add(two if step == SYMMETRIC2 else one, d, diagonal))
        right = down = total
    elif step == SYMMETRIC_P1:
        right = down = multiply_add(two, d, diagonal)
        total = least(least(left, above) + d, down)
    elif step == ASYMMETRIC_P1:
        right, down = multiply_add(half, d, diagonal), diagonal + d
        total = least(least(multiply_add(half, d, left), above + d), down)
    else:
        total = down = least(least(left, above), diagonal) + d
        right = diagonal
    if edge:
        column, never = fill(d, j), fill(d, np.inf)
        total = if_less(load(limits, row * PER_ROW + OPENS), column, total, least(total, d))
        total = if_less(column, load(limits, row * PER_ROW + FIRST), never, total)
        total = if_less(load(limits, row * PER_ROW + LAST), column, never, total)
        if step <= SYMMETRIC2:
            right = down = total
        elif step == ASYMMETRIC:
            down = total
    return total, right, down


@inlined
def _slack(length: int, relax: int) -> int:
    """How many frames may be left out at each end. The middle frame never may."""
    return relax if 2 * relax < length else (length - 1) >> 1


@inlined
def _set_limits(limits: Any, top: int, n: int, lengths: Any, block: int, window: Any) -> Any:
    """Describe the strip that starts at row `top`, and return the columns that any lane needs."""
    band, slanted, itakura, relax = window
    start, stop = np.inf, 0.0
    for row in range(ROWS):
        i = top + row
        for lane in range(LANES):
            m = lengths[block, lane]
            first, last = 0.0, m - 1.0
            if band >= 0:
                centre = i * m / n if slanted else i
                first, last = np.fmax(first, np.ceil(centre - band)), np.fmin(last, np.floor(centre + band))
            if itakura:
                to_go = n - 1 - i
                first = np.fmax(first, np.fmax(np.ceil((i - relax) / 2), m - 1.0 - 2 * to_go - relax))
                last = np.fmin(last, np.fmin(2.0 * i + relax, m - 1 - np.ceil((to_go - relax) / 2)))
            limits[row, FIRST, lane], limits[row, LAST, lane] = first, last
            limits[row, OPENS, lane] = _slack(m, relax) if i == 0 else 0 if i <= _slack(n, relax) else -1
            start, stop = np.fmin(start, first), np.fmax(stop, last + 1)
    return int(start), int(stop)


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
    window: Any,
    scratch: Any,
    limits: Any,
    totals: Any,
    trace: Any,
) -> None:
    """Lower `totals[query, block, lane]`, which starts infinite, wherever `wanted[query, block]`.

    `window` is (band or -1, slanted, Itakura, relax). Unless `trace` is empty, it gets every cell of lane 0.
    """
    band, _, itakura, relax = window
    limited = band >= 0 or itakura != 0
    never = fill(packed, np.inf)
    for block in range(len(lengths)):
        origin = block_starts[block]
        columns = block_starts[block + 1] - origin
        for query in range(len(wanted)):
            if not wanted[query, block]:
                continue
            base = query_starts[query]
            n = query_starts[query + 1] - base
            for j in range(columns + 1):
                store(scratch, j * PER_COLUMN + ROWS - 1, never)
                store(scratch, j * PER_COLUMN + DOWN, never)
            done = 0
            for top in range(0, n, ROWS):
                start, stop = 0, columns
                if limited or top <= relax:
                    start, stop = _set_limits(limits, top, n, lengths, block, window)
                    if step > SYMMETRIC2:  # A step may pass through a cell just outside the window.
                        start, stop = start - (start > 0), stop + (stop < columns)
                    start = start if start < columns else columns
                # Column j lives in slot j + 1, after a slot that stands for column -1.
                corner = load(scratch, start * PER_COLUMN + ROWS - 1)
                for j in range(done, start):
                    store(scratch, (j + 1) * PER_COLUMN + ROWS - 1, never)
                done = start
                here, end = base + top, base + n - 1
                rows = (
                    here,
                    here + (here < end),
                    here + 2 if here + 2 < end else end,
                    here + 3 if here + 3 < end else end,
                )
                g0 = g1 = g2 = left0 = left1 = left2 = left3 = never
                for j in range(start, stop):
                    d0, d1, d2, d3 = local_distances(queries, rows, packed, origin + j, metric)
                    edge = limited or (top <= relax and j <= relax)
                    slot = (j + 1) * PER_COLUMN
                    down = load(scratch, slot + DOWN)
                    t0, left0, down = _cell(d0, corner, left0, down, step, edge, j, limits, 0)
                    t1, left1, down = _cell(d1, g0, left1, down, step, edge, j, limits, 1)
                    t2, left2, down = _cell(d2, g1, left2, down, step, edge, j, limits, 2)
                    t3, left3, down = _cell(d3, g2, left3, down, step, edge, j, limits, 3)
                    corner, g0, g1, g2 = load(scratch, slot + ROWS - 1), t0, t1, t2
                    store(scratch, slot, t0)
                    store(scratch, slot + 1, t1)
                    store(scratch, slot + 2, t2)
                    store(scratch, slot + 3, t3)
                    store(scratch, slot + DOWN, down)
                for i in range(top, top + ROWS if top + ROWS < n else n):
                    if len(trace):
                        for j in range(start, stop):
                            trace[i, j] = scratch[j + 1, i - top, 0]
                    if i < n - 1 - _slack(n, relax):
                        continue
                    for lane in range(LANES):
                        m = lengths[block, lane]
                        for j in range(m - 1 - (_slack(m, relax) if i == n - 1 else 0), m):
                            if (
                                start <= j < stop
                                and scratch[j + 1, i - top, lane] < totals[query, block, lane]
                            ):
                                totals[query, block, lane] = scratch[j + 1, i - top, lane]
