"""Intervals and paired tests for word error rates.

One speaker's takes are not independent, so the speaker is the unit: `errors` and `words` hold one count per
speaker. Every result is deterministic.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05
"""Intervals cover 95%, and a difference counts at p < 0.05."""
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
DRAWS = 10_000
FEWER_DRAWS, MANY_SPEAKERS = 2_000, 50
"""With many speakers the bounds lie less far out in the tails, and fewer draws find them."""
MOST_BLOCKS = 1_000
"""More speakers than this are drawn in groups, which gives the same interval in bounded time."""


@dataclass(frozen=True, slots=True)
class Interval:
    """A value and its 95% interval. A bound is infinite where the data put no limit on it."""

    value: float
    low: float
    high: float

    def __format__(self, form: str) -> str:
        low, high = (format(x, form) if math.isfinite(x) else "no limit" for x in (self.low, self.high))
        return f"{self.value:{form}} ({low} to {high})"


def wer_interval(errors: ArrayLike, words: ArrayLike) -> Interval | None:
    """WER with its 95% interval, or None if nothing was tested.

    The bootstrap over speakers has no width with one speaker, with no error, or with speakers who happen
    to be alike. So the interval is never narrower than Wilson's for independent words.

    Args:
        errors: Each speaker's errors. For words tested under several conditions, the mean over those.
        words: Each speaker's reference words, in the same order.
    """
    errors, words = _tested(errors, words)
    if not len(words):
        return None
    alone = binomial_interval(float(errors.sum()), int(words.sum()))
    low, high = _bootstrap(errors, words)
    return Interval(alone.value, min(low, alone.low), max(high, alone.high))


def binomial_interval(errors: float, words: int) -> Interval:
    """Wilson's score interval; Poisson's where insertions make more errors than there are words."""
    variance, total = (errors, words) if errors > words else (errors * (1 - errors / words), words + Z**2)
    centre, margin = errors + Z**2 / 2, Z * math.sqrt(variance + Z**2 / 4)
    wer = errors / words
    return Interval(wer, min(max((centre - margin) / total, 0), wer), max((centre + margin) / total, wer))


def difference_interval(differences: ArrayLike, words: ArrayLike, worse: int, better: int) -> Interval | None:
    """The change in WER from one system to another on the same recordings, with its 95% interval.

    As in `wer_interval`, the bootstrap is widened to the interval for independent words, here Agresti and
    Min's.

    Args:
        differences: The second system's errors less the first's, for each speaker.
        words: Each speaker's reference words.
        worse: The errors that the second system adds, summed over recordings.
        better: The errors that it removes.
    """
    differences, words = _tested(differences, words)
    if not len(words):
        return None
    total = words.sum() + 2
    centre = (worse - better) / total
    spread = math.sqrt(max(worse + better + 1 - centre**2 * total, 0)) / total
    margin = Z * spread
    low, high = _bootstrap(differences, words)
    value = differences.sum() / words.sum()
    return Interval(float(value), float(min(low, centre - margin)), float(max(high, centre + margin)))


def rise_interval(errors: ArrayLike, baseline: ArrayLike) -> Interval | None:
    """The relative rise in errors, where 0.08 is 8% more, or None if the baseline makes no error.

    Args:
        errors: One system's errors in each unit that is drawn, such as a speaker or a recording.
        baseline: The other system's errors in the same units.
    """
    errors, baseline = np.asarray(errors, dtype=float), np.asarray(baseline, dtype=float)
    if not baseline.any():
        return None
    low, high = _bootstrap(errors, baseline)
    return Interval(float(errors.sum() / baseline.sum()) - 1, low - 1, high - 1)


def paired_test(differences: ArrayLike) -> float:
    """The two-sided p of the paired t-test on each speaker's difference in errors. It needs two speakers.

    Two speakers with one error fewer each have no variance, and the t-test would be certain. So p is never
    below what the same errors would give if they were independent.

    Args:
        differences: One system's errors less the other's, for each speaker.
    """
    from scipy.special import stdtr

    d = np.asarray(differences, dtype=float)
    if len(d) < 2:
        return 1.0
    independent = mcnemar(int(d[d > 0].sum()), int(-d[d < 0].sum()))
    if not (spread := d.std(ddof=1)):
        return max(independent, 2.0 ** (1 - len(d)))  # all that is left is the sign test
    t = d.mean() / (spread / math.sqrt(len(d)))
    return max(2 * float(stdtr(len(d) - 1, -abs(t))), independent)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the numbers of recordings that only one system or the other gets right."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def matched_pairs(differences: ArrayLike) -> float | None:
    """The two-sided p of NIST's matched-pairs test (MAPSSWE), or None if the differences do not vary.

    A segment is a recording in which either system errs, and `differences` has one entry for each.
    """
    d = np.asarray(differences, dtype=float)
    if len(d) < 2 or not (spread := d.std(ddof=1)):
        return None
    return math.erfc(abs(d.mean()) / (spread / math.sqrt(len(d))) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for making all of these comparisons, in the order given."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return corrected.tolist()


@lru_cache(maxsize=32)
def _draw_weights(size: int) -> NDArray[np.uint8]:
    """How often each of `size` units is taken in each bootstrap draw. Shape (draws, size); read-only."""
    draws = DRAWS if size <= MANY_SPEAKERS else FEWER_DRAWS
    taken = np.random.default_rng(0).integers(size, size=(draws, size))
    taken += np.arange(draws)[:, None] * size
    weights = np.bincount(taken.ravel(), minlength=draws * size).astype(np.uint8).reshape(draws, size)
    weights.flags.writeable = False
    return weights


def _expanded_tail(size: int) -> float:
    """The share of draws to leave beyond each bound, when two or more units are drawn (Hesterberg 2015).

    Plain percentiles are too narrow with few units. These move out as Student's t does from the normal.
    """
    from scipy.special import stdtrit

    return NormalDist().cdf(stdtrit(size - 1, ALPHA / 2) * math.sqrt(size / (size - 1)))


def _tested(counts: ArrayLike, words: ArrayLike) -> tuple[NDArray, NDArray]:
    """Leave out the speakers who have no tested word."""
    counts, words = np.asarray(counts, dtype=float), np.asarray(words, dtype=np.int64)
    return counts[words > 0], words[words > 0]


def _bootstrap(numerators: NDArray, denominators: NDArray) -> tuple[float, float]:
    """Bound the ratio of the two sums by drawing units with replacement. Their order does not matter."""
    size = min(len(denominators), MOST_BLOCKS)
    if size == 1:
        return (float(numerators[0] / denominators[0]),) * 2
    order = np.lexsort((numerators, denominators))
    block = np.random.default_rng(0).permutation(len(order)) % size
    sums = np.stack([np.bincount(block, numerators[order]), np.bincount(block, denominators[order])], axis=1)
    drawn = (_draw_weights(size).astype(np.float32) @ sums.astype(np.float32)).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = drawn[:, 0] / drawn[:, 1]
    tail = _expanded_tail(size)
    low, high = np.nanquantile(ratios, [tail, 1 - tail], method="nearest")
    return float(low), float(high)
