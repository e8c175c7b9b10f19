"""Keeps the worker processes of one host running, and sweeps the queue."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

import psutil
from django.conf import settings
from django.db import Error
from django.utils import timezone

from speechlab.jobs.execution import release_jobs_of, worker_name
from speechlab.jobs.models import Heartbeat, Job, Queue
from speechlab.jobs.processes import STOPPED, Children
from speechlab.jobs.standby import Standby
from speechlab.jobs.workers import IDLE_POLL_SECONDS, release_expired, surviving_outages, work_for_ever

HEARTBEAT_SECONDS = 5
KEEP_FINISHED = timedelta(days=1)
NICENESS = {Queue.UPLOADS.value: 5, Queue.EVALUATION.value: 15}
"""On a busy host, pages and storing uploads come first, then preprocessing, then runs."""
STANDBY_NICENESS = 10


def supervise(
    processes: dict[str, int],
    others: Sequence[Callable[[], object]],
    until: Callable[[], bool],
    warm_up: Callable[[], object],
) -> None:
    """Run so many workers for each queue, and any other children, until told to stop or interrupted.

    `warm_up` loads what evaluation jobs need, for the standby process that forks extra workers.
    """
    name = worker_name(os.getpid())
    processes = {queue: count for queue, count in processes.items() if count}
    kind = "Celery" if settings.REDIS_URL else "embedded"
    description = ", ".join(f"{count} {kind} for {queue}" for queue, count in processes.items())
    copies = {queue: 1 if settings.REDIS_URL else count for queue, count in processes.items()}
    workers = [
        partial(_serve, queue, processes[queue], name) for queue in copies for _ in range(copies[queue])
    ]
    if evaluators := processes.get(Queue.EVALUATION):
        workers.append(partial(_stand_by, Standby(Queue.EVALUATION, evaluators, warm_up)))
    send_due = _sender()
    next_beat = 0.0
    try:
        with _with_descendants([*others, *workers]) as children:
            while not until():
                children.revive()
                with surviving_outages():
                    release_expired()
                    if time.monotonic() > next_beat:
                        _beat(name, description)
                        next_beat = time.monotonic() + HEARTBEAT_SECONDS
                    send_due()
                time.sleep(IDLE_POLL_SECONDS)
    finally:
        with suppress(Error):
            Heartbeat.objects.filter(name=name).delete()


@contextmanager
def _with_descendants(functions: Sequence[Callable[[], object]]) -> Iterator[Children]:
    """Run children, and at the end also free the jobs of what they have forked, such as Celery's pool."""
    descendants = []
    try:
        with Children(functions) as children:
            try:
                yield children
            finally:
                descendants = psutil.Process().children(recursive=True)
    finally:
        with suppress(Error):  # then the leases free the jobs
            for process in descendants:
                release_jobs_of(process.pid, STOPPED, faults=0)


def _serve(queue: str, processes: int, name: str) -> None:
    os.nice(NICENESS[queue])
    if settings.REDIS_URL:
        from speechlab.jobs.celery_workers import work

        work(queue, processes, f"{queue}@{name}")
    else:
        work_for_ever([queue])


def _stand_by(standby: Standby) -> None:
    os.nice(STANDBY_NICENESS)
    while True:
        with surviving_outages():
            standby.step()
            time.sleep(IDLE_POLL_SECONDS)


def _sender() -> Callable[[], None]:
    if not settings.REDIS_URL:
        return lambda: None
    from speechlab.jobs import broker, celery_workers

    return partial(celery_workers.top_up, broker.connect())


def _beat(name: str, description: str) -> None:
    now = timezone.now()
    if description:
        Heartbeat.objects.update_or_create(name=name, defaults={"description": description, "seen": now})
    Heartbeat.objects.filter(seen__lt=now - KEEP_FINISHED).delete()
    Job.objects.filter(state=Job.State.DONE, finished__lt=now - KEEP_FINISHED).delete()
