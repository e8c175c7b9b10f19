"""A recogniser that was fitted elsewhere is tested by the library, the command and the page."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import soxr
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

import recognizer
from recognizer.audio.telephone import to_wav
from recognizer.errors import RecognizerError, SpecError
from recognizer.evaluation.open_set import TRAINED_ON, UNLEARNT
from recognizer.evaluation.settings import Settings
from recognizer.features.steps import whisper_weights
from speechlab.corpus import consent, erasure, files
from speechlab.corpus.models import Role
from speechlab.experiments import elsewhere, recognisers, runs, summaries
from speechlab.experiments.models import StoredRecogniser
from speechlab.jobs.workers import work_once
from tests.support.studies import SAMPLE, make_study, member, work

NAMES = {"0": "Zero", "1": "one", "2": "two"}


@pytest.fixture(scope="module")
def model(sample):
    """It knows three digits by their names, from two takes each by one speaker."""
    own = sample.select(lambda r: r.speaker == "synth-a" and r.words[0] in NAMES and r.take < 2)
    named = [replace(r, words=(NAMES[r.words[0]],)) for r in own]
    return recognizer.fit(replace(own, recordings=named), "mfcc", "dtw")


@pytest.fixture(scope="module")
def tested(sample):
    return sample.select(lambda r: r.speaker < "synth-c" and r.words[0] in "0123" and r.take < 3)


@pytest.fixture
def study(db):
    return make_study(words="0123")


def edited(model, **changes):
    arrays = dict(np.load(io.BytesIO(model.to_bytes())))
    arrays["about"] = json.dumps(json.loads(arrays["about"].item()) | changes)
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def waiting_files(study):
    return list(files.walk(files.study_path(study, elsewhere.FOLDER)))


@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_the_figures_are_those_of_calling_it_on_each_file(model, tested, threshold):
    model = model.with_threshold(threshold)
    [result] = recognizer.evaluate(tested, recogniser=model).to_dict()["results"]
    new = [r for r in tested if r.speaker != "synth-a" or r.take == 2 or r.words == ("3",)]
    heard = [(NAMES.get(r.words[0]), model.recognise(SAMPLE / r.id)) for r in new]
    own = [(name, one) for name, one in heard if name]
    assert (result["words"], result["errors"]) == (12, sum(one.words != (name,) for name, one in own))
    assert result["untested_reasons"] == {TRAINED_ON: 6, UNLEARNT: 6}
    figures = result["saved_recogniser"]
    assert figures["kept"] == np.mean([one.word == name for name, one in own])
    assert figures["other_words_accepted"] == np.mean([one.sure for name, one in heard if not name])
    assert figures["known_speakers"] == 1
    assert figures["new_speakers_wer"] == result["speakers"]["synth-b"]["wer"]


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_it_knows_its_training_recordings_at_another_rate_level_and_name(model, tested, tmp_path, rate):
    for r, samples in zip(tested, tested.audio(tested.recordings), strict=True):
        copy = 0.4 * soxr.resample(np.pad(samples, 500), 8000, rate)
        (tmp_path / f"{r.words[0]}_p{r.speaker[-1]}_{r.take}.wav").write_bytes(to_wav(copy, rate))
    model.save(path := tmp_path.parent / f"model-{rate}.npz")
    [result] = recognizer.evaluate(tmp_path, recogniser=path).results
    left_out = {p.recording for p in result.predictions if p.untested == TRAINED_ON}
    assert left_out == {f"{word}_pa_{take}.wav" for word in NAMES for take in (0, 1)}


def test_a_file_without_digests_says_that_its_training_is_unknown(model, tested):
    report = recognizer.evaluate(tested, recogniser=model.from_bytes(edited(model, training_digests="")))
    assert report.results[0].words == 18
    assert "does not say what it was trained on" in str(report)
    with pytest.raises(RecognizerError, match="damaged"):
        model.from_bytes(edited(model, training_digests="AAAA"))


def test_it_takes_conditions_but_no_recipe(model, tested):
    report = recognizer.evaluate(tested, recogniser=model, noise=["white"], snr=[None, -10])
    clean, noisy = report.results
    assert noisy.words == clean.words
    assert noisy.detection.at(0.5).true_accept_rate < clean.detection.at(0.5).true_accept_rate
    with pytest.raises(SpecError, match="leave out the protocol"):
        recognizer.evaluate(tested, protocol="loso", recogniser=model)


def test_the_command_agrees_with_the_library_and_keeps_no_file(model, tested, study, tmp_path, monkeypatch):
    monkeypatch.setattr(elsewhere, "RECORDINGS_PER_JOB", 1)
    model.save(path := tmp_path / "digits.npz")
    options = "--study=digits", f"--recogniser={path}", "--noise=room", "--json"
    call_command("evaluate", *options, stdout=(out := io.StringIO()), stderr=io.StringIO())
    assert json.loads(out.getvalue()) == recognizer.evaluate(tested, recogniser=path, noise="room").to_dict()
    assert not waiting_files(study)
    with pytest.raises(CommandError, match="leave out the features"):
        call_command("evaluate", *options, "--features=mfcc")


def upload(client, data):
    file = SimpleUploadedFile("theirs.npz", data)
    return client.post("/s/digits/runs/recogniser/", {"file": file}, follow=True)


def test_the_page_makes_a_result_that_every_page_shows(model, study, client):
    client.force_login(member(study, Role.STUDENT))
    other = runs.start(study, Settings("linear17", "aligned"))
    assert "Waiting for a worker" in upload(client, model.to_bytes()).text
    work(automatic=False)
    run = study.runs.get(title="theirs.npz")
    base = f"/s/digits/runs/{run.pk}/"
    for page in (base, f"{base}results/0/"):
        assert "of 6 recordings of other words" in client.get(page).text
        assert "trained on other takes by 1 tested speaker" in client.get(page).text
    for page in ("speakers/", "results/0/threshold/", "results/0/recordings/?only=untested"):
        assert client.get(base + page).status_code == 200
    assert "12 recordings" in client.get(f"/s/digits/compare/?a={other.pk}.0&b={run.pk}.0").text


def test_a_curator_tests_what_another_study_keeps_while_its_speakers_agree(study, client):
    home = make_study("home", speakers=["synth-c"], takes=2)
    consent.state(speaker := home.speakers.get(), analysis=True, release=True)
    kept = StoredRecogniser(
        study=home, features="mfcc", matcher="dtw", endpoints="adaptive", for_strangers=False
    )
    recognisers.start(kept, None)
    work(automatic=False)
    recognisers.keep(kept, "door", 0.0)
    client.force_login(user := member(study, Role.STUDENT))
    place, page = home.memberships.create(user=user, role=Role.STUDENT), "/s/digits/runs/recogniser/"
    assert "door" not in client.post(page, {"kept": kept.pk}).text and not study.runs.exists()
    place.role = Role.CURATOR
    place.save()
    assert "None: use the file" in client.get(page).text
    client.post(page, {"kept": kept.pk})
    work(automatic=False)
    [result] = runs.library_report(study.runs.get()).results
    assert (result.name, result.words, result.detection.default_threshold) == ("door from Home", 18, 0)
    client.post(page, {"kept": kept.pk})
    consent.restrict(speaker, release=False)
    work(automatic=False, allow_errors=True)
    assert "may no longer leave" in study.runs.latest("pk").error


def test_words_that_it_never_learnt_are_enough_for_a_test(model, db, client):
    study = make_study(words="78", takes=1)
    client.force_login(member(study, Role.STUDENT))
    page = upload(client, model.to_bytes()).request["PATH_INFO"]
    work(automatic=False)
    assert "of 4 recordings of other words" in client.get(page).text


@pytest.mark.parametrize("features", ["whisper:model=someone/else", "whisper"])
def test_a_file_starts_no_download(model, study, client, monkeypatch, features):
    monkeypatch.setattr("recognizer.features.whisper.find_folder", lambda _: None)
    monkeypatch.setattr(whisper_weights, "_download", lambda name: pytest.fail(f"it asked for {name}"))
    data = edited(model, system=[features, "dtw", "adaptive"])
    client.force_login(User.objects.create_superuser("root"))
    assert "never starts a download" in upload(client, data).text
    assert not study.runs.exists()
    if features != "whisper":
        with pytest.raises(RecognizerError, match="never starts a download"):
            model.from_bytes(data)


def test_a_member_cannot_make_the_server_read_a_folder(model, study, client, tmp_path):
    client.force_login(member(study, Role.OWNER))
    data = edited(model, system=[f"whisper:model={tmp_path}", "dtw", "adaptive"])
    assert "only an administrator" in upload(client, data).text


def test_a_damaged_file_is_refused_with_the_cause(model, study, client):
    client.force_login(member(study, Role.STUDENT))
    assert "is not a recogniser" in upload(client, b"a letter").text
    page = upload(client, edited(model, threshold=7)).request["PATH_INFO"]
    work(automatic=False, allow_errors=True)
    assert "is not a recogniser" in client.get(page).text
    assert not waiting_files(study)


@pytest.mark.parametrize("stop", ["erasure", "cancel", "delete"])
def test_the_file_goes_when_a_test_is_stopped(
    model, study, monkeypatch, stop, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(elsewhere, "RECORDINGS_PER_JOB", 1)
    work(automatic=False)
    run = elsewhere.start(study, model.to_bytes(), "Theirs", Settings())
    work_once()
    run.refresh_from_db()
    assert summaries.progress(run).share == 0.5 and waiting_files(study)
    if stop == "erasure":
        with django_capture_on_commit_callbacks(execute=True):
            erasure.withdraw(study.speakers.get(name="synth-a"))
        run.refresh_from_db()
        assert (run.error, waiting_files(study), run.results.count()) == (elsewhere.ERASED, [], 0)
    else:
        getattr(runs, stop)(run)
    work(automatic=False)
    assert not waiting_files(study)
    assert not study.runs.filter(status="done").exists()
