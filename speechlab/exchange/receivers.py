"""Tells the corpus which uploads exist, and deletes them when a voice is erased."""

from typing import Any

from django.dispatch import receiver

from speechlab.corpus import events, inventory
from speechlab.corpus.models import Study
from speechlab.exchange import staging
from speechlab.exchange.models import Upload

ERASED = "A speaker's recordings were erased from the study, so every uploaded copy was deleted as well."


@receiver(events.erasing)
def erase_uploads(
    study: Study, recording_ids: set[int], withdrawn_ids: set[int], for_good: bool, **_: Any
) -> None:
    """Every upload goes, since nobody can tell whose voices an archive holds."""
    imported = study.recordings.exclude(source_path="").values_list("pk", flat=True)
    # A contributor who deletes a take of their own should not stop somebody's import.
    if not for_good or (not withdrawn_ids and recording_ids.isdisjoint(imported.iterator())):
        return
    study.uploads.exclude(state__in=Upload.STAGED).delete()  # Their reports name files, and so speakers.
    for upload in study.uploads.defer("preview"):
        staging.close(upload, Upload.State.STOPPED, title="Upload", problem=ERASED)


@receiver(events.listing_files)
def list_uploads(study: Study, **_: Any) -> inventory.Listing:
    staged = study.uploads.filter(state__in=Upload.STAGED, fsdd=False).only("study", "key")
    return inventory.Listing("uploads", {upload.path: "" for upload in staged}, expendable=True)
