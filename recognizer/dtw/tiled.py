"""The DTW kernel, for every step pattern and limit: one query against sixteen templates at a time.

It works down the query in strips. `strip[j + 1]` holds column j: its distances, which the totals then
replace, and what the strip above left for it. `strip[0]` stands for column -1.
"""

from typing import Any

import numpy as np

from recognizer.dtw.distances import ROWS, measure
from recognizer.kernels.compilation import inlined, kernel
from recognizer.kernels.lanes import LANES, fill, greatest, if_less, least, load, multiply_add, store

SYMMETRIC1, SYMMETRIC2, SYMMETRIC_P1, ASYMMETRIC_P1, ASYMMETRIC = range(5)
# From the row above a strip: its totals, and what they offer downwards.
ABOVE, DOWN, PER_COLUMN = range(ROWS, ROWS + 3)
# For each row: its first and last column, the last where a path may start, and its offer to the next column.
FIRST, LAST, OPENS, RIGHT, PER_ROW = range(5)


@inlined
def symmetric_total(d: Any, left: Any, above: Any, diagonal: Any, surcharge: Any) -> Any:
    """Return a cell's total, where a diagonal step pays `surcharge` times the distance more than the others.

    The total above is the last to be known, so as little as possible waits for it.
    """
    return least(least(multiply_add(surcharge, d, diagonal), left), above) + d


@inlined
def _cell(d: Any, diagonal: Any, left: Any, above: Any, step: int) -> Any:
    """A cell's total, and what it offers to the cell on its right and to the one below.

    A step that spans two cells is split in two: the first cell offers its share and the second adds its own.
    """
    if step <= SYMMETRIC2:
        total = symmetric_total(d, left, above, diagonal, fill(d, step))
        right = down = total
    elif step == SYMMETRIC_P1:
        right = down = multiply_add(fill(d, 2), d, diagonal)
        total = least(least(left, above) + d, down)
    elif step == ASYMMETRIC_P1:
        right, down = multiply_add(fill(d, 0.5), d, diagonal), diagonal + d
        total = least(least(multiply_add(fill(d, 0.5), d, left), above + d), down)
    else:
        total = down = least(least(left, above), diagonal) + d
        right = diagonal
    return total, right, down


@inlined
def _accumulate(strip: Any, start: int, stop: int, step: int, edge: bool, limits: Any) -> None:
    never = fill(strip, np.inf)
    for row in range(ROWS):
        store(limits, row * PER_ROW + RIGHT, never)
        store(strip, start * PER_COLUMN + row, never)
    corner = load(strip, start * PER_COLUMN + ABOVE)
    for j in range(start, stop):
        slot, column = (j + 1) * PER_COLUMN, fill(strip, j)
        diagonal, corner, down = corner, load(strip, slot + ABOVE), load(strip, slot + DOWN)
        for row in range(ROWS):
            d, own = load(strip, slot + row), row * PER_ROW
            total, right, down = _cell(d, diagonal, load(limits, own + RIGHT), down, step)
            if edge:
                total = if_less(load(limits, own + OPENS), column, total, least(total, d))
                total = if_less(column, load(limits, own + FIRST), never, total)
                total = if_less(load(limits, own + LAST), column, never, total)
                if step <= SYMMETRIC2:
                    right = down = total
                elif step == ASYMMETRIC:
                    down = total
            store(strip, slot + row, total)
            store(limits, own + RIGHT, right)
            diagonal = load(strip, slot - PER_COLUMN + row)
        store(strip, slot + ABOVE, load(strip, slot + ROWS - 1))
        store(strip, slot + DOWN, down)


@inlined
def _set_limits(limits: Any, top: int, n: int, m: Any, window: Any) -> Any:
    """Describe the strip at row `top` for templates of lengths `m`. Return the columns that any one needs."""
    band, slanted, itakura, relax = window
    end = m - fill(m, 1)
    for row in range(ROWS):
        i, to_go = top + row, n - 1 - top - row
        first, last = fill(m, 0), end
        if band >= 0:
            centre = fill(m, i) + fill(m, i * slanted) * (m - fill(m, n)) / fill(m, n)
            first, last = greatest(first, centre - fill(m, band)), least(last, centre + fill(m, band))
        if itakura:
            first = greatest(first, greatest(fill(m, (i - relax) / 2), end - fill(m, 2 * to_go + relax)))
            last = least(last, least(fill(m, 2 * i + relax), end - fill(m, (to_go - relax) / 2)))
        opens = (
            fill(m, 0 if i <= relax and 2 * i < n else -1) if i else least(fill(m, relax), end / fill(m, 2))
        )
        store(limits, row * PER_ROW + FIRST, first)
        store(limits, row * PER_ROW + LAST, last)
        store(limits, row * PER_ROW + OPENS, opens)
    # Lanes are sorted longest first, and both limits grow with the row and with the length.
    return int(limits[0, FIRST, LANES - 1]), int(limits[ROWS - 1, LAST, 0]) + 1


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
    strip: Any,
    limits: Any,
    totals: Any,
    trace: Any,
) -> None:
    """Lower `totals[query, block, lane]`, which starts infinite, wherever `wanted[query, block]`.

    `window` is (band or -1, slanted, Itakura, relax). Unless `trace` is empty, it gets every cell of lane 0.
    """
    band, _, itakura, relax = window
    never = fill(strip, np.inf)
    for block in range(len(lengths)):
        templates = packed[block_starts[block] : block_starts[block + 1]]
        columns = len(templates)
        for q in range(len(wanted)):
            if not wanted[q, block]:
                continue
            query, result = queries[query_starts[q] : query_starts[q + 1]], totals[q, block]
            n, done = len(query), 0
            for j in range(columns + 1):
                store(strip, j * PER_COLUMN + ABOVE, never)
                store(strip, j * PER_COLUMN + DOWN, never)
            store(strip, PER_COLUMN + DOWN, fill(strip, 0))  # Every pattern then starts from d(0, 0).
            for top in range(0, n, ROWS):
                start, stop = 0, columns
                edge = band >= 0 or itakura != 0 or (relax > 0 and top <= relax)
                if edge:
                    start, stop = _set_limits(limits, top, n, load(lengths, block), window)
                    if step > SYMMETRIC2:  # A step may pass through a cell just outside the window.
                        start, stop = start - (start > 0), stop + (stop < columns)
                    if start >= stop:
                        break
                measure(query, top, templates, metric, strip, start, stop)
                _accumulate(strip, start, stop, step, edge, limits)
                for j in range(done, start):
                    store(strip, (j + 1) * PER_COLUMN + ABOVE, never)
                done = start
                if len(trace) or top + ROWS + relax >= n:
                    for i in range(top, top + ROWS if top + ROWS < n else n):
                        for j in range(start, stop if len(trace) else 0):
                            trace[i, j] = strip[j + 1, i - top, 0]
                        if n - 1 - i <= relax and 2 * (n - 1 - i) < n:
                            _finish(strip, i - top, start, stop, lengths[block], relax * (i == n - 1), result)


@inlined
def _finish(strip: Any, row: int, start: int, stop: int, lengths: Any, relax: int, result: Any) -> None:
    """Paths may end in a lane's last column, or up to `relax` before it but not in the first half."""
    for lane in range(LANES):
        m = int(lengths[lane])
        for j in range(m - 1 - (relax if 2 * relax < m else (m - 1) >> 1), m):
            if start <= j < stop and strip[j + 1, row, lane] < result[lane]:
                result[lane] = strip[j + 1, row, lane]
