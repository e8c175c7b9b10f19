"""The terms that people accept: a study's consent text and its licence."""

from uuid import UUID

from speechlab.corpus import identity

DEFAULT_CONSENT = (
    "We store your recordings under a pseudonym, with any details that you choose to give and the names and "
    "settings of your microphone and browser. The study's team can listen to them.\n\n"
    "A voice can identify a person. You can delete any take, or withdraw altogether, through your private "
    "link. Copies that others have already downloaded cannot be called back."
)
"""Rewording this changes the terms of every study that has no text of its own."""


def terms_digest(study_folder: UUID, consent_text: str, licence: str) -> str:
    """Return a digest of the terms that ignores how their text is spaced."""
    text = " ".join((consent_text or DEFAULT_CONSENT).split())
    return identity.digest(study_folder, "terms", f"{licence.strip()}\n{text}")
