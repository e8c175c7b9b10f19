"""Recognisers that leave the site, by download and by command."""

import html
import io
import json
import re
from itertools import product

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.urls import reverse

import recognizer
from recognizer.evaluation.settings import Settings
from speechlab.corpus import consent, erasure, files
from speechlab.corpus.exporting.releases import make_release
from speechlab.corpus.models import Role
from speechlab.curation import edits
from speechlab.experiments import runs
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once
from tests.support.studies import clip, make_study, member, work


@pytest.fixture
def study(db, client):
    made = make_study(speakers=("synth-a", "synth-b", "synth-c"))
    for speaker in made.speakers.all():
        consent.state(speaker, analysis=True, release=True)
    client.force_login(member(made, Role.CURATOR))
    return made


def page_of(study, protocol, page="offer"):
    run = runs.start(study, Settings("mfcc", "dtw", protocol))
    work(automatic=False)
    return reverse(f"recognisers:{page}", args=[study.slug, run.pk, 0])


def made(client, page, **choice):
    """Have a worker fit it, and return the address that its page gives for the file."""
    waiting = client.post(page, choice).url
    work_once(group=f"recognisers-{client.get(waiting).context['study'].pk}")
    return html.unescape(re.search(r'href="([^"]*/file\?[^"]*)"', client.get(waiting).text)[1])


def loaded(client, address):
    return recognizer.Recogniser.from_bytes(client.get(address).content)


def templates(model):
    return len(model.chains[0].model.examples)


def test_a_refusal_after_the_run_holds_even_for_a_file_that_is_already_made(study, client):
    page = page_of(study, "loso")
    address = made(client, page)
    assert templates(loaded(client, address)) == 27
    of_the_result = page.removesuffix("/") + ".npz"
    assert loaded(client, f"{of_the_result}?threshold=0.25").threshold == 0.25
    consent.restrict(study.speakers.get(name="synth-b"), release=False)
    assert "It was stopped" in client.get(address, follow=True).text
    assert "9 more stay here" in client.get(of_the_result, follow=True).text
    Job.objects.filter(task__endswith="measure_stored").delete()
    work_once(group=f"recognisers-{study.pk}")
    assert templates(loaded(client, address)) == 18
    assert templates(loaded(client, made(client, page))) == 18


def test_a_results_recogniser_says_what_it_lacks_and_keeps_back_a_rejected_take(study, client):
    address = made(client, page := page_of(study, "loso"))
    assert "lacks later" not in client.get(page).text
    take = study.recordings.first()
    edits.reject(take, User.objects.get(), version=take.version, reason="other")
    assert "lacks later takes and corrections" in client.get(page).text
    refused = client.get(address, follow=True)
    assert "1 of its recordings has been rejected" in refused.text
    renewed = refused.redirect_chain[0][0] + "again/"
    assert templates(loaded(client, made(client, renewed))) == 26


def test_the_tab_trains_without_a_download_and_the_figures_follow_the_threshold(db, client):
    study = make_study(speakers=["synth-a"], words="01", takes=2)
    client.force_login(member(study, Role.STUDENT))
    answers = {"who": "anyone", "manner": "word", "without_download": "on"}
    planned = client.get("/s/digits/use/", answers).text
    assert "It needs no download" in planned and "One voice is too few" in planned
    page = client.post("/s/digits/use/train/", answers).url
    work(automatic=False)
    shown = client.get(page).text
    for said in ("no stranger could be tested", "only 4 tests", "only a curator of this study"):
        assert said in shown

    def not_sure(threshold):
        moved = client.get(page, {"threshold": threshold}, headers={"HX-Request": "true"})
        return moved.context["verdicts"]["quiet"].not_sure.value

    assert (not_sure(0), not_sure(1)) == (0, 1)
    assert client.get(page, {"threshold": "2"}).status_code == 400


def test_a_withdrawal_deletes_the_file(study, client, django_capture_on_commit_callbacks):
    address, folder = made(client, page_of(study, "loso")), files.study_path(study, "recognisers")
    assert list(files.walk(folder))
    with django_capture_on_commit_callbacks(execute=True):
        erasure.withdraw(study.speakers.get(name="synth-b"))
    assert not list(files.walk(folder))
    assert client.get(address).status_code == 302


