"""How the corpus tells the apps above it what happened. Receivers run inside the transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F
from django.dispatch import Signal

from speechlab.corpus.models import Study

dataset_changed = Signal()
"""Sent with `study` and `speaker_ids` when recordings, labels, crops, decisions or consent have changed."""

consent_changed = Signal()
"""Sent with `study` and `speaker_ids` when the consent that holds for them has changed, for either use."""

erasing = Signal()
"""Sent just before recordings are deleted. Receivers remove whatever holds those voices.

Arguments: `study`; `speaker_ids`, everyone under whom the recordings were ever filed; `recording_ids`, a
set; `withdrawn_ids`, the speakers who are being deleted too; and `for_good`, which is false when an import
is undone, since those recordings may come again.
"""

finding_moved_takes = Signal()
"""Sent with a `speaker` who is merged into another. Curation returns the ids of the takes moved to them."""

unmerging = Signal()
"""Sent with `speaker_ids` whom a replayed line erases. Curation undoes every merge into them."""

decoder_changed = Signal()
"""Sent with `study` and `fingerprint` when an original no longer decodes to that telephone audio."""

listing_files = Signal()
"""Sent with `study`. An app that stores files of its own returns an `inventory.Listing` of their folder."""

listing_baselines = Signal()
"""Sent with `release`. An app that has results on its test split returns a list of `Baseline`."""


def lock(study: Study) -> None:
    """Wait for any other transaction that is changing the study. SQLite has only one at a time anyway."""
    if connection.features.has_select_for_update:
        Study.objects.select_for_update(no_key=True).filter(pk=study.pk).values("pk").first()


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """A transaction that holds the study's lock."""
    with transaction.atomic():
        lock(study)
        yield


def erasure_count(study: Study) -> int:
    """Count the study's erasures. After another, what was read before it may hold an erased voice."""
    return Study.objects.values_list("erasures", flat=True).get(pk=study.pk)


def hold_uploads(study: Study) -> None:
    """After `lock`, before erasing or merging speakers. An upload locks only its own speaker's row."""
    if connection.features.has_select_for_update:
        list(study.speakers.select_for_update(no_key=True).order_by("pk").values("pk"))


def changed(study: Study, speaker_ids: Iterable[int]) -> None:
    """Call this in the transaction of every change to a dataset. It puts finished runs out of date."""
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)
    dataset_changed.send(Study, study=study, speaker_ids=set(speaker_ids))
