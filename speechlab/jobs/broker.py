"""Delivery through Celery on Redis.

A message only wakes a worker, which then takes the job whose turn it is. So the order is decided when a
worker is free, not when a message is sent, and a lost or repeated message does no harm.
"""

import logging

import redis
from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

WAKE_UP = "speechlab.work"
"""The name of the only Celery task."""
MAX_MESSAGES = 32
"""The most that are sent to a queue at a time. The sweeper sends more as they are used."""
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


def wake_workers(queue: str, jobs: int) -> None:
    try:
        for _ in range(min(jobs, MAX_MESSAGES)):
            app.send_task(WAKE_UP, (str(queue),), queue=str(queue), ignore_result=True)
    except (OperationalError, redis.RedisError) as error:
        logger.warning("Redis cannot be reached; jobs wait in the database: %s", error)


def connect() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **TIMEOUTS)
