import pytest
from django.apps import apps

from recognizer.evaluation.settings import Settings
from speechlab.corpus import erasure, files
from speechlab.corpus.models import Recording, Speaker
from speechlab.curation import speakers
from speechlab.experiments import runs
from speechlab.experiments.models import Run
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once
from speechlab.operations import audit, tables
from tests.support.studies import make_study, work

pytestmark = pytest.mark.django_db
THREE = ("synth-a", "synth-b", "synth-c")


def whole_database():
    return b"".join(line for model in tables.models_of(apps).values() for line in tables.dump(model)).decode()


def test_withdrawal_leaves_nothing_of_the_speaker_in_files_or_rows():
    study = make_study(speakers=THREE, words="01")
    Recording.objects.filter(speaker__name="synth-a", transcript="1").update(transcript="2")
    Recording.objects.filter(speaker__name="synth-b", transcript="1", take=0).update(transcript="2")
    run = runs.start(study, Settings("linear17", "aligned", "pooled"))
    work()
    theirs = study.recordings.filter(speaker__name="synth-a")
    traces = [
        "synth-a",
        *theirs.values_list("sha256", flat=True),
        *theirs.values_list("fingerprint", flat=True),
    ]
    assert all(trace in whole_database() for trace in traces)

    speakers.rename(Speaker.objects.get(name="synth-a"), None, "renamed")  # Results keep the former name.
    erasure.withdraw(Speaker.objects.get(name="renamed"))
    work()
    Job.objects.all().delete()  # finished jobs name the files that they deleted, for a day
    stored = " ".join(files.walk(files.STUDIES))
    assert not [trace for trace in traces if trace in whole_database() or trace in stored]
    assert not list(audit.orphans())
    assert audit.audit().sound
    run.refresh_from_db()
    assert (run.status, run.erased, run.recordings, run.results.get().words) == ("done", 6, 12, 12)


def test_a_run_under_way_ends_like_a_fresh_one_without_the_speaker():
    study = make_study(speakers=THREE)
    settings = Settings("linear17", "aligned", "loso")
    run = runs.start(study, settings)
    for _ in range(3):
        work_once(group=run.group)
    erasure.withdraw(Speaker.objects.get(name="synth-c"))
    other = runs.start(make_study("others", speakers=THREE[:2]), settings)
    work(automatic=False)
    assert Run.objects.get(pk=run.pk).status == "done"
    assert runs.library_report(run).to_dict() == runs.library_report(other).to_dict()


def test_deleting_one_take_takes_only_that_from_a_finished_run():
    study = make_study()
    run = runs.start(study, Settings("linear17", "aligned"))
    work(automatic=False)
    before = list(runs.library_report(run).results[0].predictions)
    erasure.erase_takes(study, study.recordings.filter(pk=before[0].recording))
    work(automatic=False)
    assert list(runs.library_report(run).results[0].predictions) == before[1:]
    assert run.results.get().words == 17
    assert not list(audit.orphans())


def test_the_same_file_in_another_study_is_not_touched(settings, django_capture_on_commit_callbacks):
    doomed, kept = make_study("doomed"), make_study("kept")
    with django_capture_on_commit_callbacks(execute=True):
        erasure.delete_study(doomed)
    assert all(kept.folder.hex in path for path in files.walk(files.STUDIES))
    assert audit.audit().sound
