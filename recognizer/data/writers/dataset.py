"""What an export holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from recognizer.data.vocabulary import Word
from recognizer.quantities import Seconds, Words


@dataclass(frozen=True, slots=True)
class Sound:
    data: bytes
    extension: str
    duration: Seconds


@dataclass(frozen=True, slots=True)
class Clip:
    speaker: str
    """A pseudonym."""
    words: Words
    take: int
    load: Callable[[], Sound]
    """Called once, when the clip is written, so that only one is in memory at a time."""
    sitting: str = ""
    details: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Dataset:
    title: str
    clips: Sequence[Clip]
    vocabulary: Sequence[Word]
    date: date
    audio: str
    """A sentence on the form of the audio."""
    description: str = ""
    language: str = ""
    licence: str = ""
    credit: str = ""
    version: str = ""
    notes: Sequence[str] = ()
    """Paragraphs for the dataset card: consent, erasures."""


@dataclass(frozen=True, slots=True)
class Written:
    """A clip that has its place in the export."""

    clip: Clip
    id: str
    """The speaker, a hyphen and a number, in characters that are safe in any file system or shell."""
    speaker: str
    split: str
    path: str
    duration: Seconds

    @property
    def text(self) -> str:
        return " ".join(self.clip.words)
