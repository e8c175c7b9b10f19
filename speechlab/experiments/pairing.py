"""Pairs two stored results, reading predictions only for speakers whose tests differ between them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from recognizer.data.scoring import align
from recognizer.evaluation.comparison import Mistake, Pairing
from speechlab.experiments.models import Result, Score

SPEAKERS_AT_ONCE = 50
Rows = dict[str, list]
"""Stored predictions by recording id. Each starts with that id, what was said and what was recognised."""
Rest = dict[tuple[str, str], tuple[int, str]]
"""The speaker and what was recognised, by recording id and what was said."""


class _Side:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.snapshots = dict(result.run.snapshots.values_list("speaker", "pk"))
        rows = result.scores.values_list("speaker", "pk", "words", "tested", "untested", "mistakes")
        self.ids = {speaker: pk for speaker, pk, *_ in rows}
        self.counts = {speaker: counts for speaker, _, *counts, _ in sorted(rows)}
        self.mistakes = {speaker: mistakes for speaker, *_, mistakes in rows}

    def tested(self, speakers: set[int]) -> Iterator[tuple[int, Rows]]:
        """Yield raw rows by speaker id: predictions, or the standard JSON parser, are slow for 100,000."""
        scores = Score.objects.values_list("speaker", Cast("rows", TextField()))
        ids = [self.ids[speaker] for speaker in sorted(speakers)]
        for first in range(0, len(ids), SPEAKERS_AT_ONCE):  # sorting rows this large is slow in the database
            for speaker, text in sorted(scores.filter(pk__in=ids[first : first + SPEAKERS_AT_ONCE])):
                yield speaker, {row[0]: row for row in from_json(text) if not row[3]}


def pair(first: Result, second: Result) -> Pairing[int]:
    a, b, pairing = _Side(first), _Side(second), Pairing[int]()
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
        pairing.mistakes += _mistakes(a, b, pk)
    _pair_by_recording(a, b, set(alike), pairing)
    pairing.words = +pairing.words
    return pairing


def _pair_by_recording(a: _Side, b: _Side, done: set[int], pairing: Pairing[int]) -> None:
    """Pair a speaker at a time, then what is left over, which a merge may have moved between speakers."""
    both = (a.counts.keys() & b.counts.keys()) - done
    old_rest: Rest = {}
    new_rest: Rest = {}
    for side, rest in ((a, old_rest), (b, new_rest)):
        for pk, rows in side.tested(side.counts.keys() - both - done):
            rest |= _rest(pk, rows, rows)
    for (pk, old), (_, new) in zip(a.tested(both), b.tested(both), strict=True):
        unshared = old.keys() ^ new.keys()
        if a.snapshots.get(pk) != b.snapshots.get(pk):
            unshared.update(r for r, row in old.items() if r in new and new[r][1] != row[1])
        old_rest |= _rest(pk, old, unshared)
        new_rest |= (only_new := _rest(pk, new, unshared))
        pairing.recordings += len(new) - len(only_new)
        pairing.words[pk] += b.counts[pk][0] - sum(len(said.split()) for _, said in only_new)
        pairing.mistakes += [m for m in _mistakes(a, b, pk) if m.recording not in unshared]
    for key in sorted(old_rest.keys() & new_rest.keys()):
        (recording, said), first, second = key, old_rest.pop(key)[0], new_rest.pop(key)[0]
        pairing.recordings += 1
        pairing.words[second] += len(said.split())
        if any(errors := (a.mistakes[first].get(recording, 0), b.mistakes[second].get(recording, 0))):
            pairing.mistakes.append(Mistake(recording, (first, second), errors))
    pairing.relabelled = len({key[0] for key in old_rest} & {key[0] for key in new_rest})
    for sign, rest in ((1, old_rest), (-1, new_rest)):
        for (said, heard), times in Counter((key[1], heard) for key, (_, heard) in rest.items()).items():
            for word, taken_for in align(said.split(), heard.split()):
                pairing.change[word][taken_for] += sign * times


def _mistakes(a: _Side, b: _Side, speaker: int) -> list[Mistake[int]]:
    old, new, speakers = a.mistakes[speaker], b.mistakes[speaker], (speaker, speaker)
    return [Mistake(pk, speakers, (old.get(pk, 0), new.get(pk, 0))) for pk in old | new]


def _rest(speaker: int, rows: Rows, ids: Iterable[str]) -> Rest:
    return {(pk, rows[pk][1]): (speaker, rows[pk][2]) for pk in ids if pk in rows}
