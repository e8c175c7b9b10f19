"""The gate that every way out of a study asks: which recordings may go, and under what name?

What passes may go out under the study's present terms, which are its licence and its consent text.
"""

from typing import TypeVar

from django.db.models import Q, QuerySet

from speechlab.corpus.models import Recording, ReleaseItem, Speaker, Study

Rows = TypeVar("Rows", bound=QuerySet[Recording] | QuerySet[ReleaseItem])


def publishable(rows: Rows) -> Rows:
    """Narrow recordings, or release items, to those whose audio or features may leave the site today."""
    return rows.filter(_agreed(rows, "release"))  # type: ignore[return-value]


def analysable(rows: Rows) -> Rows:
    """Narrow recordings, or release items, to those that a recogniser may hear today."""
    return rows.filter(_agreed(rows, "analysis"))  # type: ignore[return-value]


def withheld(rows: Rows) -> Rows:
    """Narrow recordings, or release items, to those that `publishable` leaves out."""
    return rows.exclude(_agreed(rows, "release"))  # type: ignore[return-value]


def _agreed(rows: QuerySet, use: str) -> Q:
    """The person who spoke must agree, and so must anyone to whom a curator has credited the take."""
    agreed = {f"speaker__consent_{use}": True}
    wanted = agreed | {f"sitting__speaker__consent_{use}": True, f"held_from_{use}": False}
    if rows.model is ReleaseItem:
        wanted = agreed | {f"recording__{field}": value for field, value in wanted.items()}
    return Q(**wanted)


def public_name(speaker: Speaker) -> str:
    """Return what a downloaded report, table or chart may call the speaker.

    It is their pseudonym unless they agreed to release.
    """
    return speaker.name if speaker.consent_release else speaker.pseudonym


def public_names(study: Study) -> dict[int, str]:
    """Return each speaker's `public_name` by their id, which outlasts a renaming where a name does not."""
    speakers = study.speakers.only("study", "name", "pseudonym", "consent_release")
    return {speaker.pk: public_name(speaker) for speaker in speakers}
