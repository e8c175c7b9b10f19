"""The same utterance stored twice, perhaps encoded again, padded or made louder."""

from collections.abc import Iterator, Sequence

import numpy as np

from recognizer.data.frames import Frames
from recognizer.quantities import Matrix, Samples

SEGMENTS = 6
CANDIDATES = 2
SIMILAR_OUTLINE = 0.9
SAME_WAVEFORM = 0.8
"""The correlation above which two clips are one utterance."""
PRE_EMPHASIS = 0.9
BLOCK = 256


def outlines(statics: Sequence[Frames]) -> Matrix:
    """A unit vector for each recording: how its spectrum moves, over equal shares of its energy.

    Quiet frames carry little weight, so it hardly matters where the endpoints fell.
    """
    edges = np.linspace(0, 1, SEGMENTS + 1)[:, None]
    rows = []
    for frames in statics:
        power = 10 ** ((frames.energy - frames.energy.max()) / 10)
        passed = np.concatenate([[0], np.cumsum(power)]) / power.sum()
        overlap = np.minimum(passed[1:], edges[1:]) - np.maximum(passed[:-1], edges[:-1])
        means = overlap.clip(0) @ frames.values
        rows.append((means - means.mean(axis=0)).ravel())
    vectors = np.array(rows, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def candidates(own: Matrix, others: Matrix) -> Iterator[tuple[int, int]]:
    """Pairs worth comparing sample by sample: a row of `own`, and a row of `own` then `others`.

    Within `own`, a row is paired only with earlier ones, so that one of two copies is left to keep.
    """
    pool = np.concatenate([own, others])
    for top in range(0, len(own), BLOCK):
        similarity = own[top : top + BLOCK] @ pool.T
        for row, similar in enumerate(similarity, top):
            similar[row : len(own)] = 0
            near = np.flatnonzero(similar >= SIMILAR_OUTLINE)
            yield from ((row, int(column)) for column in near[np.argsort(-similar[near])[:CANDIDATES]])


def correlation(first: Samples, second: Samples) -> float:
    """The greatest normalised cross-correlation at any delay, of either polarity.

    Pre-emphasis keeps the fundamental, which a steady speaker repeats, from deciding it.
    """
    a, b = (samples[1:] - PRE_EMPHASIS * samples[:-1] for samples in (first, second))
    size = 1 << (len(a) + len(b)).bit_length()
    # Twice the rate, since resampling can delay a copy by a fraction of a sample.
    products = 2 * np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj(), 2 * size)
    return float(np.abs(products).max() / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-12))
