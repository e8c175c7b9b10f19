"""Knowing when it was none of the words."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import recognizer
from recognizer import RecognizerError
from recognizer.audio.channels import clipped
from recognizer.data.scoring import OTHER
from recognizer.data.speakers import by_speaker
from recognizer.evaluation.folds import safe_folds
from recognizer.evaluation.planning import plan
from recognizer.evaluation.settings import Settings
from tests.audio.sounds import SAMPLE, noise
from tests.support.made_up import grid

RATE = 16_000


@pytest.fixture(scope="module")
def arabic(shared):
    return recognizer.load_corpus(shared / "corpora" / "arabic")


def test_five_takes_of_a_lone_word_keep_it_and_refuse_other_words_and_real_noise(arabic, shared):
    noises = [shared / "noise" / "tap.flac"]
    half = arabic.select(lambda recording: int(recording.speaker) % 4 == 1)
    report = recognizer.evaluate(half, protocol="open-set:words=1", noise=noises, snr=[None, 20])
    quiet, noisy = (result["open_set"] for result in report.to_dict()["results"])
    assert min(quiet["tried"].values()) >= 150
    assert quiet["kept"] >= 0.95
    assert noisy["kept"] >= 0.55
    for found in (quiet, noisy):
        assert found["other_words_accepted"] <= 0.04
        assert found["noise_accepted"] <= 0.01


def test_the_same_threshold_serves_eight_words_of_trimmed_telephone_audio(shared):
    """FSDD's takes are thinned, so that tests are still drawn from all of its sittings."""
    corpus = recognizer.load_corpus(shared / "corpora" / "fsdd")
    thinned = corpus.select(lambda r: r.take < 5 or r.take % 4 == 0)
    found = recognizer.evaluate(thinned, protocol="open-set:words=8").to_dict()["results"][0]["open_set"]
    assert min(found["tried"].values()) >= 150
    assert found["kept"] >= 0.85
    assert found["other_words_accepted"] <= 0.04


@pytest.fixture(scope="module")
def own_voice(arabic):
    """One speaker's first five takes of each digit, a recogniser of them, and their later takes."""
    [speaker, *_] = by_speaker(arabic.recordings)
    later = [
        recording for recording, rank in zip(speaker.recordings, speaker.ranks, strict=True) if rank >= 5
    ]
    enrolled = arabic.select(lambda r: r.speaker == speaker.name and r not in later)
    return enrolled, recognizer.fit(enrolled), later


def kept(model, recordings, audio, rate):
    heard = model.recognise_batch(audio, rate=rate)
    return np.mean([one.word == recording.words[0] for one, recording in zip(heard, recordings, strict=True)])


def test_words_are_accepted_whichever_side_has_only_the_telephone_band(arabic, own_voice):
    enrolled, wide, later = own_voice
    narrow = recognizer.Recogniser.from_bytes(recognizer.fit(replace(enrolled, originals={})).to_bytes())
    assert (wide.narrowband, narrow.narrowband) == (False, True)
    assert kept(wide, later, arabic.audio(later), 8000) >= 0.85
    assert kept(narrow, later, arabic.wideband(later), RATE) >= 0.85
    [samples], [telephone] = arabic.wideband(later[:1]), arabic.audio(later[:1])
    costs = dict(narrow.recognise(telephone, rate=8000).candidates)
    assert dict(narrow.recognise(samples, rate=RATE).candidates) == pytest.approx(costs, abs=0.002)


def test_listening_keeps_words_that_are_clipped(arabic, own_voice):
    _, model, later = own_voice
    stream = clipped(np.concatenate([each / each.std() / 20 for each in arabic.wideband(later)]), 0.014)
    heard = Counter(one.words for one in model.listen([stream], rate=RATE))
    assert (heard & Counter(recording.words for recording in later)).total() >= 0.85 * len(later)


def test_a_recogniser_of_single_words_is_not_sure_of_a_string(arabic, own_voice):
    _, model, later = own_voice
    speech = [
        x[2 * r.speech[0] : 2 * r.speech[1]] for r, x in zip(later, arabic.wideband(later), strict=True)
    ]
    # Most neighbours are the same word, which is the hardest case.
    strings = [
        np.concatenate(speech[first : first + 2 + first % 3]) for first in range(0, len(speech) - 4, 2)
    ]
    assert not [one.word for one in model.recognise_batch(strings, rate=RATE) if one.sure]


def test_a_recogniser_of_format_2_still_refuses_other_words_and_noise():
    model = recognizer.load(Path(__file__).parents[1] / "operations" / "stored" / "recogniser-2.npz")
    sounds = [*(SAMPLE / f"{word}_synth-b_3.flac" for word in "012567"), noise(0.5, -20)]
    assert [one.word for one in model.recognise_batch(sounds, rate=8000)] == [*"012", None, None, None, None]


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


def test_open_set_tests_the_last_takes_of_a_speaker_who_has_too_few():
    [unit] = plan(grid("a", "xyz", 5), None, Settings("mfcc", protocol="open-set")).units
    folds = safe_folds(unit)
    assert {unit.recordings[index].take for fold in folds for index in fold.test} == {4}
    assert {unit.recordings[index].take for fold in folds for index in fold.learn} == {0, 1, 2, 3}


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
