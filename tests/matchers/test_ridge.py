"""The matcher `ridge`, against scikit-learn."""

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


@pytest.mark.parametrize("count", [20, 200], ids=["fewer examples than inputs", "several blocks"])
def test_it_is_weighted_ridge_regression_on_standardised_inputs(count, monkeypatch):
    monkeypatch.setattr(ridge, "ROWS_AT_ONCE", 64)
    random = np.random.default_rng(0)
    labels = np.concatenate([[0, 1, 2], random.choice(3, count - 3, p=[0.7, 0.2, 0.1])])
    inputs = (1000 + random.normal(labels[:, None], 1, (count, 30)) * np.arange(1, 31)).astype(np.float32)
    examples = [
        Example(one_frame(row), ("abc"[label],), "") for row, label in zip(inputs, labels, strict=True)
    ]
    heard = ridge.Ridge(parts=1).fit(examples).recognise([example.frames for example in examples])

    standard = (inputs - inputs.mean(axis=0, dtype=float)) / inputs.std(axis=0, dtype=float)
    oracle = Regression(0.5 * 30).fit(standard, np.eye(3)[labels], (count / 3 / np.bincount(labels))[labels])
    assert np.stack([one.all_costs for one in heard]) == pytest.approx(1 - oracle.predict(standard), abs=1e-4)


def test_the_smallest_ridge_on_identical_inputs_still_gives_the_word():
    rows = np.repeat(np.random.default_rng(0).normal(size=(2, 1)), 50, axis=1).astype(np.float32)
    examples = [Example(one_frame(rows[n % 2]), ("ab"[n % 2],), "") for n in range(20_000)]
    model = ridge.Ridge(parts=1, penalty=0.001).fit(examples)
    assert [one.words for one in model.recognise(list(map(one_frame, rows)))] == [("a",), ("b",)]
