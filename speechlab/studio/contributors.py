"""Who a contributor is: enrolling one, finding one by their token, and changing their consent."""

from typing import Any

from django.db import transaction

from speechlab.common.tokens import digest
from speechlab.corpus import admission, consent, events
from speechlab.corpus.models import Study
from speechlab.studio.models import Contributor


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


def with_token(token: str) -> Contributor | None:
    rows = Contributor.objects.select_related("speaker__study", "invitation")
    if contributor := rows.filter(token_digest=digest(token)).first():
        contributor.token = token
    return contributor
