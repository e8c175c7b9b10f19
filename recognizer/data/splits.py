"""Which recordings train, which serve development, and which are the test set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256

SPLITS = ("train", "dev", "test")
HELD_OUT_SHARE = 0.1

Placed = tuple[str, str]
"""A recording's speaker and its split, which is empty if it has none yet."""


def split_speakers(speakers: Iterable[str]) -> dict[str, str]:
    """Give test and dev a tenth of the speakers each, and at least one while that leaves one to train on.

    The order is that of the names' hashes, so the same speakers always split the same way.
    """
    ordered = sorted(set(speakers), key=lambda name: sha256(name.encode()).digest())
    size = max(1, round(HELD_OUT_SHARE * len(ordered)))
    held_out = (["test"] * size + ["dev"] * size)[: len(ordered) - 1]
    return dict.fromkeys(ordered, "train") | dict(zip(ordered, held_out, strict=False))


def assign_splits(recordings: Sequence[Placed], candidates: Collection[str]) -> list[str]:
    """Return each recording's split: the one that it came with, if those divide the recordings at all.

    Otherwise the speakers are split afresh, and only `candidates` are held out.
    """
    if len(set(kept := completed_splits(recordings))) > 1:
        return kept
    drawn = split_speakers(candidates)
    return [drawn.get(speaker, "train") for speaker, _ in recordings]


def completed_splits(recordings: Sequence[Placed]) -> list[str]:
    """Return each recording's split. One that has none joins most of its speaker's, or else trains."""
    own: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for speaker, split in sorted(placed for placed in recordings if placed[1]):
        own[speaker][split] += 1
    usual = {speaker: counts.most_common(1)[0][0] for speaker, counts in own.items()}
    return [split or usual.get(speaker, "train") for speaker, split in recordings]


def shared_speakers(recordings: Iterable[Placed]) -> int:
    """Count the speakers who are in more than one split."""
    return sum(count > 1 for count in Counter(speaker for speaker, _ in set(recordings)).values())
