"""Templates in 16 bits give nearly the exact distances, and exactly the same words."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.data.examples import Example
from recognizer.dtw.packing import Joined, Packed
from recognizer.dtw.rules import STEPS, Rules
from recognizer.matchers import MATCHERS
from recognizer.matchers.templates import CLOSE_CALL
from tests.matchers.toy_speech import as_frames

seeds = st.integers(0, 2**32)


def sequences(rng, count, width):
    return [rng.normal(size=(rng.integers(1, 30), width)).astype(np.float32) for _ in range(count)]


@settings(max_examples=30)
@given(seeds, st.sampled_from([1, 2, 13, 25, 385]), st.sampled_from(list(STEPS)))
def test_rounding_barely_moves_a_distance(seed, width, step):
    rng = np.random.default_rng(seed)
    tests, templates = (Joined.of(sequences(rng, count, width)) for count in (3, 20))
    rules = Rules("cosine", step, normalize=True)
    exact, rounded = (Packed(templates, rules, rounded=choice).costs(tests) for choice in (False, True))
    assert rounded == pytest.approx(exact, abs=CLOSE_CALL / 2)
    assert not Packed(tests, rules, rounded=True).costs(tests).diagonal().any()


@pytest.mark.parametrize("neighbours", [1, 2])
@settings(max_examples=20)
@given(seeds)
def test_words_that_differ_by_less_than_the_rounding_are_told_apart(neighbours, seed):
    rng = np.random.default_rng(seed)
    takes, tests = sequences(rng, neighbours, 13), sequences(rng, 20, 13)
    own = {word: [take + rng.normal(0, 3e-5, take.shape) for take in takes] for word in "abc"}
    examples = [Example(as_frames(take), (word,), "anna") for word in own for take in own[word]]
    matcher = MATCHERS.parse(f"dtw:metric=cosine,k={neighbours}")
    tested = list(map(as_frames, tests))
    exact = matcher.distances(tested, [example.frames for example in examples])
    costs = exact.reshape(len(tests), len(own), neighbours).mean(axis=2, dtype=float)
    for found, row in zip(matcher.fit(examples).recognise(tested), costs, strict=True):
        assert row["abc".index(found.words[0])] == row.min()
