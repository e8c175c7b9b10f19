"""How likely it is that a sound was what a recogniser heard, and not other words or a noise.

A matcher's costs rank the words, but say little about whether the sound was any of them. So every recogniser
has a verifier for this question, whatever its matcher. The evidence is how well the sound fits that word's
states, and how much worse it fits the nearest other words'. It is counted in logarithms of costs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import ClassVar

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Clip, Frames
from recognizer.features import FrontEnd
from recognizer.features.mfcc import Mfcc
from recognizer.features.steps.derivatives import weighted_neighbours
from recognizer.features.steps.mel_bands import mel_spectra
from recognizer.quantities import WIDEBAND_RATE, Decibels, Matrix, Words
from recognizer.registry import saveable
from recognizer.systems.word_states import FRAMES_PER_STATE, WordStates

RIVALS = 3
"""How many of the nearest other words a word is set against."""
COMPETITION_OF_ENCODER, COMPETITION_OF_CEPSTRA = 0.25, 1.0
"""How much their mean cost counts. Noise takes cepstra away from all words alike."""
LEAST_COST = 0.01
RATIO_WEIGHT, EVEN_RATIO, LONE_RIVAL_RATIO = 9, 0.23, 0.16
MARGIN_WEIGHT, EVEN_MARGIN, LEAST_SPREAD = 1.5, 0.65, 0.3
"""The log odds that each unit of a lead adds, and the lead that adds none. See `_odds_of_lead`."""
PAUSE_LEVEL: Decibels = 20
"""Background between the words of a string is a pause if it lies this far under the loudest frame."""
TOO_LONG = 1.4
"""A sound this many times as long as its word usually is may be a string."""
CEPSTRA = Mfcc(floor=50.0, count=12, exponent=0.1)
CONTEXT = np.arange(-4, 5)


@dataclass(frozen=True)
class CepstraInContext(FrontEnd):
    """Cepstra every 20 ms, each with its neighbours."""

    name: ClassVar[str] = "cepstra-in-context"
    rate: ClassVar[int] = WIDEBAND_RATE

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return list(map(self.from_spectra, mel_spectra(clips, self.rate)))

    def from_spectra(self, spectra: Frames) -> Frames:
        cepstra = CEPSTRA.from_spectra(spectra)
        smooth = cepstra.with_values(weighted_neighbours(cepstra.values, np.array([0.25, 0.5, 0.25])))
        return replace(smooth, keep=np.arange(len(smooth)) % 2 == 0).kept()

    def derive(self, statics: Frames) -> Frames:
        around = statics.values.take(np.arange(len(statics))[:, None] + CONTEXT, axis=0, mode="clip")
        return statics.with_values(around.reshape(len(statics), -1), _context_names(statics.names))


@cache
def _context_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name}{offset:+d}" for offset in CONTEXT for name in names)


def verifying_front_end(encoder: FrontEnd | None) -> FrontEnd:
    """Return what a verifier listens with: the system's pretrained front end, if it has one."""
    return encoder or CepstraInContext()


