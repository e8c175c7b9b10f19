"""Reads a study's runs and their results."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray
from pydantic_core import from_json

from recognizer import statistics
from recognizer.data.scoring import Tally
from speechlab.corpus.models import Study
from speechlab.corpus.publication import public_names
from speechlab.experiments import summaries
from speechlab.experiments.models import Result, Run

WITHDRAWN = "<withdrawn>"


def listed_runs(study: Study) -> QuerySet[Run]:
    """Return the study's runs, newest first, without those that repeat another on uncurated data."""
    return study.runs.filter(uncurated_of=None).select_related("uncurated", "release").order_by("-pk")


def is_summed(run: Run) -> bool:
    """Say whether the run's results hold their counts."""
    return run.status in (Run.Status.DONE, Run.Status.CANCELLED)


def results_of(run: Run, *, confusions: bool = False, **filters: Any) -> list[Result]:
    """Return results with their counts, which for an unfinished run are the counts so far."""
    results = run.results.filter(**filters).defer("facts", *() if confusions else ["counts"])
    if is_summed(run):
        return list(results)
    return summaries.summed_results(run, confusions=confusions, results=list(results))


def partial_among(results: Sequence[Result]) -> set[Result]:
    """Return the results that lack some of their tests, because their run stopped or is still under way."""
    unfinished: set[tuple[int, int]] = set()
    for run in {result.run for result in results if result.run.status != Run.Status.DONE}:
        missing = Q(unit__finished=None)
        if run.status == Run.Status.CANCELLED:  # another run may have finished a shared unit since
            missing |= Q(unit__finished__gt=run.finished)
        unfinished.update(run.steps.filter(missing).values_list("run", "system").distinct())
    return {result for result in results if (result.run_id, result.system) in unfinished}


def in_order_of_merit(results: Sequence[Result]) -> list[Result]:
    """Sort results of one noise condition, best first.

    Errors decide only between results that tested as many words under one protocol. Otherwise those that
    tested more come first, then those that were asked for first. Partial results come last.
    """
    partial, first_asked = partial_among(results), dict[str, int]()
    for result in sorted(results, key=lambda result: result.position):
        first_asked.setdefault(result.protocol, result.position)
    return sorted(results, key=lambda r: (r in partial, -r.words, first_asked[r.protocol], r.errors))


def best_of(results: Sequence[Result]) -> Result | None:
    return next(iter(in_order_of_merit(results)), None)


def unadapted_of(result: Result) -> Result | None:
    """Return the same system without adaptation to the test speaker, if the run holds it."""
    if result.unadapted is None:
        return None
    return next(iter(results_of(result.run, position=result.unadapted)), None)


def speaker_counts(result: Result, speaker: int) -> tuple[int, int]:
    """Return the words and the errors of one speaker."""
    words, errors, *_ = result.speakers.get(str(speaker), (0, 0))
    return words, errors


def mistakes_of(result: Result) -> dict[str, int]:
    """Return the errors by recording id, for the recordings that have any."""
    erring = result.scores.filter(errors__gt=0).values_list(Cast("mistakes", TextField()), flat=True)
    return {pk: errors for own in from_json(f"[{','.join(erring)}]") for pk, errors in own.items()}


def speaker_names(run: Run, *, public: bool = False) -> dict[int, str]:
    """Return the speakers' names by id, as they were when the run was frozen.

    With `public` they are for a file that leaves the site, so whoever refused release has a pseudonym.
    """
    frozen = dict(run.snapshots.values_list("speaker", "name"))
    if not public:
        return frozen
    return {pk: name for pk, name in public_names(run.study).items() if pk in frozen}


def public_renaming(run: Run) -> dict[str, str]:
    """Map each name that the run froze to the one that a file may give."""
    public = speaker_names(run, public=True)
    return {name: public[pk] for pk, name in speaker_names(run).items()}


def renamed_confusion(tally: Tally, renaming: Mapping[str, str]) -> defaultdict[str, Counter[str]]:
    """Return a tally's speaker confusion under other names. Anyone whom the run has lost is withdrawn."""
    renamed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for speaker, row in tally.speaker_confusion.items():
        for other, count in row.items():
            renamed[renaming.get(speaker, WITHDRAWN)][renaming.get(other, WITHDRAWN)] += count
    return renamed


def per_speaker(result: Result) -> NDArray[np.int64]:
    """Return rows of ids, words and errors, with a column for each speaker who was tested, by id."""
    counts = sorted((int(pk), own[0], own[1]) for pk, own in result.speakers.items() if own[0])
    return np.array(counts, dtype=np.int64).reshape(-1, 3).T


def interval_of(result: Result) -> statistics.Interval | None:
    _, words, errors = per_speaker(result)
    return statistics.wer_interval(errors, words)
