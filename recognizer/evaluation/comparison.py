"""Whether one result beats another.

That is two questions. Is it better on these speakers, by more than the luck of their takes? And is that
likely to hold for other people? The first is tested over recordings, and the second over speakers.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer import statistics
from recognizer.data.scoring import align
from recognizer.evaluation.figures import notebook
from recognizer.evaluation.figures.charts import Chart
from recognizer.evaluation.figures.speakers import change_by_speaker
from recognizer.evaluation.result import Result
from recognizer.evaluation.wording import counted, p_text

THESE_SPEAKERS, OTHER_PEOPLE = "On these speakers", "For other people"

SpeakerKey = TypeVar("SpeakerKey", bound=Hashable)


class Answer(NamedTuple):
    question: str
    text: str


class Mistake(NamedTuple, Generic[SpeakerKey]):
    """A recording on which either result errs. A merge may have moved it to another speaker between them."""

    recording: str
    speakers: tuple[SpeakerKey, SpeakerKey]
    errors: tuple[int, int]


@dataclass
class Pairing(Generic[SpeakerKey]):
    """Two results side by side, on the recordings that both tested under the same label."""

    recordings: int = 0
    words: Counter[SpeakerKey] = field(default_factory=Counter)
    """The words of each speaker, as the second result files them."""
    mistakes: list[Mistake[SpeakerKey]] = field(default_factory=list)
    relabelled: int = 0
    """The recordings that both tested, but that are left out because their label changed."""
    change: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The second confusion matrix less the first."""

    @cached_property
    def errors(self) -> NDArray[np.int64]:
        """Each result's errors for each speaker of `words`, with shape (2, speakers)."""
        first, second = dict.fromkeys(self.words, 0), dict.fromkeys(self.words, 0)
        for _, (_, speaker), (first_errors, second_errors) in self.mistakes:
            first[speaker] += first_errors
            second[speaker] += second_errors
        return np.array([list(first.values()), list(second.values())], dtype=np.int64)

    @cached_property
    def evidence(self) -> "Evidence":
        """The tests of this one comparison, without correction."""
        first, second = self.errors
        return weigh([m.errors[1] - m.errors[0] for m in self.mistakes], second - first)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The two-sided p of each question. With one speaker, the second is 1."""

    these_speakers: float
    other_people: float

    @property
    def clear(self) -> bool:
        """Whether the gap on these speakers is more than luck."""
        return self.these_speakers < statistics.ALPHA

    @property
    def general(self) -> bool:
        """Whether the gap is likely to hold for other people."""
        return self.other_people < statistics.ALPHA


def weigh(by_recording: ArrayLike, by_speaker: ArrayLike) -> Evidence:
    """Test the difference in errors between two systems on the same recordings.

    The test over recordings is the sign test, which on single words is McNemar's. The test over speakers is
    the paired t-test, and its p is never the lower one: a gap that may be luck here says nothing of others.

    Args:
        by_recording: The second system's errors less the first's, for each recording. Zeros may be left out.
        by_speaker: The same differences, summed for each speaker who was tested.
    """
    differences = np.asarray(by_recording, dtype=np.int64)
    worse, better = int((differences > 0).sum()), int((differences < 0).sum())
    # On strings, the system with fewer errors in all can be the worse one on most recordings.
    these_speakers = statistics.mcnemar(worse, better) if (worse - better) * differences.sum() > 0 else 1.0
    return Evidence(these_speakers, max(statistics.paired_test(by_speaker), these_speakers))


def corrected(family: Sequence[Evidence]) -> list[Evidence]:
    """Apply Holm's correction to each question, for making all the comparisons in `family`."""
    these_speakers = statistics.holm([each.these_speakers for each in family])
    return list(map(Evidence, these_speakers, statistics.holm([each.other_people for each in family])))


