"""One-pass DTW for connected words (Vintsyuk 1971; Bridle, Brown and Chamberlain 1982; Ney 1984)."""

from typing import Any

import numpy as np

from recognizer.matchers.kernels.dtw import ROWS, local_distances
from recognizer.matchers.kernels.lanes import LANES, fill, if_less, kernel, least, load, store

# Each template frame has its distances to the strip's rows, its total, and the frame at which its word began.
TOTAL, BEGAN, PER_FRAME = range(ROWS, ROWS + 3)


@kernel
def connect(
    test: Any, packed: Any, block_starts: Any, lengths: Any, metric: int, entry: Any, cells: Any, ends: Any
) -> float:
    """The least cost of the test as a string of templates, where starting one costs `entry[block, lane]`.

    `ends[i]` gets the lane and the first frame of the best template to end at frame i. `cells` starts infinite.
    """
    never, last, so_far = fill(packed, np.inf), len(test) - 1, 0.0
    for i in range(len(test)):
        rows = (i, i + (i < last), i + 2 * (i + 1 < last), i + 3 * (i + 2 < last))
        best = np.inf
        for block in range(len(lengths)):
            # Arriving from the end of a word stands in for the step from the frame before the first.
            back1, began1 = fill(packed, so_far) + load(entry, block), fill(packed, i)
            back2, began2 = never, never
            for j in range(block_starts[block], block_starts[block + 1]):
                cell = j * PER_FRAME
                if i % ROWS == 0:
                    d0, d1, d2, d3 = local_distances(test, rows, packed, j, metric)
                    store(cells, cell, d0)
                    store(cells, cell + 1, d1)
                    store(cells, cell + 2, d2)
                    store(cells, cell + 3, d3)
                stay, began = load(cells, cell + TOTAL), load(cells, cell + BEGAN)
                moved, moved_began = least(back1, back2), if_less(back2, back1, began2, began1)
                store(cells, cell + TOTAL, least(moved, stay) + load(cells, cell + i % ROWS))
                store(cells, cell + BEGAN, if_less(moved, stay, moved_began, began))
                back2, began2 = back1 if j > block_starts[block] else never, began1
                back1, began1 = stay, began
            for lane in range(LANES):
                j = block_starts[block] + lengths[block, lane] - 1
                if cells[j, TOTAL, lane] < best:
                    best = cells[j, TOTAL, lane]
                    ends[i, 0], ends[i, 1] = block * LANES + lane, cells[j, BEGAN, lane]
        so_far = best
    return so_far
