"""The protocol `listening` in the app: from New run or the command to hearing each mistake."""

import html
import json
import re

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from recognizer.evaluation.settings import Settings
from speechlab.corpus import consent, erasure
from speechlab.corpus.models import Role
from speechlab.corpus.source import add_noise
from speechlab.experiments import runs
from tests.support.studies import clip, make_study, member, work


@pytest.fixture
def study(db, client):
    made = make_study(words="15", takes=4)
    client.force_login(member(made, Role.CURATOR))
    return made


@pytest.fixture
def run(study):
    """Its noise says an enrolled word, and drowns the streams."""
    word = decode(clip("5", "synth-a", 0))
    add_noise(study, "radio.wav", to_wav(np.tile(np.pad(word.samples[0], word.rate // 2), 4), word.rate))
    settings = Settings("mfcc", "dtw", "listening:takes=3", noise=("radio.wav", "speech"), snr=(-10,))
    started = runs.start(study, settings)
    work(automatic=False)
    return started


def page_of(run, position=0):
    return reverse("dashboards:listening", args=[run.study.slug, run.pk, position])


def plays(response):
    found = re.findall(r'data-play="(.*?)" aria-label="Play: (.*?),', response.text)
    return [(kind, html.unescape(address)) for address, kind in found]


def test_new_run_leads_to_a_curve_for_each_condition(study, client):
    chosen = {"recipe": "own", "features": "mfcc", "matchers": "dtw", "protocol": "listening"}
    client.post(
        reverse("dashboards:new_run", args=[study.slug]), chosen | {"protocol.listening.voices": "strangers"}
    )
    work(automatic=False)
    run = study.runs.get()
    assert page_of(run) in client.get(reverse("dashboards:run", args=[study.slug, run.pk])).text
    page = client.get(page_of(run)).text
    assert "Listening to strangers" in page
    assert re.search(r"in \d+ seconds of the held-out takes played backwards", page)
    assert "had no running speech" in page
    rows = client.get(page_of(run), {"figure": "conditions.csv"}).text
    assert all(
        name in rows for name in ("No added noise", "In a room", "Babble noise at 10 dB", "speech at 20 dB")
    )
    assert "In a room" in client.get(page_of(run), {"figure": "trade-off.svg"}).text
    why = reverse("dashboards:explain", args=[study.slug, run.pk, 0, study.recordings.first().pk])
    assert client.get(why).url == f"{page_of(run)}#mistakes"


def test_the_command_prints_the_figures(study, capsys):
    call_command("evaluate", "--study", study.slug, "--protocol", "listening", "--snr", "clean", "--json")
    [result] = json.loads(capsys.readouterr().out)["results"]
    assert result["listening"]["tried"]["enrolled"] == result["words"] == 4
    assert result["listening"]["miss_rate"] == result["wer"]


def test_every_mistake_plays_and_nothing_is_stored(run, client):
    def stored(folder=""):
        folders, files = default_storage.listdir(folder)
        return files + [name for each in folders for name in stored(f"{folder}{each}/")]

    before, page = stored(), client.get(page_of(run))
    assert "seconds of radio.wav" in page.text
    assert {kind for kind, _ in plays(page)} == {"missed", "wrong report", "false accept"}
    sounds = [client.get(address).content for _, address in plays(page)]
    assert all(1.6 < decode(sound).samples.shape[1] / 16_000 < 3.5 for sound in sounds[:1])
    assert sounds[0] == client.get(plays(page)[0][1]).content != sounds[1]
    assert stored() == before
    word = decode(clip("5", "synth-a", 0))
    heard = decode(sounds[-1]).samples[0, :: 16_000 // word.rate]
    assert (
        np.correlate(heard, word.samples[0]).max()
        > 0.9 * np.linalg.norm(heard) * np.linalg.norm(word.samples) / 2**0.5
    )
    assert client.get(f"{page_of(run)}heard.wav", {"mistake": len(sounds) + 1}).status_code == 404


def test_a_stream_is_not_played_once_anyone_in_it_has_ended_their_consent(run, study, client):
    under_speech, in_radio = (plays(client.get(page_of(run, position)))[0][1] for position in (1, 0))
    assert client.get(under_speech).status_code == 200
    consent.restrict(study.speakers.get(name="synth-b"), analysis=False)
    assert [client.get(each).status_code for each in (under_speech, in_radio)] == [404, 200]


def test_after_a_withdrawal_the_figures_lose_that_speaker_and_nothing_plays(run, study, client):
    page = client.get(page_of(run))
    assert "of 4 words" in page.text
    erasure.withdraw(study.speakers.get(name="synth-a"))
    after = client.get(page_of(run))
    assert "of 2 words" in after.text
    assert "synth-a" not in after.text
    assert not plays(after)
    assert client.get(plays(page)[0][1]).status_code == 404