def test_a_threshold_chosen_on_the_open_set_page_is_in_one_speakers_file(study, client):
    curve = page_of(study, "open-set:takes=2", "thresholds")
    plot = re.search(r'(?s)<svg class="trade-off".*</svg>', client.get(curve).text)[0]
    assert re.search(r'aria-current="true">.*?>[\d.]+ \(default\)</text>', plot)
    [point] = re.findall(r'href="(\?threshold=0\.93)"', plot)
    chosen = client.get(curve + point).text
    assert "At a threshold of 0.93" in chosen
    [link] = re.findall(r'href="(/[^"]*threshold=0\.93)"', chosen)
    assert client.get(link).context["form"].cleaned_data["threshold"] == 0.93
    own, refusing = (study.speakers.get(name=name) for name in ("synth-c", "synth-a"))
    consent.restrict(refusing, release=False)
    page = link.partition("?")[0]
    assert client.post(page, {"speaker": refusing.pk}).status_code == 400
    model = loaded(client, made(client, page, speaker=own.pk, threshold=0.93))
    assert (model.threshold, templates(model), model.recognise(clip("2", "synth-c", 4)).words) == (
        0.93,
        9,
        ("2",),
    )


def test_words_that_were_not_enrolled_are_not_called_relabelled(study, client):
    tested = page_of(study, "open-set:takes=2", "thresholds").replace("threshold/", "recordings/?only=tested")
    page_of(study, "loo")
    open_set, closed = (run.pk for run in study.runs.order_by("pk"))
    listed = client.get(tested).text
    assert "&lt;other&gt;" in listed and "now labelled" not in listed
    assert "the cheapest word wins" in listed
    compared = client.get(f"/s/digits/compare/?a={open_set}.0&b={closed}.0").text
    assert "had not enrolled" in compared and "another label" not in compared


def test_train_learns_only_from_those_who_agreed_to_release(study, tmp_path):
    def train(*arguments):
        out = io.StringIO()
        call_command("train", tmp_path / "model.npz", "--study", "digits", *arguments, stdout=out, stderr=out)
        return out.getvalue()

    consent.restrict(study.speakers.get(name="synth-b"), release=False)
    assert "lack of consent to release: 9" in train("--features", "mfcc")
    assert templates(recognizer.load(tmp_path / "model.npz")) == 18
    train("--strings")
    assert recognizer.load(tmp_path / "model.npz").strings
    for arguments, cause in (
        (["--speakers", "synth-a", "synth-b"], "synth-b has not agreed"),
        (["--features", "mfcc+pca:dims=30"], "cannot keep 30"),
        (["--preset", "system-b"], "linear17 or bark17"),
    ):
        with pytest.raises(CommandError, match=cause):
            train(*arguments)


def test_a_recogniser_of_a_release_keeps_takes_that_were_rejected_afterwards(study, tmp_path):
    make_release(study, "v1")
    study.recordings.filter(take=0).update(status="rejected")
    printed, options = io.StringIO(), ["--study", "digits", "--release", "v1", "--features", "mfcc"]
    call_command("train", tmp_path / "model.npz", *options, stdout=printed, stderr=printed)
    assert templates(recognizer.load(tmp_path / "model.npz")) == 27
    assert "consent" not in printed.getvalue()


FIT_AND_TEST = """
import json
from speechlab.experiments import recognisers
from speechlab.jobs.workers import work_once
stored = recognisers.for_purpose(Study.objects.get(), "word", for_strangers=False, download=False)
Job.objects.all().delete()
recognisers.start(stored, None)
while work_once():
    stored.refresh_from_db()
print(json.dumps([stored.error, stored.scores.tests, stored.scores_json]))
"""


def test_a_second_thread_changes_no_score(instance, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for word, voice, take in product("01", ("synth-a", "synth-b"), range(2)):
        (folder / f"{word}_{voice}_{take}.flac").write_bytes(clip(word, voice, take))
    instance.manage("import_corpus", folder, "--study=digits")
    alone = json.loads(instance.python(FIT_AND_TEST))
    instance.environment["SPEECHLAB_WORKERS"] = "2"
    assert json.loads(instance.python(FIT_AND_TEST)) == alone and alone[:2] == ["", 8]
