import html
import json
import re

import pytest
from django.urls import reverse

from recognizer.audio.decode import decode
from recognizer.data.scoring import OTHER
from recognizer.evaluation.settings import Settings
from speechlab.corpus import erasure
from speechlab.corpus.models import Role
from speechlab.dashboards.explanation import cases
from speechlab.experiments import runs
from speechlab.jobs.models import Job
from tests.support.studies import make_study, member, work

CHANGED = "Repeated now"


@pytest.fixture
def study(db, client):
    made = make_study(speakers=["synth-a", "synth-b", "synth-c"])
    client.force_login(member(made, Role.VIEWER))
    return made


@pytest.fixture
def mislabelled(study):
    """A “2” filed as “1”."""
    recording = study.recordings.get(speaker__name="synth-b", transcript="2", take=2)
    recording.transcript = recording.original_transcript = "1"
    recording.save()
    return recording


def evaluate(recording, **settings):
    """The address of the recording's explanation in a new run, and what the run stored about it."""
    run = runs.start(recording.study, Settings(**settings), even_if_untestable=True)
    work(automatic=False)
    stored = [p for score in run.results.last().scores for p in score.read()]
    address = reverse("dashboards:explain", args=["digits", run.pk, run.results.count() - 1, recording.pk])
    return address, next(p for p in stored if p.recording == str(recording.pk))


def drawn(response):
    return [json.loads(html.unescape(data)) for data in re.findall(r'data-match="(.*?)"', response.text)]


def test_the_drawn_path_ends_at_the_stored_cost(client, mislabelled):
    address, stored = evaluate(mislabelled, features="bark17", matchers="dtw-basic")
    assert "heard as “<bdi>2</bdi>”" in client.get(address).text
    working = client.get(f"{address}working")
    winner, correct = drawn(working)
    assert winner["steps"][-1][3] == pytest.approx(stored.cost, rel=1e-3)
    assert sum(step[2] for step in winner["steps"]) == pytest.approx(stored.cost, rel=1e-3)
    assert correct["steps"][-1][3] > stored.cost
    assert "The test met 8 templates" in working.text
    assert not Job.objects.filter(group__startswith="explain")


@pytest.mark.parametrize(("features", "fused"), [("bark17", False), ("bark17&mfcc", True)])
def test_the_page_names_the_drawn_front_end_and_says_if_others_count(client, mislabelled, features, fused):
    address, _ = evaluate(mislabelled, features=features, matchers="dtw")
    working = client.get(f"{address}working").text
    assert "the front end (Bark bands)" in working
    assert ("the others can outvote it" in working) == ("total of all the matchers" in working) == fused


def test_later_edits_and_merges_change_nothing_that_is_drawn(client, study, mislabelled):
    address, _ = evaluate(mislabelled)
    before = client.get(f"{address}working").text
    elsewhere = study.speakers.get(name="synth-a")
    study.recordings.update(transcript="0", crop_start=0, crop_end=900, status="rejected", speaker=elsewhere)
    assert client.get(f"{address}working").text == before
    assert "has been relabelled “0” and recropped and rejected" in client.get(address).text


def test_a_fitted_system_in_noise_is_worked_out_by_a_job(client, mislabelled):
    address, _ = evaluate(mislabelled, features="mfcc+pca:dims=6", noise="white", snr=["clean", 0])
    assert "fitting this fold again" in client.get(f"{address}working").text
    client.get(f"{address}working")
    assert client.get(f"{address}working?again").status_code == 204
    assert Job.objects.filter(state="queued", group__startswith="explain").count() == 1
    work(automatic=False)
    working = client.get(f"{address}working?again")
    assert len(drawn(working)) == 2
    assert CHANGED not in working.text
    paths = (f"{address}heard.wav", f"/s/digits/audio/{mislabelled.pk}.wav")
    noisy, clean = (decode(client.get(path).content).samples for path in paths)
    assert (noisy - clean).std() > clean.std() / 2
    assert "<span>-0.20 s</span>" in working.text


def test_among_many_templates_the_winner_is_drawn_at_once(client, mislabelled, monkeypatch):
    monkeypatch.setattr(cases, "MOST_AT_ONCE", 10)
    address, _ = evaluate(mislabelled, features="mfcc+cmvn", protocol="loso")
    [early] = drawn(client.get(f"{address}working"))
    work(automatic=False)
    working = client.get(f"{address}working?again")
    assert drawn(working)[0] == early
    assert "The test met 18 templates" in working.text


