"""Tells whether a speaker said one and the same word for every prompt."""

from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.data.frames import Clip
from recognizer.dtw.warping import dtw_matrix
from recognizer.features.mfcc import Mfcc

ALIKE = 0.8
"""The cost ratio under which takes may be of one word, if they also fail to match their own prompts."""
ALIKE_WITHOUT_REPEATS = 0.55
FEWEST_WORDS_WITHOUT_REPEATS = 5
SMALLEST_COHORT = 2
ALIKE_WITH_COHORT = 0.7
WORST_MEAN_RANK = 0.25
"""Of the prompted word among the cohort's, where 0 is first, 1 is last and chance gives 0.5."""


def is_one_word(
    clips: Sequence[Clip], labels: Sequence[str], cohort: Sequence[Mapping[str, Clip]] = ()
) -> bool:
    """Return whether one speaker's takes of different prompts sound like a single word.

    `clips` are takes of single words, and `labels` says what was prompted for each. `cohort` holds,
    for each of some other speakers, a take of every label.

    Two takes of one word match each other far better than one matches the other played backwards, whatever
    the voice, language or microphone. For different words the two costs are about equal. Where prompts were
    repeated, a take's nearest neighbour must also have its label hardly more often than by chance, which
    clears a vocabulary of words that really are alike. Where that leaves doubt, takes that are
    alike must also match the cohort's words. With too little to tell, the answer is no.
    """
    prompted = np.array(labels)
    different = prompted[:, None] != prompted
    if not different.any():
        return False
    frames = [statics.values for statics in Mfcc().extract(clips)]
    forwards = dtw_matrix(frames, frames, normalize=True)
    backwards = dtw_matrix(frames, [each[::-1] for each in frames], normalize=True)
    cost_ratio = np.median(forwards[different] / np.maximum(backwards[different], 1e-9))

    repeats = (~different).sum(axis=1) - 1
    if len(set(prompted[repeats > 0])) < 2:
        if len(set(labels)) >= FEWEST_WORDS_WITHOUT_REPEATS and cost_ratio < ALIKE_WITHOUT_REPEATS:
            return True
    else:
        np.fill_diagonal(forwards, np.inf)
        accuracy = np.mean((prompted[forwards.argmin(axis=1)] == prompted)[repeats > 0])
        chance = np.mean(repeats[repeats > 0]) / (len(labels) - 1)
        if accuracy == 1:
            return False
        if cost_ratio < ALIKE and accuracy < (1 + chance) / 2:
            return True
    if len(cohort) < SMALLEST_COHORT or cost_ratio >= ALIKE_WITH_COHORT:
        return False
    return _mean_rank(frames, labels, cohort) > WORST_MEAN_RANK


def _mean_rank(
    frames: list[np.ndarray], labels: Sequence[str], cohort: Sequence[Mapping[str, Clip]]
) -> float:
    """Return the share of the other words that match a take better than its prompt does, on average."""
    words, own = sorted(set(labels)), _standardised(frames)
    total = np.zeros((len(labels), len(words)))
    for speaker in cohort:
        templates = [statics.values for statics in Mfcc().extract([speaker[word] for word in words])]
        costs = dtw_matrix(own, _standardised(templates), normalize=True)
        # Some takes, and some templates, are close to everything.
        centred = costs - costs.mean(axis=0) - costs.mean(axis=1, keepdims=True) + costs.mean()
        total += centred / max(centred.std(), 1e-9)
    prompted = total[np.arange(len(labels)), np.searchsorted(words, labels)]
    return float((total < prompted[:, None]).sum(axis=1).mean() / (len(words) - 1))


def _standardised(frames: list[np.ndarray]) -> list[np.ndarray]:
    """Remove one speaker's mean and spread."""
    pooled = np.concatenate(frames)
    mean, spread = pooled.mean(axis=0), pooled.std(axis=0) + 1e-6
    return [(each - mean) / spread for each in frames]
