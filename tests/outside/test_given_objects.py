"""A program's own functions and estimators as parts."""

import json
from functools import partial

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import recognizer
from recognizer import RecognizerError
from tests.audio.sounds import SAMPLE


def bands(samples, rate, count=12):
    frames = np.pad(samples, (0, -len(samples) % 160)).reshape(-1, 160)
    power = np.abs(np.fft.rfft(frames)) ** 2
    levels = np.log([band.sum(axis=1) + 1e-6 for band in np.array_split(power, count, axis=1)]).T
    return levels - levels.mean()


def test_an_svc_gives_the_predictions_of_scikit_learns_own_cross_validation(shared):
    corpus = recognizer.load_corpus(shared / "corpora/fsdd").select(lambda r: r.take < 8)
    values, words, speakers, ids = recognizer.vectors(corpus, "mfcc")
    expected = cross_val_predict(SVC(), values, words, groups=speakers, cv=LeaveOneGroupOut())
    [result] = recognizer.evaluate(corpus, ["mfcc"], [SVC()], "loso").results
    assert {p.recording: p.words[0] for p in result.predictions} == dict(zip(ids, expected, strict=True))
    assert 0.05 < result.wer < 0.6


def test_they_mix_with_built_in_parts_and_each_gets_a_name_of_its_own(few):
    def mfcc(samples, rate):
        return bands(samples, rate, 4)

    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=1e30))
    features = ["mfcc", mfcc, bands, partial(bands, count=8)]
    report = recognizer.evaluate(few, features, ["dtw", "hmm", pipeline], "loso")
    rows = json.loads(json.dumps(report.to_dict()))["results"]
    assert [row["features"] for row in rows[::3]] == ["mfcc", "mfcc (2)", "bands", "bands (2)"]
    assert rows[2]["matcher"] == "StandardScaler() → LogisticRegression(C=1e+30)"
    assert all(row["words"] == 36 and row["wer"] < 0.6 for row in rows)
    costs = [[p.cost for p in result.predictions] for result in report.results[::3]]
    assert len({tuple(own) for own in costs}) == 4
    assert not hasattr(pipeline[-1], "coef_")


@pytest.mark.parametrize("protocol", ["loo", "takes:1", "loso", "split:1"])
def test_an_estimator_never_sees_a_test(few, protocol):
    class Spy(SVC):
        def fit(self, values, words):
            self.seen_ = {row.tobytes() for row in values}
            return super().fit(values, words)

        def predict(self, values):
            assert len(values) == 1 and values[0].tobytes() not in self.seen_
            return super().predict(values)

    assert recognizer.evaluate(few, "mfcc", Spy(), protocol).results[0].total.words >= 12


def test_a_random_estimator_is_seeded(few):
    forest = RandomForestClassifier(3)
    first, second = (recognizer.evaluate(few, bands, forest, "loso").results[0] for _ in range(2))
    assert first.predictions == second.predictions


def nan_in_sevens(few):
    [length] = (r.speech[1] - r.speech[0] for r in few if r.id == "7_synth-b_1.flac")
    return lambda samples, rate: bands(samples, rate) * (np.nan if len(samples) == length else 1)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda samples, rate: samples, r"shape \(\d+,\), and not \(frames, coefficients\)"),
        (lambda samples, rate: bands(samples, rate).T, "may need transposing"),
        (lambda samples, rate: None, "array of real numbers"),
        (lambda samples, rate: np.full((3, 2), 1e300), "NaN or infinity"),
        (lambda samples, rate: 1 / 0, "ZeroDivisionError"),
        (lambda samples: samples, "TypeError"),
    ],
)
def test_a_faulty_function_is_reported_with_its_recording(few, function, cause):
    with pytest.raises(
        RecognizerError, match=rf"<lambda> failed on the recording \d_synth-\w_\d.flac: .*{cause}"
    ):
        recognizer.evaluate(few, [function], ["dtw"])


def test_the_recording_that_is_named_is_the_one_at_fault(few):
    own = few.select(lambda r: r.speaker == "synth-b" and r.words == ("7",))
    with pytest.raises(
        RecognizerError, match=r"7_synth-b_1.flac: it returned NaN or infinity, first in frame 0"
    ):
        recognizer.fit(own, nan_in_sevens(few), "dtw")


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        (SVC, r"write SVC\(\)"),
        (StandardScaler(), "or a scikit-learn classifier"),
        (SVC(C=-1), r"SVC\(C=-1\) failed: InvalidParameterError"),
        (KMeans(2), r"failed on the recording .*flac: it predicted \d, which is not one of the words"),
    ],
)
def test_what_is_no_classifier_is_refused_with_the_cause(few, matcher, cause):
    with pytest.raises(RecognizerError, match=cause):
        recognizer.evaluate(few, "mfcc", [matcher], "loso")


@pytest.mark.parametrize(("features", "matcher", "cause"), [(bands, "dtw", "bands"), ("mfcc", SVC(), "SVC")])
def test_they_can_be_fitted_but_not_saved(few, tmp_path, features, matcher, cause):
    model = recognizer.fit(few, features, matcher)
    assert model.recognise(SAMPLE / "7_synth-a_4.flac").word == "7"
    with pytest.raises(RecognizerError, match=rf"{cause}.* cannot be saved: .*array"):
        model.save(tmp_path / "model.npz")
    assert not any(tmp_path.iterdir())


def test_an_adapted_chain_with_an_estimator_has_its_unadapted_counterpart(few):
    [result] = recognizer.evaluate(few, "mfcc+cmvn", SVC(), "loso").results
    assert str(result.unadapted.system) == "mfcc × SVC()"
