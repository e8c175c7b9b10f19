"""Chooses the next job, so that workers are shared fairly between tenants and between each one's groups.

Whoever has had the least of the workers' time lately goes next. Nothing is kept in memory, so every worker
on every host makes the same choice from the rows alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, Q
from django.utils import timezone

from speechlab.jobs.execution import due_jobs
from speechlab.jobs.models import Job

USAGE_WINDOW = timedelta(seconds=60)
BASE_SECONDS = 1.0
"""Added to each group's usage, so that priority also orders the groups that have used nothing."""


@dataclass(frozen=True)
class Backlog:
    """The due jobs of one task in one group."""

    tenant: str
    group: str
    task: str
    priority: int
    first_id: int
    oldest_due: datetime


def backlogs(queues: Sequence[str], group: str = "") -> list[Backlog]:
    """Return what is waiting, in the order in which it should be served."""
    rows = due_jobs(queues, group).values_list("tenant", "group", "task", "priority")
    waiting = [Backlog(*row) for row in rows.annotate(Min("id"), Min("due"))]
    if len(waiting) < 2:
        return waiting
    usage = _recent_usage(queues)

    def turn(backlog: Backlog) -> tuple[float, float, int]:
        of_tenant, of_group = (usage[key] for key in _accounts(backlog.tenant, backlog.group, backlog.task))
        return of_tenant, (of_group + BASE_SECONDS) * 2.0**backlog.priority, backlog.first_id

    return sorted(waiting, key=turn)


def _accounts(tenant: str, group: str, task: str) -> tuple[tuple[str, str], tuple[str, str]]:
    """Return the two keys under which a job's time counts. Jobs with no group count with their task's."""
    return ("tenant", tenant or group or task), (f"group of {tenant}", group or task)


def _recent_usage(queues: Sequence[str]) -> dict[tuple[str, str], float]:
    """Return the seconds of work that each tenant and each group has had within `USAGE_WINDOW`."""
    now = timezone.now()
    since = now - USAGE_WINDOW
    recent = Job.objects.filter(Q(state=Job.State.RUNNING) | Q(state=Job.State.DONE, finished__gt=since))
    rows = recent.filter(queue__in=queues).values_list("tenant", "group", "task", "started", "finished")
    usage: dict[tuple[str, str], float] = defaultdict(float)
    for tenant, group, task, started, finished in rows:
        for key in _accounts(tenant, group, task):
            usage[key] += ((finished or now) - max(started or since, since)).total_seconds()
    return usage
