"""Tells whether a speaker said one and the same word for every prompt, from their own takes alone."""

from collections.abc import Sequence

import numpy as np

from recognizer.data.frames import Clip
from recognizer.dtw.warping import dtw_matrix
from recognizer.features.mfcc import Mfcc

ALIKE = 0.8
"""The cost ratio under which takes may be of one word, if they also fail to match their own prompts."""
ALIKE_WITHOUT_REPEATS = 0.55
FEWEST_WORDS_WITHOUT_REPEATS = 5


def is_one_word(clips: Sequence[Clip], labels: Sequence[str]) -> bool:
    """Return whether one speaker's takes of different prompts sound like a single word.

    `clips` are takes of single words, and `labels` says what was prompted for each.

    Two takes of one word match each other far better than one matches the other played backwards, whatever
    the voice, language or microphone. For different words the two costs are about equal. Where prompts were
    repeated, a take's nearest neighbour must also have its label hardly more often than by chance, which
    clears a vocabulary of words that really are alike. With too few takes to tell, the answer is no.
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
        return bool(len(set(labels)) >= FEWEST_WORDS_WITHOUT_REPEATS and cost_ratio < ALIKE_WITHOUT_REPEATS)
    np.fill_diagonal(forwards, np.inf)
    accuracy = np.mean((prompted[forwards.argmin(axis=1)] == prompted)[repeats > 0])
    chance = np.mean(repeats[repeats > 0]) / (len(labels) - 1)
    return bool(cost_ratio < ALIKE and accuracy < (1 + chance) / 2)
