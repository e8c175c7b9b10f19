"""What a layout says about the files of a corpus, before any audio is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.layouts.files import Files
from recognizer.quantities import Words
from recognizer.vocabulary import Word

NO_TAKE = -1
"""The take of an entry whose layout gives none, until `read_layout` numbers it."""

UNNAMED_SPEAKER = "unknown"


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    """Relative to the corpus, with `/`."""
    speaker: str
    words: Words
    take: int = NO_TAKE
    sitting: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    """What the corpus says of the speaker: `age`, `gender`, `accent`, `native_language`."""


class Refusal(NamedTuple):
    path: str
    reason: str


@dataclass(slots=True)
class Listing:
    files: Files
    """`files.read(entry.path)` gives an entry's bytes."""
    layout: str
    entries: list[Entry] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a person should check, though nothing was refused for it."""
    vocabulary: list[Word] = field(default_factory=list)
    """The words that the entries use, in order."""
