"""What a layout says about the files of a corpus, before any audio is read."""

import re
from dataclasses import dataclass, field

from recognizer.data.readers.files import Files, Refusal
from recognizer.data.vocabulary import Word
from recognizer.quantities import Words

NO_TAKE = -1
"""The take of an entry whose layout gives none, until `read_layout` numbers it."""

UNNAMED_SPEAKER = "unknown"
INDEX = "index.csv"
CROISSANT = "croissant.json"
WORD_LIST = "vocabulary.txt"
"""Three files of every export. Any corpus may have the last, to give its words' prompts and aliases."""

DETAILS = ("age", "gender", "accent")
_AUDIO_NAME = re.compile(r"\.(wave?|flac|mp[34]|og[ga]|opus|webm|m4a|aac|aiff?|au|caf|sph|amr|wma)$", re.I)
"""Only for telling which files a person meant as audio. Decoding goes by content."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    """Relative to the corpus, with `/`."""
    speaker: str
    words: Words
    take: int = NO_TAKE
    sitting: str = ""
    details: dict[str, str] = field(default_factory=dict)
    """What the corpus says of the speaker, under the names in `DETAILS`."""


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
    takes_given: bool = True
    """False if the corpus numbers no take, so that they were counted from 0."""
    about: dict[str, str] = field(default_factory=dict)
    """The corpus's `licence`, `credit` and `language`, where it states them."""

    def refuse(self, path: str, reason: str) -> None:
        self.refused.append(Refusal(path, reason))


def looks_like_audio(name: str) -> bool:
    return bool(_AUDIO_NAME.search(name))


def spoken(text: str) -> Words:
    """A label as a transcript: `4 0 7` is three words, and `thank you` is one."""
    parts = text.split()
    return tuple(parts) if all(part.isdecimal() for part in parts) else (" ".join(parts),)
