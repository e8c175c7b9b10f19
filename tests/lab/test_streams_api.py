import io
import json
from urllib.error import HTTPError

import pytest
from django.core.management import CommandError, call_command

from speechlab.corpus import erasure
from speechlab.corpus.models import Role
from speechlab.standalone.management.commands import send_features
from tests.api.callers import caller
from tests.support.studies import SAMPLE, make_study, member

STREAM = "application/octet-stream"


@pytest.fixture
def study(db):
    return make_study(words="012", takes=3)


@pytest.fixture
def api(study):
    return caller(member(study, Role.VIEWER))


@pytest.fixture
def sent(api, monkeypatch):
    """Connects the command to the API, and lists the bodies that it sends."""
    bodies = []

    def urlopen(request, timeout):
        bodies.append(request.data)
        answer = api.generic(request.get_method(), request.selector, request.data or b"", STREAM)
        if answer.status_code != 200:
            raise HTTPError(request.full_url, answer.status_code, "", {}, io.BytesIO(answer.content))
        return io.BytesIO(answer.content)

    monkeypatch.setattr(send_features, "urlopen", urlopen)
    monkeypatch.setenv("SPEECHLAB_TOKEN", "given by the caller")
    return bodies


def send(*files, options="--study digits", out=None):
    out = out or io.StringIO()
    call_command(
        "send_features",
        "http://testserver",
        *files,
        *options.split(),
        "--json",
        stdout=out,
        stderr=io.StringIO(),
    )
    return [json.loads(line) for line in out.getvalue().splitlines()]


def test_the_client_sends_a_few_bytes_and_gets_words_back(sent):
    heard = send(*(SAMPLE / f"{word}_synth-a_4.flac" for word in "012"))
    assert [each["words"] for each in heard] == [["0"], ["1"], ["2"]]
    assert [len(body) for body in sent[1:]] == [each["bytes"] for each in heard]
    assert all(8 * each["bytes"] / each["seconds"] < 2800 for each in heard)


def test_a_withdrawal_replaces_the_codec_and_the_client_follows(sent, study):
    class Withdrawing(io.StringIO):
        def write(self, text):
            if not self.tell():
                erasure.withdraw(study.speakers.get(name="synth-b"))
            super().write(text)

    heard = send(SAMPLE / "1_synth-a_4.flac", SAMPLE / "2_synth-a_4.flac", out=Withdrawing())
    assert [each["words"] for each in heard] == [["1"], ["2"]]
    assert sent.count(None) == 2


def test_one_bad_file_does_not_stop_the_others(sent):
    with pytest.raises(CommandError, match="1 of 2 files"):
        send(SAMPLE / "README.md", SAMPLE / "1_synth-a_4.flac", out=(out := io.StringIO()))
    assert json.loads(out.getvalue())["words"] == ["1"]


def test_the_client_repeats_the_servers_reason(sent):
    with pytest.raises(CommandError, match="vq or tc"):
        send(SAMPLE / "1_synth-a_4.flac", options="--study digits --features mfcc")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [(b"RIFF" * 9, 422, "not a feature stream"), (bytes(10**5), 413, "at most")],
    ids=["audio", "long"],
)
def test_what_is_not_a_stream_is_refused(api, body, status, cause):
    answer = api.post("/api/studies/digits/streams", body, content_type=STREAM)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_outsiders_get_no_codec_even_when_it_is_ready(api):
    assert api.get("/api/studies/digits/codec").status_code == 200
    outsider = caller(member(make_study("empty", speakers=()), Role.OWNER))
    assert outsider.get("/api/studies/digits/codec").status_code == 404
    assert "no recordings" in outsider.get("/api/studies/empty/codec").json()["error"]


def test_a_caller_cannot_name_a_model_to_load(api):
    answer = api.get("/api/studies/digits/codec", {"features": "whisper:model=elsewhere+vq"})
    assert "another model" in answer.json()["error"]
