"""Uploads go when a voice is erased, since nobody can tell whose voices a zip holds."""

from typing import Any

from django.dispatch import receiver

from speechlab.corpus import events
from speechlab.corpus.models import Study
from speechlab.exchange import staging
from speechlab.exchange.models import Upload

ERASED = "A speaker's recordings were erased from the study, so every uploaded copy was deleted as well."


@receiver(events.erasing)
def erase_uploads(study: Study, recording_ids: set[int], withdrawn_ids: set[int], **_: Any) -> None:
    imported = study.recordings.exclude(source_path="").values_list("pk", flat=True)
    # A contributor who deletes a take of their own should not stop somebody's import.
    if not withdrawn_ids and recording_ids.isdisjoint(imported.iterator()):
        return
    study.uploads.exclude(state__in=Upload.STAGED).delete()  # Their reports name files, and so speakers.
    for upload in study.uploads.all():
        staging.close(upload, Upload.State.STOPPED, title="Upload", reading={}, problem=ERASED)