def test_the_winner_is_drawn_even_if_its_speaker_never_said_the_right_word(
    client, study, mislabelled, monkeypatch
):
    monkeypatch.setattr(cases, "MOST_AT_ONCE", 8)
    study.recordings.filter(speaker__name="synth-a", transcript="1").update(status="rejected")
    study.recordings.filter(speaker__name="synth-c", transcript="2").update(status="rejected")
    address, stored = evaluate(mislabelled, features="mfcc", protocol="loso")
    assert study.recordings.get(pk=stored.template).speaker.name == "synth-a"
    waiting = client.get(f"{address}working")
    assert len(drawn(waiting)) == 1
    assert "A worker is matching" in waiting.text


def test_an_open_set_decision_is_repeated_and_put_in_words(client, study):
    run = runs.start(study, Settings("mfcc", "dtw", "open-set:words=2,takes=2"))
    work(automatic=False)
    stored = [p for score in run.results.get().scores for p in score.read()]
    rejected = next(p for p in stored if p.reference == p.words == (OTHER,))
    address = reverse("dashboards:explain", args=["digits", run.pk, 0, rejected.recording])
    page, said = client.get(address).text, study.recordings.get(pk=rejected.recording).transcript
    assert f"“<bdi>{said}</bdi>” rejected?" in page and "rejecting it was right" in page
    client.get(f"{address}working")
    work(automatic=False)
    working = client.get(f"{address}working?again")
    assert drawn(working) and CHANGED not in working.text


def test_word_models_show_their_states(client, mislabelled):
    address, stored = evaluate(mislabelled, matchers="hmm", protocol="loso")
    client.get(f"{address}working")
    work(automatic=False)
    working = client.get(f"{address}working")
    assert "keeps no templates" in working.text
    assert f"state 1 of “{stored.words[0]}”" in drawn(working)[0]["states"]


def test_an_erased_voice_leaves_no_explanation_behind(client, study, mislabelled):
    address, stored = evaluate(mislabelled, features="mfcc+pca:dims=6", protocol="loso")
    client.get(f"{address}working")
    work(automatic=False)
    gone = study.recordings.get(pk=stored.template).speaker
    assert gone.name in client.get(f"{address}working").text
    erasure.withdraw(gone)
    assert gone.name not in str(list(Job.objects.values_list("result")))
    assert "The winning template has been erased" in client.get(address).text
    client.get(f"{address}working")
    work(automatic=False)
    after = client.get(f"{address}working").text
    assert "recordings have been erased from the run" in after
    assert gone.name not in after


def test_a_job_that_fails_says_why_and_a_reload_tries_again(client, mislabelled):
    address, _ = evaluate(mislabelled, features="mfcc+pca:dims=6")
    client.get(f"{address}working")
    Job.objects.filter(group__startswith="explain").update(state="failed", error="out of memory")
    assert "cannot be repeated: out of memory" in client.get(f"{address}working?again").text
    client.get(f"{address}working")
    assert Job.objects.get(group__startswith="explain").state == "queued"


def test_an_untested_recording_gives_the_reason(client, mislabelled):
    address, _ = evaluate(mislabelled, protocol="takes:9")
    assert "Left over after the takes" in client.get(address).text
    assert client.get(f"{address}working").status_code == 404


def test_a_recording_without_a_path_says_so(client, study, mislabelled):
    study.recordings.filter(pk=mislabelled.pk).update(crop_start=0, crop_end=300)
    address, stored = evaluate(mislabelled, matchers="dtw:itakura=true")
    assert stored.words == ()
    assert "leave no path" in client.get(address).text
    assert "What the recogniser saw" in client.get(f"{address}working").text


def test_only_a_curator_gets_the_controls_and_an_outsider_nothing(client, study, mislabelled):
    address, _ = evaluate(mislabelled)
    assert "Relabel" not in client.get(address).text
    client.force_login(member(study, Role.CURATOR))
    assert "Relabel" in client.get(address).text
    client.force_login(member(make_study("other", speakers=[]), Role.OWNER))
    for path in (address, address.replace("digits", "other")):
        assert {client.get(path + end).status_code for end in ("", "working", "heard.wav")} == {404}


def test_labels_stay_text(client, study, mislabelled):
    study.recordings.filter(transcript="2").update(transcript='"><i>')
    address, _ = evaluate(mislabelled)
    for text in (client.get(address).text, client.get(f"{address}working").text):
        assert "&lt;i&gt;" in text
        assert "<i>" not in text
