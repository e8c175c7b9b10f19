from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import recognizer
from recognizer.audio.masking import distortion
from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.features.steps.etsi_cepstrum import NAMES
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES, Training
from recognizer.stages.auditory_select import best_following
from recognizer.stages.learning.classes import Scatter
from recognizer.stages.learning.elimination import eliminate
from recognizer.stages.learning.projection import speech_values
from recognizer.stages.learning.sampling import drawn
from recognizer.stages.learning.semi_tied import log_likelihood, maximise
from recognizer.stages.learning.trials import soft_errors


def classes(means, deviations, count=2000):
    random = np.random.default_rng(0)
    values = np.vstack([random.normal(m, d, (count, len(m))) for m, d in zip(means, deviations, strict=True)])
    return values, np.repeat(np.arange(len(means)), count)


def invented(shift=(0, 0, 0)):
    """Two words that differ in `a` and, less, in `b`. `loud` is large and says nothing."""
    random, times, examples = np.random.default_rng(0), np.arange(20) / 100, []
    for number in range(24):
        values = random.normal(np.array([4, 0, 2]) * (number % 2) + shift, [1, 6, 1], (20, 3))
        energy = np.linspace(-20 - 30 / (1 + bool(shift[0])), -20, 20)
        frames = Frames(values.astype(np.float32), ("a", "loud", "b"), times, energy, times >= 0)
        examples.append(Example(frames, (str(number % 2),), "one"))
    return examples


def fit(spec, shift=lambda snr: (0, 0, 0), matcher="dtw"):
    def noisy(snr, places):
        examples = invented(shift(snr))
        return [examples[place] for place in places]

    return STAGES.parse(spec).fit(Training(invented(), FrontEnd(), MATCHERS.parse(matcher), 0, noisy))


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


@pytest.mark.parametrize("matcher", ["dtw", "hmm"])
def test_greedy_selection_drops_what_noise_corrupts(matcher):
    assert fit("greedy:2", lambda snr: (8, 0, 0), matcher).facts["dropped"] == ["a"]
    assert fit("greedy:2", lambda snr: (0, 0, 30), matcher).facts["dropped"] == ["b"]


@pytest.mark.parametrize(
    ("harm", "speakers", "left"), [(0, 20, (0, 1, 12)), (0.5, 20, (0, 2, 12)), (0.5, 1, (0, 1, 12))]
)
def test_elimination_leaves_truncation_only_for_a_gain_that_speakers_share(harm, speakers, left):
    random, speaker = np.random.default_rng(0), np.arange(400) % 20

    def losses(subset):
        return random.normal(size=400) + harm * 20 / speakers * (1 in subset) * (speaker < speakers)

    assert eliminate(NAMES, 3, losses, speaker) == left


def test_a_near_miss_counts_about_half_and_strings_count_their_errors():
    margins = [-9, -0.01, 0.01, 4, 9]
    heard = [Hypothesis.of_costs(["a", "b"], np.array([0, margin])) for margin in margins]
    losses = soft_errors([("a",)] * 5 + [("a", "b", "a")], [*heard, Hypothesis(("b",))])
    assert losses == pytest.approx([1, 0.5, 0.5, 0, 0, 2], abs=0.02)


def test_marginal_models_score_as_if_the_other_coefficients_said_nothing():
    models = MATCHERS.parse("hmm").train(invented())
    means, variances = models.gaussians.means.copy(), models.gaussians.variances.copy()
    means[:, 1], variances[:, 1] = 0, 1
    blind = replace(models, gaussians=replace(models.gaussians, means=means, variances=variances))
    frames = invented()[0].frames
    (ours,) = models.marginal([0, 2]).recognise([frames.with_values(frames.values[:, [0, 2]], ("a", "b"))])
    assert np.diff(ours.all_costs) == pytest.approx(np.diff(blind.recognise([frames])[0].all_costs), rel=1e-4)


def test_trials_draw_evenly_from_speakers_and_leave_out_altered_copies():
    examples = [replace(e, speaker="ab"[i < 4], copy=int(i > 19)) for i, e in enumerate(invented())]
    training = Training(examples, FrontEnd(), MATCHERS.parse("dtw"))
    assert drawn(training) == list(range(20))
    assert [examples[place].speaker for place in drawn(training, 7)] == list("bbbaaa")


