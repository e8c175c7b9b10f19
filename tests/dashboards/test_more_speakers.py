"""How many more speakers, and what to record next."""

from types import SimpleNamespace

import pytest
from django.urls import reverse

from recognizer.data.scoring import Prediction
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.protocols import LeaveOneSpeakerOut
from speechlab.corpus import erasure, word_requests
from speechlab.corpus.models import Role
from speechlab.dashboards.sweeps import needs
from speechlab.dashboards.sweeps.people import SpeakerCurve
from tests.support.studies import make_study, member, work

VOICES = [f"synth-{letter}" for letter in "abcd"]


def url(name):
    return reverse(f"dashboards:{name}", args=["digits"])


def test_one_button_measures_the_curve_and_another_asks_for_the_neediest_words(db, client, monkeypatch):
    study = make_study(speakers=VOICES, words="01234567", takes=2)
    client.force_login(member(study, Role.CURATOR))
    for _ in range(2):
        assert "under way" in client.post(url("measure_speakers"), {"system": "quick"}, follow=True).text
    work(automatic=False)
    wer = {run.settings.protocol: run.results.get().wer for run in study.sweeps.get().runs.all()}
    assert set(wer) == {"loso", "loso:speakers=1", "loso:speakers=2", "loso:takes=1"}

    monkeypatch.setattr(needs, "FEWEST_IN_GROUP", 1)
    for speaker in study.speakers.all():
        study.speakers.filter(pk=speaker.pk).update(details={"accent": speaker.name}, contributes=True)
    page = client.get(url("growth"), {"target": "99,5 %"})
    measured, extrapolated = page.context["speakers_chart"].series.values()
    expected = [100 * wer[name] for name in ("loso:speakers=1", "loso:speakers=2", "loso")]
    assert ([p.x for p in measured], [p.y for p in measured]) == ([1, 2, 3], pytest.approx(expected))
    assert extrapolated[-1].x == 8
    assert "already reach a WER of 99.5%" in page.text
    assert "Enter a number" in client.get(url("growth"), {"target": "few"}).text
    for figure in ("needed-words.csv", "speakers.svg"):
        assert client.get(url("growth"), {"figure": figure, "narrow": ""}).status_code == 200
    whole = page.context["curve"].whole
    worse = {f"Accent: {name}" for name, own in whole.speakers.items() if own.wer > whole.wer}
    assert {row[0].value for row in page.context["groups_table"].rows} == worse

    assert (words := page.context["needed_words"])[:2] == ["8", "9"]
    first, *others = study.speakers.all()
    word_requests.ask_again(first, {"8": 5})
    assert (
        "4 contributors will be asked" in client.post(url("ask_for_words"), {"word": words}, follow=True).text
    )
    asked = word_requests.open_requests([first, *others])
    assert asked.pop(first.pk) == dict.fromkeys(words, 2) | {"8": 5}
    assert list(asked.values()) == [dict.fromkeys(words, 2)] * 3

    for speaker in others:
        erasure.withdraw(speaker)
        assert client.get(url("growth")).status_code == 200
    assert "needs 4 speakers" in client.post(url("measure_speakers"), follow=True).text


def result(errors, untested=0, **options):
    """Twelve speakers with 100 words each, of which about `errors` are wrong."""
    predictions = [
        Prediction(f"{s}-{n}", str(s), ("a",), ("b" if n < errors + s % 3 else "a",))
        for s in range(12)
        for n in range(100 - untested)
    ]
    made = MemoryResult(Outcome(predictions), protocol=LeaveOneSpeakerOut(**options))
    made.dataset = SimpleNamespace(speakers=12)
    return made


def curve(*more):
    return SpeakerCurve.of([result(9), result(19, speakers=3), result(13, speakers=6), *more])


@pytest.mark.parametrize(
    ("with_fewer_takes", "verdict"),
    [(9, "More people would help more"), (20, "More takes would help more"), (13, "about equally")],
)
def test_whichever_is_missed_more_when_halved_would_help_more(with_fewer_takes, verdict):
    assert verdict in curve(result(with_fewer_takes, takes=1)).people_or_takes()
    assert "only more people can be judged" in curve().people_or_takes()


def test_a_target_gets_a_number_of_speakers_only_within_twice_the_data():
    # The WER falls from 20% with 3 speakers to 10% with 11, so by the power 0.54, and reaches 8% at 16.6.
    assert curve().outlook(0.08).startswith("About 17 speakers would reach a WER of 8%, which is 5 more")
    assert "more than 24 speakers" in curve().outlook(0.02)


def test_words_that_few_speakers_never_said_do_not_flatter_the_curve():
    assert curve(result(9, untested=40, speakers=1)).law.errors[0].mean() == 50
