import json

import numpy as np
import pytest
from scipy.stats import bootstrap

from recognizer import reduction
from recognizer.data.scoring import Prediction
from recognizer.evaluation.noise_scores import mean_over_noises
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.provenance import Acoustics
from recognizer.reduction import summarise, systems
from recognizer.systems.conditions import LADDER
from recognizer.systems.system import System


def results(features, wrong, speakers=2, levels=LADDER):
    """400 recordings at each level, of which `wrong(snr)` are misheard."""
    system, protocol, made = System.parse(features, "dtw", "none"), PROTOCOLS.parse("split:5"), []
    for snr in levels:
        heard = [
            Prediction(str(i), str(i % speakers), ("1",), (str(1 + (i in wrong(snr))),)) for i in range(400)
        ]
        made.append(
            MemoryResult(Outcome(heard), system, protocol, Acoustics(None if snr is None else "car", snr))
        )
    return made


def test_the_mean_leaves_out_clean_and_minus_five():
    errors = {None: 0, 20: 4, 15: 8, 10: 12, 5: 16, 0: 60, -5: 400}
    assert mean_over_noises(results("mfcc", lambda snr: range(errors[snr]))).value == pytest.approx(0.05)
    assert mean_over_noises(results("mfcc", lambda snr: (), levels=[None, -5])) is None


def test_no_errors_are_not_certainty():
    assert mean_over_noises(results("mfcc", lambda snr: ())).high == pytest.approx(0.0095, abs=1e-4)


def test_noisy_copies_of_a_recording_do_not_narrow_the_interval():
    mean = mean_over_noises(results("mfcc", lambda snr: range(80)))
    theirs = bootstrap(
        [np.arange(400) < 80], np.mean, method="percentile", random_state=0
    ).confidence_interval
    assert (mean.low, mean.high) == pytest.approx(tuple(theirs), abs=0.006)


def test_with_enough_speakers_one_bad_speaker_widens_the_interval():
    mean = mean_over_noises(results("mfcc", lambda snr: range(0, 400, 10), speakers=10))
    assert (mean.low, mean.value, mean.high) == pytest.approx((0, 0.1, 0.4))


@pytest.mark.parametrize(
    ("full", "reduced", "verdict"),
    [(200, 202, "supported"), (200, 216, "inconclusive"), (200, 260, "unsupported"), (0, 0, "inconclusive")],
)
def test_a_verdict_needs_the_whole_interval_on_one_side(full, reduced, verdict):
    made = results("etsi-afe", lambda snr: range(full)) + results(
        "etsi-afe+hlda:dims=9", lambda snr: range(reduced)
    )
    assert [v.verdict for v in summarise(made).verdicts] == [verdict]


def test_a_rise_that_one_speaker_causes_holds_here_but_is_open_for_other_people():
    made = results("etsi-afe", lambda snr: range(100), speakers=5)
    made += results("etsi-afe+hlda:dims=9", lambda snr: {*range(100), *range(0, 400, 5)}, speakers=5)
    (verdict,) = summarise(made).verdicts
    assert verdict.rise.value == verdict.rise_for_other_people.value == pytest.approx(0.6)
    assert (verdict.verdict, verdict.verdict_for_other_people) == ("unsupported", "inconclusive")


def test_the_rise_agrees_with_scipys_paired_bootstrap():
    new, old = np.random.default_rng(0).random((2, 400)) < [[0.4], [0.3]]
    before, after = set(np.flatnonzero(old)), set(np.flatnonzero(new))
    made = results("etsi-afe", lambda snr: before, levels=[5, 0])
    made += results("etsi-afe+hlda:dims=9", lambda snr: after, levels=[5, 0])
    rise = summarise(made).verdicts[0].rise
    theirs = bootstrap(
        (new, old),
        lambda a, b, axis: a.sum(axis) / b.sum(axis) - 1,
        paired=True,
        method="percentile",
        random_state=0,
    )
    assert (rise.low, rise.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.03)


def test_a_bound_without_limit_is_null_in_json():
    made = results("etsi-afe", lambda snr: [0]) + results("etsi-afe+hlda:dims=9", lambda snr: range(9))
    assert summarise(made).to_dict()["verdicts"][0]["rise"]["high"] is None


def test_each_method_is_held_against_truncation_to_its_own_size():
    wrong = {"drop:c10,c11,c12": 80, "greedy:dims=10": 40, "pca:dims=10": 120, "lda:dims=9": 1}
    made = [r for stage, n in wrong.items() for r in results(f"etsi-afe+{stage}", lambda snr, n=n: range(n))]
    summary = summarise(made)
    assert [v.verdict for v in summary.against_truncation] == ["supported", "unsupported"]
    assert summary.beat_truncation == ["greedy:dims=10"]


def test_only_coefficients_with_a_clear_cost_must_stay():
    summary = summarise(
        results("etsi-afe", lambda snr: range(40))
        + results("etsi-afe+drop:c1", lambda snr: range(80 if snr == 0 else 40))
        + results("etsi-afe+drop:c2", lambda snr: range(3, 45))
    )
    assert summary.must_stay == ["c1"]
    assert summary.removals[0].costs == pytest.approx([0, 0, 0, 0, 0, 0.1, 0])


def test_the_best_choice_may_differ_by_snr():
    lda, pca = systems.REDUCED["lda", 9], systems.REDUCED["pca", 9]
    made = results("etsi-afe", lambda snr: range(9)) + results(lda, lambda snr: range(10))
    best = {b.snr: b.features for b in summarise(made + results(pca, lambda snr: range(snr or 0))).best}
    assert (best[20], best[5]) == (lda, pca)


def test_the_whole_study_runs(digits):
    corpus = digits.select(lambda r: r.words[0] in "01" and r.take < 2)
    summary = reduction.study(corpus, ["white"], snr=[0], matcher="dtw", protocol="split:1", threads=1)
    json.dumps(summary.to_dict(), allow_nan=False)
    assert set(summary.means) == set(systems.FEATURES)
    assert (len(summary.removals), len(summary.verdicts)) == (13, len(systems.CLAIMS))
    assert summary.by_bit_rate["Split VQ"][0].size == 4400
