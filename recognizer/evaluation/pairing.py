"""Sets two results side by side. Predictions are read only for speakers whose tests differ between them."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.data.scoring import OTHER, align
from recognizer.evaluation.result import Result, SpeakerKey, TestedRows

_Unpaired = dict[tuple[str, str], tuple[SpeakerKey, str]]
"""The speaker and what was recognised, by recording id and what was said."""


class Mistake(NamedTuple):
    """A recording on which either result errs. A merge may have moved it to another speaker between them."""

    recording: str
    speakers: tuple[SpeakerKey, SpeakerKey]
    errors: tuple[int, int]


class Pairing:
    """Two results on the recordings that both tested under the same label."""

    def __init__(self, first: Result, second: Result) -> None:
        self.recordings = 0
        self.words: Counter[SpeakerKey] = Counter()
        """The words of each speaker, as the second result files them."""
        self.mistakes: list[Mistake] = []
        self.relabelled = 0
        """The recordings that both tested, but that are left out because their label changed."""
        self.unenrolled = 0
        """Those left out because one result had not enrolled their word, and was meant to reject them."""
        self.change: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """The second confusion matrix less the first."""
        self._a, self._b = a, b = first.speaker_tests(), second.speaker_tests()
        for sign, result in ((-1, first), (1, second)):
            for said, row in result.total.confusion.items():
                self.change[said].update({word: sign * n for word, n in row.items()})
        self._unchanged = {key for key in a.keys() & b.keys() if a[key].source == b[key].source}
        rejects = OTHER in self.change
        # Equal counts of the same recordings mean the same tests, unless two protocols each left some out.
        alike = {
            key
            for key in self._unchanged
            if a[key].source
            and (a[key].words, a[key].tested) == (b[key].words, b[key].tested)
            and (first.protocol == second.protocol or (a[key].whole and not rejects))
        }
        for key in sorted(alike):
            self._add(key, a[key].tested, a[key].words)
        self._pair_by_recording(first, second, alike, rejects)
        self.words = +self.words

    @cached_property
    def errors(self) -> NDArray[np.int64]:
        """Each result's errors for each speaker of `words`, with shape (2, speakers)."""
        first, second = dict.fromkeys(self.words, 0), dict.fromkeys(self.words, 0)
        for _, (_, speaker), (first_errors, second_errors) in self.mistakes:
            first[speaker] += first_errors
            second[speaker] += second_errors
        return np.array([list(first.values()), list(second.values())], dtype=np.int64)

    def same_recordings(self, *, per_speaker: bool) -> bool:
        """Say whether both had the same recordings to learn from: everyone's, or each speaker's own."""
        return self._unchanged.issuperset(self.words if per_speaker else self._a.keys() | self._b.keys())

    def _add(self, speaker: SpeakerKey, recordings: int, words: int, unshared: Container[str] = ()) -> None:
        old, new, speakers = self._a[speaker].mistakes, self._b[speaker].mistakes, (speaker, speaker)
        self.recordings += recordings
        self.words[speaker] += words
        self.mistakes += [
            Mistake(pk, speakers, (old.get(pk, 0), new.get(pk, 0)))
            for pk in {**old, **new}
            if pk not in unshared
        ]

    def _pair_by_recording(self, first: Result, second: Result, done: set[SpeakerKey], rejects: bool) -> None:
        """Pair a speaker at a time, then what is left over, which a merge may have moved between speakers."""
        both = (self._a.keys() & self._b.keys()) - done
        old_rest: _Unpaired = {}
        new_rest: _Unpaired = {}
        for result, tests, rest in ((first, self._a, old_rest), (second, self._b, new_rest)):
            for key, rows in result.transcripts(tests.keys() - both - done):
                rest |= _unpaired(key, rows, rows)
        for (key, old), (_, new) in zip(first.transcripts(both), second.transcripts(both), strict=True):
            unshared = old.keys() ^ new.keys()
            if rejects or key not in self._unchanged or not self._a[key].source:
                unshared.update(pk for pk, row in old.items() if pk in new and new[pk][1] != row[1])
            old_rest |= _unpaired(key, old, unshared)
            new_rest |= (only_new := _unpaired(key, new, unshared))
            words = self._b[key].words - sum(len(said.split()) for _, said in only_new)
            self._add(key, len(new) - len(only_new), words, unshared)
        for pk, said in sorted(old_rest.keys() & new_rest.keys()):
            was, now = old_rest.pop((pk, said))[0], new_rest.pop((pk, said))[0]
            self.recordings += 1
            self.words[now] += len(said.split())
            if any(errors := (self._a[was].mistakes.get(pk, 0), self._b[now].mistakes.get(pk, 0))):
                self.mistakes.append(Mistake(pk, (was, now), errors))
        self._leave_out(old_rest, new_rest)

    def _leave_out(self, old: _Unpaired, new: _Unpaired) -> None:
        old_labels = dict(old.keys())
        labels = [(old_labels[pk], said) for pk, said in new if pk in old_labels]
        self.unenrolled = sum(OTHER in pair for pair in labels)
        self.relabelled = len(labels) - self.unenrolled
        for sign, rest in ((1, old), (-1, new)):
            for (said, recognised), times in Counter((key[1], own[1]) for key, own in rest.items()).items():
                for word, taken_for in align(said.split(), recognised.split()):
                    self.change[word][taken_for] += sign * times


def _unpaired(speaker: SpeakerKey, rows: TestedRows, ids: Iterable[str]) -> _Unpaired:
    return {(pk, rows[pk][1]): (speaker, rows[pk][2]) for pk in ids if pk in rows}
