"""Declaring tasks and putting jobs in the queue."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from speechlab.common.prepared import prepared
from speechlab.jobs.models import Job, Queue

LONGEST_POSTPONEMENT = timedelta(seconds=60)


class GiveUp(Exception):
    """Raised by a task when another attempt cannot help. The message is shown to people."""


@dataclass(frozen=True)
class Task:
    """A function of JSON arguments that is safe to run twice, even at once."""

    function: Callable[..., Any]
    queue: Queue
    on_failure: Callable[..., None] | None = None
    """Called with the cause and the task's arguments when a job has failed for good."""
    persistent: bool = False
    """Whether its jobs are tried for ever, for work that must not stay undone, such as deleting files."""

    def __call__(self, **arguments: Any) -> Any:
        return self.function(**arguments)

    def enqueue(
        self,
        *,
        tenant: str = "",
        group: str = "",
        key: str = "",
        delay: float = 0,
        postpone: bool = True,
        priority: int = 0,
        **arguments: Any,
    ) -> int:
        """Add a job as part of the current transaction, and return its id.

        Workers are shared equally between tenants, such as studies, and then between the groups of each,
        such as runs.

        If a job with the same `key` is still queued, it stands in for this one, so that a burst of changes
        leads to one job. With `postpone`, its delay starts again, for up to `LONGEST_POSTPONEMENT`.
        """
        now = timezone.now()
        due = now + timedelta(seconds=delay)
        with transaction.atomic(savepoint=False):
            if key and (waiting := _lock_queued(key)):
                pk, created = waiting[0]
                if delay and postpone and now - created < LONGEST_POSTPONEMENT:
                    Job.objects.filter(pk=pk).update(due=due)
                return pk
            fields = {"tenant": tenant, "group": group, "key": key, "priority": priority, "due": due}
            return self.enqueue_many([arguments], **fields)[0].pk

    def enqueue_many(self, calls: Iterable[dict[str, Any]], **fields: Any) -> list[Job]:
        name = f"{self.function.__module__}.{self.function.__name__}"
        jobs = Job.objects.bulk_create(Job(task=name, arguments=c, queue=self.queue, **fields) for c in calls)
        if settings.REDIS_URL and jobs and jobs[0].due <= timezone.now():
            from speechlab.jobs.broker import wake_workers

            transaction.on_commit(partial(wake_workers, self.queue, len(jobs)))
        return jobs


@prepared
def _lock_queued(key: str) -> QuerySet[Job, tuple[int, datetime]]:
    """Find a queued job with this key, and keep workers from claiming it until the transaction commits.

    A race can leave two jobs with one key, and locking both could deadlock.
    """
    queued = Job.objects.select_for_update().filter(key=key, state=Job.State.QUEUED)
    return queued.order_by("pk").values_list("pk", "created")[:1]


def task(
    queue: Queue = Queue.EVALUATION,
    *,
    on_failure: Callable[..., None] | None = None,
    persistent: bool = False,
) -> Callable[[Callable[..., Any]], Task]:
    """Make a module-level function a `Task`."""
    return lambda function: Task(function, queue, on_failure, persistent)
