"""Delivery through Celery on Redis. A lost or repeated message does no harm: the row decides."""

import logging
from collections.abc import Sequence
from datetime import timedelta

import redis
from celery import Celery
from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from kombu.exceptions import OperationalError

from speechlab.jobs.execution import due_jobs, execute
from speechlab.jobs.models import Job, Queue

logger = logging.getLogger(__name__)

BACKLOG = 32
"""Messages kept waiting in each queue. The rest stay rows, so that urgent jobs can pass them."""
PRESUMED_LOST = timedelta(seconds=5)
TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}

app = Celery("speechlab", broker=settings.REDIS_URL)
app.conf.update(
    accept_content=["json"],
    task_ignore_result=True,
    task_publish_retry=False,
    # With late acknowledgement and no prefetch, no message waits behind a busy process.
    task_acks_late=True,
    task_reject_on_worker_lost=True,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_prefetch_count_reduction=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={**TIMEOUTS, "max_retries": 0},
)


@app.task(name="speechlab.execute")
def deliver(job_id: int) -> None:
    close_old_connections()
    execute(job_id)


def publish(jobs: Sequence[Job]) -> None:
    try:
        for job in jobs:
            deliver.apply_async((job.pk,), queue=job.queue)
            Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(sent=timezone.now())
    except (OperationalError, redis.RedisError) as error:
        logger.warning("Redis cannot be reached; jobs wait in the database: %s", error)


def connect() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **TIMEOUTS)


def top_up(client: redis.Redis) -> None:
    """Send due jobs. When a queue is empty, a job that was sent but never claimed was lost."""
    for queue in Queue.values:
        waiting: int = client.llen(queue)
        due = due_jobs([queue]).only("queue")
        unsent = due.filter(sent=None) if waiting else due.exclude(sent__gt=timezone.now() - PRESUMED_LOST)
        if jobs := list(unsent[: max(BACKLOG - waiting, 0)]):
            publish(jobs)


def work(queue: str, processes: int, name: str) -> None:
    """Become a Celery worker."""
    app.worker_main(
        [
            *("--quiet", "worker", f"--queues={queue}", f"--concurrency={processes}", f"--hostname={name}"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]
    )
