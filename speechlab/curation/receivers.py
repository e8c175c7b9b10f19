"""Keeps the review queue and the log in step with the corpus."""

from contextlib import suppress
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import receiver

from speechlab.corpus import events
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.curation import edits, screening, speakers
from speechlab.curation.changes import Conflict
from speechlab.curation.models import Change, Edit, Filing
from speechlab.experiments import listening


@receiver([events.dataset_changed, listening.scored])
def follow_change(study: Study, speaker_ids: set[int], **_: Any) -> None:
    screening.ask(study, speaker_ids)


@receiver(events.finding_moved_takes)
def find_moved_takes(speaker: Speaker, **_: Any) -> QuerySet:
    moves = Change.objects.filter(action=Change.Action.MOVE, target=speaker, undone=None)
    return Edit.objects.filter(change__in=moves).values("recording")


@receiver(events.unmerging)
def unmerge(speaker_ids: set[int], **_: Any) -> None:
    for change in speakers.merges_into(speaker_ids):
        with suppress(Conflict):  # They are merged into a third speaker, with whom the others stay.
            edits.undo(change, None)


@receiver(events.erasing)
def erase(
    study: Study,
    speaker_ids: set[int],
    recording_ids: set[int],
    withdrawn_ids: set[int],
    for_good: bool,
    **_: Any,
) -> None:
    """A change goes with the last of its recordings, since a reason for rejecting may describe a person."""
    for recordings in Recording.objects.in_chunks(recording_ids):
        Edit.objects.filter(recording__in=recordings).delete()
    emptied = Q(speaker=None) & ~Exists(Edit.objects.filter(change=OuterRef("pk")))
    Change.objects.filter(emptied, study=study).delete()
    speakers.bypass(withdrawn_ids)
    screening.ask(study, speaker_ids)
    former = set(Filing.objects.filter(speaker__in=speaker_ids).values_list("under", flat=True))
    if former - speaker_ids:
        events.erasing.send(
            Study,
            study=study,
            speaker_ids=speaker_ids | former,
            recording_ids=recording_ids,
            withdrawn_ids=withdrawn_ids,
            for_good=for_good,
        )
