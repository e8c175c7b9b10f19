"""Tells the corpus which uploads exist, and deletes them when a voice is erased."""

import re
from itertools import combinations_with_replacement
from typing import Any

from django.dispatch import receiver

from speechlab.corpus import admission, events, inventory
from speechlab.corpus.identity import name_key
from speechlab.corpus.models import Study
from speechlab.exchange.models import Upload

ERASED = "A speaker's recordings were erased from the study, so every uploaded copy was deleted as well."


@receiver(events.erasing)
def erase_uploads(
    study: Study, recording_ids: set[int], withdrawn_ids: set[int], for_good: bool, **_: Any
) -> None:
    """Every staged upload goes, since nobody can tell whose voices an archive holds.

    A finished import loses its report, which names files. It keeps its title unless that may name them.
    """
    imported = study.recordings.exclude(source_path="").values_list("pk", "imported_with")
    if not for_good:
        return
    import_of = dict(imported.iterator())
    # A contributor who deletes a take of their own should not stop somebody's import.
    if recording_ids and not withdrawn_ids and recording_ids.isdisjoint(import_of):
        return
    lasting = {record for pk, record in import_of.items() if pk not in recording_ids}
    names = [name_key(speaker.name) for speaker in study.speakers.filter(pk__in=withdrawn_ids)]
    for upload in study.uploads.exclude(state__in=Upload.STAGED):
        if not upload.record_id or upload.record_id not in lasting or _may_name(study, upload.title, names):
            upload.delete()
            continue
        upload.outcome = {"imported": upload.outcome.get("imported", 0)}
        upload.problem = (
            upload.problem and "The cause was deleted in an erasure, since it may name a speaker."
        )
        upload.save(update_fields=["outcome", "problem"])
    from speechlab.exchange import staging  # It loads every reader, and each command loads this module.

    for upload in study.uploads.filter(state__in=Upload.STAGED).defer("preview"):
        staging.close(upload, Upload.State.STOPPED, title="Upload", problem=ERASED)


def _may_name(study: Study, title: str, names: list[str]) -> bool:
    """Former names are known only by their digests, so each run of the title's words is looked up."""
    words = list(re.finditer(r"[^\W_]+", title))
    runs = {title[first.start() : last.end()] for first, last in combinations_with_replacement(words, 2)}
    return any(name in name_key(title) for name in names) or bool(admission.withdrawn_names(study, runs))


@receiver(events.listing_files)
def list_uploads(study: Study, **_: Any) -> inventory.Listing:
    staged = study.uploads.filter(state__in=Upload.STAGED, fsdd=False).only("study", "key")
    return inventory.Listing("uploads", {upload.path: "" for upload in staged}, expendable=True)
