"""What to record next: the words and the groups of speakers on which a system fails most."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from recognizer.statistics import Interval, binomial_interval
from speechlab.common.figures.tables import Cell, Table, Value, percent
from speechlab.corpus import word_requests
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.speakers.figures import NOT_GIVEN, OTHERS, groups
from speechlab.experiments.models import Result

MOST_NAMED = 5
FEWEST_ERRORS = 2
FEWEST_IN_GROUP = 5
TAKES_ASKED = 2


class WordNeed(NamedTuple):
    label: str
    tested: int
    wer: Interval | None
    """None if too few people have said the word for any test of it."""


def neediest_words(result: Result, labels: Sequence[str]) -> list[WordNeed]:
    """Return the untested words, then those that fail more often than the rest, the surest first."""
    untested, failing = [], []
    for label in labels:
        if not (row := result.total.confusion.get(label)):
            untested.append(WordNeed(label, 0, None))
        elif (errors := row.total() - row[label]) >= FEWEST_ERRORS:
            wer = binomial_interval(errors, row.total())
            if wer.value > (result.wer or 0):
                failing.append((wer.low, WordNeed(label, row.total(), wer)))
    return [*untested, *(need for _, need in sorted(failing, key=lambda pair: -pair[0]))][:MOST_NAMED]


def words_table(result: Result, needs: Sequence[WordNeed]) -> Table | None:
    rows: list[list[Value | Cell]] = [
        [Cell(label, lookups.address("cell", result, said=label) if wer else ""), tested, *_cells(wer)]
        for label, tested, wer in needs
    ]
    header = ["Word", "Tested", "WER %", "95% low", "95% high"]
    return Table("needed-words", "The words that most need recordings", header, rows) if rows else None


def groups_table(result: Result) -> Table | None:
    """List the groups with enough speakers to judge whose WER is above everyone's, the surest first."""
    failing = [
        (wer, trait, name, len(ids))
        for trait, members in groups(result.run, result.tested_counts[0]).items()
        for name, ids in members.items()
        if len(ids) >= FEWEST_IN_GROUP and name not in (NOT_GIVEN, OTHERS)
        if (wer := result.interval_of(ids)) and wer.value > (result.wer or 0)
    ]
    rows: list[list[Value | Cell]] = []
    for wer, trait, name, size in sorted(failing, key=lambda group: -group[0].low)[:MOST_NAMED]:
        link = lookups.address("speakers", result, by=trait, group=name) + "#everyone"
        rows.append([Cell(f"{trait.capitalize()}: {name}", link), size, *_cells(wer)])
    header = ["Group", "Speakers", "WER %", "95% low", "95% high"]
    return Table("needed-groups", "The groups that most need speakers", header, rows) if rows else None


def _cells(wer: Interval | None) -> list[Value | Cell]:
    return (
        [Cell(percent(wer.value), style="total"), percent(wer.low), percent(wer.high)] if wer else [None] * 3
    )


@transaction.atomic
def ask_everyone(study: Study, labels: Sequence[str]) -> int:
    """Ask every contributor for takes of these words, and return how many. A larger request stands."""
    ids = word_requests.reachable(study)
    waiting = word_requests.open_requests(study.speakers.all())
    for pk, speaker in study.speakers.in_bulk(ids).items():
        own = waiting.get(pk, {})
        word_requests.ask_again(speaker, {label: max(own.get(label, 0), TAKES_ASKED) for label in labels})
    return len(ids)
