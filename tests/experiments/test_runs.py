import io
import json
import shutil

import pytest
from django.core.management import CommandError, call_command

import recognizer
from recognizer.errors import SpecError
from recognizer.evaluation import planning, validation
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from recognizer.systems import recipes
from speechlab.corpus import events
from speechlab.corpus.identifiers import recording_ids
from speechlab.experiments import reproducing, runs, summaries, tasks
from speechlab.experiments.models import FeatureSet, Run, Score, Share, Unit
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once
from tests.support.studies import SAMPLE, add_speaker, make_study, work

pytestmark = pytest.mark.django_db
QUICK = Settings("linear17", "aligned")


def finished(study, settings=QUICK, **options):
    run = runs.start(study, settings, **options)
    work(automatic=False)
    return Run.objects.get(pk=run.pk, status="done")


def edit(study, **changes):
    recording = study.recordings.accepted().filter(speaker__name="synth-a").earliest("pk")
    study.recordings.filter(pk=recording.pk).update(**changes)
    events.changed(study, [recording.speaker_id])


def command(*arguments):
    call_command(
        "evaluate", "--study", "digits", *arguments, stdout=(out := io.StringIO()), stderr=io.StringIO()
    )
    return out.getvalue()


def test_the_help_names_every_protocol(capsys):
    with pytest.raises(SystemExit):
        command("--help")
    printed = "".join(capsys.readouterr().out.split())
    assert all(name in printed for name in PROTOCOLS.parts)


@pytest.mark.parametrize("protocol", ["loo", "takes:1", "pooled", "loso", "loso:folds=2", "split:1"])
def test_the_command_and_the_library_agree(protocol, tmp_path):
    study = make_study(speakers=("synth-a", "synth-b", "synth-c"))
    for path in study.recordings.values_list("source_path", flat=True):
        shutil.copy(SAMPLE / path, tmp_path)
    features, matchers = ["linear17", "mfcc+pca:dims=3"], ["aligned", "dtw"]
    expected = recognizer.evaluate(
        recognizer.load_corpus(tmp_path), features, matchers, protocol, noise=["pink"], snr=["clean", 0]
    )
    noise = ["--noise", "pink", "--snr", "clean", "0"]
    printed = command(
        "--features", *features, "--matchers", *matchers, "--protocol", protocol, *noise, "--json"
    )
    assert json.loads(printed) == expected.to_dict()


def test_the_command_writes_transcripts_and_names_what_is_wrong(tmp_path):
    study = make_study()
    assert "WER" in command("--features", "mfcc", "--trn", tmp_path)
    reference, hypothesis = ((tmp_path / name).read_text().splitlines() for name in ("ref.trn", "hyp.trn"))
    assert len(reference) == len(hypothesis) == 18
    assert {line.split()[1].strip("()") for line in reference} == set(recording_ids(study).values())
    for arguments, message in (
        (["--matchers", "dwt"], "unknown matcher 'dwt'"),
        (["--reproduce", "1", "--features", "plp"], "leave out --features"),
        (["--features", "mfcc+pca:dims=30"], "cannot keep 30 dimensions"),
        (["--speakers", "nobody"], "no speaker 'nobody'"),
        (["--noise", "absent.wav"], "no noise called 'absent.wav'"),
        (["--study", "digit"], "no study 'digit'. There are: digits"),
    ):
        with pytest.raises(CommandError, match=message):
            command(*arguments)
    assert not Job.objects.filter(state="failed").exists()
    with pytest.raises(CommandError, match="takes:9 needs one more take"):
        command("--protocol", "takes:9")


def test_twelve_combinations_run_unasked_and_only_for_speakers_who_changed():
    study = make_study()
    work()
    assert study.runs.get().results.filter(words=18, protocol_spec="loo").count() == 12
    before = set(Unit.objects.values_list("pk", "finished"))
    built = set(FeatureSet.objects.values_list("speaker__name", "key"))
    add_speaker(study, "synth-c")
    work()
    assert study.runs.latest("pk").results.filter(words=27).count() == 12
    assert len(set(Unit.objects.values_list("pk", "finished")) - before) == 12
    assert {name for name, _ in set(FeatureSet.objects.values_list("speaker__name", "key")) - built} == {
        "synth-c"
    }


def test_old_automatic_runs_are_pruned_and_chosen_ones_stay(monkeypatch):
    monkeypatch.setattr(runs, "CORE", runs.CORE.__class__(("linear17",), ("aligned",)))
    study = make_study()
    chosen = finished(study)
    for take in range(5):
        edit(study, crop_start=take, crop_end=2000)
        work()
    assert study.runs.filter(automatic=True).count() == summaries.AUTOMATIC_RUNS_KEPT
    assert not Unit.objects.filter(steps=None).exists()
    assert chosen.results.get().scores.count() == 2


def test_later_edits_put_a_run_out_of_date_without_changing_it():
    study = make_study()
    run = finished(study)
    report = runs.library_report(run).to_dict()
    assert not run.out_of_date
    edit(study, transcript="2")
    again = reproducing.reproduce(run)
    work()
    run = Run.objects.get(pk=run.pk)
    assert run.out_of_date
    assert runs.library_report(run).to_dict() == runs.library_report(again).to_dict() == report
    assert runs.library_report(finished(study)).to_dict() != report


def test_rejecting_a_take_leaves_the_wer_as_collected_in_sight():
    study = make_study()
    untouched = finished(study)
    assert untouched.as_collected == untouched
    edit(study, status="rejected")
    run = finished(study)
    assert (run.results.get().words, run.excluded) == (17, 1)
    assert run.as_collected.results.get().counts == untouched.results.get().counts


