"""When two speakers' names are the same, and the name that stands for no known speaker."""

import unicodedata

UNKNOWN_SPEAKER = "unknown"
"""The speaker of recordings whose corpus names none. It may stand for any number of people."""


def speaker_key(name: str) -> str:
    """Return a key that is equal for names that differ only in letter case or Unicode normalisation."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name.strip()).casefold())
