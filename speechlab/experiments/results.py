"""Reads a study's runs and their results."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from recognizer import statistics
from speechlab.corpus.models import Study
from speechlab.experiments import summaries
from speechlab.experiments.models import Result, Run


def listed_runs(study: Study) -> QuerySet[Run]:
    """Return the study's runs, newest first, without those that repeat another on uncurated data."""
    return study.runs.filter(twin_of=None).select_related("twin", "release").order_by("-pk")


def is_summed(run: Run) -> bool:
    """Say whether the run's results hold their counts."""
    return run.status in (Run.Status.DONE, Run.Status.CANCELLED)


def results_of(run: Run, *, confusions: bool = False, **filters: Any) -> list[Result]:
    """Return results with their counts, which for an unfinished run are the counts so far."""
    results = run.results.filter(**filters).defer("facts", *() if confusions else ["counts"])
    if is_summed(run):
        return list(results)
    return summaries.summed_results(run, confusions=confusions, results=list(results))


def best_of(results: Iterable[Result]) -> Result | None:
    """Return the result with the lowest WER, among those that tested the most."""
    return min(results, key=lambda result: (-result.words, result.errors), default=None)


def speaker_names(run: Run) -> dict[int, str]:
    """Return the speakers' names by id, as they were when the run was frozen."""
    return dict(run.snapshots.values_list("speaker", "name"))


def per_speaker(result: Result) -> NDArray[np.int64]:
    """Return rows of ids, words and errors, with a column for each speaker who was tested, by id."""
    counts = sorted((int(pk), own[0], own[1]) for pk, own in result.speakers.items() if own[0])
    return np.array(counts, dtype=np.int64).reshape(-1, 3).T


def interval_of(result: Result) -> statistics.Interval | None:
    _, words, errors = per_speaker(result)
    return statistics.wer_interval(errors, words)
