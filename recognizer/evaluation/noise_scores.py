"""WER over several noise conditions, such as the 0-20 dB mean, and its rise from one system to another."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple

from recognizer.evaluation.description import labels
from recognizer.evaluation.ranking import R, comparable_key
from recognizer.evaluation.result import Result
from recognizer.quantities import Decibels
from recognizer.statistics import Interval, rise_interval, wer_interval
from recognizer.systems.conditions import MEAN_LEVELS


@dataclass(frozen=True, eq=False)
class NoiseSeries(Generic[R]):
    """One system in clean speech and in each noise at each level."""

    label: str
    results: list[R]

    @property
    def first(self) -> R:
        return self.results[0]

    @property
    def noises(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (result.acoustics.noise for result in self.results))))

    @property
    def levels(self) -> list[Decibels | None]:
        """From clean to the noisiest."""
        levels = {result.acoustics.snr for result in self.results}
        return sorted(levels, key=lambda snr: (snr is not None, -(snr or 0)))

    def at(self, snr: Decibels | None, noises: Sequence[str]) -> list[R]:
        """Return the results in these noises at one level, or the clean one."""
        return [r for r in self.results if r.acoustics.snr == snr and r.acoustics.noise in (None, *noises)]

    @property
    def averaged(self) -> list[R]:
        """The results of the 0-20 dB mean, or all of them if it has none of those levels."""
        return in_mean(self.results) or self.results

    @cached_property
    def mean(self) -> Interval:
        mean = pooled_wer(self.averaged)
        assert mean
        return mean


def ranked_series(results: Iterable[R]) -> list[list[NoiseSeries[R]]]:
    """Return the systems that tested anything in comparable groups, each in order of mean WER.

    A partial system competes with none, and comes last.
    """
    by_system: defaultdict[Hashable, list[R]] = defaultdict(list)
    for result in (result for result in results if result.words and result.acoustics.on_ladder):
        by_system[result.dataset.run, *result.setup_fields().values()].append(result)
    owns = sorted(by_system.values(), key=lambda own: own[0].partial)
    groups: defaultdict[Hashable, list[NoiseSeries[R]]] = defaultdict(list)
    for series in map(NoiseSeries, labels([own[0] for own in owns]), owns):
        groups[series if series.first.partial else comparable_key(series.first)].append(series)
    return [sorted(group, key=lambda series: series.mean.value) for group in groups.values()]


class Rise(NamedTuple):
    """A relative rise in errors, where 0.08 is 8% more, with an interval for each of two questions."""

    these_speakers: Interval
    """Recordings are drawn, each with all its noisy copies."""
    other_people: Interval | None
    """Speakers are drawn, so it needs two. It is never the narrower interval."""


def in_mean(results: Iterable[R]) -> list[R]:
    """Return the results that count towards the 0-20 dB mean: not clean, and not -5 dB."""
    return [result for result in results if result.acoustics.snr in MEAN_LEVELS]


def mean_over_noises(results: Sequence[Result]) -> Interval | None:
    """Return the mean WER over the noises and 0-20 dB, or None if nothing was tested at those levels.

    Args:
        results: One system's results, one for each condition.
    """
    return pooled_wer(in_mean(results))


def pooled_wer(results: Sequence[Result]) -> Interval | None:
    """Return the mean WER over all these conditions, with its interval over speakers.

    Every condition tests the same words, so the noisy copies of a word count as one.

    Args:
        results: One system's results, one for each condition.
    """
    if not results:
        return None
    errors, (speakers, words, _) = _errors_by_speaker(results), results[0].tested_counts
    return wer_interval([errors[key] / len(results) for key in speakers], words)


def rise(results: Sequence[Result], baseline: Sequence[Result]) -> Rise | None:
    """Return the relative rise in errors from the baseline, or None if the baseline makes no error.

    Args:
        results: One system's results.
        baseline: Another system's, under the same conditions.
    """
    if not (results and baseline):
        return None
    errors, baseline_errors = (first.mistakes(*rest) for first, *rest in (results, baseline))
    if (here := _rise(errors, baseline_errors, errors.keys() | baseline_errors.keys())) is None:
        return None
    speakers, *_ = baseline[0].tested_counts
    others = _rise(_errors_by_speaker(results), _errors_by_speaker(baseline), speakers)
    if others is None or len(speakers) < 2:
        return Rise(here, None)
    return Rise(here, Interval(here.value, min(others.low, here.low), max(others.high, here.high)))


def _rise(errors: Mapping[Any, int], baseline: Mapping[Any, int], units: Iterable[Any]) -> Interval | None:
    units = list(units)
    return rise_interval([errors.get(unit, 0) for unit in units], [baseline.get(unit, 0) for unit in units])


def _errors_by_speaker(results: Sequence[Result]) -> Counter[Any]:
    errors: Counter[Any] = Counter()
    for result in results:
        errors.update({key: wrong for key, (_, wrong, _) in result.speaker_counts.items()})
    return errors
