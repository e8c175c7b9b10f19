"""Workers that find their jobs in the database."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from speechlab.common.prepared import prepared
from speechlab.jobs.execution import execute, release
from speechlab.jobs.models import Job, Queue
from speechlab.jobs.processes import Children
from speechlab.jobs.scheduling import backlogs

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
PROGRESS_SECONDS = 0.5
IDLE_POLL_SECONDS = 0.3


def work_once(queues: Sequence[str] = Queue.values, group: str = "") -> bool:
    """Run the job whose turn it is, in this process. Return whether there was one."""
    while waiting := backlogs(queues, group):
        if execute(waiting[0].first_id):
            return True
    return False


def work_for_ever(queues: Sequence[str], group: str = "") -> None:
    idle = 0.0
    while True:
        with surviving_outages():
            idle = 0 if work_once(queues, group) else min(idle + POLL_SECONDS / 5, IDLE_POLL_SECONDS)
            time.sleep(idle)


def finish_job(job_id: int) -> None:
    """Run a job in this process or, if a worker was quicker to claim it, wait for that attempt to end."""
    while not execute(job_id) and Job.objects.filter(pk=job_id, state=Job.State.RUNNING).exists():
        time.sleep(POLL_SECONDS)
        release_expired()


def finish_group(group: str, progress: Callable[[], object], warm_up: Callable[[], object]) -> list[Job]:
    """Work on a group's jobs, beside any other workers, until none is left. Return those that failed.

    A group begins with one job. While a child does that, this process calls `warm_up` for all the workers.
    """
    if settings.WORKERS:
        with Children([partial(work_once, group=group)]) as first:
            warm_up()
            first.join()
    next_look = 0.0
    with Children([partial(work_for_ever, Queue.values, group)] * settings.WORKERS) as children:
        while _unfinished(group):
            if time.monotonic() >= next_look:
                children.revive()
                release_expired()
                progress()
                next_look = time.monotonic() + PROGRESS_SECONDS
            if settings.WORKERS or not work_once(group=group):
                time.sleep(POLL_SECONDS / 5)
    progress()
    return list(Job.objects.filter(group=group, state=Job.State.FAILED))


@prepared
def _unfinished(group: str) -> QuerySet[Job, int]:
    return Job.objects.filter(group=group, state__in=Job.UNFINISHED).values_list("pk", flat=True)[:1]


def release_expired() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now()):
        release(job, f"Its worker, {job.worker}, stopped answering.", wait=False)


@contextmanager
def surviving_outages() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("Waiting for a service to come back: %s: %s", type(error).__name__, error)
        connection.close()
        time.sleep(1)
