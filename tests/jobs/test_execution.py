from datetime import timedelta

import pytest
from django.utils import timezone

from speechlab.jobs import execution
from speechlab.jobs.models import Job
from speechlab.jobs.workers import finish_job, release_expired, work_once
from tests.support import tasks
from tests.support.studies import work

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _forget():
    tasks.calls.clear()
    tasks.failures.clear()


def test_a_job_delivered_twice_runs_once():
    job_id = tasks.act.enqueue()
    assert [execution.execute(job_id), execution.execute(job_id)] == [True, False]
    job = Job.objects.get()
    assert (job.state, job.result, tasks.calls) == ("done", {"acted": "well"}, ["well"])


def test_a_failing_job_stops_after_its_attempts_and_can_be_retried():
    tasks.act.enqueue(how="badly")
    work(allow_errors=True)
    job = Job.objects.get()
    assert (job.state, len(tasks.calls)) == ("failed", execution.MAX_FAULTS)
    assert tasks.failures == [("ValueError: no good", {"how": "badly"})]
    Job.objects.update(arguments={})
    execution.retry(Job.objects.all())
    work()
    assert Job.objects.get().state == "done"


def test_giving_up_takes_one_attempt():
    tasks.act.enqueue(how="hopelessly")
    work(allow_errors=True)
    assert (Job.objects.get().error, len(tasks.calls)) == ("It cannot be done.", 1)


def test_a_persistent_job_is_never_given_up_and_the_status_page_shows_it(admin_client):
    tasks.insist.enqueue(how="badly")
    Job.objects.update(claims=execution.MAX_CLAIMS)
    for _ in range(execution.MAX_FAULTS + 1):
        Job.objects.update(due=timezone.now())
        assert work_once()
    assert not work_once()
    assert "ValueError: no good" in admin_client.get("/status/").text
    Job.objects.update(arguments={})
    work()
    assert Job.objects.get().state == "done"


@pytest.mark.parametrize("how", ["without space", "without a bucket"])
def test_an_outage_costs_no_attempt(how):
    tasks.act.enqueue(how=how)
    for _ in range(execution.MAX_FAULTS + 1):
        Job.objects.update(due=timezone.now())
        assert work_once()
    assert Job.objects.values_list("state", "faults").get() == ("queued", 0)


def test_an_expired_lease_frees_the_job_and_its_first_worker_loses_its_say():
    tasks.act.enqueue()
    Job.objects.update(state="running", claims=1, lease_until=timezone.now() + timedelta(seconds=9))
    as_the_first_worker_has_it = Job.objects.get()
    release_expired()
    assert not work_once()
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    release_expired()
    assert work_once()
    execution.release(as_the_first_worker_has_it, "too late")
    assert Job.objects.values_list("state", "error").get() == ("done", "")


def test_whoever_waits_for_a_job_takes_it_over_from_a_dead_worker():
    job_id = tasks.act.enqueue()
    Job.objects.update(state="running", claims=1, lease_until=timezone.now() + timedelta(seconds=0.2))
    finish_job(job_id)
    assert (Job.objects.get().state, tasks.calls) == ("done", ["well"])


def test_nobody_waits_out_an_outage_for_a_job():
    finish_job(tasks.insist.enqueue(how="without a bucket"))
    assert (Job.objects.get().state, len(tasks.calls)) == ("queued", 1)


def test_a_burst_under_one_key_makes_one_job_that_is_not_put_off_for_ever():
    first = Job.objects.get(pk=tasks.act.enqueue(key="k", delay=5))
    tasks.act.enqueue(key="k", delay=5)
    assert Job.objects.get().due > first.due
    assert not work_once()
    Job.objects.update(created=timezone.now() - timedelta(minutes=2), due=timezone.now())
    tasks.act.enqueue(key="k", delay=5)
    assert work_once()


def test_urgent_jobs_go_first():
    tasks.act.enqueue(how="later", priority=1)
    tasks.act.enqueue(how="now")
    work()
    assert tasks.calls == ["now", "later"]


def test_a_job_can_be_joined_without_being_postponed(db):
    first = Job.objects.get(pk=tasks.act.enqueue(key="k", delay=5))
    assert tasks.act.enqueue(key="k", delay=50, postpone=False) == first.pk
    assert Job.objects.get().due == first.due
