"""The key that a listener presses for each word."""

from collections.abc import Sequence
from math import ceil

KEYS = "1234567890abcdefghijklmnopqrstuvwxyz"


def keys_for(labels: Sequence[str]) -> dict[str, str]:
    """Give each label its own first character if that is free, and otherwise the next free key.

    Where there are more words than keys, the last keys each begin a pair, and as few words as can be get one.
    """
    beginnings = max(ceil((len(labels) - len(KEYS)) / (len(KEYS) - 1)), 0)
    single = len(KEYS) - beginnings
    free = dict.fromkeys([*KEYS[:single], *(first + second for first in KEYS[single:] for second in KEYS)])
    keys = {}
    for label in sorted(labels, key=lambda label: len(label) > 1):
        if (own := label[0].lower()) in free:
            keys[label] = own
            del free[own]
    rest = iter(free)
    return {label: keys.get(label) or next(rest) for label in labels}
