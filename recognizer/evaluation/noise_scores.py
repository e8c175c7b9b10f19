"""WER over several noise conditions, such as the 0-20 dB mean, and its rise from one system to another."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Protocol, TypeVar

from recognizer.quantities import Decibels
from recognizer.statistics import Interval, rise_interval, wer_interval
from recognizer.systems.conditions import MEAN_LEVELS


class Counted(Protocol):
    @property
    def words(self) -> int: ...
    @property
    def errors(self) -> int: ...


class Tested(Protocol):
    """One system under one condition, such as a report's `Result`."""

    @property
    def noise(self) -> str | None: ...
    @property
    def snr(self) -> Decibels | None: ...
    @property
    def speakers(self) -> Mapping[str, Counted]: ...


T = TypeVar("T", bound=Tested)


class Counts(NamedTuple):
    words: int
    errors: int


@dataclass(frozen=True, eq=False)
class Scored:
    """What comparisons in noise need of one system under one condition."""

    features: str
    noise: str | None
    snr: Decibels | None
    speakers: Mapping[str, Counts]
    mistakes: Callable[[], Mapping[str, int]]
    """Reads the errors by recording, for the recordings that have any."""
    facts: Sequence[Mapping[str, Any]]

    @property
    def wer(self) -> float | None:
        words = sum(counts.words for counts in self.speakers.values())
        return sum(counts.errors for counts in self.speakers.values()) / words if words else None

    @property
    def bit_rate(self) -> int | None:
        """The measured bit/s of a quantised feature, averaged over its folds."""
        rates = [facts["bit_rate"] for facts in self.facts if "bit_rate" in facts]
        return round(fmean(rates)) if rates else None


class Rise(NamedTuple):
    """A relative rise in errors, where 0.08 is 8% more, with an interval for each of two questions."""

    these_speakers: Interval
    """Recordings are drawn, each with all its noisy copies."""
    other_people: Interval | None
    """Speakers are drawn, so it needs two. It is never the narrower interval."""


def on_ladder(result: Tested) -> bool:
    """Say whether a result is of clean speech or of noise at an SNR, and not of a distortion."""
    return not result.noise or result.snr is not None


def in_mean(results: Iterable[T]) -> list[T]:
    """Return the results that count towards the 0-20 dB mean: not clean, and not -5 dB."""
    return [result for result in results if result.noise and result.snr in MEAN_LEVELS]


def mean_over_noises(results: Sequence[Tested]) -> Interval | None:
    """Return the mean WER over the noises and 0-20 dB, or None if nothing was tested at those levels.

    Args:
        results: One system's results, one for each condition.
    """
    return pooled_wer(in_mean(results))


def pooled_wer(results: Sequence[Tested]) -> Interval | None:
    """Return the mean WER over all these conditions, with its interval over speakers.

    Every condition tests the same words, so the noisy copies of a word count as one.

    Args:
        results: One system's results, one for each condition.
    """
    if not results:
        return None
    errors, speakers = _errors_by_speaker(results), results[0].speakers
    return wer_interval(
        [errors[name] / len(results) for name in speakers], [c.words for c in speakers.values()]
    )


def rise(results: Sequence[Scored], baseline: Sequence[Scored]) -> Rise | None:
    """Return the relative rise in errors from the baseline, or None if the baseline makes no error.

    Args:
        results: One system's results.
        baseline: Another system's, under the same conditions.
    """
    errors, baseline_errors = _errors_by_recording(results), _errors_by_recording(baseline)
    if (here := _rise(errors, baseline_errors, errors.keys() | baseline_errors.keys())) is None:
        return None
    speakers = [name for name, counts in baseline[0].speakers.items() if counts.words]
    others = _rise(_errors_by_speaker(results), _errors_by_speaker(baseline), speakers)
    if others is None or len(speakers) < 2:
        return Rise(here, None)
    return Rise(here, Interval(here.value, min(others.low, here.low), max(others.high, here.high)))


def _rise(errors: Counter[str], baseline: Counter[str], units: Iterable[str]) -> Interval | None:
    units = list(units)
    return rise_interval([errors[unit] for unit in units], [baseline[unit] for unit in units])


def _errors_by_speaker(results: Sequence[Tested]) -> Counter[str]:
    errors: Counter[str] = Counter()
    for result in results:
        errors.update({name: counts.errors for name, counts in result.speakers.items()})
    return errors


def _errors_by_recording(results: Sequence[Scored]) -> Counter[str]:
    errors: Counter[str] = Counter()
    for result in results:
        errors.update(result.mistakes())
    return errors
