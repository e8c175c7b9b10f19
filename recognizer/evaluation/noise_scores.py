"""WER over several noise conditions, such as the 0-20 dB mean, with bootstrap intervals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from recognizer.evaluation.report import Result
from recognizer.quantities import Decibels, Matrix
from recognizer.statistics import MOST_BLOCKS, binomial_interval, draw_weights, expanded_tail
from recognizer.systems.conditions import MEAN_LEVELS

ENOUGH_SPEAKERS = 10


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. A bound is None where the draws put no limit on it."""

    value: float
    low: float | None
    high: float | None

    def __format__(self, form: str) -> str:
        low, high = ("no limit" if bound is None else format(bound, form) for bound in (self.low, self.high))
        return f"{self.value:{form}} ({low} to {high})"


@dataclass(frozen=True, eq=False)
class Scored:
    """One system under one condition, counted by the unit that the bootstrap draws."""

    features: str
    noise: str | None
    snr: Decibels | None
    unit: str
    words: Mapping[str, int]
    errors: Mapping[str, int]
    """Units without errors may be left out."""
    facts: Sequence[Mapping[str, Any]]

    @property
    def wer(self) -> float | None:
        words = sum(self.words.values())
        return sum(self.errors.values()) / words if words else None

    @property
    def bit_rate(self) -> int | None:
        """The measured bit/s of a quantised feature, averaged over its folds."""
        rates = [facts["bit_rate"] for facts in self.facts if "bit_rate" in facts]
        return round(fmean(rates)) if rates else None


def unit_to_draw(speakers: int) -> str:
    """With few speakers recordings are drawn, and an interval then speaks of those speakers only."""
    return "speakers" if speakers >= ENOUGH_SPEAKERS else "recordings"


def scored(results: Sequence[Result]) -> list[Scored]:
    """The results of one evaluation, counted."""
    unit = unit_to_draw(len({name for r in results for name, tally in r.speakers.items() if tally.words}))
    counted = []
    for result in results:
        if unit == "speakers":
            counts = [(name, tally.words, tally.errors) for name, tally in result.speakers.items()]
        else:
            counts = [(p.recording, len(p.reference), p.errors) for p in result.predictions if not p.untested]
        words, errors = {name: n for name, n, _ in counts if n}, {name: n for name, _, n in counts if n}
        counted.append(
            Scored(result.system.features, result.noise, result.snr, unit, words, errors, result.facts)
        )
    return counted


def in_mean(results: Iterable[Scored]) -> list[Scored]:
    """The results that count towards the 0-20 dB mean: not clean, and not -5 dB."""
    return [result for result in results if result.noise and result.snr in MEAN_LEVELS]


def mean_wer(results: Sequence[Scored]) -> Estimate | None:
    """One system's 0-20 dB mean, or None if nothing was tested at those levels."""
    return Bootstrap(results).wer(in_mean(results))


class Bootstrap:
    """One set of draws over an evaluation's tests, so that every comparison is paired.

    The noisy copies of a recording are always drawn together.
    """

    def __init__(self, results: Sequence[Scored]) -> None:
        names = sorted(set().union(*(result.words for result in results)), key=lambda n: (len(n), n))
        self._size = max(min(len(names), MOST_BLOCKS), 2)
        self._block = {name: number % self._size for number, name in enumerate(names)}
        self._weights = np.vstack([np.ones(self._size), draw_weights(self._size)], dtype=np.float32)

    def wer(self, results: Sequence[Scored]) -> Estimate | None:
        """Every condition tests the same words, so this is also the plain mean of the results' WERs."""
        estimate = self._estimate(self._rates(results))
        if estimate and not estimate.value:
            return Estimate(0, 0, binomial_interval(0, sum(results[0].words.values())).high)
        return estimate

    def rise(self, results: Sequence[Scored], baseline: Sequence[Scored]) -> Estimate | None:
        """The relative rise in WER: 0.08 is 8% more errors. None if only the baseline is faultless."""
        new, old = self._rates(results), self._rates(baseline)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._estimate(np.where(new == old, 0, new / old - 1))

    def _rates(self, results: Sequence[Scored]) -> Matrix:
        """The WER of one system as observed, then in each draw."""
        errors = self._drawn([result.errors for result in results])
        words = len(results) * self._drawn([result.words for result in results[:1]])
        with np.errstate(divide="ignore", invalid="ignore"):
            return errors / words

    def _drawn(self, counts: Sequence[Mapping[str, int]]) -> Matrix:
        blocks = np.array([self._block[name] for each in counts for name in each], np.intp)
        totals = np.bincount(blocks, [n for each in counts for n in each.values()], self._size)
        return (self._weights @ totals.astype(np.float32)).astype(float)

    def _estimate(self, values: Matrix) -> Estimate | None:
        if not math.isfinite(values[0]):
            return None
        tail = expanded_tail(self._size)
        bounds = np.nanquantile(values[1:], [tail, 1 - tail], method="nearest").tolist()
        low, high = (bound if math.isfinite(bound) else None for bound in bounds)
        return Estimate(float(values[0]), low, high)
