"""Fits a verifier to takes of its words, and finds where to draw the line from those takes alone.

The verifier is tried on takes that it has not learnt from: as the words that they are, and as impostors. An
impostor is a take whose word has been taken out of the vocabulary, or whose sounds are in the wrong order.
Those trials place each word's boundary between the two.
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
from recognizer.systems.verification import Verifier, verifying_front_end
from recognizer.systems.word_states import WordStates, state_counts, transcript_states

SAYINGS, FEWEST_PER_WORD = 300, 2
"""How many sayings of words a verifier learns from, whatever the size of the corpus."""
MANY_VOICES, SAYINGS_OF_MANY = 8, 1000
"""Cepstra differ from voice to voice, so they need more sayings to learn from many."""
KEPT_OF_ENCODER, KEPT_OF_VOICES, KEPT_OF_ONE_VOICE = 0.6, 0.5, 0.3
"""The share of the dimensions that is kept. The last two are of cepstra in context."""
FOLDS, TRIALS_PER_FOLD = 3, 120
RULED_OUT = 4
"""The greatest cost that a frame can have."""


class _Rule(NamedTuple):
    """The terms of a boundary. The manual says how they were chosen."""

    base: float
    impostors: float
    """The share of the usual impostor's evidence."""
    few_words: float
    """It is divided by the number of words, since the rivals in a small vocabulary are far away."""
    few_voices: float = 0
    """It is divided by the number of speakers, since a trial without one of a few underrates impostors."""
    words: float = 0
    """The share of the usual word's evidence."""
    following: float = 0.22
    """The share of the lead of one word's usual evidence over that of all words."""


class _Rules(NamedTuple):
    slope: float
    own_voice: _Rule
    strangers: _Rule
    one_take: _Rule
    """With one take of each word nothing can be held out, so impostors do too well."""
    without_copies: _Rule
    """For the takes in a file of format 2. Words fit better, and by more in some voices than in others."""


FOR_CEPSTRA = _Rules(
    slope=6.5,
    own_voice=_Rule(0.62, impostors=0.69, few_words=0.27, following=0.6),
    strangers=_Rule(-0.045, impostors=1, few_words=0.25, few_voices=1.2),
    one_take=_Rule(0.45, impostors=0.45, few_words=0.5),
    without_copies=_Rule(-0.5, impostors=0.6, few_words=0.4, words=0.45),
)
_ENCODED = _Rule(1.28, impostors=0.33, few_words=-0.4)
FOR_ENCODER = _Rules(
    slope=10,
    own_voice=_ENCODED,
    strangers=_ENCODED._replace(base=1.0),
    one_take=_ENCODED,
    without_copies=_ENCODED,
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


def takes_to_learn(
    encoder: FrontEnd | None, recordings: Sequence[Recording] | Sequence[Example]
) -> list[int]:
    """Return the indices of some takes of each word, drawn from each speaker in turn."""
    words = {word for recording in recordings for word in recording.words}
    many = len({recording.speaker for recording in recordings}) >= MANY_VOICES
    sayings = SAYINGS_OF_MANY if many and not encoder else SAYINGS
    return balanced_sample(recordings, max(sayings // len(words), FEWEST_PER_WORD))


def fit_verifier(encoder: FrontEnd | None, takes: Sequence[Take]) -> Verifier:
    """Return a verifier of these takes' words."""
    front_end, sizes = verifying_front_end(encoder), _sizes(takes)
    values = [front_end.derive(take.statics).values for take in takes]
    speakers = codes([take.speaker for take in takes])
    kept = KEPT_OF_ENCODER if encoder else KEPT_OF_VOICES if speakers.any() else KEPT_OF_ONE_VOICE
    dims = round(values[0].shape[1] * kept)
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

    trials: list[tuple[int, float, float]] = []
    folds = (speakers if speakers.any() else np.array([take.source for take in takes])) % FOLDS
    for fold in range(FOLDS):
        rest = np.flatnonzero(folds != fold).tolist()
        known = {word for index in rest for word in takes[index].words}
        own = compress(takes, folds == fold)
        if held := [take for take in own if known.issuperset(take.words)]:
            trials += _trials(estimated(rest), held)
    rules = FOR_ENCODER if encoder else FOR_CEPSTRA
    rule = _rule(rules, takes, held_out=bool(trials))
    said, right, impostors = np.transpose(trials or list(_trials(verifier, takes)))
    chance, usual = float(np.median(impostors)), np.median(right)
    general = rule.base + rule.impostors * chance + rule.few_words / len(sizes)
    general += rule.words * usual + rule.few_voices / (speakers.max() + 1)
    leads = (np.median(right[said == place]) - usual if place in said else 0 for place in range(len(sizes)))
    boundaries = {
        word: float(general + rule.following * lead) for word, lead in zip(sizes, leads, strict=True)
    }
    return replace(verifier, boundaries=boundaries, chance=chance, slope=rules.slope)


def _rule(rules: _Rules, takes: Sequence[Take], *, held_out: bool) -> _Rule:
    if not held_out:
        return rules.one_take
    if not any(take.speech for take in takes):
        return rules.without_copies
    return rules.strangers if len({take.speaker for take in takes}) > 1 else rules.own_voice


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
            strongest = max(verifier.evidence(each, int(each.argmin())) for each in impostors)
            yield own, verifier.evidence(costs, own), strongest
