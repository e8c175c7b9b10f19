"""Two results side by side, on the recordings that both tested under the same label."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from recognizer.scoring import align
from speechlab.experiments.models import Result, Score

SPEAKERS_AT_ONCE = 50
Heard = dict[tuple[str, str], str]
"""What was recognised, by recording id and what was said."""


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
        rows = result.scores.values_list("speaker", "pk", "words", "tested", "untested", "mistakes")
        self.ids = {speaker: pk for speaker, pk, *_ in rows}
        self.counts = {speaker: counts for speaker, _, *counts, _ in sorted(rows)}
        self.mistakes = {speaker: mistakes for speaker, *_, mistakes in rows}

    def tested(self, speakers: set[int]) -> Iterator[tuple[int, Heard]]:
        """By speaker id. Predictions, or even the standard JSON parser, are too slow for 100,000 rows."""
        scores = Score.objects.values_list("speaker", Cast("rows", TextField()))
        ids = [self.ids[speaker] for speaker in sorted(speakers)]
        for first in range(0, len(ids), SPEAKERS_AT_ONCE):  # sorting rows this large is slow in the database
            for speaker, text in sorted(scores.filter(pk__in=ids[first : first + SPEAKERS_AT_ONCE])):
                yield speaker, {(row[0], row[1]): row[2] for row in from_json(text) if not row[3]}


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
    _pair_by_recording(a, b, set(alike), pairing)
    pairing.words = +pairing.words
    return pairing


def _pair_by_recording(a: _Side, b: _Side, done: set[int], pairing: Pairing) -> None:
    """A speaker at a time, and then whatever is left over, which a merge may have moved between speakers."""

    def share(keys: Collection[tuple[str, str]], first: int, second: int) -> None:
        old, new = a.mistakes[first], b.mistakes[second]
        ids, said = zip(*keys, strict=True) if keys else ((), ())
        pairing.recordings += len(ids)
        pairing.words[second] += len(" ".join(said).split())
        wrong = sorted((old.keys() | new.keys()).intersection(ids), key=int)
        pairing.mistakes += [Mistake(r, (first, second), (old.get(r, 0), new.get(r, 0))) for r in wrong]

    both = (a.counts.keys() & b.counts.keys()) - done
    left: list[dict[tuple[str, str], tuple[int, str]]] = [
        {
            key: (pk, heard)
            for pk, own in side.tested(side.counts.keys() - both - done)
            for key, heard in own.items()
        }
        for side in (a, b)
    ]
    for (pk, old), (_, new) in zip(a.tested(both), b.tested(both), strict=True):
        share(shared := old.keys() & new.keys(), pk, pk)
        for own, rest in zip((old, new), left, strict=True):
            if len(own) > len(shared):
                rest.update((key, (pk, own[key])) for key in own.keys() - shared)
    moved = defaultdict(list)
    for key in sorted(left[0].keys() & left[1].keys()):
        moved[left[0].pop(key)[0], left[1].pop(key)[0]].append(key)
    for speakers, keys in moved.items():
        share(keys, *speakers)
    pairing.relabelled = len(
        {recording for recording, _ in left[0]} & {recording for recording, _ in left[1]}
    )
    for sign, rest in zip((1, -1), left, strict=True):
        for (said, heard), times in Counter((key[1], heard) for key, (_, heard) in rest.items()).items():
            for word, taken_for in align(said.split(), heard.split()):
                pairing.change[word][taken_for] += sign * times
