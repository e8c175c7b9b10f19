"""Claims a job, runs it and records the outcome. Every kind of worker calls `execute`."""

import logging
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from speechlab.common.outages import is_outage
from speechlab.jobs.models import Job
from speechlab.jobs.queueing import GiveUp, Task

logger = logging.getLogger(__name__)

MAX_FAULTS = 3
MAX_CLAIMS = 200
"""Bounds the attempts that end through no fault of the job's: about a quarter of an hour of them."""
RETRY_AFTER = timedelta(seconds=1)
OUTAGE_RETRY_AFTER = timedelta(seconds=5)
PERSISTENT_RETRY_AFTER = timedelta(minutes=1)
"""The pause between the attempts of a persistent job, once another would have failed."""


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def due_jobs(queues: Sequence[str], group: str = "") -> QuerySet[Job]:
    jobs = Job.objects.filter(state=Job.State.QUEUED, queue__in=queues, due__lte=timezone.now())
    return jobs.filter(group=group) if group else jobs


def execute(job_id: int) -> bool:
    """Run the job unless it is someone else's, finished or not yet due. Returns whether it ran."""
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, due__lte=timezone.now()).first()
    if job is None or not _as_read(job).update(
        state=Job.State.RUNNING,
        claims=F("claims") + 1,
        worker=worker_name(os.getpid()),
        started=timezone.now(),
        lease_until=_lease(),
    ):
        return False
    job.state, job.claims = Job.State.RUNNING, job.claims + 1
    try:
        with _renewing(job):
            result = import_string(job.task)(**job.arguments)
        _as_read(job).update(state=Job.State.DONE, result=result, error="", finished=timezone.now())
    except GiveUp as error:
        release(job, str(error), faults=MAX_FAULTS)
    except Exception as error:
        logger.exception("Job %s did not finish", job)
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        release(job, f"{type(error).__name__}: {error}", faults=0 if is_outage(error) else 1)
    return True


def release(job: Job, cause: str, *, faults: int = 1, wait: bool = True) -> None:
    """End a running job's attempt: queue it again, or fail it if it has had its attempts."""
    now, total, task = timezone.now(), job.faults + faults, _task_of(job)
    attempts_remain = total < MAX_FAULTS and job.claims < MAX_CLAIMS
    with transaction.atomic():
        if attempts_remain or (task and task.persistent):
            pause = RETRY_AFTER if faults else OUTAGE_RETRY_AFTER
            due = now + (pause * wait if attempts_remain else PERSISTENT_RETRY_AFTER)
            _as_read(job).update(state=Job.State.QUEUED, faults=total, error=cause, due=due)
            return
        failed = _as_read(job).update(state=Job.State.FAILED, faults=total, error=cause, finished=now)
        if failed and task and task.on_failure:
            task.on_failure(cause, **job.arguments)


def release_jobs_of(pid: int, cause: str, *, faults: int) -> None:
    """Free what a dead process on this host held, without waiting for its lease to expire."""
    for job in Job.objects.filter(state=Job.State.RUNNING, worker=worker_name(pid)):
        release(job, cause, faults=faults, wait=False)


def retry(jobs: QuerySet[Job]) -> int:
    return jobs.filter(state=Job.State.FAILED).update(
        state=Job.State.QUEUED, faults=0, claims=0, due=timezone.now(), finished=None
    )


def _task_of(job: Job) -> Task | None:
    try:
        return import_string(job.task)
    except ImportError:
        return None


def _as_read(job: Job) -> QuerySet[Job]:
    """The job's row, provided that nobody has moved it on since it was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, claims=job.claims)


def _lease() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.JOB_LEASE_SECONDS / 4):
            with suppress(Error):  # the next renewal tries again
                _as_read(job).update(lease_until=_lease())
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
