"""Scripted listeners take blind tests through the pages."""

import re
from collections import Counter
from datetime import timedelta

import krippendorff
import numpy as np
import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from recognizer.audio.decode import decode
from recognizer.data.scoring import NONE
from recognizer.evaluation.listeners import alpha
from recognizer.evaluation.settings import Settings
from speechlab.corpus import consent, erasure
from speechlab.corpus.models import Role
from speechlab.dashboards.people.keys import keys_for
from speechlab.experiments import listening, runs
from speechlab.experiments.models import Trial
from tests.support.studies import make_study, member, work

TESTS = "/s/digits/listening-tests/"


def oracle(units):
    codes = {value: code for code, value in enumerate({value for unit in units for value in unit})}
    table = np.full((max(map(len, units)), len(units)), np.nan)
    for column, unit in enumerate(units):
        table[: len(unit), column] = [codes[value] for value in unit]
    return krippendorff.alpha(table, level_of_measurement="nominal")


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), max_size=12))
def test_alpha_agrees_with_a_library(units):
    if len({value for unit in units if len(unit) > 1 for value in unit}) < 2:
        assert alpha(units) is None
    else:
        assert alpha(units) == pytest.approx(oracle(units))


@pytest.mark.parametrize("size", [2, 10, 36, 37, 40, 1000])
def test_every_word_has_its_own_keys_and_none_begins_another(size):
    keys = keys_for([str(number) for number in range(size)])
    single = {key for key in keys.values() if len(key) == 1}
    assert len(set(keys.values())) == size and keys["1"] == "1"
    assert not any(key[0] in single for key in keys.values() if len(key) == 2)
    assert len(single) == {37: 35, 40: 35, 1000: 8}.get(size, size)


class Listener:
    def __init__(self, study, name, role=Role.VIEWER):
        self.client = Client()
        self.client.force_login(member(study, role, name))

    def post(self, test, **answer):
        self.page = self.client.post(f"{TESTS}{test.pk}/", answer).text
        found = re.search(r'data-sound="(.+?/([-\w]{36})\.wav)"', self.page)
        self.sound, self.token = found.groups() if found else (None, None)
        return self.token

    def listen(self, test, script=lambda take: take.transcript):
        """Answer until nothing is left, and return the takes. The script sees what a listener cannot."""
        heard = []
        self.post(test)
        while self.token:
            heard.append(Trial.objects.get(token=self.token).recording)
            self.post(test, token=self.token, word=script(heard[-1]))
        return heard


@pytest.fixture
def study(db):
    return make_study(takes=2)


@pytest.fixture
def owner(study):
    return Listener(study, "owner", Role.OWNER)


def ask(study, owner, **fields):
    owner.client.post(TESTS, {"title": "Class", "takes": 100, "listeners": 3} | fields)
    return study.listening_tests.last()


def result_of(test):
    test.refresh_from_db()
    return runs.library_report(test.run).to_dict()["results"][0]


def test_answers_become_a_result_that_reaches_compare_and_the_review_queue(study, owner):
    test, other = ask(study, owner), runs.start(study, Settings("linear17", "aligned"))
    mislabelled, mumbled, disputed = study.recordings.filter(transcript="1")[:3]
    scripts = [
        {mislabelled: "2", mumbled: NONE, disputed: "0"},
        {mislabelled: "2", mumbled: NONE},
        {mislabelled: "2"},
    ]
    orders = [
        Listener(study, f"pupil-{n}").listen(test, lambda take, own=own: own.get(take, take.transcript))
        for n, own in enumerate(scripts)
    ]
    assert all(Counter(order) == Counter(study.recordings.all()) for order in orders)
    assert orders[0] != orders[1]
    work()
    result = result_of(test)
    assert (result["words"], result["errors"]) == (12, 2)
    assert result["confusion"]["1"] == {"1": 2, "2": 1, NONE: 1}
    units = [[own.get(take, take.transcript) for own in scripts] for take in study.recordings.all()]
    assert result["listeners"] == {"answers": 36, "wrong": 6, "alpha": pytest.approx(oracle(units))}
    assert f"agreement is {oracle(units):.2f}" in owner.client.get(f"/s/digits/runs/{test.run_id}/").text
    compared = owner.client.get(f"/s/digits/compare/?a={other.pk}.0&b={test.run_id}.0").text
    assert "Class (people)" in compared and "12 recordings" in compared
    assert {s.recording for s in study.suspicions.order_by("-score")[:2]} == {mislabelled, mumbled}
    assert not study.suspicions.filter(recording=disputed, kinds__contains="listeners").exists()
    assert "listened blind heard “2”" in owner.client.get("/s/digits/review/").text


