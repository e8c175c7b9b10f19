"""Whether one result beats another.

That is two questions. Is it better on these speakers, by more than the luck of their takes? And is that
likely to hold for other people? The first is tested over recordings, and the second over speakers.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer import statistics
from recognizer.evaluation.description import contrast
from recognizer.evaluation.figures import notebook
from recognizer.evaluation.figures.charts import Chart
from recognizer.evaluation.figures.speakers import change_by_speaker
from recognizer.evaluation.pairing import Pairing
from recognizer.evaluation.ranking import Evidence, comparable_key, corrected, evidence_against, weigh
from recognizer.evaluation.result import Result, SpeakerKey
from recognizer.evaluation.wording import counted, p_text

THESE_SPEAKERS, OTHER_PEOPLE = "On these speakers", "For other people"


class Answer(NamedTuple):
    question: str
    text: str


def why_unknown_for_others(results: Sequence[Result], speakers: int) -> str:
    """Say why results on so many speakers can tell nothing about other people. It is empty if they can."""
    if speakers == 1:
        return "Unknown: only one speaker was tested."
    doubts = dict.fromkeys(f"{r.title} {r.origin.familiar}" for r in results if r.origin.training)
    return f"Unknown: {', and '.join(doubts)}." if doubts else ""


class Comparison:
    """Result A against result B, on the recordings that both tested. Differences are B's errors less A's.

    If the two were tested in different ways, it compares those conditions and names no better system.
    """

    def __init__(self, first: Result, second: Result, names: Sequence[str]) -> None:
        self.results, self.names, self.shared = (first, second), names, Pairing(first, second)
        self.words = np.array(list(self.shared.words.values()), dtype=np.int64)
        self.errors = self.shared.errors
        self.differences = self.errors[1] - self.errors[0]
        self.fixed = [m for m in self.shared.mistakes if m.errors[1] < m.errors[0]]
        self.broken = [m for m in self.shared.mistakes if m.errors[1] > m.errors[0]]

    @cached_property
    def conditions(self) -> tuple[str, str] | None:
        """What sets the test of each side apart, or None if they were tested in the same way."""
        first, second = self.results
        if found := contrast(first, second):
            return found
        if not (first.protocol and second.protocol):
            return None
        same = self.shared.same_recordings(per_speaker=first.protocol.per_speaker)
        return None if same else ("learning from one set of recordings", "learning from another")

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
    def family(self) -> list[Evidence]:
        """This comparison, then the better result against each other that could have been chosen.

        For the best of an evaluation those are the ranking's comparisons, so that the two agree.
        """
        first, second = self.results
        better = second if self.differences.sum() < 0 else first
        key = comparable_key(better)
        others = [
            other
            for other in dict.fromkeys([*first.siblings, *second.siblings])
            if other not in self.results and not other.partial and comparable_key(other) == key
        ]
        own = weigh([m.errors[1] - m.errors[0] for m in self.shared.mistakes], self.differences)
        return [own, *evidence_against(better, others)]

    @cached_property
    def evidence(self) -> Evidence:
        """The evidence on which the answers rest, after Holm's correction for the `family`."""
        return corrected(self.family)[0]

    def answers(self) -> list[Answer]:
        """Answer the two questions in plain words."""
        if not self.shared.recordings:
            return [Answer(THESE_SPEAKERS, "They share no tested recording, so they cannot be compared.")]
        rates = (self.errors.sum(axis=1) / self.words.sum()).tolist()
        basis = (
            f"on {counted(self.shared.recordings, 'recording')} from {counted(len(self.words), 'speaker')}"
        )
        here = self._of_conditions(rates, basis) if self.conditions else self._of_systems(rates, basis)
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

    @property
    def _one_system(self) -> bool:
        first, second = self.results
        return (first.system, first.name) == (second.system, second.name)

    def _of_systems(self, rates: list[float], basis: str) -> str:
        (low, ahead), (high, behind) = sorted(zip(rates, self.names, strict=True))
        if low == high:
            return f"They are level: both have a word error rate (WER) of {low:.2%} {basis}."
        figures = f"a word error rate (WER) of {low:.2%} against {high:.2%} {basis}"
        p = p_text(self.evidence.these_speakers)
        if not self.evidence.clear:
            return f"{ahead} makes fewer errors than {behind}, with {figures}, but that could be luck ({p})."
        if any(result.origin.training for result in self.results):
            return f"{ahead} makes clearly fewer errors than {behind}, with {figures} ({p})."
        return f"{ahead} is clearly better than {behind}, with {figures} ({p})."

    def _of_conditions(self, rates: list[float], basis: str) -> str:
        assert self.conditions
        a, b = self.conditions
        both = f"{rates[0]:.2%} for A ({a}) and {rates[1]:.2%} for B ({b})"
        figures = f"The word error rate (WER) is {both}, {basis}."
        if not self._one_system:
            return (
                f"They were tested in different ways, so this does not rank the systems. {figures} "
                "The conditions alone could explain any gap."
            )
        luck = "is more than luck" if self.evidence.clear else "could be luck"
        gap = f" The gap {luck} ({p_text(self.evidence.these_speakers)})." if self.differences.sum() else ""
        return f"This is one system under two conditions. {figures}{gap}"

    def _for_other_people(self) -> str:
        if unknown := why_unknown_for_others(self.results, len(self.words)):
            return unknown
        if self.conditions and not self._one_system:
            return "Unknown: test both systems in the same way, or one system in both ways."
        if not (gap := self.differences.sum()):
            return "Nothing here favours either."
        leads, trails = int((self.differences * gap > 0).sum()), int((self.differences * gap < 0).sum())
        what, who = ("gap", "The easier condition") if self.conditions else ("lead", "It")
        count = (
            f"{who} leads for {leads:,} of the {len(self.words):,} speakers and trails for {trails or 'none'}"
        )
        p = p_text(self.evidence.other_people)
        if self.evidence.general:
            return f"The {what} is likely to hold. {count} ({p})."
        return f"Too early to say. {count}, and it takes more speakers to be sure ({p})."
