"""A run's results in the form that `recognizer.evaluation.noise_scores` reads."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from recognizer.evaluation.noise_scores import Scored, unit_to_draw
from speechlab.experiments import summaries
from speechlab.experiments.descriptions import labels
from speechlab.experiments.models import Result, Run, Score
from speechlab.experiments.results import is_summed


@dataclass(frozen=True)
class SystemScores:
    """One system under each of the run's conditions, in order."""

    label: str
    results: list[Result]
    scored: list[Scored]


def finished_systems(run: Run) -> list[SystemScores]:
    """The systems whose every unit is done. A part of one would not compare with the others."""
    unfinished = set(run.steps.filter(unit__finished=None).values_list("system", flat=True))
    rows = list(run.results.exclude(system__in=unfinished).defer("counts"))
    results = rows if is_summed(run) else summaries.summed_results(run, confusions=False, results=rows)
    results = [result for result in results if result.words]
    unit = unit_to_draw(
        len({pk for result in results for pk, counts in result.speakers.items() if counts[0]})
    )
    systems = []
    groups = [list(group) for _, group in groupby(results, key=lambda result: result.system)]
    for label, own in zip(labels([own[0] for own in groups]), groups, strict=True):
        counts = (
            _by_speaker(own)
            if unit == "speakers"
            else _by_recording(tuple(own), (run.created, run.generation))
        )
        scored = [
            Scored(r.features, r.noise or None, r.snr, unit, words, errors, r.facts)
            for r, (words, errors) in zip(own, counts, strict=True)
        ]
        systems.append(SystemScores(label, own, scored))
    return systems


Counts = tuple[dict[str, int], dict[str, int]]


def _by_speaker(results: list[Result]) -> list[Counts]:
    words = {pk: counts[0] for pk, counts in results[0].speakers.items() if counts[0]}
    return [(words, {pk: c[1] for pk, c in result.speakers.items() if c[1]}) for result in results]


@lru_cache(maxsize=64)
def _by_recording(results: tuple[Result, ...], version: object) -> list[Counts]:
    """Kept, because each of a page's charts asks again.

    Every condition tests the same recordings, so only the first one's predictions are read.
    """
    first = results[0]
    tested = (p for score in first.scores.only("name", "rows") for p in score.read() if not p.untested)
    words = {prediction.recording: len(prediction.reference) for prediction in tested}
    errors: defaultdict[int, dict[str, int]] = defaultdict(dict)
    scores = Score.objects.filter(unit__in=first.scores.values("unit"))
    for condition, mistakes in scores.values_list("condition", "mistakes"):
        errors[condition] |= mistakes
    return [(words, errors[result.condition]) for result in results]
