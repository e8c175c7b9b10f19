"""Workers are shared fairly between tenants and groups, and small work does not wait for long jobs."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from speechlab.jobs import standby
from speechlab.jobs.models import Job, Queue
from speechlab.jobs.scheduling import backlogs
from tests.support import tasks

pytestmark = pytest.mark.django_db


def queue(group, *, tenant="", jobs=20, priority=0):
    due = timezone.now() - timedelta(seconds=5)
    tasks.act.enqueue_many([{}] * jobs, tenant=tenant, group=group, priority=priority, due=due)


def serve(turns, **seconds):
    """Play one worker, whose jobs last a second unless their group is named. Return each group's seconds."""
    served = Counter()
    for _ in range(turns):
        first, now = backlogs([Queue.EVALUATION])[0], timezone.now()
        took = timedelta(seconds=seconds.get(first.group, 1))
        Job.objects.update(started=F("started") - took, finished=F("finished") - took)
        Job.objects.filter(pk=first.first_id).update(state="done", started=now - took, finished=now)
        served[first.group] += took.seconds
    return served


def test_a_late_run_goes_next_and_then_shares():
    queue("large", tenant="a")
    serve(4)
    queue("late", tenant="a")
    assert serve(3) == {"late": 3}
    assert serve(9) == {"late": 5, "large": 4}


def test_time_is_shared_and_not_turns():
    queue("long jobs")
    queue("short jobs")
    assert serve(12, **{"long jobs": 5}) == {"long jobs": 10, "short jobs": 10}


def test_a_study_gains_nothing_by_starting_many_runs():
    for run in "123":
        queue(run, tenant="many")
    queue("only", tenant="one")
    assert serve(12) == {"1": 2, "2": 2, "3": 2, "only": 6}


def test_unasked_work_gets_less_but_never_starves():
    queue("unasked", tenant="a", priority=2)
    queue("asked", tenant="a")
    served = serve(20)
    assert 0 < served["unasked"] <= served["asked"] / 4


def test_only_small_asked_for_work_that_nobody_is_doing_gets_an_extra_process():
    queue("grown")
    serve(11)
    for group, priority in (("running", 0), ("small", 0), ("unasked", 1)):
        queue(group, priority=priority)
    assert not standby.overdue(Queue.EVALUATION, 1), "a worker is free"
    Job.objects.filter(pk=Job.objects.filter(group="running").first().pk).update(state="running")
    waiting = standby.overdue(Queue.EVALUATION, 1)
    (chosen,) = (backlog for backlog in waiting if standby.deserves_extra(backlog, 1))
    assert (len(waiting), chosen.group) == (4, "small")
    assert not standby.deserves_extra(chosen, 1, [chosen])
