"""When two names are one name, and the digests that stand for people and takes in the record of decisions."""

import hashlib
import unicodedata
from typing import Literal
from uuid import UUID

DIGEST_LENGTH = 32

Subject = Literal["person", "name", "audio", "upload", "terms", "wording"]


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
