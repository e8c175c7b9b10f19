"""How likely it is that a sound was the word that a recogniser heard, and not another word or a noise.

A matcher's costs rank the words, but say little about whether the sound was any of them. So every recogniser
keeps a few templates of each word for this question, whatever its matcher. The evidence is the sound's DTW
cost against them, set against what that word's own takes cost and what the sound costs as the other words.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.features import FrontEnd
from recognizer.quantities import Matrix
from recognizer.registry import saveable
from recognizer.systems.verifier_templates import EncodedTemplates, SpectralTemplates

LEAST_COST = 1e-3
PRIOR_RIVALS = 2
"""With this many other words, their cost counts half, and the prior counts the other half."""


@saveable("calibration")
@dataclass(frozen=True)
class Calibration:
    """The logistic model from evidence to probability, for one kind of frames and of training set."""

    same_word: float
    """What a take usually costs against other takes of its word."""
    other_word: float
    """What it usually costs against those of another word."""
    weights: tuple[float, ...]
    """For the columns of `Verifier.evidence`."""
    threshold: float = 0.5
    """The recogniser's default."""


@saveable("verifier")
@dataclass(eq=False)
class Verifier:
    templates: EncodedTemplates | SpectralTemplates
    usual: Matrix
    """For each word, in sorted order, what its takes cost when they are held out."""
    calibration: Calibration

    def __post_init__(self) -> None:
        if self.usual.shape != (len(self.words),):
            raise ValueError("the verifier's arrays do not fit together")

    @property
    def front_end(self) -> FrontEnd:
        return self.templates.front_end

    @property
    def words(self) -> list[str]:
        return self.templates.model.words

    def scores(self, heard: Sequence[Hypothesis], statics: Sequence[Frames]) -> list[float | None]:
        """Return the probability of each hypothesis. It is None for a string, or a word with no template."""
        places = {(word,): place for place, word in enumerate(self.words)}
        scores: list[float | None] = []
        for one, frames in zip(heard, statics, strict=True):
            if one.words in places:
                scores.append(float(self.probabilities(self.costs([frames]), [places[one.words]])[0]))
            else:
                scores.append(None if one.words else 0.0)
        return scores

    def costs(self, statics: Sequence[Frames]) -> Matrix:
        """Return shape (sounds, words)."""
        return np.stack([self.templates.costs(each) for each in statics])

    def probabilities(self, costs: Matrix, claimed: Sequence[int]) -> Matrix:
        """Return the chance that each sound is the word claimed, if it was as likely as not beforehand."""
        return _logistic(self.evidence(costs, claimed) @ self.calibration.weights)

    def evidence(self, costs: Matrix, claimed: Sequence[int]) -> Matrix:
        """Return a row for each sound. A word whose cost is infinite is no rival."""
        costs, rows, prior = costs.clip(LEAST_COST), np.arange(len(costs)), self.calibration
        own, rivals = costs[rows, claimed], costs.copy()
        rivals[rows, claimed] = np.inf
        count = np.isfinite(rivals).sum(axis=1)
        nearest = np.where(count, rivals.min(axis=1), prior.other_word)
        average = np.where(count, rivals.sum(axis=1, where=np.isfinite(rivals)) / count.clip(1), nearest)
        trust = count / (count + PRIOR_RIVALS)
        columns = (
            np.log(own / prior.same_word),
            np.log(self.usual[claimed] / prior.same_word),
            np.log(self.usual.mean() / prior.same_word),
            trust * np.log(average / prior.other_word),
            trust * np.log(nearest / own),
            np.log1p(count),
            1,
        )
        return np.column_stack(np.broadcast_arrays(*columns))


@saveable("cost-ratio-verifier")
@dataclass(frozen=True)
class CostRatioVerifier:
    """The rule of template sets in format 1, which hold nothing for a `Verifier`.

    It compares the best word's cost with the geometric mean of the runner-up's and the other words' average.
    Its score is one half at the limit that the file gives, and is no probability.
    """

    limit: float
    lone_reference: float
    """What stands for the other words' cost, where there are none."""

    front_end = None
    _STEEPNESS = 20

    def scores(self, heard: Sequence[Hypothesis], statics: Sequence[Frames]) -> list[float | None]:
        return [self._score(one.all_costs) if one.all_costs is not None else 0.0 for one in heard]

    def _score(self, costs: Matrix) -> float:
        best, *others = np.sort(costs[np.isfinite(costs)])
        reference = np.sqrt(np.mean(others) * others[0]) if others else self.lone_reference
        return float(_logistic(self._STEEPNESS * (self.limit - best / reference))) if reference else 0.0


def _logistic(values: Matrix) -> Matrix:
    return (1 + np.tanh(values / 2)) / 2
