"""What a layout says about the files of a corpus, before any audio is read."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from recognizer.corpora.readers.files import Files, Refusal
from recognizer.data.vocabulary import Word, digit_vocabularies
from recognizer.errors import CorpusError
from recognizer.quantities import Seconds, Words

NO_TAKE = -1
"""The take of an entry whose layout gives none, until `read_layout` numbers it."""
ALL_CHANNELS = -1

INDEX = "index.csv"
CROISSANT = "croissant.json"
WORD_LIST = "vocabulary.txt"
"""Three files of every export. Any corpus may have the last, to give its words' prompts and aliases."""

DETAILS = ("age", "gender", "accent")
_AUDIO_NAME = re.compile(
    r"\.(wave?|w64|rf64|flac|mp[34]|og[ga]|opus|webm|mka|m4a|aac|aif[fc]?|au|caf|sph|amr|awb|3gpp?|wma|wv)$",
    re.I,
)
"""Only for telling which files a person meant as audio. Decoding goes by content."""


class Segment(NamedTuple):
    start: Seconds
    end: Seconds
    """`math.inf` stands for the end of the recording."""
    channel: int = ALL_CHANNELS


class Consent(NamedTuple):
    """What a corpus says that a speaker agreed to. None means that it does not say."""

    analysis: bool | None = None
    release: bool | None = None


@dataclass(frozen=True, slots=True)
class ListedTake:
    """One take: a whole file, or a piece of a long recording."""

    path: str
    """The file, relative to the corpus and with `/`."""
    speaker: str
    words: Words
    take: int = NO_TAKE
    sitting: str = ""
    details: dict[str, str] = field(default_factory=dict)
    """What the corpus says of the speaker, under the names in `DETAILS`."""
    segment: Segment | None = None
    split: str = ""
    """`train`, `dev` or `test`, if the corpus says."""

    @property
    def name(self) -> str:
        """What the take is called. It is unique in its listing, and pieces sort by it in time order."""
        if self.segment is None:
            return self.path
        start, end, channel = self.segment
        times = f"{start:09.3f}" + (" s" if end == inf else f"-{end:.3f} s")
        return f"{self.path} at {times}" + ("" if channel == ALL_CHANNELS else f" in channel {channel}")


@dataclass(slots=True)
class Listing:
    files: Files
    layout: str
    entries: list[ListedTake] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a person should check, though nothing was refused for it."""
    vocabulary: list[Word] = field(default_factory=list)
    """The words that the entries use, in order."""
    takes_given: bool = True
    """False if the corpus numbers no take, so that they were counted from 0."""
    about: dict[str, str] = field(default_factory=dict)
    """The corpus's `licence`, `credit` and `language`, where it states them."""
    consent: dict[str, Consent] = field(default_factory=dict)
    """By speaker, for those of whom a table says anything. Some may have no entry."""
    twins: dict[str, str] = field(default_factory=dict)
    """The name of each copy that `remove_duplicates` left out, with that of the entry that stayed."""

    @property
    def encodings(self) -> dict[str, str]:
        """The encoding in which each file, or the file names, were read, for those that are not Unicode."""
        return self.files.encodings

    def refuse(self, path: str, reason: str) -> None:
        self.refused.append(Refusal(path, reason))


class Offer(NamedTuple):
    """A pattern that may be the right one, with what it finds and a few of the names."""

    pattern: str
    files: int
    word_count: int
    speaker_count: int
    words: tuple[str, ...]
    speakers: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f"{shlex.quote(self.pattern)}, which fits {self.files:,} files: "
            f"words ({self.word_count:,}) {', '.join(self.words)}; "
            f"speakers ({self.speaker_count:,}) {', '.join(self.speakers)}"
        )


class UnclearLayoutError(CorpusError):
    """The names of the files allow no reading, or several. `candidates` are the likeliest, best first."""

    def __init__(self, cause: str, candidates: Sequence[Offer] = ()) -> None:
        self.cause, self.candidates = cause, list(candidates)
        advice = (
            "Give a pattern that says where the word, speaker and take are, or add a CSV with the columns "
            "file, speaker and word."
        )
        example = "" if candidates else " One pattern is {speaker}/{word}_{take}."
        super().__init__("\n".join([f"{cause} {advice}{example}", *(f"  --pattern {c}" for c in candidates)]))

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), (self.cause, self.candidates)


def looks_like_audio(name: str) -> bool:
    return bool(_AUDIO_NAME.search(name))


def spoken(text: str) -> Words:
    """Read a label as a transcript: `4 0 7` and `four oh seven` are three words, and `thank you` is one."""
    parts = tuple(text.split())
    if (
        len(parts) > 1
        and not all(map(str.isdecimal, parts))
        and not any(each.transcribe(parts) for each in digit_vocabularies())
    ):
        return (" ".join(parts),)
    return parts
