"""Workers that Celery wakes, and the sweep that keeps their messages coming."""

import redis
from django.db import close_old_connections

from speechlab.jobs.broker import MAX_MESSAGES, WAKE_UP, app, wake_workers
from speechlab.jobs.execution import due_jobs
from speechlab.jobs.models import Queue
from speechlab.jobs.workers import work_once


@app.task(name=WAKE_UP)
def take_job(queue: str) -> None:
    close_old_connections()
    work_once([queue])


def top_up(client: redis.Redis) -> None:
    """Keep a message waiting for each due job, which also replaces any that were lost."""
    for queue in Queue.values:
        if due := due_jobs([queue])[:MAX_MESSAGES].count():
            wake_workers(queue, due - client.llen(queue))


def work(queue: str, processes: int, name: str) -> None:
    """Become a Celery worker."""
    app.worker_main(
        [
            *("--quiet", "worker", f"--queues={queue}", f"--concurrency={processes}", f"--hostname={name}"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]
    )
