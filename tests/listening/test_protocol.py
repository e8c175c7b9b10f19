"""The protocol `listening`, through the library."""

from collections import Counter

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.stats import poisson

import recognizer
from recognizer.data.scoring import OTHER
from recognizer.evaluation.folds import safe_folds
from recognizer.evaluation.planning import plan
from recognizer.evaluation.settings import Settings
from recognizer.evaluation.streaming import Streams
from recognizer.spotting.streams import stream_of
from recognizer.systems.workspace import Workspace

RATE = 16_000


@pytest.fixture(scope="module")
def own(sample):
    return sample.select(lambda r: r.speaker == "synth-b" and r.words[0] in "157")


def units(corpus, protocol, **settings):
    return plan(corpus.recordings, corpus, Settings("mfcc", "dtw", protocol, **settings)).units


def sides(unit):
    [fold] = safe_folds(unit)
    return ([unit.recordings[index] for index in side] for side in (fold.train, fold.test))


def streams_of(corpus, protocol, **settings):
    unit = units(corpus, protocol, **settings)[0]
    return unit, Streams(unit, safe_folds(unit)[0].test.tolist(), Workspace(corpus))


@pytest.mark.parametrize(
    ("takes", "enrolled", "tested"), [(1, {0}, {1}), (2, {0, 1}, {2, 3}), (9, {0, 1, 2, 3}, {4})]
)
def test_ones_first_takes_are_enrolled_but_never_the_last(own, takes, enrolled, tested):
    [unit] = units(own, f"listening:takes={takes}")
    assert [{r.take for r in side} for side in sides(unit)] == [enrolled, tested]


def test_each_stranger_is_heard_once_by_a_recogniser_that_never_met_them(sample):
    heard = Counter()
    for unit in units(sample, "listening:voices=strangers,takes=2,others=3"):
        train, test = sides(unit)
        assert {r.speaker for r in train}.isdisjoint(r.speaker for r in test)
        assert len({r.words for r in train}) == 7
        heard.update(r.speaker for r in test)
    assert heard == dict.fromkeys(["synth-a", "synth-b", "synth-c", "synth-d"], 20)


def test_it_brings_its_own_conditions_unless_some_are_named(own, few):
    def named(corpus, **settings):
        return [(c.noise, c.snr) for c in units(corpus, "listening", **settings)[0].conditions.tests]

    voices = [(name, snr) for name in ("babble", "speech") for snr in (20, 10)]
    assert named(few) == [(None, None), ("room", None), *voices]
    assert named(own) == [(None, None), ("room", None), ("pink", 20), ("pink", 10)]
    assert named(few, noise=["call"]) == [(None, None), ("call", None)]


@pytest.mark.parametrize("noise", ["pink", "babble", "speech"])
def test_a_stream_has_its_words_at_one_level_and_its_noise_at_the_snr(few, noise):
    unit, streams = streams_of(few, "listening", noise=[noise], snr=[None, 10])
    quiet, noisy = (streams.of_words(streams.groups[0], each) for each in unit.conditions.tests)

    def level(samples):
        return 10 * np.log10(np.mean(samples**2))

    for _, start, end in quiet.said:
        assert level(quiet.samples[round(start * RATE) : round(end * RATE)]) == pytest.approx(-26, abs=0.1)
    assert level(noisy.samples - quiet.samples) == pytest.approx(-36, abs=1.5)


def test_every_condition_and_channel_changes_the_sound_and_keeps_its_timing(few):
    heard = []
    for channel in ("none", "mirs"):
        unit, streams = streams_of(few, "listening", noise=["room", "call", "clipping"], channel=channel)
        heard += [streams.of_words(streams.groups[0], each) for each in unit.conditions.tests]
    assert len({stream.samples.tobytes() for stream in heard}) == 8
    assert len({tuple(stream.said) for stream in heard}) == 1
    assert np.ptp([stream.seconds for stream in heard]) < 0.001


@pytest.mark.parametrize("preset", ["recommended", "spotter"])
def test_it_counts_what_the_saved_recogniser_reports(own, preset):
    protocol, noise = "listening:takes=2,others=1", {"noise": ["white"], "snr": [None, -10]}
    results = recognizer.evaluate(own, preset=preset, protocol=protocol, **noise).results
    unit, streams = streams_of(own, protocol, **noise)
    train, _ = sides(unit)
    model = recognizer.Recogniser.from_bytes(
        recognizer.fit(own.select(lambda r: r in train), preset=preset).to_bytes()
    )
    for result, condition in zip(results, unit.conditions.tests, strict=True):
        stream = streams.of_words(streams.groups[0], condition)
        reports = list(model.listen(stream.samples, RATE))
        hits = sum(
            any(r.word == word and start <= (r.start + r.end) / 2 <= end + 0.3 for r in reports)
            for word, start, end in stream.said
        )
        found = result.to_dict()["listening"]
        assert found["tried"] == {"enrolled": 4, "other_words": 2}
        assert found["miss_rate"] == 1 - hits / 4
        assert found["wrong_report_rate"] == (len(reports) - hits) / 6
        assert found["false_accepts"] == len(list(model.listen(streams.distractor, RATE)))
        assert result.errors == 4 * found["miss_rate"] + 2 * found["other_word_rate"]
        assert sum(p.reference == (OTHER,) for p in result.predictions) == 2
        misses = [point["miss_rate"] for point in found["curve"]]
        assert misses == sorted(misses)
    assert results[0].errors < results[1].errors


def test_false_accepts_are_counted_in_the_half_of_a_noise_file_that_tests_may_hear(own, tmp_path):
    """The file says the enrolled takes twice over, so each of them is accepted once."""
    unit, _ = streams_of(own, "listening:takes=3")
    clips = Workspace(own).clips(unit.tested[0], unit.system.chains[0].endpointer, rate=RATE)
    takes = [("", clip) for clip, r in zip(clips, unit.recordings, strict=True) if r.take < 3]
    half = stream_of(takes, np.random.default_rng(0))
    wavfile.write(path := tmp_path / "radio.wav", RATE, np.tile(half.samples, 2))
    report = recognizer.evaluate(own, protocol="listening:takes=3", noise=[path], snr=[None])
    scores = report.results[0].details
    point = scores.at(scores.default_threshold)
    assert (scores.distractor, point.false_accepts) == ("radio.wav", 9)
    assert point.false_accepts_an_hour == pytest.approx(9 * 3600 / half.seconds, rel=0.01)
    expected = scores.most_an_hour(point.threshold) * scores.seconds / 3600
    assert poisson.cdf(9, expected) == pytest.approx(0.05)
    assert f"9 false accepts in {half.seconds:.0f} seconds of radio.wav" in str(report)
