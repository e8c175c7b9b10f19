"""A split vector quantiser over blocks of frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recognizer.quantities import Matrix
from recognizer.registry import saveable

MAX_BLOCK = 8
MAX_ENTRIES = 2**16

Codes = NDArray[np.int64]
"""Shape (blocks, codebooks + 1): an entry of each codebook, then the voice flag."""


@saveable("quantiser")
@dataclass(frozen=True, eq=False)
class Quantiser:
    mean: Matrix
    block: int
    """How many frames are coded together."""
    analysis: Matrix
    """From a block's centred frames, side by side, to the components that are quantised."""
    codebooks: tuple[Matrix, ...]
    """Each covers the next few components, and has a power of two of entries."""
    synthesis: Matrix
    """From the quantised components of a block and its neighbours back to the block's centred frames."""

    def __post_init__(self) -> None:
        if not (0 < self.block <= MAX_BLOCK and all(len(book) <= MAX_ENTRIES for book in self.codebooks)):
            raise ValueError("the quantiser's block or a codebook is too large")

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """The bits of each column of the codes."""
        return (*(len(codebook).bit_length() - 1 for codebook in self.codebooks), 1)

    def encode(self, values: Matrix, keep: NDArray[np.bool_]) -> Codes:
        entries = self.nearest(in_blocks(values - self.mean, self.block) @ self.analysis)
        return np.column_stack([entries, in_blocks(keep[:, None], self.block).any(axis=1)])

    def nearest(self, components: Matrix) -> Codes:
        entries, first = [], 0
        for codebook in self.codebooks:
            part = components[:, first : (first := first + codebook.shape[1])]
            entries.append((np.vecdot(codebook, codebook) / 2 - part @ codebook.T).argmin(axis=1))
        return np.column_stack(entries)

    def components(self, codes: Codes) -> Matrix:
        return np.hstack([codebook[codes[:, i]] for i, codebook in enumerate(self.codebooks)])

    def decode(self, codes: Codes, frames: int) -> tuple[Matrix, NDArray[np.bool_]]:
        """The values of that many frames, and which to keep: all of them if none is flagged."""
        reach = len(self.synthesis) // self.analysis.shape[1] // 2
        blocks = with_neighbours(self.components(codes), reach) @ self.synthesis
        keep = np.repeat(codes[:, -1] > 0, self.block)[:frames]
        return blocks.reshape(-1, len(self.mean))[:frames] + self.mean, keep | ~keep.any()


def in_blocks(values: NDArray, block: int) -> NDArray:
    """Shape (blocks, block × coefficients). The last frame is repeated to fill the last block."""
    count = -(-len(values) // block)
    return values.take(np.arange(count * block), axis=0, mode="clip").reshape(count, -1)


def with_neighbours(rows: Matrix, reach: int) -> Matrix:
    """Each row between the `reach` rows before and after it, with the edge rows repeated."""
    around = np.arange(len(rows))[:, None] + np.arange(-reach, reach + 1)
    return rows.take(around, axis=0, mode="clip").reshape(len(rows), -1)
