"""What an evaluation knows about a recording, apart from its audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from recognizer.quantities import Samples, Span, Words


@dataclass(frozen=True, slots=True)
class Recording:
    """One take and its labels. Its corpus holds the audio.

    Example:
        >>> import recognizer
        >>> first = recognizer.load_corpus("speechlab/sample").recordings[0]
        >>> first.speaker, first.words, first.take
        ('synth-a', ('0',), 0)
    """

    id: str
    """Unique in its corpus. It names the recording in predictions and never affects them."""
    speaker: str
    words: Words
    take: int
    content: str
    """`audio.telephone.fingerprint` of the audio: equal for the same sound stored twice."""
    path: str = ""
    """Where it came from, relative to the corpus. It ranks takes that share a number."""
    sitting: str = ""
    crop: Span | None = None
    """Endpoints set by a person, which replace the endpointer's."""
    speech: Span | None = None
    """What the adaptive endpointer finds, if that is known already."""
    split: str = ""
    """`train`, `dev` or `test`, if its corpus or its release has them."""


class AudioSource(Protocol):
    """Where an evaluation gets its sound: a `Corpus` in memory, or the web app's storage."""

    def audio(self, recordings: Sequence[Recording]) -> list[Samples]:
        """Return the telephone-band audio of each recording."""

    def wideband(self, recordings: Sequence[Recording]) -> list[Samples]:
        """Return the original of each recording at 16 kHz."""

    def noise(self, name: str) -> Samples:
        """Return the telephone-band audio of a noise file that the settings name."""

    def wideband_noise(self, name: str) -> Samples:
        """Return the same noise file at 16 kHz."""