@saveable("word-verifier")
@dataclass(frozen=True, eq=False)
class Verifier:
    encoder: FrontEnd | None
    states: WordStates
    chance: float = 0.0
    """The evidence that an impostor usually has."""
    boundaries: dict[str, float] = field(default_factory=dict)
    """For each word, the evidence that scores one half."""
    slope: float = 1.0
    """The log odds that each unit of evidence adds."""
    lead: str = ""
    """How the recogniser's own costs count as well, if they do: by their `ratio` or their `margin`."""

    def __post_init__(self) -> None:
        if self.boundaries and self.boundaries.keys() != self.states.sizes.keys():
            raise ValueError("the verifier's boundaries are of other words than its states")

    @property
    def front_end(self) -> FrontEnd:
        return verifying_front_end(self.encoder)

    def score(self, hypothesis: Hypothesis, statics: Frames) -> float | None:
        """Return the probability of a hypothesis, or None if the verifier has not learnt all its words."""
        if not hypothesis.words:
            return 0.0
        if not set(hypothesis.words) <= self.boundaries.keys():
            return None
        if len(hypothesis.words) == 1 and self._holds_more(statics, hypothesis.words[0]):
            return 0.0
        places, pieces = list(self.states.sizes), self.cut(statics, hypothesis.words)
        each = [self.evidence(self.word_costs(piece), places.index(word)) for word, piece in pieces]
        # The mean of several words strays less from chance than one word does, by the root of their number.
        pooled = self.chance + (np.mean(each) - self.chance) * len(each) ** 0.5
        log_odds = self.slope * float(pooled - np.mean([self.boundaries[word] for word in hypothesis.words]))
        return _logistic(log_odds + _odds_of_lead(hypothesis, self.lead))

    def evidence(self, word_costs: Matrix, claimed: int) -> float:
        """Return how strongly a sound's costs speak for one word. A lone word's rival fits nothing."""
        rivals = np.sort(np.delete(word_costs, claimed))[:RIVALS]
        competition = COMPETITION_OF_ENCODER if self.encoder else COMPETITION_OF_CEPSTRA
        against = np.log(rivals.mean() + LEAST_COST) if rivals.size else 0
        return float(competition * against - np.log(word_costs[claimed] + LEAST_COST))

    def word_costs(self, statics: Frames) -> Matrix:
        """Return what a sound costs as each word."""
        return self.states.word_costs(self._frame_costs(statics))

    def cut(self, statics: Frames, words: Words) -> list[tuple[str, Frames]]:
        """Return each word with its frames. Pauses are left out, but other sounds stay with a word."""
        if len(words) == 1:
            return [(words[0], statics)]
        costs = self._frame_costs(statics)
        states, places = self.states.align(costs, words)
        sounding = (states < len(costs) - 1) | (statics.energy > statics.energy.max() - PAUSE_LEVEL)
        masks = [sounding & (places == place) for place in range(len(words))]
        # A word that the path left out altogether is set against the whole sound, which it will not fit.
        return [
            (word, replace(statics, keep=mask).kept() if mask.any() else statics)
            for word, mask in zip(words, masks, strict=True)
        ]

    def _holds_more(self, statics: Frames, word: str) -> bool:
        """Whether a sound is too long for a word, and its two ends are words that fit better than that."""
        usual, words = FRAMES_PER_STATE * self.states.sizes[word], list(self.states.sizes)
        if len(statics) < TOO_LONG * usual:
            return False
        costs, size = self._frame_costs(statics), len(statics) // max(round(len(statics) / usual), 2)
        ends = list(map(self.states.word_costs, (costs[:, :size], costs[:, -size:])))
        if np.mean([end.min() for end in ends]) > self.states.word_costs(costs)[words.index(word)]:
            return False  # It is one word, said slowly.
        best = (int(end.argmin()) for end in ends)
        return all(
            self.evidence(end, k) >= self.boundaries[words[k]] for end, k in zip(ends, best, strict=True)
        )

    def _frame_costs(self, statics: Frames) -> Matrix:
        return self.states.costs(self.front_end.derive(statics).values)


def _odds_of_lead(hypothesis: Hypothesis, lead: str) -> float:
    """A recogniser's best guess at a word that it has not learnt leads the next guesses by little.

    Distances to one voice's templates are compared by their `ratio`, and the fewer the rivals, the greater it
    must be. Fused costs have no zero, so their `margin` is set against the spread of the rivals.
    """
    costs = np.array([] if hypothesis.all_costs is None else hypothesis.all_costs)
    if not lead or len(ranked := np.sort(costs[np.isfinite(costs)])) < 2:
        return 0.0
    best, rivals, nearest = ranked[0], ranked[1:], ranked[1 : 1 + RIVALS].mean()
    if lead == "margin":
        return MARGIN_WEIGHT * float((nearest - best) / (rivals.std() + LEAST_SPREAD) - EVEN_MARGIN)
    ratio = np.log(max(nearest, LEAST_COST) / max(best, LEAST_COST))
    return RATIO_WEIGHT * float(ratio - EVEN_RATIO - LONE_RIVAL_RATIO / len(rivals))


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

    def score(self, hypothesis: Hypothesis) -> float:
        if (costs := hypothesis.all_costs) is None:
            return 0.0
        best, *others = np.sort(costs[np.isfinite(costs)])
        reference = np.sqrt(np.mean(others) * others[0]) if others else self.lone_reference
        return _logistic(self._STEEPNESS * (self.limit - best / reference)) if reference else 0.0


def _logistic(log_odds: float) -> float:
    return float(1 + np.tanh(log_odds / 2)) / 2
