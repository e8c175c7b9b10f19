"""Fits a verifier to takes of its words, and finds where to draw the line from those takes alone.

The verifier is tried on takes that it has not learnt from: as the words that they are, and as impostors. An
impostor is a take whose word has been taken out of the vocabulary, or whose sounds are in the wrong order.
Those trials turn evidence into a score, so nothing here depends on the front end or the language.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from recognizer.data.examples import Example, Indices, codes
from recognizer.data.frames import Frames
from recognizer.data.recording import Recording
from recognizer.data.sampling import balanced_sample
from recognizer.features import FrontEnd
from recognizer.quantities import Matrix, Seconds, Words
from recognizer.systems.verification import Verifier, evidence, verifying_front_end
from recognizer.systems.word_states import WordStates, state_counts, transcript_states

MOST_SAYINGS, FEWEST_PER_WORD = 300, 2
"""How many sayings of words a verifier learns from, whatever the size of the corpus."""
KEPT_OF_ENCODER, KEPT_OF_CEPSTRA = 0.6, 0.3
"""The share of the dimensions that is kept. Neighbouring frames of cepstra largely repeat each other."""
FOLDS, TRIALS_PER_FOLD = 3, 120
RULED_OUT = 4
"""The greatest cost that a frame can have."""
LEAST_DEVIATION = 0.04
"""Of the evidence in a trial. The copies of a few takes vary less than new takes do."""


class _Rule(NamedTuple):
    share: float
    """The boundary lies this share of the way from the usual impostor to the usual word."""
    caution: float
    """How much further it lies for a lone word, whose impostors say little of how near other words come."""
    accepted: float
    """It lies higher if more than this share of the impostors would pass."""
    alike: float
    """An impostor this near to the word that it was made of is not counted, since no boundary parts them."""


class _Rules(NamedTuple):
    own_voice: _Rule
    strangers: _Rule
    one_take: _Rule
    """With one take of each word nothing can be held out, so words and impostors both do too well."""


WITH_DISORDERED = _Rules(
    _Rule(0.5, 0.5, 0.02, 0.04), _Rule(0.48, 0.35, 0.18, -np.inf), _Rule(0.25, 0.35, 0.35, 0.04)
)
WITH_OTHER_WORDS_ALONE = _Rules(
    _Rule(0.54, 0.35, 0.05, 0.04), _Rule(0.54, 0.35, 0.05, -np.inf), _Rule(0.45, 0.35, 0.05, 0.04)
)


@dataclass(frozen=True, eq=False)
class Take:
    """A training recording, or an augmented copy of one, as the verifier hears it."""

    statics: Frames
    words: Words
    speaker: str
    source: int = 0
    """A number that a take shares with its copies. Takes of one word have neighbouring numbers."""
    speech: tuple[Seconds, Seconds] | None = None
    """Only a copy has it: where the speech truly lies. Noise and echoes move the endpoints that are found."""


def takes_to_learn(recordings: Sequence[Recording] | Sequence[Example]) -> list[int]:
    """Return the indices of some takes of each word, drawn from each speaker in turn."""
    words = {word for recording in recordings for word in recording.words}
    return balanced_sample(recordings, max(MOST_SAYINGS // len(words), FEWEST_PER_WORD))


def fit_verifier(encoder: FrontEnd | None, takes: Sequence[Take]) -> Verifier:
    """Return a verifier of these takes' words."""
    front_end, sizes = verifying_front_end(encoder), _sizes(takes)
    values = [front_end.derive(take.statics).values for take in takes]
    dims = round(values[0].shape[1] * (KEPT_OF_ENCODER if encoder else KEPT_OF_CEPSTRA))
    labels = [_evenly_labelled(take, sizes) for take in takes]

    def estimated(members: Sequence[int]) -> Verifier:
        independent = sum(len(values[index]) for index in members if not takes[index].speech)
        frames = np.concatenate([values[index] for index in members])
        states = np.concatenate([labels[index] for index in members])
        return Verifier(encoder, WordStates.estimate(sizes, frames, states, independent, dims))

    # The pauses in a string put its even labels far out, so it takes more passes to align.
    for _ in range(3 if any(len(take.words) > 1 for take in takes) else 1):
        states = estimated(range(len(takes))).states
        labels = [_realigned(states, *each) for each in zip(takes, values, labels, strict=True)]
    verifier = estimated(range(len(takes)))

    speakers, trials = codes([take.speaker for take in takes]), list[tuple[int, float, float]]()
    folds = (speakers if speakers.any() else np.array([take.source for take in takes])) % FOLDS
    for fold in range(FOLDS):
        rest = np.flatnonzero(folds != fold).tolist()
        known = {word for index in rest for word in takes[index].words}
        own = compress(takes, folds == fold)
        if held := [take for take in own if known.issuperset(take.words)]:
            trials += _trials(estimated(rest), held)
    rules = WITH_DISORDERED if _tries_disordered(verifier) else WITH_OTHER_WORDS_ALONE
    rule = rules.one_take if not trials else rules.strangers if speakers.any() else rules.own_voice
    return _with_boundaries(verifier, np.array(trials or list(_trials(verifier, takes))), rule)


