"""A real instance with a run and an upload under way, and what must hold once a fault has passed."""

import json
import uuid
from collections import Counter
from contextlib import contextmanager
from functools import cache
from itertools import count

import psutil

import recognizer
from tests.support.instance import wait_until
from tests.support.studies import SAMPLE, clip
from tests.support.uploader import enrol

# Only runs that the test starts, and leases short enough to wait for.
ENVIRONMENT = {"SPEECHLAB_SETTLE_SECONDS": "3600", "SPEECHLAB_LEASE_SECONDS": "6"}
SETTINGS = {
    "features": ["ar16", "bark17", "mfcc"],
    "matchers": ["dtw-basic", "dtw"],
    "noise": ["white"],
    "snr": [5],
}

_sample = cache(lambda: recognizer.load_corpus(SAMPLE))


def _json(value):
    return json.loads(value) if isinstance(value, str) else value


class Scene:
    def __init__(self, instance):
        self.instance, self.seeds, self.acknowledged = instance, count(1), []
        instance.manage("import_corpus", SAMPLE, "--study", "digits")
        (self.uploader,) = enrol(instance)

    def one(self, sql):
        return next(iter(self.instance.query(sql)), [None])[0]

    def upload(self, take_id=None):
        number = len(self.acknowledged)
        word = str(number % 10)
        self.acknowledged.append(self.uploader.deliver(word, clip(word, take=number // 10 % 5), take_id))

    def busy_worker(self):
        sql = "SELECT worker FROM jobs_job WHERE state = 'running' AND task LIKE '%run_batch'"
        name = wait_until(lambda: self.one(sql), what="a job of the run to be under way", pause=0.01)
        return psutil.Process(int(name.rpartition(":")[2]))

    @contextmanager
    def run_under_way(self, *, protocol="loo", without=None):
        """Yields a worker that is in the middle of a job. Afterwards the run must end as if undisturbed."""
        settings = SETTINGS | {"seed": next(self.seeds), "protocol": protocol}  # a new seed shares no result
        self.upload()
        start = (
            "from speechlab.experiments.runs import Settings, start\n"
            f"start(Study.objects.get(slug='digits'), Settings(**{settings!r}))\n"
        )
        with self.instance.python_in_background(start):
            worker = self.busy_worker()
            run = self.one("SELECT max(id) FROM experiments_run")
            yield worker
        self.upload()
        status = f"SELECT status FROM experiments_run WHERE id = {run}"
        assert wait_until(lambda: {self.one(status)} - {"queued", "running"}, what="the run") == {"done"}
        expected = recognizer.evaluate(_sample().select(lambda r: r.speaker != without), **settings)
        assert self.predictions(run) == Counter(
            (system, p.recording, " ".join(p.words), p.template, p.cost)
            for system, result in enumerate(expected.results)
            for p in result.predictions
        )
        self.check_takes()

    def check_small_work_passes_long_jobs(self, folder):
        """Two groups of jobs that do not end fill every worker and an extra process. A third still runs."""
        self.instance.python(
            "from time import sleep\n"
            "from tests.support.tasks import act, hold\n"
            "for group in ('long', 'longer'):\n"
            f"    hold.enqueue_many([dict(until={str(folder / 'enough')!r})] * 3, group=group)\n"
            "while Job.objects.filter(task__endswith='hold', state='running').count() < 2: sleep(0.05)\n"
            "act.enqueue_many([{}] * 3, group='small')"
        )
        unfinished = "SELECT count(*) FROM jobs_job WHERE state <> 'done' AND task LIKE '%{}'"
        wait_until(lambda: not self.one(unfinished.format(".act")), what="the small jobs")
        assert self.one(unfinished.format(".hold")) == 6
        (folder / "enough").touch()
        wait_until(lambda: not self.one(unfinished.format(".hold")), what="the long jobs")

    def predictions(self, run):
        paths = {
            str(pk): path for pk, path in self.instance.query("SELECT id, source_path FROM corpus_recording")
        }
        scores = self.instance.query(
            'SELECT step.system, score."rows" FROM experiments_step step '
            f"JOIN experiments_score score ON score.unit_id = step.unit_id WHERE step.run_id = {run}"
        )
        return Counter(
            (system, paths[pk], heard, paths[template], cost)
            for system, rows in scores
            for pk, _, heard, _, template, cost, *_ in _json(rows)
        )

    def check_takes(self):
        wait_until(
            lambda: not self.one("SELECT count(*) FROM corpus_recording WHERE state <> 'ready'"),
            what="uploads",
        )
        stored = self.instance.query("SELECT client_id FROM corpus_recording WHERE client_id IS NOT NULL")
        assert sorted(uuid.UUID(str(take_id)) for (take_id,) in stored) == sorted(self.acknowledged)

    def check_files(self):
        found = json.loads(self.instance.manage("audit", "--json").stdout)
        assert found["checked"] >= 400  # the sample alone has that many
