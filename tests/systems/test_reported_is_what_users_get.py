"""A saved recogniser, in another process, says what the evaluation said."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import recognizer
from recognizer.errors import SpecError
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES, Stage, Transform
from tests.audio.sounds import SAMPLE

SYSTEMS = [
    *(("mfcc", name) for name in MATCHERS.parts if name != "spotter"),
    ("ar16", "aligned"),
    ("mfcc+drop:c3+pca:dims=8+stc", "hmm"),
    ("lpcc+lda:dims=6+vq:bits=14,loss=0.1", "dtw"),
    ("mfcc+augment & plp+hlda:dims=6", "hmm & 0.5*dtw"),
    ("recommended", None),
    ("pretrained", None),
]
RECOGNISE = """
import json, sys, recognizer
jobs = json.load(sys.stdin)
heard = [list(map(recognizer.load(model).recognise, files)) for model, files in jobs]
print(json.dumps([[[one.words, one.candidates[0][1]] for one in each] for each in heard]))
assert not {"django", "celery"} & set(sys.modules)
"""


def test_a_recogniser_fitted_without_a_speaker_gives_the_predictions_of_loso(few, tmp_path):
    jobs, expected, others = [], [], few.select(lambda r: r.speaker != "synth-b")
    for number, (features, matcher) in enumerate(SYSTEMS):
        [result] = recognizer.evaluate(few, features, matcher, "loso").results
        expected.append([p for p in result.predictions if p.speaker == "synth-b"])
        recognizer.fit(others, features, matcher).save(path := tmp_path / f"{number}.npz")
        assert b"synth" not in path.read_bytes().replace(b"synthesis", b"")
        jobs.append([str(path), [str(SAMPLE / p.recording) for p in expected[-1]]])
    answer = subprocess.run(
        [sys.executable, "-c", RECOGNISE], input=json.dumps(jobs), capture_output=True, text=True
    )
    assert not answer.returncode, answer.stderr
    for system, predictions, heard in zip(SYSTEMS, expected, json.loads(answer.stdout), strict=True):
        assert len(predictions) == 12
        assert [tuple(words) for words, _ in heard] == [p.words for p in predictions], system
        assert [cost for _, cost in heard] == pytest.approx(
            [p.cost for p in predictions], rel=1e-3, abs=1e-4
        ), system


@pytest.mark.parametrize("matcher", ["hmm", "one-pass"])
def test_a_recogniser_of_strings_is_saved_whole(few, matcher):
    with_string = replace(few, recordings=[replace(few.recordings[0], words=("1", "1")), *few.recordings[1:]])
    model = recognizer.Recogniser.from_bytes(recognizer.fit(with_string, "mfcc", matcher).to_bytes())
    spoken = [next(r for r in few if r.words == (word,)) for word in "795"]
    heard = model.recognise(np.concatenate(few.audio(spoken)), rate=8000)
    assert (heard.words, heard.word) == (("7", "9", "5"), "7 9 5")


def test_an_adapted_recogniser_labels_a_batch_as_its_evaluation_did(few):
    [result] = recognizer.evaluate(few, protocol="loso", preset="adapted").results
    own = [p for p in result.predictions if p.speaker == "synth-b"]
    data = recognizer.fit(few.select(lambda r: r.speaker != "synth-b"), preset="adapted").to_bytes()
    heard = recognizer.Recogniser.from_bytes(data).recognise_batch(SAMPLE / p.recording for p in own)
    assert [one.candidates[0][1] for one in heard] == pytest.approx([p.cost for p in own], rel=1e-3)


def test_adaptation_halves_the_errors_on_fsdd_and_its_figure_never_stands_alone(shared):
    report = recognizer.evaluate(shared / "corpora/fsdd", protocol="loso", preset="adapted")
    [result] = report.to_dict()["results"]
    assert (result["words"], result["speaker_normalised"], result["recipe"]) == (3000, True, "adapted")
    assert result["wer"] <= 0.02 < result["unadapted"]["wer"] / 2
    assert f"{result['wer']:.2%} adapted, {result['unadapted']['wer']:.2%} unadapted" in str(report)


def test_a_part_without_an_array_form_is_evaluated_but_not_saved(few, monkeypatch):
    @dataclass(frozen=True)
    class Closure(Stage):
        name, learns = "closure", True

        def fit(self, training):
            return Transform(lambda recordings: list(recordings))

    monkeypatch.setitem(STAGES.parts, "closure", Closure)
    model = recognizer.fit(few, "mfcc+closure", "dtw")
    assert model.recognise(SAMPLE / "7_synth-a_4.flac").words == ("7",)
    with pytest.raises(SpecError, match=r"closure cannot be saved: it keeps a function"):
        model.to_bytes()


def test_one_speaker_gets_the_recipe_of_takes_and_several_that_of_loso(few):
    for corpus, protocol in ((few.select(lambda r: r.speaker == "synth-a"), "takes:1"), (few, "loso")):
        model, [result] = recognizer.fit(corpus), recognizer.evaluate(corpus, protocol=protocol).results
        assert (model.features, model.matcher) == (result.system.features, result.system.matcher)


def test_a_large_corpus_is_sampled_alike_by_fit_and_by_a_fold(few, monkeypatch):
    monkeypatch.setattr("recognizer.systems.system.MOST_TAKES", 4)
    system = "mfcc+augment & fbank+rocket:kernels=16", "dtw-sampled & ridge"
    [result] = recognizer.evaluate(few, *system, "loso").results
    others = few.select(lambda r: r.speaker != "synth-b")
    model = recognizer.fit(others, *system)
    assert (len(others), len(model.ids)) == (24, 16)
    for p in (p for p in result.predictions if p.speaker == "synth-b"):
        heard = model.recognise(SAMPLE / p.recording)
        assert heard.candidates[0] == (*p.words, pytest.approx(p.cost, rel=1e-3))
        assert p.template == (None if heard.template is None else model.ids[heard.template])
    assert len(recognizer.fit(others, "mfcc", "dtw").ids) == 24


def test_folds_that_share_sums_predict_as_a_fit_without_that_speaker(shared):
    corpus, system = recognizer.load_corpus(shared / "corpora/arabic"), ("fbank", "ridge")
    [result] = recognizer.evaluate(corpus, *system, "loso").results
    speaker = corpus.recordings[0].speaker
    model = recognizer.fit(corpus.select(lambda r: r.speaker != speaker), *system)
    own = {p.recording: p for p in result.predictions if p.speaker == speaker}
    tests = [recording for recording in corpus if recording.speaker == speaker]
    for test, heard in zip(tests, model.recognise_batch(corpus.audio(tests), rate=8000), strict=True):
        assert heard.candidates[0] == (*own[test.id].words, pytest.approx(own[test.id].cost, abs=1e-3))


def test_the_number_of_threads_does_not_change_a_fit(few, monkeypatch):
    def costs(threads):
        monkeypatch.setattr("recognizer.systems.fitting.may_fork", lambda: False)
        monkeypatch.setattr("recognizer.threads.THREADS", threads)
        model = recognizer.fit(few, "mfcc & fbank+augment+rocket:kernels=16", "hmm & ridge")
        return model.recognise(SAMPLE / "7_synth-d_0.flac").candidates

    assert costs(1) == costs(2)
