"""What an export holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from recognizer.data.vocabulary import Word
from recognizer.quantities import Seconds
from recognizer.statistics import Interval


@dataclass(frozen=True, slots=True)
class AudioFile:
    data: bytes
    extension: str
    duration: Seconds
    rate: int


@dataclass(frozen=True, slots=True)
class ChosenRecording:
    id: str
    """The speaker, a hyphen, and letters and digits that no other clip has."""
    speaker: str
    """A pseudonym, of letters and digits."""
    text: str
    """Labels, separated by spaces."""
    take: int
    fsdd_take: int
    """The same, unless another clip of this speaker and text has that number. See `names.distinct_takes`."""
    load: Callable[[], AudioFile]
    """It is called once, when the clip is written."""
    sitting: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    reviewed: bool = False
    """Whether a curator accepted the clip, and did not merely leave it in."""
    speaker_known: bool = True
    """False if the pseudonym stands for all the recordings whose speaker nobody named."""
    split: str = "train"


@dataclass(frozen=True, slots=True)
class Baseline:
    """A system's result on the test split."""

    system: str
    wer: Interval
    words: int
    options: str
    """What `evaluate` takes to compute it, quoted for a shell. Empty if it ran elsewhere."""


@dataclass(frozen=True, slots=True)
class Dataset:
    title: str
    clips: Sequence[ChosenRecording]
    vocabulary: Sequence[Word]
    date: date
    audio: str
    """A sentence on the form of the audio."""
    url: str
    creator: str
    description: str = ""
    language: str = ""
    licence: str = ""
    credit: str = ""
    version: str = ""
    notes: Sequence[str] = ()
    """Paragraphs for the dataset card, on consent and erasures."""
    collection: Sequence[str] = ()
    """Paragraphs on how the takes were prompted and checked."""
    baselines: Sequence[Baseline] = ()


@dataclass(frozen=True, slots=True)
class ExportedClip:
    """A clip that has its place in the export."""

    clip: ChosenRecording
    take: int
    path: str
    duration: Seconds
    rate: int
