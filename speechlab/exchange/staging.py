"""Keeping uploaded files until they are imported, and no longer."""

import shutil
import zipfile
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

from recognizer.corpora.readers.archives import archive_title, is_archive, open_archive
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.listing import Listing
from recognizer.errors import CorpusError
from speechlab.corpus import events
from speechlab.corpus.erasure import delete_files
from speechlab.corpus.importing import fsdd
from speechlab.corpus.importing.undoing import delete_if_unused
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
def as_archive(sent: Sequence[UploadedFile]) -> Iterator[File]:
    """Yield a single archive as it is, or other files packed into a zip.

    A zip that is damaged or past the limits is refused here. A tar would have to be inflated to tell, so its
    preview says so.
    """
    with TemporaryFile() as scratch:
        if len(sent) == 1 and is_archive(str(sent[0].name)):
            packed: File = sent[0]
        else:
            with zipfile.ZipFile(scratch, "w") as archive:
                for file in sent:
                    with archive.open(str(file.name), "w", force_zip64=True) as member:
                        shutil.copyfileobj(file, member)
            scratch.flush()
            packed = File(scratch)
        if packed is not sent[0] or str(packed.name).lower().endswith(".zip"):
            open_archive(packed).close()
        yield packed


def stage(study: Study, title: str, packed: File, *, fresh: bool = False) -> Upload:
    with transaction.atomic():
        upload = admit(study, title=title[:200], fresh=fresh, size=packed.size)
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
def opened(upload: Upload) -> Iterator[Files]:
    try:
        file = default_storage.open(upload.path)
    except FileNotFoundError:
        raise CorpusError("The uploaded files are no longer here. Upload them again.") from None
    title = archive_title(upload.title) if is_archive(upload.title) else ""
    with file, open_archive(file, title, upload.reading.get("encoding")) as files:
        yield files


def list_upload(upload: Upload, files: Files) -> Listing:
    """List the upload's files as its `reading` understands them."""
    known, reading = upload.study.vocabulary.words, upload.reading
    if reading.get("said"):
        from recognizer.corpora.readers.splitting import split_recording

        return _within_words(upload, split_recording(files, reading["said"], reading["speaker"], known))
    return _within_words(upload, list_files(files, reading.get("pattern"), known))


@contextmanager
def listed(upload: Upload) -> Iterator[Listing]:
    """List an upload, or download and list FSDD."""
    if upload.fsdd:
        with fsdd.downloaded(upload.study.vocabulary.words) as listing:
            yield _within_words(upload, listing)
    else:
        with opened(upload) as files:
            yield list_upload(upload, files)


def _within_words(upload: Upload, listing: Listing) -> Listing:
    if (known := upload.study.vocabulary.words) and not upload.reading.get("add_words"):
        refuse_new_words(listing, known, "an owner of the study can add it")
    return listing


@transaction.atomic
def close(upload: Upload, state: Upload.State, **fields: Any) -> None:
    """End an upload that is still staged, and delete its files."""
    if Upload.objects.filter(pk=upload.pk, state__in=Upload.STAGED).update(
        state=state, preview={}, reading={}, **fields
    ):
        Job.objects.filter(key=upload.group, state=Job.State.QUEUED).delete()
        delete_files([upload.path])


@transaction.atomic
def discard(upload: Upload) -> bool:
    """Delete an upload. Return whether its study went too, having been created for it and never used."""
    events.lock(study := upload.study)
    close(upload, Upload.State.STOPPED)
    Upload.objects.filter(pk=upload.pk).delete()
    # Another upload that was sent in its place inherits the study.
    return upload.fresh and not study.uploads.update(fresh=True) and delete_if_unused(study)


@task(Queue.UPLOADS)
def expire(upload_id: int) -> None:
    old = Upload.objects.filter(pk=upload_id, created__lte=timezone.now() - KEPT_WAITING)
    for upload in old.filter(state=Upload.State.WAITING):
        discard(upload)
