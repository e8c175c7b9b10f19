"""Stores predictions as scores: a unit's once its last share is there, and others' as a finished run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from recognizer.data.scoring import Prediction, tally_speakers
from recognizer.data.speakers import Speaker
from recognizer.evaluation import planning
from recognizer.evaluation.outcome import Outcome, join_shares
from recognizer.evaluation.result import Result
from speechlab.corpus import events
from speechlab.experiments import freezing, models, summaries
from speechlab.experiments.models import Run, Score, Share, Step, Unit

_FIELDS = attrgetter(*(field.name for field in fields(Prediction)))


def store(
    wanted: QuerySet[Run], step: Step, share: planning.Share, outcomes: list[Outcome], *, scores_speaker: bool
) -> None:
    """Keep one share's outcomes, unless its run is no longer `wanted`. It is safe to do twice."""
    unit = step.unit
    if share.total > 1:
        packed = [vars(o) | {"predictions": list(map(_FIELDS, o.predictions))} for o in outcomes]
        found = {"outcomes": packed, "recordings": unit.recordings // share.total}
        with events.locked(unit.study):
            if wanted.exists() and Unit.objects.filter(pk=unit.pk, finished=None).exists():
                Share.objects.get_or_create(step=step, number=share.number, defaults=found)
        if step.shares.count() < share.total:
            return
        stored = list(step.shares.order_by("number").values_list("outcomes", flat=True))
        if len(stored) < share.total:  # Another worker has just joined them.
            return
        outcomes = join_shares([list(map(_outcome, each)) for each in stored])
    finish(wanted, unit, outcomes, scores_speaker=scores_speaker)


def _outcome(packed: dict[str, Any]) -> Outcome:
    predictions = [
        Prediction(pk, speaker, tuple(said), tuple(heard), *details)
        for pk, speaker, said, heard, *details in packed["predictions"]
    ]
    return Outcome(predictions, packed["seconds"], packed["notes"], packed["facts"])


def finish(
    wanted: QuerySet[Run], unit: Unit, outcomes: list[Outcome], *, scores_speaker: bool = False
) -> None:
    """Store a whole unit's outcomes, one for each condition, as its scores."""
    names = list({prediction.speaker for prediction in outcomes[0].predictions})
    frozen = wanted.filter(**{"snapshots__name": names[0]} if len(names) == 1 else {})
    ids = dict(frozen.values_list("snapshots__name", "snapshots__speaker"))
    scores = [
        score
        for condition, outcome in enumerate(outcomes)
        for score in _scores(outcome.predictions, ids, scores_speaker, unit=unit, condition=condition)
    ]
    details = [{"notes": o.notes, "facts": o.facts, "seconds": o.seconds} for o in outcomes]
    with events.locked(unit.study):
        unfinished = Unit.objects.filter(pk=unit.pk, finished=None)
        if wanted.exists() and unfinished.update(finished=timezone.now(), outcomes=details):
            Score.objects.bulk_create(scores)
            Share.objects.filter(step__unit=unit).only("pk").delete()


def store_finished(run: Run, speakers: Sequence[Speaker], results: Sequence[Result]) -> None:
    """Save a new run whose results no unit computed. The caller holds the study's lock.

    Args:
        run: The run, with its origin and the revision at which `speakers` were read.
        speakers: The recordings that were to be tested.
        results: One for each name and acoustic condition.
    """
    store_started(run, speakers, results)
    summaries.finish_if_complete(run)


def store_started(run: Run, speakers: Sequence[Speaker], results: Sequence[Result]) -> None:
    """Like `store_finished`, but leave the run under way, for `add_scores` to bring more speakers."""
    run.status, run.started = Run.Status.RUNNING, timezone.now()
    run.recordings = sum(len(speaker.recordings) for speaker in speakers)
    run.excluded = freezing.excluded_from(freezing.collected_speakers(run), speakers)
    run.save()
    run.snapshots.set(freezing.snapshots_of(run.study, speakers))
    ids = dict(run.snapshots.values_list("name", "speaker"))
    names = list(dict.fromkeys(result.name for result in results))
    conditions = list(dict.fromkeys(result.acoustics for result in results))
    for position, result in enumerate(results):
        stored = run.results.create(
            position=position,
            row=names.index(result.name),
            condition=conditions.index(result.acoustics),
            noise=result.acoustics.noise or "",
            snr=result.acoustics.snr,
            **{name: getattr(result, name) for name in ("name", "adapted", "notes", "facts", "seconds")},
        )
        add_scores(stored, result.predictions, ids)


def add_scores(result: models.Result, predictions: Iterable[Prediction], ids: Mapping[str, int]) -> None:
    """Store all the predictions of some speakers, whose ids are given by name."""
    Score.objects.bulk_create(_scores(predictions, ids, False, result=result, condition=result.condition))


def _scores(
    predictions: Iterable[Prediction], ids: Mapping[str, int], scores_speaker: bool, **owner: Any
) -> list[Score]:
    ordered, scores = sorted(predictions, key=(speaker := attrgetter("speaker"))), []
    tallies = tally_speakers(ordered)
    for name, own in groupby(ordered, speaker):
        if not scores_speaker:
            tallies[name].speaker_confusion.clear()
        scores.append(Score(speaker_id=ids.get(name, 0), name=name, **owner))
        scores[-1].write(list(own), tallies[name])
    return scores
