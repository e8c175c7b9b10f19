"""Bounds the number of examples of each word, so that training and matching do not grow with the corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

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
    takes: dict[tuple[str, Words], int] = {}
    rounds = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(examples)).tolist():
        key = examples[index].speaker, examples[index].words
        takes[key] = turn = takes.get(key, 0) + 1
        rounds[turn].append(index)
    wanted, chosen = dict.fromkeys(demand, sayings), []
    for index in chain.from_iterable(rounds.values()):
        if not wanted.keys().isdisjoint(words := examples[index].words):
            chosen.append(index)
            for word in words:
                if (left := wanted.pop(word, 0) - 1) > 0:
                    wanted[word] = left
    return sorted(chosen)
