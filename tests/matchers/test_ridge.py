"""The matcher `ridge`, against scikit-learn."""

from itertools import compress

import numpy as np
import pytest
from sklearn.linear_model import Ridge as Regression

from recognizer.data.examples import Example
from recognizer.data.frames import Frames
from recognizer.matchers import ridge


def one_frame(values):
    return Frames(
        values[None], tuple(map(str, range(len(values)))), np.zeros(1), np.zeros(1), np.ones(1, bool)
    )


def drawn(count, shares):
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat([0, 1, 2], np.rint(count * np.array(shares)).astype(int)))
    inputs = (1000 + random.normal(labels[:, None], 1, (count, 30)) * np.arange(1, 31)).astype(np.float32)
    pairs = zip(inputs, labels, strict=True)
    return inputs, labels, [Example(one_frame(row), ("abc"[label],), "") for row, label in pairs]


def costs(model, examples):
    return np.stack([one.all_costs for one in model.recognise([example.frames for example in examples])])


@pytest.mark.parametrize("count", [21, 210], ids=["fewer examples than inputs", "several blocks"])
def test_it_is_ridge_regression_on_standardised_inputs(count, monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", 64)
    inputs, labels, examples = drawn(count, [1 / 3] * 3)
    standard = (inputs - inputs.mean(axis=0, dtype=float)) / inputs.std(axis=0, dtype=float)
    oracle = Regression(0.5 * 30).fit(standard, np.eye(3)[labels])
    found = costs(ridge.Ridge(parts=1).fit(examples), examples)
    assert found == pytest.approx(1 - oracle.predict(standard), abs=1e-4)


def test_a_rare_word_counts_as_much_as_a_common_one():
    inputs, labels, examples = drawn(400, [0.85, 0.1, 0.05])
    centre = np.mean([inputs[labels == label].mean(axis=0, dtype=float) for label in range(3)], axis=0)
    [heard] = ridge.Ridge(parts=1).fit(examples).recognise([one_frame(centre.astype(np.float32))])
    assert heard.all_costs == pytest.approx([2 / 3] * 3, abs=1e-3)


@pytest.mark.parametrize("whole_word", [False, True])
def test_taking_examples_out_of_the_sums_equals_never_having_had_them(whole_word):
    _, labels, examples = drawn(200, [0.7, 0.2, 0.1])
    out = (labels == 1) if whole_word else np.arange(200) % 7 == 0
    matcher, rest = ridge.Ridge(parts=1), list(compress(examples, ~out))
    reduced = matcher.sums(examples).without(list(compress(examples, out))).model()
    assert reduced.words == (["a", "c"] if whole_word else ["a", "b", "c"])
    assert costs(reduced, examples) == pytest.approx(costs(matcher.fit(rest), examples), abs=1e-4)


def test_the_smallest_ridge_on_identical_inputs_still_gives_the_word():
    rows = np.repeat(np.random.default_rng(0).normal(size=(2, 1)), 50, axis=1).astype(np.float32)
    examples = [Example(one_frame(rows[n % 2]), ("ab"[n % 2],), "") for n in range(20_000)]
    model = ridge.Ridge(parts=1, penalty=0.001).fit(examples)
    assert [one.words for one in model.recognise(list(map(one_frame, rows)))] == [("a",), ("b",)]
