"""Faults in one `serve` with SQLite and embedded workers."""

import errno
import os
import signal
import subprocess
import urllib.request
import uuid

import psutil
import pytest

from speechlab.jobs.execution import MAX_FAULTS
from tests.faults.scene import ENVIRONMENT, Scene
from tests.support.instance import Instance, wait_until
from tests.support.needs import need
from tests.support.studies import clip


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    instance = Instance(tmp_path_factory.mktemp("default"), **ENVIRONMENT)
    made = Scene(instance)
    instance.start()
    yield made
    instance.stop()
    made.check_files()


def test_small_work_passes_long_jobs(scene, tmp_path):
    scene.check_small_work_passes_long_jobs(tmp_path)


def test_a_killed_worker(scene):
    with scene.run_under_way() as worker:
        worker.kill()
    assert "ended with status -9" in scene.instance.output()


def test_the_web_server_killed_in_the_middle_of_an_upload(scene):
    scene.upload()
    half_sent = scene.uploader.begin(take_id := uuid.uuid4(), "3", clip(), share=0.5)
    (server,) = {child.parent() for child in scene.instance.children()} - {
        psutil.Process(scene.instance.process.pid)
    }
    os.killpg(server.pid, signal.SIGKILL)
    with pytest.raises(OSError):
        half_sent.getresponse()
    scene.upload(take_id)
    scene.check_takes()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_serve_killed_or_interrupted_leaves_no_process_and_resumes(scene, how):
    with scene.run_under_way():
        scene.instance.stop(how)
        assert scene.one("SELECT count(*) FROM experiments_run WHERE status = 'running'")
        scene.instance.start()


def test_a_job_that_crashes_its_process_fails_alone(scene, tmp_path):
    tally = tmp_path / "attempts"
    scene.instance.python(f"from tests.support.tasks import crash; crash.enqueue(tally={str(tally)!r})")
    with scene.run_under_way():
        pass
    cause = wait_until(lambda: scene.one("SELECT error FROM jobs_job WHERE state = 'failed'"))
    assert (cause, len(tally.read_text())) == ("Its process died with status -9.", MAX_FAULTS)


def test_a_speaker_who_withdraws_during_a_run(instance):
    instance.environment |= ENVIRONMENT
    scene = Scene(instance)
    instance.start()
    # The worker must not finish first, so the withdrawal waits, ready, for the run to be under way.
    withdraw = (
        "from speechlab.corpus.erasure import withdraw\n"
        "from time import sleep\n"
        "while not Score.objects.exists(): sleep(0.01)\n"
        "withdraw(Speaker.objects.get(name='synth-b'))\n"
    )
    with instance.python_in_background(withdraw), scene.run_under_way(protocol="loso", without="synth-b"):
        wait_until(lambda: scene.one("SELECT count(*) FROM corpus_decision WHERE kind = 'withdrawal'"))
    assert instance.python("from speechlab.operations.audit import orphans; print(list(orphans()))") == "[]"


@pytest.fixture
def on_a_small_disk(instance):
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", instance.data]
    need(os.getuid() == 0 and subprocess.run(mount).returncode == 0, "permission to mount a small disk")
    instance.environment |= ENVIRONMENT
    yield instance
    instance.stop()
    subprocess.run(["umount", "--lazy", instance.data], check=True)


def test_a_full_disk(on_a_small_disk):
    scene = Scene(instance := on_a_small_disk)
    instance.start()
    filler, take_id = instance.data / "filler", uuid.uuid4()
    with scene.run_under_way():
        with filler.open("wb", buffering=0) as file, pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            while True:
                file.write(bytes(2**20))
        assert scene.uploader.attempt(take_id, "9", clip("9", "synth-d") + bytes(2**20)) == 503
        wait_until(lambda: "did not finish" in instance.output(), what="a job to meet the full disk")
        filler.unlink()
        scene.upload(take_id)
    assert urllib.request.urlopen(f"{instance.url}/health").status == 200
    scene.check_files()
