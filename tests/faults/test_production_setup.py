"""Faults with PostgreSQL, Redis, S3, and Celery workers that share no folder with the web server."""

import json
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from celery import Celery

from tests.faults.scene import ENVIRONMENT, Scene
from tests.support.instance import Instance, wait_until
from tests.support.production import production
from tests.support.services import PgBouncer
from tests.support.studies import clip
from tests.support.uploader import enrol


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with production(tmp_path_factory.mktemp("production"), **ENVIRONMENT) as made:
        made.scene = Scene(made.web)
        yield made
        made.scene.check_files()


def test_hosts_share_only_the_services(site):
    site.scene.upload()
    site.scene.check_takes()
    assert not [path for host in site.hosts for path in host.data.glob("files/**/*")]
    assert clip("0") in [
        each.get()["Body"].read() for each in site.s3.bucket.objects.all() if each.size == len(clip("0"))
    ]
    assert json.load(urllib.request.urlopen(f"{site.web.url}/health")) == {"database": True, "workers": True}


def test_a_class_uploading_at_once_meets_no_deadlock(site):
    def send(uploader):
        ids = [uuid.uuid4() for _ in range(4)]
        site.scene.acknowledged.extend(ids)
        return {uploader.attempt(take_id, "3", clip(take=take)) for take, take_id in enumerate(ids)}

    with ThreadPoolExecutor(30) as pool:
        assert set().union(*pool.map(send, enrol(site.web, 30))) == {201}
    site.scene.check_takes()
    assert not [host for host in site.hosts if "deadlock" in host.output()]
    # 24 for the web host, and a few for the workers and supervisors.
    assert site.scene.one("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") <= 36


def test_an_audit_and_a_backup_work_through_pgbouncer(site, tmp_path):
    with PgBouncer(site.postgresql) as pooler:
        host = Instance(tmp_path, **site.web.environment | {"DATABASE_URL": pooler.url})
        assert json.loads(host.manage("audit", "--json").stdout)["checked"] >= 400
        host.manage("backup", tmp_path / "backup.zip")


def test_small_work_passes_long_jobs(site, tmp_path):
    site.scene.check_small_work_passes_long_jobs(tmp_path)


def test_a_killed_celery_process(site):
    with site.scene.run_under_way() as worker:
        worker.kill()


def test_redis_flushed_and_restarted(site):
    with site.scene.run_under_way():
        redis.Redis.from_url(site.redis.url).flushall()
        site.redis.stop()
        site.scene.upload()
        site.redis.start()


def test_postgresql_restarted(site):
    with site.scene.run_under_way():
        site.postgresql.stop()
        with pytest.raises(urllib.request.HTTPError, match="503"):
            urllib.request.urlopen(f"{site.web.url}/health")
        site.postgresql.start()


def test_surplus_messages_run_no_job_twice(site):
    with site.scene.run_under_way(), Celery(broker=site.redis.url, set_as_current=False) as sender:
        for (queue,) in site.web.query("SELECT queue FROM jobs_job"):
            sender.send_task("speechlab.work", [queue], queue=queue)
    wait_until(lambda: not redis.Redis.from_url(site.redis.url).llen("evaluation"))
    last_run = "(SELECT 'run-' || max(id) FROM experiments_run)"
    assert site.scene.one(f'SELECT max(claims) FROM jobs_job WHERE "group" = {last_run}') == 1
