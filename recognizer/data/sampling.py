"""Bounds the number of examples of each word, so that training and matching do not grow with the corpus."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from recognizer.data.examples import Example
from recognizer.data.recording import Recording
from recognizer.quantities import Words

MOST_TAKES = 1000
"""How many takes of each word a system trains on, if all its matchers summarise them."""
TAKES_PER_VOICE, FEWEST_TAKES = 15, 100
"""With several speakers, more takes of a word by one of them add too little to pay for augmented copies."""


def balanced_sample(examples: Sequence[Example] | Sequence[Recording], sayings: int) -> list[int]:
    """Return the ordered indices of examples drawn from each speaker in turn, `sayings` for each word.

    The draw is random, and the same every time.
    """
    demand = Counter(word for example in examples for word in example.words)
    if max(demand.values(), default=0) <= sayings:
        return list(range(len(examples)))
    turns: Counter[tuple[str, Words]] = Counter()
    queue = []
    for index in np.random.default_rng(0).permutation(len(examples)).tolist():
        key = examples[index].speaker, examples[index].words
        turns[key] += 1
        queue.append((turns[key], index))
    said: Counter[str] = Counter()
    chosen = []
    for _, index in sorted(queue, key=lambda entry: entry[0]):
        if any(said[word] < sayings for word in examples[index].words):
            said.update(examples[index].words)
            chosen.append(index)
    return sorted(chosen)
