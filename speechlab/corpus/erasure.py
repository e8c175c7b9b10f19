"""Deleting voices for good: a take, a speaker who withdraws, or a whole study."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from speechlab.corpus import events, files
from speechlab.corpus.models import IDS_PER_QUERY, Erasure, Recording, Release, ReleaseItem, Speaker, Study
from speechlab.jobs.execution import execute
from speechlab.jobs.models import Queue
from speechlab.jobs.queueing import task

LOG_NAME = "erasures.jsonl"
"""In the data folder. It outlives a lost database, so that a restored backup can be brought up to date."""


def withdraw(speaker: Speaker) -> None:
    """Erase a speaker with all that they recorded, even if a curator has filed it under someone else."""
    with _erasing(speaker.study):
        gone = {speaker.pk}
        while more := set(Speaker.objects.filter(merged_into__in=gone).values_list("pk", flat=True)) - gone:
            gone |= more
        _log(Erasure(study_folder=speaker.study.folder, pseudonym=speaker.pseudonym))
        _erase(
            speaker.study, Recording.objects.filter(Q(speaker__in=gone) | Q(sitting__speaker__in=gone)), gone
        )


def erase_takes(study: Study, recordings: QuerySet[Recording]) -> None:
    """Erase single recordings. A take that one of them had replaced stays superseded."""
    with _erasing(study):
        for pseudonym, digest in recordings.values_list("sitting__speaker__pseudonym", "sha256"):
            _log(Erasure(study_folder=study.folder, pseudonym=pseudonym, sha256=digest))
        _erase(study, recordings, set())


def delete_study(study: Study) -> None:
    with _erasing(study):
        _log(Erasure(study_folder=study.folder))
        _erase(study, study.recordings.all(), set(study.speakers.values_list("pk", flat=True)))
        delete_files(folders=[files.study_path(study)])
        study.delete()


def apply_again(erasure: Erasure) -> bool:
    """Carry out a logged erasure on restored data. Returns whether anything was there to erase."""
    if not (study := Study.objects.filter(folder=erasure.study_folder).first()):
        return False
    speaker = study.speakers.filter(pseudonym=erasure.pseudonym).first()
    takes = study.recordings.filter(sitting__speaker=speaker, sha256=erasure.sha256)
    if not erasure.pseudonym:
        delete_study(study)
    elif speaker and not erasure.sha256:
        withdraw(speaker)
    elif speaker and takes.exists():
        erase_takes(study, takes)
    else:
        return False
    return True


def delete_files(paths: Iterable[str] = (), *, folders: Iterable[str] = ()) -> None:
    """Delete stored files as soon as this transaction commits. A job sees to it if this process dies."""
    job = remove.enqueue(paths=list(paths), folders=list(folders))
    transaction.on_commit(partial(execute, job.pk))


@task(Queue.UPLOADS)
def remove(paths: list[str], folders: list[str]) -> None:
    for path in paths:
        default_storage.delete(path)
    for folder in folders:
        files.delete_folder(folder)


def discard_unused(study: Study, digests: Collection[str], fingerprints: Collection[str]) -> None:
    """Delete these originals and this telephone audio, unless something in the study still uses them."""
    paths = []
    for field, values, path_of in (
        ("sha256", list(digests), files.original_path),
        ("fingerprint", list(filter(None, fingerprints)), files.telephone_path),
    ):
        if not values:
            continue
        narrowed = {f"{field}__in": values} if len(values) <= IDS_PER_QUERY else {}
        owners = (study.recordings, study.noises)
        used = {value for rows in owners for value in rows.filter(**narrowed).values_list(field, flat=True)}
        paths += [path_of(study, value) for value in set(values) - used]
    if paths:
        delete_files(paths)


@contextmanager
def _erasing(study: Study) -> Iterator[None]:
    with events.locked(study):
        events.hold_uploads(study)
        yield


def _erase(study: Study, recordings: QuerySet[Recording], withdrawn: set[int]) -> None:
    rows: list[Any] = list(
        recordings.values_list("pk", "speaker", "sitting__speaker", "sha256", "fingerprint")
    )
    ids, speakers, first_speakers, digests, fingerprints = ({row[i] for row in rows} for i in range(5))
    affected = withdrawn | speakers | first_speakers
    events.erasing.send(Study, study=study, speaker_ids=affected, recording_ids=ids, withdrawn_ids=withdrawn)
    lost = ReleaseItem.objects.filter(Q(recording__in=recordings) | Q(speaker__in=withdrawn))
    for release, count in lost.values_list("release").annotate(Count("pk")):
        Release.objects.filter(pk=release).update(erased=F("erased") + count)
    recordings.delete()
    Speaker.objects.filter(pk__in=withdrawn).delete()
    discard_unused(study, digests, fingerprints)
    events.changed(study, affected - withdrawn)


def log_line(erasure: Erasure) -> str:
    fields = ("study_folder", "pseudonym", "sha256", "when")
    return json.dumps({field: str(getattr(erasure, field)) for field in fields}) + "\n"


def _log(erasure: Erasure) -> None:
    def append() -> None:
        with (settings.DATA / LOG_NAME).open("a") as log:
            log.write(log_line(erasure))
            log.flush()
            os.fsync(log.fileno())

    erasure.save()
    transaction.on_commit(append, robust=True)
