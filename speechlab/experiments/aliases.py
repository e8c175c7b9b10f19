"""The unknown words of an outside result, and scoring it again once one of them is an alias."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from django.utils import timezone

from recognizer.data.normalising import Normaliser
from recognizer.data.scoring import NONE, Tally
from recognizer.data.speakers import by_speaker
from recognizer.data.vocabulary import Vocabulary, read_word_list, write_word_list
from recognizer.errors import CorpusError
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.provenance import OUTSIDE
from speechlab.corpus import events
from speechlab.corpus.models import Study, words_as_json
from speechlab.experiments import freezing, outcomes
from speechlab.experiments.models import Result, Run

MOST_SHOWN = 10


class UnknownWord(NamedTuple):
    text: str
    times: int
    said: str
    """The word that it most often stood in place of, or nothing if it was only ever inserted."""


def unknown_words(tally: Tally, vocabulary: Vocabulary) -> list[UnknownWord]:
    """Return the words outside `vocabulary` that were heard most."""
    known = {NONE, *(word.label for word in vocabulary.words)}
    places: dict[str, Counter[str]] = defaultdict(Counter)
    for said, row in tally.confusion.items():
        for heard in row.keys() - known - tally.confusion.keys():
            places[heard][said] = row[heard]
    found = [
        UnknownWord(heard, said.total(), next((word for word, _ in said.most_common() if word != NONE), ""))
        for heard, said in places.items()
    ]
    return sorted(found, key=lambda word: (-word.times, word.text))[:MOST_SHOWN]


def alias_and_score_again(result: Result, heard: str, label: str, author: Any) -> Run:
    """Make `heard` an alias of the word `label`, and return a new run of the same transcripts and recordings.

    Raise `CorpusError` with the cause if the word list cannot have that alias.
    """
    with events.locked(result.run.study):
        study, run = Study.objects.get(pk=result.run.study_id), Run.objects.get(pk=result.run_id)
        if label not in study.labels:
            raise CorpusError(f"{label!r} is not one of the study's words.")
        words = [
            replace(word, aliases=tuple(dict.fromkeys((*word.aliases, heard))))
            if word.label == label
            else word
            for word in study.vocabulary.words
        ]
        read_word_list(write_word_list(words))  # It must pass the checks of a list that is typed.
        study.words = words_as_json(words)
        study.save(update_fields=["words"])
        spell, known = cache(Normaliser(Vocabulary(words), study.language).words), set(study.labels)
        predictions = [
            replace(
                each,
                words=tuple(new for old in each.words for new in ([old] if old in known else spell(old))),
            )
            for each in result.predictions
        ]
        notes = [
            *result.notes,
            f"“{heard}” counts as “{label}”, by an alias made after its errors were seen.",
        ]
        again = MemoryResult(Outcome(predictions, notes=notes), origin=OUTSIDE, name=result.name)
        speakers = by_speaker(freezing.frozen_recordings(run))
        run.pk, run._state.adding, run.author, run.created = None, True, author, timezone.now()
        outcomes.store_finished(run, speakers, [again])
    return run
