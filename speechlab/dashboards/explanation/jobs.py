"""Explanations that are too dear for a web process: fitted systems, noise, and large sets of templates.

The outcome waits in the job's row, which is deleted after a day, or at once when a voice is erased.
"""

from base64 import b64encode
from typing import Any

from django.db import transaction
from django.dispatch import receiver

from recognizer.audio.telephone import to_wav
from recognizer.digests import code_version, digest
from recognizer.errors import RecognizerError
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Study
from speechlab.dashboards.explanation.cases import Case
from speechlab.experiments.models import Result
from speechlab.jobs.models import Job
from speechlab.jobs.queueing import GiveUp, task

BEFORE_RUNS = -1


def _group(study: Study) -> str:
    return f"explain-{study.pk}"


def _key(case: Case) -> str:
    run = case.result.run
    return digest(code_version(), run.created, run.generation, case.result.pk, case.recording.pk)


def job_of(case: Case) -> Job | None:
    return Job.objects.filter(key=_key(case)).first()


@transaction.atomic
def request_job(case: Case) -> None:
    """Queue the work, in place of any attempt that failed."""
    Job.objects.filter(key=_key(case), state=Job.State.FAILED).delete()
    if job_of(case):
        return
    work_out.enqueue(
        key=_key(case),
        tenant=case.result.run.study.folder.hex,
        group=_group(case.result.run.study),
        priority=BEFORE_RUNS,
        result_id=case.result.pk,
        recording_id=case.recording.pk,
    )


@task()
def work_out(result_id: int, recording_id: int) -> dict[str, str]:
    from speechlab.dashboards.explanation.working import render_working, repeat

    result = Result.objects.filter(pk=result_id).first()
    if not result or not (recording := Recording.objects.filter(pk=recording_id).first()):
        raise GiveUp("the run or the recording has been deleted")
    case = Case.find(result, recording)
    try:
        explanation = repeat(case, *case.planned_unit())
    except RecognizerError as error:
        raise GiveUp(error) from error
    test = explanation.test
    audio = b64encode(to_wav(test.clip.samples[test.lead_in :])).decode()
    return {"html": render_working(case, explanation, own_audio=True), "audio": audio}


@receiver(events.erasing)
def _forget(study: Study, **_: Any) -> None:
    """A job that is under way loses its row too, and so has nowhere to leave its outcome."""
    Job.objects.filter(group=_group(study)).delete()
