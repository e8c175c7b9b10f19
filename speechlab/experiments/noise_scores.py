"""A run's results in the form that `recognizer.evaluation.noise_scores` reads."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from recognizer.evaluation.noise_scores import Counts, Scored, on_ladder
from speechlab.experiments import summaries
from speechlab.experiments.descriptions import labels
from speechlab.experiments.models import Result, Run, Score
from speechlab.experiments.results import is_summed, partial_among


@dataclass(frozen=True)
class SystemScores:
    """One system under each of the run's conditions, in order."""

    label: str
    results: list[Result]
    scored: list[Scored]


def finished_systems(run: Run) -> list[SystemScores]:
    """Return the systems that are not partial. A part of one would not compare with the others."""
    partial = partial_among(rows := list(run.results.defer("counts")))
    rows = [result for result in rows if result not in partial]
    results = rows if is_summed(run) else summaries.summed_results(run, confusions=False, results=rows)
    results = [result for result in results if result.words and on_ladder(result)]
    groups = [list(group) for _, group in groupby(results, key=lambda result: result.system)]
    return [
        SystemScores(label, own, [_scored(result, own[0], (run.created, run.generation)) for result in own])
        for label, own in zip(labels([own[0] for own in groups]), groups, strict=True)
    ]


def _scored(result: Result, first: Result, version: object) -> Scored:
    speakers = {pk: Counts(words, errors) for pk, (words, errors, _) in result.speakers.items()}
    return Scored(
        result.features,
        result.noise or None,
        result.snr,
        speakers,
        lambda: _mistakes(first, version)[result.condition],
        result.facts,
    )


@lru_cache(maxsize=128)
def _mistakes(result: Result, version: object) -> dict[int, dict[str, int]]:
    """Read the errors of this result's system by condition and recording. Each chart asks again."""
    errors: defaultdict[int, dict[str, int]] = defaultdict(dict)
    scores = Score.objects.filter(unit__in=result.scores.values("unit"))
    for condition, mistakes in scores.values_list("condition", "mistakes"):
        errors[condition] |= mistakes
    return errors
