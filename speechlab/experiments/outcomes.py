"""Stores what a worker has found. A unit's shares wait until the last, and then become its scores."""

from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from recognizer.data.scoring import Prediction, tally_speakers
from recognizer.evaluation import planning
from recognizer.evaluation.runner import Outcome, join_shares
from speechlab.corpus import events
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
    scores, speaker = [], attrgetter("speaker")
    for condition, outcome in enumerate(outcomes):
        tallies = tally_speakers(outcome.predictions)
        for name, predictions in groupby(sorted(outcome.predictions, key=speaker), speaker):
            if not scores_speaker:
                tallies[name].speaker_confusion.clear()
            scores.append(Score(unit=unit, condition=condition, speaker_id=ids.get(name, 0), name=name))
            scores[-1].write(list(predictions), tallies[name])
    details = [{"notes": o.notes, "facts": o.facts, "seconds": o.seconds} for o in outcomes]
    with events.locked(unit.study):
        unfinished = Unit.objects.filter(pk=unit.pk, finished=None)
        if wanted.exists() and unfinished.update(finished=timezone.now(), outcomes=details):
            Score.objects.bulk_create(scores)
            Share.objects.filter(step__unit=unit).only("pk").delete()