def test_the_subset_follows_the_estimated_snr():
    transform = fit("snr-select:2", lambda snr: (8, 0, 0) if snr < 5 else (0, 0, 30), "hmm")
    quiet, noisy = invented(shift=(0, 0, 30))[0].frames, invented(shift=(8, 0, 0))[0].frames
    sent = [(transform.apply([f])[0].values == f.values).all(axis=0).tolist() for f in (quiet, noisy)]
    assert sent == [[True, True, False], [False, True, True]]
    assert (transform.references([noisy])[0].values == noisy.values).all()


def test_the_matcher_never_gets_a_static_that_no_level_sends():
    transform, frames = fit("snr-select:2", lambda snr: (0, 0, 30)), invented()[0].frames
    assert transform.apply([frames])[0].names == transform.references([frames])[0].names == ("a", "loud")


@pytest.mark.parametrize("stage", ["lda", "hlda", "f-ratio"])
def test_class_statistics_avoid_what_noise_corrupts(stage):
    def strongest(shift):
        weights = fit(f"{stage}:1", lambda snr: shift).apply.matrix
        return np.abs(weights[:, 0]).argmax()

    assert (strongest((0, 0, 0)), strongest((-30, 0, 0))) == (0, 2)


def test_eigenmaps_solve_the_graphs_eigenproblem_and_extend_it_smoothly(training):
    mapping = STAGES.parse("eigenmaps:3").fit(replace(training, examples=training.examples[:6])).apply
    kernel = np.exp(-cdist(mapping.landmarks, mapping.landmarks, "sqeuclidean"))
    graph = kernel - np.eye(len(kernel))
    degrees = np.diag(graph.sum(axis=1))
    assert subspace_angles(mapping.embedding, eigh(degrees - graph, degrees)[1][:, 1:4]).max() < 1e-3
    frames = training.examples[-1].frames
    weights = np.exp(-cdist((frames.values - mapping.mean) / mapping.unit, mapping.landmarks, "sqeuclidean"))
    expected = weights @ mapping.embedding / weights.sum(axis=1, keepdims=True)
    assert mapping([frames])[0].values == pytest.approx(expected, abs=1e-6)
    assert np.isfinite(mapping([frames.with_values(1e4 * frames.values)])[0].values).all()


def test_a_change_is_masked_near_a_loud_tone_and_inaudible_at_very_low_frequencies():
    def tone(hertz):
        return np.sin(2 * np.pi * hertz / 8000 * np.arange(800))[None]

    near, far, low = (distortion(tone(1000), tone(1000) + 0.01 * tone(f), 8000)[0] for f in (1100, 3000, 30))
    assert far > 100 * max(near, low)


def test_the_columns_that_make_up_the_target_follow_it_best():
    squares = np.random.default_rng(0).normal(size=(500, 7)) ** 2
    assert best_following(3 * squares[:, [1, 4, 6]].sum(axis=1), squares, 3) == [1, 4, 6]


def test_auditory_selection_needs_no_labels_and_rejects_a_static_that_ignores_hearing(training):
    random = np.random.default_rng(0)

    def analyse(clips):
        statics = training.analyse(clips)
        for frames in statics:
            frames.values[:, 3] = random.normal(size=len(frames)) * 0.01 * random.exponential() ** 2
        return statics

    unlabelled = [replace(example, words=()) for example in training.examples[:12]]
    stage = STAGES.parse("auditory-select:12")
    assert stage.fit(replace(training, examples=unlabelled, analyse=analyse)).facts["dropped"] == ["c4"]
    assert stage.fit(replace(training, examples=unlabelled)).facts["dropped"] != ["c4"]


def test_a_dropped_static_takes_its_derivatives_along(training):
    drop = STAGES.parse("drop:C1, energy").fit(replace(training, examples=()))
    names = training.front_end.derive(drop.apply([training.examples[0].frames])[0]).names
    assert len(names) == 33
    assert not {"c1", "dc1", "ddenergy"} & set(names)


@pytest.mark.parametrize(("stage", "cause"), [("drop:c99", "no coefficient 'c99'"), ("hlda:14", "only 13")])
def test_impossible_reductions_name_their_cause(digits, stage, cause):
    with pytest.raises(SpecError, match=cause):
        recognizer.evaluate(digits, [f"etsi-basic+{stage}"], ["dtw"], "split:1")
