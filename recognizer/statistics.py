"""Intervals and paired tests for word error rates.

One speaker's takes are not independent, so the speaker is the unit: `errors` and `words` hold one count per
speaker. Every result is deterministic. Loading SciPy would double the time of the first page that a web
worker serves, so its three distributions are written out here, and the tests check them against it.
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
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(100)


@dataclass(frozen=True, slots=True)
class Interval:
    value: float
    low: float
    high: float


def wer_interval(errors: ArrayLike, words: ArrayLike) -> Interval | None:
    """WER with its 95% interval, or None if nothing was tested.

    The bootstrap over speakers has no width with one speaker, with no error, or with speakers who happen
    to be alike. So the interval is never narrower than Wilson's for independent words.
    """
    errors, words = _tested(errors, words)
    if not len(words):
        return None
    alone = binomial_interval(int(errors.sum()), int(words.sum()))
    low, high = _bootstrap(errors, words)
    return Interval(alone.value, min(low, alone.low), max(high, alone.high))


def binomial_interval(errors: int, words: int) -> Interval:
    """Wilson's score interval; Poisson's where insertions make more errors than there are words."""
    variance, total = (errors, words) if errors > words else (errors * (1 - errors / words), words + Z**2)
    centre, margin = errors + Z**2 / 2, Z * math.sqrt(variance + Z**2 / 4)
    wer = errors / words
    return Interval(wer, min(max((centre - margin) / total, 0), wer), max((centre + margin) / total, wer))


def difference_interval(differences: ArrayLike, words: ArrayLike, worse: int, better: int) -> Interval | None:
    """The change in WER from one system to another on the same recordings, with its 95% interval.

    `differences` is the second's errors less the first's, per speaker. `worse` and `better` are the errors
    that the second adds and removes, summed over recordings. As in `wer_interval`, the bootstrap is widened
    to the interval for independent words, here Agresti and Min's.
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


def paired_test(differences: ArrayLike) -> float:
    """The two-sided p of the paired t-test on each speaker's difference in errors. It needs two speakers.

    Two speakers with one error fewer each have no variance, and the t-test would be certain. So p is never
    below what the same errors would give if they were independent.
    """
    d = np.asarray(differences, dtype=float)
    if len(d) < 2:
        return 1.0
    independent = mcnemar(int(d[d > 0].sum()), int(-d[d < 0].sum()))
    if not (spread := d.std(ddof=1)):
        return max(independent, 2.0 ** (1 - len(d)))  # all that is left is the sign test
    t = d.mean() / (spread / math.sqrt(len(d)))
    return max(_student_tails(t, len(d) - 1), independent)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the numbers of recordings that only one system or the other gets right."""
    n, k = only_first + only_second, np.arange(1, min(only_first, only_second) + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log((n - k + 1) / k))])
    return min(1.0, 2 * float(np.exp(log_ways - n * math.log(2)).sum()))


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
def draw_weights(size: int) -> NDArray[np.uint8]:
    """How often each of `size` units is taken in each bootstrap draw. Shape (draws, size); read-only."""
    draws = DRAWS if size <= MANY_SPEAKERS else FEWER_DRAWS
    taken = np.random.default_rng(0).integers(size, size=(draws, size))
    taken += np.arange(draws)[:, None] * size
    weights = np.bincount(taken.ravel(), minlength=draws * size).astype(np.uint8).reshape(draws, size)
    weights.flags.writeable = False
    return weights


def expanded_tail(size: int) -> float:
    """The share of draws to leave beyond each bound, when two or more units are drawn (Hesterberg 2015).

    Plain percentiles are too narrow with few units. These move out as Student's t does from the normal.
    """
    freedom = size - 1
    t = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)  # Fisher's series
    return NormalDist().cdf(-t * math.sqrt(size / freedom))


def _tested(counts: ArrayLike, words: ArrayLike) -> tuple[NDArray, NDArray]:
    """Speakers with tested words, in an order that does not depend on how they were given."""
    counts, words = np.asarray(counts, dtype=np.int64), np.asarray(words, dtype=np.int64)
    order = np.lexsort((counts, words))
    order = order[words[order] > 0]
    return counts[order], words[order]


def _bootstrap(counts: NDArray, words: NDArray) -> tuple[float, float]:
    """Bounds on sum(counts) / sum(words)."""
    size = min(len(words), MOST_BLOCKS)
    if size == 1:
        return (float(counts[0] / words[0]),) * 2
    block = np.random.default_rng(0).permutation(len(words)) % size
    sums = np.stack([np.bincount(block, counts), np.bincount(block, words)], axis=1)
    drawn = (draw_weights(size).astype(np.float32) @ sums.astype(np.float32)).astype(float)
    tail = expanded_tail(size)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [tail, 1 - tail])
    return float(low), float(high)


def _student_tails(t: float, freedom: int) -> float:
    """P(|T| > |t|). With T = sqrt(freedom) tan(angle), the density is cos(angle) ** (freedom - 1)."""

    def beyond(angle: float) -> float:
        half = (math.pi / 2 - angle) / 2
        return half * float(_WEIGHTS @ np.cos(angle + half * (_NODES + 1)) ** (freedom - 1))

    return beyond(math.atan(abs(t) / math.sqrt(freedom))) / beyond(0)
