"""Finds the same utterance stored twice, perhaps encoded again, padded or made louder."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from recognizer.audio.spectra import power_spectra
from recognizer.quantities import Matrix, Samples

POINTS = 1024
BINS = slice(32, 417)
"""From 250 to 3,250 Hz, where speech is strong and every codec keeps it."""
FLOOR = 0.01
"""Detail below this share of the strongest bin's magnitude is hidden, since it may be noise."""
SIMILAR_SIGNATURES = 0.5
CANDIDATES = 3
SAME_WAVEFORM = 0.83
"""The correlation above which two clips are one utterance. Separate takes of a word have reached 0.77."""
BLOCK = 256


def signatures(clips: Sequence[Samples]) -> Matrix:
    """Return a unit vector for each clip: the fine structure of its whole spectrum. Shape (clips, 384).

    Delay, gain and polarity leave it unchanged, while two takes of a word give unrelated vectors. Folding a
    clip onto itself samples its spectrum at the same frequencies, whatever its length.
    """
    folded = np.zeros((len(clips), POINTS), np.float32)
    for row, samples in zip(folded, clips, strict=True):
        rest = len(samples) % POINTS
        samples[: len(samples) - rest].reshape(-1, POINTS).sum(axis=0, out=row)
        row[:rest] += samples[len(samples) - rest :]
    magnitudes = np.sqrt(power_spectra(folded, np.ones(POINTS, np.float32), POINTS)[:, BINS])
    detail = np.diff(np.log(magnitudes + FLOOR * magnitudes.max(axis=1, keepdims=True) + 1e-12))
    return detail / np.linalg.norm(detail, axis=1, keepdims=True).clip(1e-9)


def near_copies(
    pool: Matrix, sought: Sequence[int], audio: Callable[[int], Samples]
) -> Iterator[tuple[int, int]]:
    """Yield pairs of a sought clip and a copy of it, as rows of `pool`.

    `pool` holds signatures, `sought` lists rows in ascending order, and `audio` gives a row's samples. A
    sought row is never paired with a later sought row, so the first of its copies is left to keep.
    """
    rows = np.asarray(sought, np.intp)
    for top in range(0, len(rows), BLOCK):
        similarity = pool[rows[top : top + BLOCK]] @ pool.T
        similarity[np.arange(len(similarity)), rows[top : top + BLOCK]] = 0
        for place in np.flatnonzero(similarity.max(axis=1) >= SIMILAR_SIGNATURES).tolist():
            row, similar = int(rows[top + place]), similarity[place]
            similar[rows[top + place :]] = 0
            near = np.flatnonzero(similar >= SIMILAR_SIGNATURES)
            for other in near[np.argsort(-similar[near], kind="stable")[:CANDIDATES]].tolist():
                if correlation(audio(row), audio(other)) >= SAME_WAVEFORM:
                    yield row, other


def correlation(first: Samples, second: Samples) -> float:
    """Return the greatest normalised cross-correlation at any delay, of either polarity.

    Each magnitude is replaced by its square root, and the band under 250 Hz is left out. Otherwise the
    strongest harmonics, which a steady speaker repeats from take to take, would decide it.
    """
    size = 1 << (len(first) + len(second)).bit_length()
    a, b = (np.fft.rfft(samples, size) for samples in (first, second))
    for spectrum in (a, b):
        spectrum /= np.sqrt(np.abs(spectrum) + 1e-12)
        spectrum[: size * BINS.start // POINTS] = 0
    # Twice the rate, since resampling can delay a copy by a fraction of a sample.
    products = size * np.fft.irfft(a * b.conj(), 2 * size)
    return float(np.abs(products).max() / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-12))
