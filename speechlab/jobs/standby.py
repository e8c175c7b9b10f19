"""Lends extra processes to small pieces of work while every worker is busy with a long job.

A fair order alone would leave a run of one second waiting until some job of a minute had ended.
"""

import multiprocessing
import time
from collections.abc import Callable, Collection
from datetime import timedelta
from itertools import accumulate
from multiprocessing.process import BaseProcess

from django.db import connections
from django.db.models import F
from django.utils import timezone

from speechlab.jobs.execution import execute, release_jobs_of
from speechlab.jobs.models import Job
from speechlab.jobs.scheduling import Backlog, backlogs
from speechlab.jobs.workers import work_once

MAX_EXTRA_PROCESSES = 4
PATIENCE = timedelta(seconds=0.3)
SMALL_PER_WORKER = timedelta(seconds=10)
"""A group is small until it has had this much time for each worker. A larger one can afford to wait."""
TURN_SECONDS = 2
"""After this long an extra process takes no further job, so that its place is offered again."""


class Standby:
    """Forks an extra process for each small group that no worker is serving."""

    def __init__(self, queue: str, workers: int, warm_up: Callable[[], object]) -> None:
        self._queue, self._workers, self._warm_up = queue, workers, warm_up
        self._warm = False
        self._extras: dict[BaseProcess, Backlog] = {}

    def step(self) -> None:
        """Bury the processes that have ended, and start those that are needed now."""
        for process in [process for process in self._extras if not process.is_alive()]:
            del self._extras[process]
            if process.exitcode and process.pid:
                release_jobs_of(process.pid, f"Its process died with status {process.exitcode}.", faults=1)
        waiting = overdue(self._queue, self._workers)
        if waiting and not self._warm:
            self._warm = True
            self._warm_up()  # once, so that every fork starts with the slow imports done
            return
        for backlog in waiting:
            free = len(self._extras) < MAX_EXTRA_PROCESSES
            if free and deserves_extra(backlog, self._workers, self._extras.values()):
                connections.close_all()  # a connection must not cross a fork
                process = multiprocessing.get_context("fork").Process(target=self._take_turn, args=(backlog,))
                process.start()
                self._extras[process] = backlog

    def _take_turn(self, backlog: Backlog) -> None:
        deadline = time.monotonic() + TURN_SECONDS
        execute(backlog.first_id)
        while backlog.group and time.monotonic() < deadline:
            if not work_once([self._queue], backlog.group):
                break
        connections.close_all()


def overdue(queue: str, workers: int) -> list[Backlog]:
    """Return the backlogs that are kept waiting because every worker is busy."""
    if Job.objects.filter(state=Job.State.RUNNING, queue=queue).count() < workers:
        return []
    return [backlog for backlog in backlogs([queue]) if backlog.oldest_due < timezone.now() - PATIENCE]


def deserves_extra(backlog: Backlog, workers: int, served: Collection[Backlog] = ()) -> bool:
    """Return whether someone asked for this work, nobody is doing it, and it has been small so far."""
    if backlog.priority > 0 or any(_same_work(backlog, other) for other in served):
        return False
    same = {"group": backlog.group} if backlog.group else {"group": "", "task": backlog.task}
    if Job.objects.filter(state=Job.State.RUNNING, **same).exists():
        return False
    if not backlog.group:
        return True
    done = Job.objects.filter(state=Job.State.DONE, started__isnull=False, **same)
    durations = done.values_list(F("finished") - F("started"), flat=True)
    return all(total < SMALL_PER_WORKER * workers for total in accumulate(durations))


def _same_work(one: Backlog, other: Backlog) -> bool:
    return (one.group or one.task) == (other.group or other.task)
