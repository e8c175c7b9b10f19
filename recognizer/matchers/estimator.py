"""The base of matchers that are a scikit-learn classifier, given one vector for each recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recognizer.data.checks import BadOutput
from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Frames
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import Matcher, Model
from recognizer.matchers.ridge import part_means
from recognizer.quantities import Matrix

PARTS = 8


def vector(frames: Frames) -> Matrix:
    """Return the mean frames of eight equal parts of a recording, end to end."""
    return part_means(frames.values, PARTS)


@dataclass(frozen=True)
class EstimatorMatcher(Matcher):
    def estimator(self) -> Any:
        """Return the classifier or pipeline. It is cloned for each fit."""
        raise NotImplementedError

    @property
    def why_unsaveable(self) -> str:
        return "a scikit-learn estimator has no array form, and a recogniser's file holds no pickles"

    def fit(self, examples: Sequence[Example]) -> Model:
        with IMPORT_LOCK:
            from sklearn.base import clone

            classifier = clone(self.estimator())
        settings = classifier.get_params().items()
        unseeded = [name for name, value in settings if name.endswith("random_state") and value is None]
        classifier.set_params(**dict.fromkeys(unseeded, 0))
        labels = [example.words[0] for example in examples]
        classifier.fit(np.stack([vector(example.frames) for example in examples]), np.array(labels))
        return _Classifier(classifier, sorted(set(labels)))


@dataclass(frozen=True, eq=False)
class _Classifier:
    fitted: Any
    words: list[str]

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        return [self._recognise(vector(frames)[None]) for frames in tests]

    def _recognise(self, inputs: Matrix) -> Hypothesis:
        """`predict` decides. Scores, which can disagree with it in a tie, only rank the other words."""
        [word] = np.ravel(self.fitted.predict(inputs)).tolist()
        if word not in self.words:
            raise BadOutput(f"it predicted {word!r}, which is not one of the words that it was fitted to")
        costs, winner = -self._scores(inputs), self.words.index(word)
        if costs.shape != (len(self.words),):
            return Hypothesis((word,))
        if costs.argmin() != winner:
            costs[winner] = np.nextafter(costs.min(), -np.inf)
        return replace(Hypothesis.of_costs(self.words, costs), words=(word,))

    def _scores(self, inputs: Matrix) -> Matrix:
        """Return a score for each word in sorted order, as scikit-learn gives them, or else none."""
        if hasattr(self.fitted, "decision_function"):
            scores = np.ravel(self.fitted.decision_function(inputs)).astype(np.float64)
            return np.array([-scores[0], scores[0]]) if len(self.words) == 2 else scores
        if hasattr(self.fitted, "predict_proba"):
            return np.ravel(self.fitted.predict_proba(inputs)).astype(np.float64)
        return np.empty(0)
