"""Unsupervised adaptation: the models move towards a speaker, taking their own hypotheses as labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.hmm.baum_welch import Statistics, expect
from recognizer.hmm.gaussians import Gaussians
from recognizer.hmm.model import WordModels, by_transcript
from recognizer.quantities import Matrix
from recognizer.registry import saveable

TRUSTED_SHARES = (0.4,) * 7 + (1.0,)
"""In each round, the share of the recordings heard as a word that adapt the models, surest first.

A model that also learnt from its doubtful cases would soon claim the takes of a neighbouring word for good.
"""
MLLR_PRIOR_FRAMES = 300.0
"""Frames' worth of evidence that the speaker needs no transform."""
MAP_PRIOR_FRAMES = 10.0
"""Frames' worth of evidence that a Gaussian needs no more than the transform (MAP)."""


@saveable("adapting-word-models")
@dataclass(frozen=True)
class AdaptingModels:
    models: WordModels

    def recognise(self, tests: Sequence[Frames]) -> list[Hypothesis]:
        return self.adapted(tests).recognise(tests)

    def recognise_counted(self, test: Frames, lengths: range) -> Hypothesis:
        return self.models.recognise_counted(test, lengths)

    def adapted(self, tests: Sequence[Frames]) -> WordModels:
        models, original = self.models, self.models.gaussians
        for share in TRUSTED_SHARES if tests else ():
            heard, groups = models.recognise(tests), []
            for words, members in by_transcript([one.words for one in heard]).items():
                surest = sorted(members, key=lambda index: -_margin(heard[index]))
                shortest = models.topology.shortest(words)
                trusted = [
                    models.standardise(tests[i], shortest) for i in surest[: ceil(share * len(surest))]
                ]
                groups.append((models.topology.transcripts([words]), trusted))
            means = _regress(original, models.gaussians.means, expect(models, groups))
            models = replace(models, gaussians=replace(original, means=means))
        return models


def _margin(heard: Hypothesis) -> float:
    return heard.costs[1][1] - heard.costs[0][1] if len(heard.costs) > 1 else 0.0


def _regress(original: Gaussians, current: Matrix, seen: Statistics) -> Matrix:
    """The original means under the affine map that best fits the speaker (MLLR), then each moved (MAP)."""
    inputs = np.column_stack((original.means, np.ones(len(current))))
    counts = seen.counts[:, None]
    residuals = seen.sums + counts * (current - original.means)
    ridge = MLLR_PRIOR_FRAMES * np.eye(inputs.shape[1])
    rows = [
        np.linalg.solve(
            (inputs.T * precision * seen.counts) @ inputs + ridge, (precision * residual) @ inputs
        )
        for precision, residual in zip(1 / original.variances.T, residuals.T, strict=True)
    ]
    shift = inputs @ np.transpose(rows)
    return original.means + shift + (residuals - counts * shift) / (counts + MAP_PRIOR_FRAMES)
