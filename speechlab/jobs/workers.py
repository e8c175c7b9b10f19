"""The worker processes of one host, and the sweeper that looks after the queue."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from speechlab.jobs.execution import due_jobs, execute, release, worker_name
from speechlab.jobs.models import Heartbeat, Job, Queue
from speechlab.jobs.processes import Children

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
IDLE_POLL_SECONDS = 0.3
HEARTBEAT_SECONDS = 5
KEEP_FINISHED = timedelta(days=1)
NICENESS = {Queue.UPLOADS.value: 5, Queue.EVALUATION.value: 15}
"""On a busy host, pages and storing uploads come first, then preprocessing, then runs."""


def work_once(queues: Sequence[str] = Queue.values, group: str = "") -> bool:
    """Run the most urgent due job in this process. Returns whether there was one."""
    while job_id := due_jobs(queues, group).values_list("pk", flat=True).first():
        if execute(job_id):
            return True
    return False


def release_expired() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now()):
        release(job, f"Its worker, {job.worker}, stopped answering.", wait=False)


def supervise(
    processes: dict[str, int], others: Sequence[Callable[[], object]], until: Callable[[], bool]
) -> None:
    """Run so many workers for each queue, and any other children, until told to stop or interrupted."""
    name = worker_name(os.getpid())
    processes = {queue: count for queue, count in processes.items() if count}
    kind = "Celery" if settings.REDIS_URL else "embedded"
    description = ", ".join(f"{count} {kind} for {queue}" for queue, count in processes.items())
    copies = {queue: 1 if settings.REDIS_URL else count for queue, count in processes.items()}
    workers = [
        partial(_serve, queue, processes[queue], name) for queue in copies for _ in range(copies[queue])
    ]
    send_due = _sender()
    next_beat = 0.0
    try:
        with Children([*others, *workers]) as children:
            while not until():
                children.revive()
                with _surviving_outages():
                    release_expired()
                    if time.monotonic() > next_beat:
                        _beat(name, description)
                        next_beat = time.monotonic() + HEARTBEAT_SECONDS
                    send_due()
                time.sleep(IDLE_POLL_SECONDS)
    finally:
        with suppress(Error):
            Heartbeat.objects.filter(name=name).delete()


def finish_group(group: str, progress: Callable[[], object] = lambda: None) -> list[Job]:
    """Work on a group's jobs, beside any other workers, until none is left. Returns those that failed."""
    jobs = Job.objects.filter(group=group)
    with Children([partial(_poll, Queue.values, group)] * settings.WORKERS) as children:
        while jobs.filter(state__in=Job.UNFINISHED).exists():
            children.revive()
            release_expired()
            progress()
            if settings.WORKERS or not work_once(group=group):
                time.sleep(POLL_SECONDS)
    progress()
    return list(jobs.filter(state=Job.State.FAILED))


def _serve(queue: str, processes: int, name: str) -> None:
    os.nice(NICENESS[queue])
    if settings.REDIS_URL:
        from speechlab.jobs.broker import work

        work(queue, processes, f"{queue}@{name}")
    else:
        _poll([queue])


def _poll(queues: Sequence[str], group: str = "") -> None:
    idle = 0.0
    while True:
        with _surviving_outages():
            idle = 0 if work_once(queues, group) else min(idle + POLL_SECONDS / 5, IDLE_POLL_SECONDS)
            time.sleep(idle)


def _sender() -> Callable[[], None]:
    if not settings.REDIS_URL:
        return lambda: None
    from speechlab.jobs import broker

    return partial(broker.top_up, broker.connect())


def _beat(name: str, description: str) -> None:
    now = timezone.now()
    if description:
        Heartbeat.objects.update_or_create(name=name, defaults={"description": description, "seen": now})
    Heartbeat.objects.filter(seen__lt=now - KEEP_FINISHED).delete()
    Job.objects.filter(state=Job.State.DONE, finished__lt=now - KEEP_FINISHED).delete()


@contextmanager
def _surviving_outages() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("Waiting for a service to come back: %s: %s", type(error).__name__, error)
        connection.close()
        time.sleep(1)
