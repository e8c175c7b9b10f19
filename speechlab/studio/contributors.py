"""Who a contributor is: enrolling one, finding one by their token, and changing their consent."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare

from speechlab.common.prepared import prepared
from speechlab.common.tokens import digest
from speechlab.corpus import admission, consent, events
from speechlab.corpus.models import Study
from speechlab.studio.models import Contributor, derived_token


@transaction.atomic
def enrol(
    study: Study,
    token: str,
    *,
    analysis: bool,
    release: bool,
    details: dict[str, str],
    wording: str = "",
    **fields: Any,
) -> Contributor:
    """Create a contributor whose private link holds `token`. `wording` is all that they agreed to."""
    speaker = admission.enrol(study, analysis=analysis, release=release, details=details, wording=wording)
    contributor = Contributor(speaker=speaker, token_digest=digest(token), **fields)
    contributor.token = token
    contributor.ticket_digest = digest(contributor.ticket)
    contributor.save()
    return contributor


def change_consent(
    contributor: Contributor, *, analysis: bool, release: bool, details: dict[str, str], wording: str = ""
) -> None:
    speaker = contributor.speaker
    with events.locked(contributor.study):
        if details != speaker.details:
            speaker.details = details
            speaker.save(update_fields=["details"])
            events.changed(contributor.study, {speaker.pk, speaker.merged_into_id or speaker.pk})
        consent.give(speaker, analysis=analysis, release=release, wording=wording)


def find(**lookups: Any) -> Contributor | None:
    return Contributor.objects.select_related("speaker__study", "invitation").filter(**lookups).first()


def with_token(token: str) -> Contributor | None:
    if contributor := find(token_digest=digest(token)):
        contributor.token = token
    return contributor


def with_ticket(ticket: str) -> Contributor | None:
    """Return whoever this ticket adds takes for, whether it was made from their token or without it."""
    if found := _ticket_holders(digest(ticket)):
        return found[0]
    holders = Contributor.objects.select_related("speaker__study")
    pseudonym = ticket.partition(".")[2].partition(".")[0]
    namesakes = holders.filter(speaker__pseudonym=pseudonym) if pseudonym.isalnum() else ()
    return next((each for each in namesakes if constant_time_compare(each.ticket, ticket)), None)


@prepared
def _ticket_holders(ticket_digest: str) -> QuerySet[Contributor]:
    return Contributor.objects.select_related("speaker__study").filter(ticket_digest=ticket_digest)


def token_of_account(user: Any, study: Study) -> str:
    """Return the token under which someone who is signed in records their own voice."""
    return derived_token(f"{user.pk} in {study.folder}") if user.is_authenticated else ""