def test_each_take_gets_the_listeners_asked_for_however_they_interleave(study, owner):
    test, pupils = ask(study, owner, takes=5, listeners=2), [Listener(study, f"p{n}") for n in range(4)]
    for pupil in pupils:
        pupil.post(test)
    leaver, *stayers = pupils
    while busy := [pupil for pupil in stayers if pupil.token]:
        for pupil in busy:
            pupil.post(test, token=pupil.token, word="0")
    assert test.trials.filter(answer="").count() == 1
    test.trials.update(dealt=timezone.now() - listening.HELD_FOR - timedelta(seconds=1))
    for pupil in stayers:
        pupil.listen(test, lambda _: "0")
    leaver.post(test, token=leaver.token, word="1")
    assert "This test has ended" in leaver.page
    assert list(Counter(test.trials.filter(answer="0").values_list("recording")).values()) == [2] * 5
    work(automatic=False)
    assert (result_of(test)["words"], result_of(test)["untested"], test.run.excluded) == (5, 7, 0)


def test_pages_and_headers_are_the_same_whatever_the_take(study, owner):
    test, pupil, seen = ask(study, owner), Listener(study, "pupil"), set()
    pupil.post(test)
    while token := pupil.token:
        sound = pupil.client.get(address := pupil.sound)
        assert owner.client.get(address).status_code == 404
        headers = tuple(each for each in sound.headers.items() if each[0] != "Content-Length")
        page = re.sub(rf"{token}|\b\w{{64}}\b|answered \d+", "", pupil.page)
        seen.add((page, headers, sound.content[8:40]))
        pupil.post(test, token=token, word="0")
        assert pupil.client.get(address).status_code == 404
    assert len(seen) == 1


def test_only_the_first_answer_counts_and_only_a_word(study, owner):
    test = ask(study, owner)
    token = owner.post(test)
    assert owner.post(test, token=token, word="eleven") == token and "not kept" in owner.page
    following = owner.post(test, token=token, word="1")
    assert owner.post(test, token=token, word="2") == following
    assert list(test.trials.exclude(answer="").values_list("answer", flat=True)) == ["1"]


@pytest.mark.parametrize(("noise", "title"), [("speech", "speech at 5 dB"), ("call", "a telephone call")])
def test_a_condition_changes_the_sound_and_names_the_result(study, owner, noise, title):
    test = ask(study, owner, noise=noise, snr=5)
    owner.post(test)
    heard, trial = (
        decode(owner.client.get(owner.sound).content).samples[0],
        Trial.objects.get(token=owner.token),
    )
    trial.test.noise, trial.test.snr = "", None
    clean = listening.sound(trial)
    assert np.std(heard[-len(clean) :] - clean) > 0.1 * np.std(clean)
    owner.post(test, token=owner.token, word="0")
    owner.client.post(f"{TESTS}{test.pk}/end/")
    work(automatic=False)
    assert result_of(test)["noise"] == noise
    assert title in owner.client.get(f"/s/digits/runs/{test.run_id}/").text
    assert owner.client.get(f"/s/digits/runs/{test.run_id}/results/0/").status_code == 200


def test_only_an_owner_asks(study):
    curator = Listener(study, "curator", Role.CURATOR)
    assert curator.client.post(TESTS, {"title": "Class", "takes": 1, "listeners": 1}).status_code == 403


def test_a_refusal_of_analysis_stops_a_take_that_was_already_dealt(study, owner):
    test = ask(study, owner, listeners=1)
    speaker = Trial.objects.get(token=owner.post(test)).recording.speaker
    consent.restrict(speaker, analysis=False)
    assert owner.client.get(owner.sound).status_code == 404
    heard = owner.listen(test)
    assert len(heard) == 6 and speaker not in {take.speaker for take in heard}
    assert ask(study, owner, listeners=1).trials.count() == 6


def test_erasure_reaches_the_answers_and_what_was_made_of_them(study, owner):
    test = ask(study, owner, listeners=2)
    owner.listen(test)
    Listener(study, "pupil").listen(test, lambda t: NONE if t.speaker.name == "synth-a" else t.transcript)
    work(automatic=False)
    assert result_of(test)["listeners"]["wrong"] == 6
    erasure.withdraw(study.speakers.get(name="synth-a"))
    assert result_of(test)["listeners"] == {"answers": 12, "wrong": 0, "alpha": 1}
    assert (test.trials.count(), result_of(test)["words"]) == (12, 6)
    runs.delete(test.run)
    assert not Trial.objects.exists()