def _with_boundaries(verifier: Verifier, trials: Matrix, rule: _Rule) -> Verifier:
    said, right, impostors = trials.T
    if (distinct := impostors < right - rule.alike).any():
        impostors = impostors[distinct]
    chance = float(np.median(impostors))
    gap = max(float(np.median(right)) - chance, LEAST_DEVIATION)
    share = rule.share * (1 + rule.caution / len(verifier.states.sizes))
    boundary = max(chance + share * gap, float(np.quantile(impostors, 1 - rule.accepted)))
    # A word that sounds like another has weak evidence at best. The more alike, the more of it must pass.
    boundaries = dict.fromkeys(verifier.states.sizes, boundary)
    for place, word in enumerate(boundaries):
        if (own := said == place).any():
            boundaries[word] = min(boundary, float(np.quantile(right[own], distinct[own].mean() / 2)))
    # Two Gaussians of one variance make the log odds a straight line of this slope.
    slope = gap / max(float(right.var() + impostors.var()) / 2, LEAST_DEVIATION**2)
    return replace(verifier, boundaries=boundaries, chance=chance, slope=slope)


def _sizes(takes: Sequence[Take]) -> dict[str, int]:
    durations = defaultdict(list)
    for take in takes:
        for word in () if take.speech else take.words:
            durations[word].append(len(take.statics) / len(take.words))
    return state_counts(durations)


def _evenly_labelled(take: Take, sizes: dict[str, int]) -> Indices:
    """Spread the states of a take's words evenly over its speech. The rest is background."""
    row, times = transcript_states(sizes, take.words), take.statics.times
    spoken = (
        (times >= take.speech[0]) & (times < take.speech[1]) if take.speech else np.ones(len(times), bool)
    )
    labels, states, count = np.full(len(times), row[0]), row[row != row[0]], spoken.sum()
    labels[spoken] = states[np.arange(count) * len(states) // max(count, 1)]
    return labels


def _realigned(states: WordStates, take: Take, values: Matrix, labels: Indices) -> Indices:
    costs = states.costs(values)
    if len(take.words) == 1:  # Where a single word's background lies is known.
        costs[-1] = np.where(labels == len(costs) - 1, 0, RULED_OUT)
    return states.align(costs, take.words)[0]


def _tries_disordered(verifier: Verifier) -> bool:
    """Each of an encoder's frames tells the whole word, in any order. Only a lone word has no better test."""
    return not verifier.encoder or len(verifier.states.sizes) == 1


def _trials(verifier: Verifier, takes: Sequence[Take]) -> Iterator[tuple[int, float, float]]:
    """Yield the place of some words in the takes, their evidence, and that of their best impostors."""
    places = list(verifier.states.sizes)
    stride = 1 + sum(len(take.words) for take in takes) // TRIALS_PER_FOLD
    for take in takes[::stride]:
        for word, statics in verifier.cut(take.statics, take.words):
            costs, own = verifier.word_costs(statics), places.index(word)
            impostors = []
            if _tries_disordered(verifier):
                disordered = statics.values[::-1], np.roll(statics.values, len(statics) // 2, axis=0)
                impostors += [verifier.word_costs(statics.with_values(values)) for values in disordered]
            if len(places) > 1:
                impostors.append(np.where(np.arange(len(costs)) == own, costs.max(), costs))
            yield own, evidence(costs, own), max(evidence(each, int(each.argmin())) for each in impostors)
