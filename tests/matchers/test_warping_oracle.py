"""`dtw_matrix` and `dtw_path` against dtw-python."""

import itertools

import dtw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from recognizer import dtw_matrix, dtw_path
from recognizer.dtw.rules import METRICS, STEPS

PATTERNS = dict(
    zip(STEPS, ["symmetric1", "symmetric2", "symmetricP1", "asymmetricP1", "asymmetric"], strict=True)
)
WINDOWS = [
    {},
    {"band": 0},
    {"band": 3},
    {"band": 1, "slanted": True},
    {"itakura": True},
    {"band": 4, "itakura": True},
]
lengths = st.lists(st.integers(1, 22), min_size=1, max_size=3)
seeds = st.integers(0, 1000)


def inside(n, m, band=None, slanted=False, itakura=False, relax=0):
    i, j = np.indices((n, m))
    allowed = np.ones((n, m), bool)
    if band is not None:
        allowed &= abs(j * n - i * m) <= band * n if slanted else abs(i - j) <= band
    if itakura:
        for x, y in ((i, j), (n - 1 - i, m - 1 - j)):
            allowed &= (x <= 2 * y + relax) & (y <= 2 * x + relax)
    return allowed


def oracle(local, step, allowed):
    if not (allowed[0, 0] and allowed[-1, -1]):
        return None
    try:
        return dtw.dtw(local.copy(), step_pattern=PATTERNS[step], window_type=lambda i, j, **_: allowed[i, j])
    except ValueError:
        return None


def random_sequences(seed, sizes, width=3):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(size, width)) for size in sizes]


@pytest.mark.parametrize("step", STEPS)
@given(seeds, lengths, lengths, st.sampled_from(METRICS), st.sampled_from(WINDOWS))
def test_costs_and_paths_match(step, seed, sizes, other_sizes, metric, window):
    tests, templates = random_sequences(seed, sizes), random_sequences(seed + 1, other_sizes)
    costs = dtw_matrix(tests, templates, metric, step, **window)
    for (i, a), (j, b) in itertools.product(enumerate(tests), enumerate(templates)):
        expected = oracle(cdist(a, b, metric), step, inside(len(a), len(b), **window))
        found = dtw_path(a, b, metric, step, **window)
        assert costs[i, j] == pytest.approx(expected.distance if expected else np.inf, rel=1e-5, abs=1e-6)
        assert found.cost == pytest.approx(costs[i, j], rel=1e-5, abs=1e-6)
        assert found.path.tolist() == (np.c_[expected.index1, expected.index2].tolist() if expected else [])


@pytest.mark.parametrize("step", list(STEPS)[1:])
def test_normalised_costs_match(step):
    a, b = random_sequences(0, [14, 19])
    expected = dtw.dtw(a, b, step_pattern=PATTERNS[step]).normalizedDistance
    assert dtw_matrix([a], [b], "euclidean", step, True)[0, 0] == pytest.approx(expected, rel=1e-5)


@given(
    seeds,
    st.integers(1, 16),
    lengths,
    st.sampled_from(list(STEPS)),
    st.sampled_from(WINDOWS),
    st.integers(1, 5),
)
def test_relaxed_ends_give_the_best_of_the_trimmed_pairs(seed, n, sizes, step, window, relax):
    a, *templates = random_sequences(seed, [n, *sizes])
    costs = dtw_matrix([a], templates, step=step, relax=relax, **window)[0]
    for b, cost in zip(templates, costs, strict=True):
        local, m = cdist(a, b, "sqeuclidean"), len(b)
        allowed = inside(n, m, relax=relax, **window)
        trims = [
            (i, j)
            for i in range(relax + 1)
            for j in range(relax + 1)
            if not i * j and 2 * i < n and 2 * j < m
        ]
        parts = [np.s_[i : n - p, j : m - q] for (i, j), (p, q) in itertools.product(trims, trims)]
        found = [oracle(local[part], step, allowed[part]) for part in parts]
        best = min(filter(None, found), key=lambda one: one.distance, default=None)
        assert cost == pytest.approx(best.distance if best else np.inf, rel=1e-5)
        path = dtw_path(a, b, step=step, relax=relax, **window).path
        assert (path - path[:1]).tolist() == (np.c_[best.index1, best.index2].tolist() if best else [])
