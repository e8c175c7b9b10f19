"""Importing an upload, as a job."""

from django.db import transaction

from recognizer.errors import CorpusError
from speechlab.corpus.importing.importer import Importer, Outcome
from speechlab.exchange import staging
from speechlab.exchange.models import Upload
from speechlab.jobs.queueing import task

BEFORE_EVALUATIONS = -10
MAX_REFUSALS_KEPT = 1000


@transaction.atomic
def start(upload: Upload) -> None:
    waiting = Upload.objects.filter(pk=upload.pk, state=Upload.State.WAITING)
    if waiting.update(state=Upload.State.IMPORTING, reading=upload.reading):
        import_upload.enqueue(group=upload.group, priority=BEFORE_EVALUATIONS, upload_id=upload.pk)


def _stop(cause: str, upload_id: int) -> None:
    if upload := Upload.objects.filter(pk=upload_id).first():
        staging.close(upload, Upload.State.STOPPED, problem=cause)


@task(on_failure=_stop)
def import_upload(upload_id: int) -> None:
    running = Upload.objects.filter(pk=upload_id, state=Upload.State.IMPORTING)
    if not (upload := running.select_related("study").first()):
        return

    def report(outcome: Outcome) -> None:
        if not running.update(handled=outcome.files):
            raise CorpusError("The import was stopped.")

    try:
        with staging.listed(upload) as listing:
            running.update(total=len(listing.entries) + len(listing.refused))
            outcome = Importer(upload.study, listing, report).run(fresh=upload.fresh)
    except CorpusError as error:
        _stop(str(error), upload_id)
        return
    kept = sorted(outcome.refused)[:MAX_REFUSALS_KEPT]
    counts = {"imported": outcome.imported, "duplicates": outcome.duplicates, "refused": len(outcome.refused)}
    staging.close(upload, Upload.State.DONE, outcome=counts | {"refusals": kept})
