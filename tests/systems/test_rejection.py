"""Knowing when it was none of the words."""

from collections import Counter

import numpy as np
import pytest

import recognizer
from recognizer import RecognizerError
from recognizer.data.scoring import OTHER
from recognizer.evaluation.folds import safe_folds
from recognizer.evaluation.planning import plan
from recognizer.evaluation.settings import Settings
from tests.audio.sounds import SAMPLE, noise
from tests.support.made_up import grid


@pytest.fixture(scope="module", params=["fsdd", "arabic"])
def real(request, shared):
    """FSDD's takes are thinned, so that tests are still drawn from all of its sittings."""
    corpus = recognizer.load_corpus(shared / "corpora" / request.param)
    return corpus.select(lambda r: request.param == "arabic" or r.take < 5 or r.take % 4 == 0)


@pytest.mark.parametrize("words", [1, 8])
def test_five_takes_keep_right_words_and_refuse_other_words_and_real_noise(real, shared, words):
    noises = [shared / "noise" / name for name in ("dishes.flac", "tap.flac")]
    report = recognizer.evaluate(real, protocol=f"open-set:words={words}", noise=noises, snr=[None])
    found = report.to_dict()["results"][0]["open_set"]
    assert min(found["tried"].values()) >= 150
    assert found["kept"] >= 0.8
    assert found["other_words_accepted"] <= 0.03
    assert found["noise_accepted"] <= 0.01


def test_words_enrolled_in_quiet_are_told_from_others_in_real_noise(shared):
    corpus = recognizer.load_corpus(shared / "corpora" / "arabic")
    report = recognizer.evaluate(
        corpus, protocol="open-set:words=1", noise=[shared / "noise/tap.flac"], snr=[20]
    )
    found = report.to_dict()["results"][0]["open_set"]
    assert found["kept"] >= 0.6
    assert found["other_words_accepted"] <= 0.03
    assert found["noise_accepted"] <= 0.01


@pytest.mark.parametrize("matcher", ["hmm", "aligned"])
def test_any_matcher_gets_a_score_and_a_threshold_that_is_saved(few, matcher):
    model = recognizer.fit(few, "mfcc", matcher)
    sounds = SAMPLE / "7_synth-a_4.flac", SAMPLE / "2_synth-a_4.flac", noise(0.5, -20)
    seven, two, hiss = model.recognise_batch(sounds, rate=8000)
    assert seven.score > 0.9 > model.threshold > hiss.score
    assert (seven.word, hiss.word, two.score < 0.5) == ("7", None, True)
    lenient = recognizer.Recogniser.from_bytes(model.with_threshold(0).to_bytes())
    assert [(one.sure, one.score) for one in lenient.recognise_batch(sounds, rate=8000)] == [
        (True, one.score) for one in (seven, two, hiss)
    ]
    with pytest.raises(RecognizerError, match="from 0 to 1, not 80"):
        model.with_threshold(80)


@pytest.mark.parametrize(("words", "enrolled"), [(1, 1), (3, 3), (8, 4)])
def test_open_set_tests_each_later_take_once_as_often_enrolled_as_not(words, enrolled):
    [unit] = plan(
        grid("a", "vwxyz", 6), None, Settings("mfcc", protocol=f"open-set:words={words},takes=2")
    ).units
    recordings, tested, known = unit.recordings, Counter(), Counter()
    for fold in safe_folds(unit):
        learnt = [recordings[index] for index in fold.learn]
        assert (len({r.words for r in learnt}), {r.take for r in learnt}) == (enrolled, {0, 1})
        tested.update(recordings[index] for index in fold.test)
        known.update(recordings[index].words in {r.words for r in learnt} for index in fold.test)
    assert tested == Counter(r for r in recordings if r.take >= 2)
    assert known == {True: 10, False: 10}


def test_open_set_reports_what_the_saved_recogniser_does(sample):
    own = sample.select(lambda r: r.speaker == "synth-a" and r.words[0] in "27")
    report = recognizer.evaluate(own, "mfcc", "dtw", "open-set:words=1,takes=3")
    [result] = report.results
    for prediction in result.predictions:
        said = prediction.recording[0]
        word = said if prediction.reference != (OTHER,) else "27".replace(said, "")
        model = recognizer.fit(
            own.select(lambda r, word=word: r.words == (word,) and r.take < 3), "mfcc", "dtw"
        )
        heard = model.recognise(SAMPLE / prediction.recording)
        assert (heard.word or OTHER, heard.score) == (
            *prediction.words,
            pytest.approx(prediction.score, abs=1e-4),
        )
        assert report.explain(prediction.recording).prediction == prediction
    curve = result.detection.curve()
    assert (result.total.words, result.detection.at(0).false_accept_rate) == (4, 1)
    assert (
        np.diff([[point.true_accept_rate, point.false_accept_rate] for point in curve], axis=0) <= 0
    ).all()
