"""When two names are one name, and the digests that stand for people and takes in the record of decisions."""

import hashlib
import unicodedata
from typing import Literal, NamedTuple
from uuid import UUID

from recognizer.quantities import RATE, Seconds

DIGEST_LENGTH = 32
MOMENT: Seconds = 0.1
"""The step in which the record places a piece within its long recording. It must never change."""

Subject = Literal["person", "name", "audio", "source", "moment", "upload", "terms", "wording"]


def name_key(name: str) -> str:
    """Return what all spellings of a name share, whatever their Unicode form, case and spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(folded.split())


def digest(study_folder: UUID, subject: Subject, value: object) -> str:
    """Return a digest that is particular to the study, so that two studies' records cannot be joined."""
    text = f"{study_folder.hex} {subject} {value}"
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:DIGEST_LENGTH]


def name_digest(study_folder: UUID, name: str) -> str:
    return digest(study_folder, "name", name_key(name))


def person_key(study_folder: UUID, first_pseudonym: str) -> str:
    return digest(study_folder, "person", first_pseudonym)


class TakeAudio(NamedTuple):
    """What a take's audio is known by, under the names that `Recording` gives these fields."""

    sha256: str
    fingerprint: str = ""
    length: int = 0
    source_sha256: str = ""
    source_start: Seconds = 0

    def marks(self, study_folder: UUID) -> set[str]:
        """Return the digests that an erasure of this take records."""
        source = [digest(study_folder, "source", self.source_sha256)] if self.source_sha256 else []
        return {*self._copies(study_folder), *self.moments(study_folder), *source}

    def barred_by(self, study_folder: UUID) -> set[str]:
        """Return the digests of a copy, an overlapping piece, a piece of it, or the whole of its source."""
        related = (
            digest(study_folder, "audio", self.source_sha256)
            if self.source_sha256
            else digest(study_folder, "source", self.sha256)
        )
        return {*self._copies(study_folder), *self.moments(study_folder), related}

    def moments(self, study_folder: UUID) -> set[str]:
        """Return a digest for each moment of a piece, except at its edges, where its neighbours may reach."""
        if not self.source_sha256:
            return set()
        start, end = self.source_start / MOMENT, (self.source_start + self.length / RATE) / MOMENT
        inner = {*range(round(start) + 1, round(end) - 1), int((start + end) / 2)}
        return {digest(study_folder, "moment", f"{self.source_sha256} {moment}") for moment in inner}

    def _copies(self, study_folder: UUID) -> set[str]:
        return {digest(study_folder, "audio", each) for each in (self.sha256, self.fingerprint) if each}
