from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import recognizer
from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES, Training
from recognizer.stages.learning.classes import Scatter
from recognizer.stages.learning.projection import speech_values
from recognizer.stages.learning.semi_tied import log_likelihood, maximise


def classes(means, deviations, count=2000):
    random = np.random.default_rng(0)
    values = np.vstack([random.normal(m, d, (count, len(m))) for m, d in zip(means, deviations, strict=True)])
    return values, np.repeat(np.arange(len(means)), count)


def invented(shift=(0, 0, 0)):
    """Two words that differ in `a` and, less, in `b`. `loud` is large and says nothing."""
    random, times, examples = np.random.default_rng(0), np.arange(20) / 100, []
    for number in range(24):
        values = random.normal(np.array([4, 0, 2]) * (number % 2) + shift, [1, 6, 1], (20, 3))
        energy = np.linspace(-20 - 30 / (1 + any(shift)), -20, 20)
        frames = Frames(values.astype(np.float32), ("a", "loud", "b"), times, energy, times >= 0)
        examples.append(Example(frames, (str(number % 2),), "one"))
    return examples


def fit(spec, noisy=None):
    return STAGES.parse(spec).fit(Training(invented(), FrontEnd(), MATCHERS.parse("dtw"), 0, noisy))


def test_pca_agrees_with_scikit_learn(training):
    ours = STAGES.parse("pca:4").fit(training).apply.matrix
    assert np.abs(PCA(4).fit(speech_values(training)).components_ @ ours) == pytest.approx(
        np.eye(4), abs=1e-4
    )


def test_lda_agrees_with_scikit_learn():
    values, labels = classes([[0, 0, 0, 0], [2, 1, 0, 0], [0, 3, 1, 0]], [[1, 2, 3, 1]] * 3)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(values, labels).scalings_[:, :2]
    assert np.abs(Scatter.of(values, labels).discriminants()[:, :2]) == pytest.approx(
        np.abs(theirs), abs=1e-3
    )


def test_hlda_never_loses_likelihood_and_finds_what_lda_cannot():
    values, labels = classes([[0, 0, 0], [3, 0, 0], [6, 0.1, 0]], [[1, 1, 0.3], [1, 1, 3], [1, 1, 1]])
    scatter = Scatter.of(values, labels)
    start = scatter.discriminants().T
    climb = [log_likelihood(maximise(start, scatter, 2, sweeps), scatter, 2) for sweeps in range(8)]
    assert (np.diff(climb) > -1e-12).all()
    informative = np.eye(3)[:, [0, 2]]
    assert subspace_angles(start[:2].T, informative).max() > 1
    assert subspace_angles(maximise(start, scatter, 2)[:2].T, informative).max() < 0.1


def test_semi_tying_undoes_a_shared_rotation():
    values, labels = classes([[0, 0], [1, 1]], [[1, 3], [2, 0.5]])
    scatter = Scatter.of(values @ [[1, 0.6], [-0.3, 1]], labels)
    rows = maximise(np.eye(2), scatter, 2)
    for c in rows @ scatter.covariances @ rows.T:
        assert abs(c[0, 1]) / np.sqrt(c[0, 0] * c[1, 1]) < 0.05


@pytest.mark.parametrize(("spec", "kept"), [("f-ratio:2", ["a", "b"]), ("svd-qrcp:2", ["a", "loud"])])
def test_selections_follow_their_criteria(spec, kept):
    assert fit(spec).facts["kept"] == kept


def test_greedy_selection_drops_what_noise_corrupts():
    assert fit("greedy:2", lambda snr: invented(shift=(8, 0, 0))).facts["dropped"] == ["a"]
    assert fit("greedy:2", lambda snr: invented(shift=(0, 0, 30))).facts["dropped"] == ["b"]


def test_the_subset_follows_the_estimated_snr():
    transform = fit("snr-select:2", lambda snr: invented(shift=(8 * (snr < 5), 0, 0)))
    quiet, noisy = invented()[0].frames, invented(shift=(8, 0, 0))[0].frames
    sent = [(transform.apply([f])[0].values == f.values).all(axis=0).tolist() for f in (quiet, noisy)]
    assert sent == [[True, True, False], [False, True, True]]
    assert transform.references([noisy])[0] is noisy


def test_a_dropped_static_takes_its_derivatives_along(training):
    drop = STAGES.parse("drop:C1, energy").fit(replace(training, examples=()))
    names = training.front_end.derive(drop.apply([training.examples[0].frames])[0]).names
    assert len(names) == 33
    assert not {"c1", "dc1", "ddenergy"} & set(names)


@pytest.mark.parametrize(("stage", "cause"), [("drop:c99", "no coefficient 'c99'"), ("hlda:14", "only 13")])
def test_impossible_reductions_name_their_cause(digits, stage, cause):
    with pytest.raises(SpecError, match=cause):
        recognizer.evaluate(digits, [f"etsi-basic+{stage}"], ["dtw"], "split:1")
