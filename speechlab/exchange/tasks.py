"""Previewing an upload, importing it and undoing an import, as jobs."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from recognizer.errors import CorpusError
from speechlab.corpus.importing import undoing
from speechlab.corpus.importing.importer import Importer
from speechlab.corpus.importing.intake import Intake
from speechlab.corpus.models import Import
from speechlab.exchange import preview, reports, staging
from speechlab.exchange.models import Upload
from speechlab.jobs.models import Job
from speechlab.jobs.queueing import GiveUp, task

BEFORE_EVALUATIONS = -10
PREVIEWED_AT_ONCE = 4 << 20
"""An upload of up to this many bytes is previewed within the request, so that it waits for no worker."""
UNDONE_AT_ONCE = 500
"""The same for undoing an import of up to this many recordings."""


class Superseded(Exception):
    """The upload was discarded, or is to be read another way."""


def ask_preview(upload: Upload) -> None:
    """Store the upload's `reading`, and replace its preview now or by a job."""
    waiting = Upload.objects.filter(pk=upload.pk, state=Upload.State.WAITING)
    with transaction.atomic():
        if not waiting.update(
            reading=upload.reading, version=F("version") + 1, preview={}, handled=0, total=0
        ):
            return
        arguments: dict[str, Any] = {
            "upload_id": upload.pk,
            "version": waiting.values_list("version", flat=True).get(),
        }
        if upload.size > PREVIEWED_AT_ONCE:
            preview_upload.enqueue(group=upload.group, priority=BEFORE_EVALUATIONS, **arguments)
            return
    preview_upload(**arguments)


def _previewing(upload_id: int, version: int) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload_id, state=Upload.State.WAITING, version=version)


def _preview_failed(cause: str, upload_id: int, version: int) -> None:
    _previewing(upload_id, version).update(preview={"problem": cause})


@task(on_failure=_preview_failed)
def preview_upload(upload_id: int, version: int) -> None:
    current = _previewing(upload_id, version)

    def report(handled: int, total: int) -> None:
        if not current.update(handled=handled, total=total):
            raise Superseded

    if upload := current.select_related("study").first():
        with suppress(Superseded):
            current.update(preview=preview.make(upload, report))


@transaction.atomic
def start(upload: Upload) -> None:
    """Import the upload as it was last previewed."""
    if _previewing(upload.pk, upload.version).update(state=Upload.State.IMPORTING, preview={}, handled=0):
        import_upload.enqueue(group=upload.group, priority=BEFORE_EVALUATIONS, upload_id=upload.pk)


def _stop(cause: str, upload_id: int) -> None:
    if upload := Upload.objects.filter(pk=upload_id).first():
        staging.close(upload, Upload.State.STOPPED, problem=cause)


@task(on_failure=_stop)
def import_upload(upload_id: int) -> None:
    running = Upload.objects.filter(pk=upload_id, state=Upload.State.IMPORTING)
    if not (upload := running.select_related("study", "record").first()):
        return

    def report(handled: int) -> None:
        if not running.update(handled=handled):
            raise CorpusError("The import was stopped.")

    try:
        with staging.listed(upload) as listing:
            intake = Intake(upload.study, listing)
            record = upload.record or upload.study.imports.create()  # A second attempt continues the first.
            running.update(total=intake.total, record=record)
            refusals = len(intake.new_refusals())
            Importer(intake, record, report).run()
    except CorpusError as error:
        _stop(str(error), upload_id)
        return
    staging.close(upload, Upload.State.DONE, outcome=reports.lasting(intake) | {"refusing": refusals})


def ask_undo(record: Import) -> bool:
    """Undo an import now, or else by a job, and return whether it is done."""
    if record.recordings.count() <= UNDONE_AT_ONCE:
        undo_import(import_id=record.pk)
        return True
    undo_import.enqueue(key=_undo_key(record), priority=BEFORE_EVALUATIONS, import_id=record.pk)
    return False


def is_being_undone(record: Import) -> bool:
    return Job.objects.filter(key=_undo_key(record), state__in=(Job.State.QUEUED, Job.State.RUNNING)).exists()


def _undo_key(record: Import) -> str:
    return f"undo-import:{record.pk}"


@task()
@transaction.atomic
def undo_import(import_id: int) -> None:
    if record := Import.objects.filter(pk=import_id).first():
        record.uploads.all().delete()
        try:
            undoing.undo(record)
        except CorpusError as error:
            raise GiveUp(str(error)) from None
