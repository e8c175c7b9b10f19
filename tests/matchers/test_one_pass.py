from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer import dtw_matrix
from recognizer.dtw.packing import Joined, Packed
from recognizer.dtw.rules import Rules
from recognizer.matchers import MATCHERS
from tests.matchers.toy_speech import strings, takes


@settings(max_examples=25)
@given(
    st.integers(0, 1000),
    st.integers(1, 14),
    st.lists(st.integers(1, 9), min_size=1, max_size=20),
    st.floats(0, 3),
)
def test_the_string_is_the_best_of_all_ways_to_cut_the_test(seed, length, sizes, penalty):
    rng = np.random.default_rng(seed)
    test, *templates = (rng.normal(size=(size, 3)) for size in [length, *sizes])
    entry = penalty + 0.1 + rng.random(len(templates))

    @cache
    def best(stop):
        if not stop:
            return 0, []
        costs = dtw_matrix([test[start:stop] for start in range(stop)], templates, step="asymmetric") + entry
        return min(
            (best(start)[0] + cost, [*best(start)[1], k]) for (start, k), cost in np.ndenumerate(costs)
        )

    cost, string = best(length)
    found = Packed(Joined.of(templates), Rules()).connect(test, entry)
    assert found == (string if np.isfinite(cost) else [])


def test_strings_with_long_pauses_are_recognised_from_single_words():
    model = MATCHERS.parse("one-pass").for_strings().fit(takes(2, pause=1))
    tests = strings(10, seed=1, pause=40)
    assert [one.words for one in model.recognise([t.frames for t in tests])] == [t.words for t in tests]
