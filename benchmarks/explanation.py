"""How long explanations, downloads and live recognition take.

It uses the study of `large_study`, and the first unit of a `loso` run on all its 100,000 recordings.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness import best_time, print_table, public_audio
from benchmarks.large_study import large_study, signed_in

# isort: split
from django.urls import reverse

from recognizer.audio.preprocess import preprocess
from recognizer.evaluation.settings import Settings
from speechlab.common.commands import migrate
from speechlab.corpus import erasure, ingest
from speechlab.corpus.models import Sitting, Study
from speechlab.experiments import live, runs
from speechlab.experiments.models import Run
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once


def milliseconds(work: Callable[[], object], repeats: int = 3) -> str:
    return f"{1000 * best_time(work, repeats=repeats):,.0f}"


def loso_run(study: Study) -> Run:
    run = runs.start(study, Settings(("mfcc",), ("dtw",), "loso"))
    while not run.steps.exclude(unit__finished=None).exists():
        assert work_once(group=run.group), "the run has failed"
    runs.cancel(run)
    Job.objects.filter(group=run.group).delete()
    return run


def pages() -> Iterator[tuple[str, str]]:
    study, client = large_study(), signed_in()

    def fetch(address: str) -> str:
        response = client.get(address)
        assert response.status_code == 200, (address, response.status_code)
        return response.text

    loo = study.runs.filter(status=Run.Status.DONE).earliest("pk")
    for protocol, run in (("loo", loo), ("loso", loso := loso_run(study))):
        result = run.results.get(features="mfcc", matcher="dtw")
        score = result.scores.order_by("-errors")[0]
        recording = next(iter(score.mistakes), score.rows[0][0])
        address = reverse("dashboards:explain", args=[study.slug, run.pk, result.position, recording])
        Job.objects.filter(group=(group := f"explain-{study.pk}")).delete()
        yield f"explanation, {protocol}: the page", milliseconds(partial(fetch, address))
        yield f"explanation, {protocol}: first pictures", milliseconds(partial(fetch, f"{address}working"))
        if Job.objects.filter(group=group).exists():
            yield f"explanation, {protocol}: the job", milliseconds(partial(work_once, group=group), 1)
        assert "distance-map" in fetch(f"{address}working")
    runs.delete(loso)
    for name, *rest in (("report",), ("results_json",), ("hyp_trn", 0), ("predictions_csv", 0)):
        address = reverse(f"dashboards:{name}", args=[study.slug, loo.pk, *rest])
        yield f"download: {name}", milliseconds(partial(fetch, address), 1)


def recognition() -> Iterator[tuple[str, str]]:
    paths = sorted(public_audio("corpora", "fsdd").rglob("*_jackson_*.wav"))
    study = Study.objects.create(slug=f"live-{time.time_ns()}", title="Live")
    sitting = Sitting.objects.create(speaker=study.speakers.create(name="jackson"))
    clips = [path.read_bytes() for path in paths]
    batch = [
        ingest.Incoming(data, preprocess(data), sitting, (path.name[0],), take, path.name)
        for take, (path, data) in enumerate(zip(paths, clips, strict=True))
    ]
    ingest.add_batch(study, batch)
    recognise = partial(live.recognise, sitting.speaker, clips[0])
    try:
        live.warm_up()
        yield f"recognition, {len(clips)} templates: after a change", milliseconds(recognise, 1)
        yield f"recognition, {len(clips)} templates", milliseconds(recognise, 20)
    finally:
        erasure.delete_study(study)


if __name__ == "__main__":
    migrate()
    print_table(["What", "CPU ms"], (row for rows in (recognition(), pages()) for row in rows))