def test_a_speaker_who_has_not_consented_to_analysis_is_left_out():
    study = make_study()
    study.speakers.filter(name="synth-b").update(consent_analysis=False)
    assert list(runs.library_report(finished(study)).results[0].speakers) == ["synth-a"]


def test_jobs_that_run_twice_count_nothing_twice():
    study = make_study()
    run = runs.start(study, QUICK)
    while job := Job.objects.filter(group=run.group, state="queued").first():
        getattr(tasks, job.task.rpartition(".")[2])(**job.arguments)
        work_once(group=run.group)
    assert (run.results.get().words, Score.objects.count()) == (18, 2)


def test_a_cancelled_run_keeps_its_partial_results():
    run = runs.start(make_study(), QUICK)
    work_once(group=run.group)
    work_once(group=run.group)
    run.refresh_from_db()
    assert summaries.progress(run).share == 0.5
    runs.cancel(run)
    work(automatic=False)
    run.refresh_from_db()
    assert (run.status, run.results.get().words) == ("cancelled", 9)


def test_a_run_past_the_size_limit_is_refused_with_the_reason(monkeypatch):
    monkeypatch.setattr(validation, "MAX_PREDICTIONS", 10)
    with pytest.raises(SpecError, match="18 predictions, and the limit is 10"):
        runs.start(make_study(), QUICK)


def test_a_worker_with_other_code_than_the_planner_computes_nothing(monkeypatch):
    run = runs.start(make_study(), QUICK)
    work_once(group=run.group)
    tasks._plan.cache_clear()
    monkeypatch.setattr("recognizer.evaluation.planning.code_version", lambda: "edited")
    work(automatic=False, allow_errors=True)
    run.refresh_from_db()
    assert (run.status, run.error, Score.objects.count()) == ("failed", tasks.OTHER_CODE, 0)


def test_reproducing_computes_the_same_systems_again_and_says_whether_they_agree(monkeypatch):
    study = make_study()
    run = finished(study, Settings(protocol="takes:1"))
    assert {"SpeechLab", "recognizer", "numpy", "numba"} <= set(run.versions)
    monkeypatch.setitem(recipes.PRESETS, "recommended", recipes.PRESETS["system-a"])
    before = set(Unit.objects.values_list("pk", flat=True))

    def again():
        copy = reproducing.reproduce(Run.objects.get(pk=run.pk))
        work(automatic=False)
        copy.refresh_from_db()
        assert str(copy.results.get()) == str(run.results.get())
        assert not before & set(copy.steps.values_list("unit", flat=True))
        return reproducing.agreement(copy)

    assert f"all 12 predictions agree with run {run.pk}" in str(again())
    score = run.results.get().scores.earliest("name")
    score.rows[0][2] = "9"
    score.save()
    Run.objects.filter(pk=run.pk).update(versions=run.versions | {"numpy": "1.0"})
    study.speakers.filter(name="synth-b").update(consent_analysis=False)
    found = again()
    assert (found.agrees, found.different, found.missing) == (False, 1, 6)
    assert "numpy 1.0 became" in str(found)


@pytest.mark.parametrize("asked", [QUICK, Settings("mfcc+pca:dims=3", "dtw", noise="pink", snr=5)])
def test_a_large_speaker_is_shared_between_jobs_with_the_same_result(asked, monkeypatch):
    whole = runs.library_report(finished(make_study("whole"), asked)).to_dict()
    monkeypatch.setattr(planning, "FEWEST_PAIRS_PER_SHARE", 1)
    monkeypatch.setattr(planning, "FEWEST_TESTS_PER_SHARE", 2)
    run = finished(make_study(), asked)
    assert Job.objects.filter(group=run.group, task__endswith="run_batch").count() == 8
    assert runs.library_report(run).to_dict() == whole
    assert not Share.objects.exists()


def test_runs_that_split_one_unit_in_different_ways_do_not_mix_their_shares(monkeypatch):
    both = Settings(QUICK.features, ("dtw", "aligned"))
    expected = runs.library_report(finished(make_study("whole"), both)).to_dict()
    monkeypatch.setattr(planning, "FEWEST_PAIRS_PER_SHARE", 1)
    monkeypatch.setattr(planning, "FEWEST_TESTS_PER_SHARE", 1)
    study = make_study()
    fine, coarse = runs.start(study, Settings(QUICK.features, "dtw")), runs.start(study, both)
    for run in (fine, coarse, fine, fine, coarse):
        assert work_once(group=run.group)
    for run, total in ((fine, 4), (coarse, 2)):
        jobs = Job.objects.filter(group=run.group, task__endswith="run_batch")
        assert {job.arguments["share"][1] for job in jobs} == {total}
    assert Share.objects.filter(step__run=coarse).exists()
    work(automatic=False)
    coarse.refresh_from_db()
    assert runs.library_report(coarse).to_dict() == expected
    assert not Share.objects.exists()


def test_an_update_for_a_large_speaker_is_offered_and_not_started(monkeypatch):
    monkeypatch.setattr(runs, "CORE", runs.CORE.__class__(("linear17",), ("aligned",)))
    monkeypatch.setattr(runs, "MOST_TAKES_UNASKED", 8)
    study = make_study(speakers=["synth-a"])
    work()
    edit(study, transcript="2")
    work()
    assert Run.objects.get().out_of_date
    add_speaker(study, "synth-b")
    work()
    assert Run.objects.latest("pk").recordings == 18


def test_an_adapted_result_gets_its_unadapted_counterpart():
    run = finished(make_study(), Settings("adapted", protocol="loso"))
    adapted, plain = run.results.all()
    assert (adapted.unadapted_position, adapted.recipe, plain.asked, plain.adapted) == (
        1,
        "adapted",
        False,
        False,
    )
    [result] = runs.library_report(run).to_dict()["results"]
    assert result["unadapted"]["errors"] == plain.errors
