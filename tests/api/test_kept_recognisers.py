"""Recognisers that a curator keeps under a name."""

import io

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client

from recognizer.audio.calls import mu_law
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_telephone, to_wav
from speechlab.corpus import consent, erasure, files
from speechlab.corpus.models import Role
from speechlab.curation import speakers
from speechlab.experiments import recognisers, serving
from speechlab.experiments.models import StoredRecogniser
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once
from speechlab.operations import audit
from tests.api.callers import audio_file, caller
from tests.support.studies import add_speaker, clip, make_study, member

ROUTE = "/api/studies/digits/recognisers/door/recognise"


@pytest.fixture
def study(db, client):
    made = make_study()
    for speaker in made.speakers.all():
        consent.state(speaker, analysis=True, release=True)
    made.curator = member(made, Role.CURATOR)
    client.force_login(made.curator)
    return made


def fit_only():
    """Run the fits that wait, and not their held-out tests."""
    while Job.objects.exclude(task__endswith="fit_stored").delete() and work_once():
        pass


def keep(study, client, matcher="dtw", manner="word"):
    system = {"features": "mfcc", "matcher": matcher, "endpoints": "adaptive"}
    recognisers.start(
        stored := StoredRecogniser(study=study, manner=manner, for_strangers=True, **system), None
    )
    fit_only()
    page = f"/s/digits/use/{stored.pk}/"
    client.post(f"{page}keep/", {"name": "Door", "threshold": 0})
    return page


def post(api, audio=None, route=ROUTE, **fields):
    return api.post(route, {"file": audio_file(audio or clip("1", "synth-a", 4)), **fields})


def telephone(*take):
    return to_telephone(decode(clip(*take)))


def test_it_takes_a_file_or_bare_mu_law_and_writes_none_of_it_to_a_disk(study, client, monkeypatch):
    keep(study, client)
    api, stored = caller(study.curator), set(files.walk(files.STUDIES))
    monkeypatch.setattr("speechlab.common.uploads.TemporaryFile", None)
    assert post(api).json()["word"] == "1"
    unsure = post(api, threshold=1).json()
    assert (unsure["word"], unsure["words"], unsure["found"]) == (None, ["1"], [])
    # G.711 by its formula: a sign, and the logarithm of the magnitude in seven bits, all inverted.
    samples = mu_law(telephone("2", "synth-b", 4))
    magnitudes = np.rint(127 * np.log1p(255 * abs(samples)) / np.log(256)).astype(np.uint8)
    assert (
        post(api, (~(magnitudes | (samples < 0).astype(np.uint8) << 7)).tobytes(), encoding="mulaw").json()[
            "word"
        ]
        == "2"
    )
    large = to_wav(np.pad(np.repeat(telephone("0", "synth-a", 4), 24), 700_000), 192_000)
    assert len(large) > 2.5 * 2**20 and post(api, large).json()["word"] == "0"
    assert set(files.walk(files.STUDIES)) == stored
    for refused in (post(api, b"no audio"), post(api, length="3"), post(api, threshold="nan")):
        assert refused.status_code == 422
    assert post(api, route=ROUTE.replace("door", "gate")).status_code == 404


def test_a_new_one_takes_over_the_name_and_hears_strings(study, client):
    keep(study, client)
    keep(study, client, "hmm", "string")
    api = caller(study.curator)
    assert [kept["manner"] for kept in api.get("/api/studies/digits/recognisers").json()] == ["string"]
    string = to_wav(np.concatenate([telephone(word, "synth-a", 4) for word in "201"]))
    assert post(api, string, length="2-3").json()["word"] == "2 0 1"


def test_a_limited_token_can_call_nothing_else(study, client):
    keep(study, client)
    call_command(
        "create_token", study.curator.username, "--recogniser=digits/door", stdout=(out := io.StringIO())
    )
    from_page = client.post("/tokens/", {"name": "Door", "recogniser": "digits/door"}).context["secret"]
    for token in (out.getvalue().strip(), from_page):
        api = Client(headers={"Authorization": f"Bearer {token}"})
        assert post(api).status_code == 200
        assert post(api, route=ROUTE.replace("door", "gate")).status_code == 403
        assert post(api, route="/api/studies/digits/recognise", speaker="synth-a").status_code == 403
        assert api.get("/api/studies").status_code == 403


def move_to_someone_who_refuses(speaker):
    consent.restrict(other := add_speaker(speaker.study, "synth-c", "0", 1), release=False)
    speakers.move(speaker.recordings.all(), other, speaker.study.memberships.get().user, prompted=False)


@pytest.mark.parametrize(
    "leave",
    [
        erasure.withdraw,
        lambda speaker: erasure.erase_takes(speaker.study, speaker.recordings.all()),
        lambda speaker: consent.restrict(speaker, release=False),
        lambda speaker: consent.restrict(speaker, analysis=False),
        move_to_someone_who_refuses,
    ],
)
def test_it_stops_when_someone_leaves_and_returns_without_them(
    study, client, leave, django_capture_on_commit_callbacks
):
    page, api = keep(study, client), caller(study.curator)
    assert post(api).status_code == 200
    path = study.recognisers.get().path
    with django_capture_on_commit_callbacks(execute=True):
        leave(study.speakers.get(name="synth-b"))
    assert path in serving._in_memory and not default_storage.exists(path)  # as in another web process
    assert (refused := post(api)).status_code == 503 and refused["Retry-After"]
    assert "It is being fitted again without" in client.get(page).text
    fit_only()
    serving.warm(set())
    assert set(serving._in_memory) == {study.recognisers.get().path}
    assert post(api).json()["word"] == "1"
    assert len(serving.loaded(study.recognisers.get()).chains[0].model.examples) == 9
    text = client.get(page).text
    assert "It has been fitted again without" in text and "synth-b" not in text


def test_someone_who_refuses_during_the_fit_is_not_in_it(study, client, monkeypatch):
    def fit_then_refuse(*arguments, fit=recognisers.fit):
        model = fit(*arguments)
        consent.restrict(study.speakers.get(name="synth-b"), release=False)
        return model

    monkeypatch.setattr(recognisers, "fit", fit_then_refuse)
    keep(study, client)
    assert len(serving.loaded(study.recognisers.get()).chains[0].model.examples) == 9


def test_with_nobody_left_it_says_why_and_waits_until_someone_agrees_again(study, client):
    page = keep(study, client)
    study.licence = "Another licence"
    study.save()
    fit_only()
    assert "none of these recordings may be released" in post(caller(study.curator)).json()["error"]
    assert "none of these recordings may be released" in client.get(page).text
    consent.confirm_licence(study)
    fit_only()
    assert post(caller(study.curator)).json()["word"] == "1"


def test_a_damaged_file_is_found_by_the_audit_and_fitted_again(study, client):
    keep(study, client)
    default_storage.delete(path := study.recognisers.get().path)
    files.write(path, b"damaged")
    assert audit.audit().rebuildable == [path]
    serving.warm(set())
    fit_only()
    assert post(caller(study.curator)).json()["word"] == "1"
