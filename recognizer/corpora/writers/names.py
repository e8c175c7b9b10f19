"""File names in the style of FSDD, which spell out the word, the speaker and the take."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

MAX_WORD_BYTES = 100
"""The most that a transcript takes of a file name. File systems allow 255 bytes for the whole name."""


def fsdd_name(text: str, speaker: str, take: int) -> str:
    """Return the name, without an extension, of a speaker's take of a transcript."""
    return f"{_file_word(text)}_{speaker}_{take}"


def distinct_takes(rows: Sequence[tuple[int, str, str, int]]) -> dict[int, int]:
    """Number the takes so that no two get the same `fsdd_name`, and return the numbers by key.

    Each row is a key, a speaker, a transcript and a take. A relabel, or a second sitting, can repeat a take's
    number. The earlier row then keeps it, and the later one is numbered after the speaker's last.
    """
    groups = defaultdict(list)
    for key, speaker, text, take in rows:
        groups[speaker, _file_word(text).casefold()].append((key, take))
    numbers = {}
    for group in groups.values():
        used, last = set(), max(take for _, take in group)
        for key, take in group:
            numbers[key] = (last := last + 1) if take in used else take
            used.add(take)
    return numbers


@lru_cache(4096)
def _file_word(text: str) -> str:
    """Keep the letters and digits, which are safe in any file system, and join them with hyphens."""
    letters = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text)
    return "-".join(letters.encode()[:MAX_WORD_BYTES].decode(errors="ignore").split()) or "word"
