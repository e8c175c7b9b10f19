"""When two speakers' names are the same, and the name that stands for no known speaker."""

import unicodedata

UNKNOWN_SPEAKER = "unknown"
"""The speaker of recordings whose corpus names none. It may stand for any number of people."""


def speaker_key(name: str) -> str:
    """Return what all spellings of a name share, whatever their Unicode form, case and spacing.

    Instances store digests of it, by which they know people who have withdrawn, so it must never change.
    """
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
    return " ".join(folded.split())
