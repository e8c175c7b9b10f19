"""The spotter as users call it: fitted to a few takes, and given streams of others."""

import json

import numpy as np
import onnxruntime
import pytest
import soxr
from scipy.io import wavfile

import recognizer
from recognizer.audio.distortions import distorted
from recognizer.audio.endpoints import Adaptive
from recognizer.data.frames import Clip
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError, SpecError
from recognizer.spotting.streams import Event, Stream, stream_of, tally
from recognizer.spotting.training import fit_spotter
from recognizer.systems.workspace import Workspace

RATE = 16_000


def random():
    return np.random.default_rng(0)


def takes(corpus, words, numbers=(3, 4), speaker="synth-b"):
    chosen = corpus.select(lambda r: r.speaker == speaker and r.words[0] in words and r.take in numbers)
    [own] = by_speaker(chosen.recordings)
    clips = Workspace(chosen).clips(own, Adaptive(), rate=RATE)
    return [(own.recordings[n].words[0], clips[n]) for n in random().permutation(len(clips))]


def reports(model, samples, rate=RATE):
    return [Event(heard.word, heard.start, heard.end) for heard in model.listen(samples, rate)]


@pytest.fixture(scope="module")
def stream(sample):
    return stream_of(takes(sample, "157"), random())


@pytest.fixture(scope="module")
def in_quiet(spotter, stream):
    return reports(spotter, stream.samples)


def test_each_word_is_reported_once_where_it_was_said(stream, in_quiet):
    assert [report.word for report in in_quiet] == [event.word for event in stream.said]
    assert np.allclose([report[1:] for report in in_quiet], [event[1:] for event in stream.said], atol=0.2)


@pytest.mark.parametrize("condition", ["no pause", "room", "hiss above the takes' band", "faint"])
def test_words_are_found_in_other_conditions(spotter, sample, stream, condition):
    hiss = np.diff(random().standard_normal(RATE), 8).astype(np.float32)
    heard = {
        "no pause": stream_of(takes(sample, "157"), random(), together=3),
        "room": Stream(distorted("room", stream.samples, RATE, random()), stream.said),
        "hiss above the takes' band": stream.over(hiss, 0, random()),
        "faint": Stream(stream.samples / 100, stream.said),
    }[condition]
    found = tally(heard.said, reports(spotter, heard.samples))
    assert (found.misses, found.false_accepts) == ([], [])


def test_other_words_silence_and_noise_are_passed_over(spotter, sample):
    others = stream_of(takes(sample, "023468", [3]), random()).samples
    hum = 0.3 + 0.1 * np.sin(np.arange(RATE) * 2 * np.pi * 100 / RATE)
    assert reports(spotter, [others, np.zeros(RATE), random().normal(0, 0.1, RATE), hum]) == []


def test_words_come_within_the_delay_whatever_the_chunks_and_the_rate(spotter, stream, in_quiet):
    samples, fed, heard = soxr.resample(stream.samples, RATE, 44_100), [], []

    def chunks():
        for chunk in np.array_split(samples, 997):
            fed.append(len(chunk) / 44_100)
            yield chunk

    for report, event in zip(spotter.listen(chunks(), 44_100), stream.said, strict=True):
        assert sum(fed) - event.end <= 0.7
        heard.append(report.word)
    assert heard == [report.word for report in in_quiet]
    assert reports(spotter, np.array_split(stream.samples, 333)) == in_quiet


def test_a_word_that_ends_the_stream_is_reported(spotter, stream):
    first = stream.said[0]
    [report] = reports(spotter, stream.samples[int(first.start * RATE) : int(first.end * RATE)])
    assert report.word == first.word
    assert 0 <= report.start < report.end < first.end - first.start + 0.1


def test_plain_onnx_runtime_gives_the_words_of_listen_at_the_saved_threshold(spotter, stream):
    threshold = np.median([heard.score for heard in spotter.listen(stream.samples, RATE)])
    strict = spotter.with_threshold(float(threshold))
    session = onnxruntime.InferenceSession(strict.to_bytes())
    about = session.get_modelmeta().custom_metadata_map
    assert [each.name for each in session.get_inputs()] == ["samples", "state"]
    assert [each.name for each in session.get_outputs()] == ["word", "score", "start", "end", "next_state"]
    hop, state, found = int(about["hop"]), np.zeros(int(about["state_size"]), np.float32), []
    for at in range(hop, len(stream.samples), hop):
        word, _, start, end, state = session.run(
            None, {"samples": stream.samples[at - hop : at], "state": state}
        )
        if word[0] >= 0:
            times = (pytest.approx(at / int(about["rate"]) - each[0], abs=0.002) for each in (start, end))
            found.append((json.loads(about["words"])[word[0]], *times))
    assert len(found) == len(stream.said) // 2
    assert reports(strict, stream.samples) == found


