"""Training, development and test sets that share no speaker."""

from collections.abc import Iterable
from hashlib import sha256

SPLITS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.1


def split_speakers(speakers: Iterable[str]) -> dict[str, str]:
    """Give test and dev a tenth of the speakers each, and at least one while that leaves one to train on.

    The order is that of the names' hashes, so the same speakers always split the same way.
    """
    ordered = sorted(set(speakers), key=lambda name: sha256(name.encode()).digest())
    size = max(1, round(HELD_OUT_SHARE * len(ordered)))
    held_out = (["test"] * size + ["dev"] * size)[: len(ordered) - 1]
    return dict.fromkeys(ordered, "train") | dict(zip(ordered, held_out, strict=False))