@dataclass(repr=False)
class Comparison(Generic[SpeakerKey]):
    """Result A against result B. Differences are B's errors less A's."""

    names: Sequence[str]
    shared: Pairing[SpeakerKey]
    rivals: Sequence[Evidence] = ()
    """The better result against each other that could have been chosen. Holm's correction covers them."""

    def __post_init__(self) -> None:
        self.words = np.array(list(self.shared.words.values()), dtype=np.int64)
        self.errors = self.shared.errors
        self.differences = self.errors[1] - self.errors[0]
        self.fixed = [m for m in self.shared.mistakes if m.errors[1] < m.errors[0]]
        self.broken = [m for m in self.shared.mistakes if m.errors[1] > m.errors[0]]

    @cached_property
    def interval(self) -> statistics.Interval | None:
        """B's WER less A's, or None if they share no recording."""
        worse, better = (
            sum(abs(m.errors[1] - m.errors[0]) for m in own) for own in (self.broken, self.fixed)
        )
        return statistics.difference_interval(self.differences, self.words, worse, better)

    @property
    def only_right(self) -> tuple[int, int]:
        """The numbers of recordings that only A, and only B, gets wholly right."""
        return sum(not m.errors[0] for m in self.broken), sum(not m.errors[1] for m in self.fixed)

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence on which the answers rest, after Holm's correction."""
        return corrected([self.shared.evidence, *self.rivals])[0]

    def answers(self) -> list[Answer]:
        """Answer the two questions in plain words."""
        if not self.shared.recordings:
            return [Answer(THESE_SPEAKERS, "They share no tested recording, so they cannot be compared.")]
        rates = (self.errors.sum(axis=1) / self.words.sum()).tolist()
        (low, better), (high, worse) = sorted(zip(rates, self.names, strict=True))
        speakers = counted(len(self.words), "speaker")
        basis = f"on {counted(self.shared.recordings, 'recording')} from {speakers}"
        if low == high:
            level = f"They are level: both have a word error rate (WER) of {low:.2%} {basis}."
            return [Answer(THESE_SPEAKERS, level), Answer(OTHER_PEOPLE, "Nothing here favours either.")]
        figures = f"a word error rate (WER) of {low:.2%} against {high:.2%} {basis}"
        p = p_text(self.evidence.these_speakers)
        if self.evidence.clear:
            here = f"{better} is clearly better than {worse}, with {figures} ({p})."
        else:
            here = f"{better} makes fewer errors than {worse}, with {figures}, but that could be luck ({p})."
        return [Answer(THESE_SPEAKERS, here), Answer(OTHER_PEOPLE, self._for_other_people())]

    def chart(self, names: Mapping[SpeakerKey, str] | None = None) -> Chart | None:
        """Chart B's WER less A's for each speaker, or return None if there are fewer than two speakers.

        Args:
            names: What to call each speaker, if not by the comparison's own key.
        """
        speakers = [names[key] if names else str(key) for key in self.shared.words]
        return change_by_speaker(dict(zip(speakers, (self.differences / self.words).tolist(), strict=True)))

    def __repr__(self) -> str:
        sides = [f"{side} is {name}." for side, name in zip("AB", self.names, strict=True) if name != side]
        return "\n".join([*sides, *(f"{question}: {text}" for question, text in self.answers())])

    def _repr_html_(self) -> str:
        return notebook.paragraphs(repr(self).splitlines()) + notebook.pictures([self.chart()])

    def _for_other_people(self) -> str:
        if len(self.words) == 1:
            return "Unknown: only one speaker was tested."
        leads = int((self.differences * self.differences.sum() > 0).sum())
        trails = int((self.differences * self.differences.sum() < 0).sum())
        count = (
            f"It leads for {leads:,} of the {len(self.words):,} speakers and trails for {trails or 'none'}"
        )
        p = p_text(self.evidence.other_people)
        if self.evidence.general:
            return f"The lead is likely to hold. {count} ({p})."
        return f"Too early to say. {count}, and it takes more speakers to be sure ({p})."


def compare(first: Result, second: Result, others: Iterable[Result] = ()) -> Comparison[str]:
    """Compare two results of `evaluate` on the recordings that both tested under the same label.

    Args:
        first: Result A.
        second: Result B.
        others: The results from among which the two were chosen, such as `report.results`. The p values are
            corrected for those that tested the same recordings under the same protocol and noise.
    """
    shared = _pair(first, second)
    better = second if np.diff(shared.errors.sum(axis=1)) < 0 else first
    rivals = [
        _pair(better, other).evidence
        for other in others
        if other is not first and other is not second and _test_set(other) == _test_set(better)
    ]
    names = [str(result.system) for result in (first, second)]
    return Comparison(names if len(set(names)) > 1 else ["A", "B"], shared, rivals)


def _test_set(result: Result) -> tuple[object, ...]:
    words = {name: tally.words for name, tally in result.speakers.items() if tally.words}
    return result.protocol, result.noise, result.snr, words


def _pair(first: Result, second: Result) -> Pairing[str]:
    pairing: Pairing[str] = Pairing()
    tested = {p.recording: p for p in first.predictions if not p.untested}
    for new in second.predictions:
        if new.untested or not (old := tested.get(new.recording)):
            continue
        if old.reference != new.reference:
            pairing.relabelled += 1
            continue
        pairing.recordings += 1
        pairing.words[new.speaker] += len(new.reference)
        if any(errors := (old.errors, new.errors)):
            pairing.mistakes.append(Mistake(new.recording, (old.speaker, new.speaker), errors))
            for sign, prediction in ((-1, old), (1, new)):
                for said, heard in align(prediction.reference, prediction.words):
                    pairing.change[said][heard] += sign
    return pairing