def test_it_recognises_one_word_and_is_not_sure_of_another_or_of_several(spotter, sample, stream):
    for word, clip in takes(sample, "152", [4]):
        heard = spotter.recognise(clip.samples, rate=RATE)
        assert heard.word == (word if word != "2" else None)
        assert sorted(dict(heard.candidates)) == spotter.words
    assert not spotter.recognise(stream.samples[: 4 * RATE], rate=RATE).sure


def test_training_noise_stops_a_sound_from_being_taken_for_a_word(sample, tmp_path):
    television = stream_of(takes(sample, "9", range(5)) * 2, random()).samples
    wavfile.write(path := tmp_path / "television.wav", RATE, television)
    corpus = sample.select(lambda r: r.speaker == "synth-b" and r.words == ("5",) and r.take < 3)
    [(_, right)], [(_, wrong)] = (takes(sample, word, [4]) for word in "59")
    models = [recognizer.fit(corpus, preset="spotter", training_noise=noise) for noise in ([], [path])]
    before, after = (model.recognise(wrong.samples, rate=RATE).score for model in models)
    assert after < before / 10
    assert models[1].recognise(right.samples, rate=RATE).word == "5"


def test_it_is_evaluated_under_a_word_protocol(sample):
    corpus = sample.select(lambda r: r.speaker == "synth-b" and r.words[0] in "17")
    [result] = recognizer.evaluate(corpus, preset="spotter", protocol="split:2").results
    assert (result.words, result.errors) == (4, 0)


@pytest.mark.parametrize(
    ("features", "matcher", "cause"),
    [
        ("mfcc", "spotter", "not with mfcc"),
        ("whisper+pca", "spotter", "no stages"),
        ("whisper", "dtw & spotter", "fused"),
    ],
)
def test_a_combination_that_cannot_apply_is_refused(enrolled, features, matcher, cause):
    with pytest.raises(SpecError, match=cause):
        recognizer.fit(enrolled, features, matcher)


def test_too_many_words_or_too_long_a_phrase_are_refused_at_once():
    clip = Clip(np.ones(4 * RATE, np.float32), 0, 4 * RATE, RATE)
    with pytest.raises(CorpusError, match=r"'speech' lasts 4\.0 s"):
        fit_spotter({"speech": [clip]}, [], 0, strangers=False)
    with pytest.raises(CorpusError, match="at most 100 words, not 101"):
        fit_spotter({str(word): [clip] for word in range(101)}, [], 0, strangers=False)


def test_a_report_counts_once_and_only_for_the_word_that_was_being_said():
    said = [Event("a", 1, 1.5), Event("b", 3, 3.5), Event("a", 5, 5.5)]
    right, again, wrong, late = (
        Event("a", 1.1, 1.7),
        Event("a", 1.3, 1.6),
        Event("a", 3, 3.5),
        Event("a", 6, 7),
    )
    assert tally(said, [right, again, wrong, late]) == ([(said[0], right)], said[1:], [again, wrong, late])


def test_a_spotter_of_wideband_voices_finds_a_strangers_words_in_either_band(shared):
    corpus, words = recognizer.load_corpus(shared / "corpora" / "arabic"), {"one", "five", "seven"}
    *known, stranger = by_speaker(corpus.select(lambda r: r.words[0] in words).recordings)[:5]
    enrolled = {r for own in known for r, rank in zip(own.recordings, own.ranks, strict=True) if rank < 3}
    model = recognizer.fit(corpus.select(enrolled.__contains__), preset="spotter")
    clips = Workspace(corpus).clips(stranger, Adaptive(), rate=RATE)
    spoken = stream_of([(r.words[0], c) for r, c in zip(stranger.recordings, clips, strict=True)], random())
    for rate in RATE, 8000:
        found = tally(spoken.said, reports(model, soxr.resample(spoken.samples, RATE, rate), rate))
        assert (len(found.misses) <= 3, found.false_accepts) == (True, []), rate
