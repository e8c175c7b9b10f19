"""Keeps the review queue and the log in step with the corpus."""

from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.dispatch import receiver

from speechlab.corpus import events
from speechlab.corpus.models import Recording, Study
from speechlab.curation import screening, speakers
from speechlab.curation.models import Change, Edit, Filing


@receiver(events.dataset_changed)
def follow_change(study: Study, speaker_ids: set[int], **_: Any) -> None:
    screening.ask(study, speaker_ids)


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
