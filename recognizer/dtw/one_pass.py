"""One-pass DTW for connected words (Vintsyuk 1971; Bridle, Brown and Chamberlain 1982; Ney 1984)."""

from typing import Any

import numpy as np

from recognizer.dtw.distances import ROWS, measure
from recognizer.kernels.compilation import kernel
from recognizer.kernels.lanes import LANES, fill, if_less, least, load, store

# After its distances, each column of the strip has its total and the frame at which its word began.
TOTAL, BEGAN, PER_COLUMN = range(ROWS, ROWS + 3)


@kernel
def connect(
    test: Any, packed: Any, block_starts: Any, lengths: Any, metric: int, entry: Any, strip: Any, ends: Any
) -> float:
    """The least cost of the test as a string of templates, where starting one costs `entry[block, lane]`.

    `ends[i]` gets the lane and first frame of the best template to end at frame i. Totals start infinite.
    """
    never, so_far = fill(packed, np.inf), 0.0
    for i in range(len(test)):
        if i % ROWS == 0:
            measure(test, i, packed, metric, strip, 0, len(packed))
        best = np.inf
        for block in range(len(lengths)):
            # Arriving from the end of a word stands in for the step from the frame before the first.
            back1, began1 = fill(packed, so_far) + load(entry, block), fill(packed, i)
            back2, began2 = never, never
            for j in range(block_starts[block], block_starts[block + 1]):
                slot = (j + 1) * PER_COLUMN
                stay, began = load(strip, slot + TOTAL), load(strip, slot + BEGAN)
                moved, moved_began = least(back1, back2), if_less(back2, back1, began2, began1)
                store(strip, slot + TOTAL, least(moved, stay) + load(strip, slot + i % ROWS))
                store(strip, slot + BEGAN, if_less(moved, stay, moved_began, began))
                back2, began2 = back1 if j > block_starts[block] else never, began1
                back1, began1 = stay, began
            for lane in range(LANES):
                last = strip[block_starts[block] + int(lengths[block, lane])]
                if last[TOTAL, lane] < best:
                    best = last[TOTAL, lane]
                    ends[i, 0], ends[i, 1] = block * LANES + lane, last[BEGAN, lane]
        so_far = best
    return so_far
