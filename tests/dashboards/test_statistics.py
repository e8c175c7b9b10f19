import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recognizer import statistics

counts = st.integers(0, 400)


@given(counts, st.integers(1, 400))
def test_one_speaker_gets_wilsons_interval(errors, right):
    expected = stats.binomtest(errors, errors + right).proportion_ci(method="wilson")
    found = statistics.wer_interval([errors], [errors + right])
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-12)


def test_no_error_still_leaves_room_for_some():
    found = statistics.wer_interval([0] * 6, [50] * 6)
    assert (found.value, found.low, found.high) == pytest.approx((0, 0, 0.01264), abs=1e-5)


def test_nothing_tested_has_no_interval():
    assert statistics.wer_interval([], []) is statistics.wer_interval([0], [0]) is None


def test_insertions_can_take_the_interval_past_one():
    found = statistics.wer_interval([30], [20])
    assert 1 < found.low < found.value == 1.5 < found.high


@pytest.mark.parametrize("speakers", [8, 200, 1500])
def test_the_bootstrap_agrees_with_scipys(speakers):
    chance = np.random.default_rng(speakers)
    words = chance.integers(100, 300, speakers)
    errors = chance.binomial(words, chance.beta(1, 6, speakers))
    tail = stats.norm.cdf(np.sqrt(speakers / (speakers - 1)) * stats.t.ppf(0.025, speakers - 1))
    low, high = stats.bootstrap(
        (errors, words),
        lambda e, w, axis: e.sum(axis) / w.sum(axis),
        paired=True,
        method="percentile",
        confidence_level=1 - 2 * tail,
        n_resamples=10_000 if speakers < 100 else 2000,
        random_state=1,
    ).confidence_interval
    found = statistics.wer_interval(errors, words)
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.06 * (high - low))


@pytest.mark.parametrize(("speakers", "least"), [(6, 0.88), (30, 0.92)])
def test_intervals_cover_the_truth_when_speakers_differ(speakers, least):
    chance, truth = np.random.default_rng(0), 2 / (2 + 30)
    samples = chance.binomial(100, chance.beta(2, 30, (400, speakers)))
    found = [statistics.wer_interval(errors, [100] * speakers) for errors in samples]
    assert least < np.mean([each.low <= truth <= each.high for each in found]) < 0.99


def test_the_order_of_speakers_and_untested_ones_change_nothing():
    assert statistics.wer_interval([1, 9, 4], [30, 40, 50]) == statistics.wer_interval(
        [4, 0, 1, 9], [50, 0, 30, 40]
    )


@pytest.mark.parametrize("speakers", [2, 3, 6, 50, 1000, 50_000])
def test_the_paired_test_is_scipys_t_test(speakers):
    first, second = np.random.default_rng(speakers).integers(0, 200, (2, speakers))
    assert statistics.paired_test(second - first) == pytest.approx(stats.ttest_rel(first, second).pvalue)


@pytest.mark.parametrize(
    ("differences", "p"), [([1, 1], 0.5), ([40, 40], 0.5), ([0, 0, 0], 1), ([1, 1, 1, 2], 1 / 16)]
)
def test_speakers_who_happen_to_agree_prove_little(differences, p):
    assert statistics.paired_test(differences) == pytest.approx(p)


@given(counts, st.integers(1, 4000))
def test_mcnemar_is_the_exact_binomial_test(first, second):
    expected = stats.binomtest(first, first + second).pvalue
    assert statistics.mcnemar(first, second) == pytest.approx(expected, rel=1e-6, abs=1e-200)


def test_matched_pairs_is_the_t_statistic_read_from_the_normal():
    differences = np.random.default_rng(0).integers(-2, 4, 80)
    expected = 2 * stats.norm.sf(abs(stats.ttest_1samp(differences, 0).statistic))
    assert statistics.matched_pairs(differences) == pytest.approx(expected)
    assert statistics.matched_pairs([1, 1]) is None


def test_holm_steps_down_and_keeps_the_order():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert statistics.holm([]) == []


def test_systems_that_never_differ_get_an_interval_round_zero():
    found = statistics.difference_interval([0, 0], [100, 100], 0, 0)
    assert found.value == 0
    assert -found.low == found.high == pytest.approx(1.96 / 202, rel=1e-4)
