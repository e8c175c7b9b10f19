"""Keeping uploaded files until they are imported, and no longer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from tempfile import TemporaryFile
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from recognizer.audio.limits import MAX_BYTES
from recognizer.data.readers import Listing, list_files
from recognizer.data.readers.files import Archive
from recognizer.data.writers.output import zip_chunks
from recognizer.errors import CorpusError
from speechlab.corpus import events
from speechlab.corpus.erasure import delete_files
from speechlab.corpus.importing import fsdd
from speechlab.corpus.importing.words import refuse_new_words
from speechlab.corpus.models import Study
from speechlab.exchange.models import Upload
from speechlab.jobs.models import Job, Queue
from speechlab.jobs.queueing import task

MAX_UPLOAD_BYTES = 2 << 30
MAX_STAGED = 5
"""Uploads of one study that wait or run at once."""
KEPT_WAITING = timedelta(days=1)


@contextmanager
def as_zip(sent: Sequence[UploadedFile]) -> Iterator[File]:
    """A single zip as it is, or other files packed into one. A zip past the limits is refused."""
    with TemporaryFile() as scratch:
        if len(sent) == 1 and str(sent[0].name).lower().endswith(".zip"):
            packed: File = sent[0]
        elif any((file.size or 0) > MAX_BYTES for file in sent):
            raise CorpusError(f"An audio file may have up to {MAX_BYTES >> 20} MB.")
        else:
            scratch.writelines(zip_chunks((str(file.name), file.read()) for file in sent))
            packed = File(scratch)
        Archive(packed)
        yield packed


def stage(study: Study, title: str, packed: File, *, fresh: bool = False) -> Upload:
    with transaction.atomic():
        upload = admit(study, title=title[:200], fresh=fresh)
        expire.enqueue(key=upload.group, delay=KEPT_WAITING.total_seconds(), upload_id=upload.pk)
    try:
        default_storage.save(upload.path, packed)
    except OSError:
        discard(upload)
        raise
    if not Upload.objects.filter(pk=upload.pk, state=Upload.State.WAITING).exists():
        delete_files([upload.path])  # A withdrawal came while it was being written.
    return upload


def admit(study: Study, **fields: Any) -> Upload:
    events.lock(study)
    if study.uploads.filter(state__in=Upload.STAGED).count() >= MAX_STAGED:
        raise CorpusError(f"{MAX_STAGED} uploads are already waiting. Import or discard one of them first.")
    return study.uploads.create(**fields)


@contextmanager
def listed(upload: Upload) -> Iterator[Listing]:
    """The upload as its `reading` understands it."""
    known, reading = () if upload.fresh else upload.study.vocabulary.words, upload.reading
    with fsdd.downloaded(known) if upload.fsdd else _opened(upload, known) as listing:
        if not (upload.fresh or reading.get("add_words")):
            refuse_new_words(listing, known, "an owner of the study can add it")
        yield listing


@contextmanager
def _opened(upload: Upload, known: Sequence) -> Iterator[Listing]:
    reading = upload.reading
    try:
        file = default_storage.open(upload.path)
    except FileNotFoundError:
        raise CorpusError("The uploaded files are no longer here. Upload them again.") from None
    with file:
        if reading.get("said"):
            from recognizer.data.readers.splitting import split_recording

            yield split_recording(Archive(file), reading["said"], reading["speaker"], known)
        else:
            yield list_files(Archive(file), reading.get("pattern"), known)


@transaction.atomic
def close(upload: Upload, state: Upload.State, **fields: Any) -> None:
    """End an upload that is still staged, and delete its files."""
    if Upload.objects.filter(pk=upload.pk, state__in=Upload.STAGED).update(state=state, **fields):
        Job.objects.filter(key=upload.group, state=Job.State.QUEUED).delete()
        delete_files([upload.path])


@transaction.atomic
def discard(upload: Upload) -> None:
    close(upload, Upload.State.STOPPED)
    Upload.objects.filter(pk=upload.pk).delete()


@task(Queue.UPLOADS)
def expire(upload_id: int) -> None:
    old = Upload.objects.filter(pk=upload_id, created__lte=timezone.now() - KEPT_WAITING)
    for upload in old.filter(state=Upload.State.WAITING):
        discard(upload)
