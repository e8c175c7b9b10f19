"""Unsupervised adaptation: the models move towards a speaker, taking their own hypotheses as labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.features import Frames
from recognizer.matchers import Apart, Hypothesis
from recognizer.matchers.markov.baum_welch import Statistics, expect
from recognizer.matchers.markov.gaussians import Gaussians
from recognizer.matchers.markov.model import WordModels, by_transcript
from recognizer.quantities import Matrix

ROUNDS = 5
STIFFNESS = 300.0
"""Frames' worth of evidence that the speaker needs no transform."""
TAU = 20.0
"""Frames' worth of evidence that a Gaussian needs no more than the transform (MAP)."""


@dataclass(frozen=True)
class AdaptingModels:
    models: WordModels

    def recognise(self, tests: Sequence[Frames], apart: Apart | None = None) -> list[Hypothesis]:
        return self.adapted(tests).recognise(tests)

    def adapted(self, tests: Sequence[Frames]) -> WordModels:
        models, original = self.models, self.models.gaussians
        for _ in range(ROUNDS if tests else 0):
            heard = models.recognise(tests)
            groups = [
                (
                    models.topology.transcripts([words]),
                    [models.standardise(tests[index], models.topology.shortest(words)) for index in members],
                )
                for words, members in by_transcript([one.words for one in heard]).items()
            ]
            means = _regress(original, models.gaussians.means, expect(models, groups))
            models = replace(models, gaussians=replace(original, means=means))
        return models


def _regress(original: Gaussians, current: Matrix, seen: Statistics) -> Matrix:
    """The original means under the one affine map that best fits the speaker (MLLR), held near the identity."""
    inputs = np.column_stack((original.means, np.ones(len(current))))
    counts = seen.counts[:, None]
    residuals = seen.sums + counts * (current - original.means)
    ridge = STIFFNESS * np.eye(inputs.shape[1])
    rows = [
        np.linalg.solve(
            (inputs.T * precision * seen.counts) @ inputs + ridge, (precision * residual) @ inputs
        )
        for precision, residual in zip(1 / original.variances.T, residuals.T, strict=True)
    ]
    shift = inputs @ np.transpose(rows)
    return original.means + shift + (residuals - counts * shift) / (counts + TAU)
