"""Two results side by side, on the recordings that both tested under the same label."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.scoring import align
from speechlab.experiments.models import Result


class Mistake(NamedTuple):
    """A recording on which either result errs. A merge may have moved it to another speaker between them."""

    recording: str
    speakers: tuple[int, int]
    errors: tuple[int, int]


@dataclass
class Pairing:
    recordings: int = 0
    words: Counter[int] = field(default_factory=Counter)
    """By speaker, as the second result has them."""
    mistakes: list[Mistake] = field(default_factory=list)
    relabelled: int = 0
    """Tested by both, but left out because its label changed between them."""
    change: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The second confusion matrix less the first."""

    def errors(self, side: int) -> Counter[int]:
        errors: Counter[int] = Counter()
        for mistake in self.mistakes:
            errors[mistake.speakers[1]] += mistake.errors[side]
        return errors


class _Side:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.snapshots = dict(result.run.snapshots.values_list("speaker", "pk"))
        columns = result.scores.order_by("name").values_list(
            "speaker", "words", "tested", "untested", "mistakes"
        )
        self.counts = {speaker: counts for speaker, *counts, _ in columns}
        self.mistakes = {speaker: mistakes for speaker, *_, mistakes in columns}

    def tested(self, speakers: set[int]) -> dict[str, tuple[int, str, str]]:
        """Who said what and what was heard, by recording. 100,000 Predictions would be too slow."""
        scores = self.result.scores.filter(speaker__in=speakers).order_by("name")
        return {
            row[0]: (speaker, row[1], row[2])
            for speaker, rows in scores.values_list("speaker", "rows").iterator(100)
            for row in rows
            if not row[3]
        }


def pair(first: Result, second: Result) -> Pairing:
    a, b, pairing = _Side(first), _Side(second), Pairing()
    for sign, result in ((-1, first), (1, second)):
        for said, row in result.tally.confusion.items():
            pairing.change[said].update({heard: sign * n for heard, n in row.items()})
    # Equal counts of the same frozen recordings mean the same tests, unless two protocols left some out.
    alike = [
        pk
        for pk, (_, _, untested) in a.counts.items()
        if a.counts[pk] == b.counts.get(pk)
        and a.snapshots.get(pk) == b.snapshots.get(pk)
        and (first.protocol == second.protocol or not untested)
    ]
    for pk in alike:
        words, tested, _ = a.counts[pk]
        pairing.words[pk] += words
        pairing.recordings += tested
        old, new = a.mistakes[pk], b.mistakes[pk]
        pairing.mistakes += [Mistake(r, (pk, pk), (old.get(r, 0), new.get(r, 0))) for r in old | new]
    _pair_by_recording(a, b, alike, pairing)
    pairing.words = +pairing.words
    return pairing


def _pair_by_recording(a: _Side, b: _Side, done: Iterable[int], pairing: Pairing) -> None:
    old, new = a.tested(a.counts.keys() - done), b.tested(b.counts.keys() - done)
    unshared: Counter[tuple[str, str]] = Counter()
    for recording, (speaker, said, heard) in new.items():
        if (before := old.get(recording)) is None or before[1] != said:
            pairing.relabelled += before is not None
            unshared[said, heard] -= 1
            continue
        del old[recording]
        pairing.recordings += 1
        pairing.words[speaker] += said.count(" ") + 1
        if said != heard or said != before[2]:
            errors = a.mistakes[before[0]].get(recording, 0), b.mistakes[speaker].get(recording, 0)
            pairing.mistakes.append(Mistake(recording, (before[0], speaker), errors))
    unshared.update(row[1:] for row in old.values())
    for (said, heard), times in unshared.items():
        for word, taken_for in align(said.split(), heard.split()):
            pairing.change[word][taken_for] += times
