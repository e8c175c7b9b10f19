"""Who a contributor is: joining, consent, and the cookie that stands in for an account."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from speechlab.common.tokens import digest
from speechlab.corpus import events
from speechlab.corpus.models import Speaker, Study, new_pseudonym
from speechlab.studio.models import Consent, Contributor

REMEMBERED_FOR = timedelta(days=180)
REMEMBERED_BRIEFLY = timedelta(hours=3)
"""On a shared computer, and for an administrator, who has an account to come back through."""
DEFAULT_CONSENT = (
    "We store your recordings under a pseudonym, with any details that you choose to give and the names and "
    "settings of your microphone and browser. The study's team can listen to them.\n\n"
    "A voice can identify a person. You can delete any take, or withdraw altogether, through your private "
    "link. Copies that others have already downloaded cannot be called back."
)


def consent_text(study: Study) -> str:
    return study.consent_text or DEFAULT_CONSENT


@transaction.atomic
def enrol(
    study: Study, token: str, *, analysis: bool, release: bool, details: dict[str, str], **fields: Any
) -> Contributor:
    speaker = Speaker.objects.create(
        study=study,
        name=(pseudonym := new_pseudonym()),
        pseudonym=pseudonym,
        details=details,
        consent_analysis=analysis,
        consent_release=release,
    )
    contributor = Contributor(speaker=speaker, token_digest=digest(token), **fields)
    contributor.token = token
    contributor.ticket_digest = digest(contributor.ticket)
    contributor.save()
    _note_consent(contributor)
    return contributor


@transaction.atomic
def change_consent(
    contributor: Contributor, *, analysis: bool, release: bool, details: dict[str, str]
) -> None:
    speaker, study = contributor.speaker, contributor.study
    events.lock(study)
    before = speaker.consent_analysis, speaker.consent_release, speaker.details
    speaker.consent_analysis, speaker.consent_release, speaker.details = analysis, release, details
    speaker.save(update_fields=["consent_analysis", "consent_release", "details"])
    _note_consent(contributor)
    if before != (analysis, release, details):
        events.changed(study, {speaker.pk, speaker.merged_into_id or speaker.pk})


def _note_consent(contributor: Contributor) -> None:
    speaker, study = contributor.speaker, contributor.study
    Consent.objects.create(
        contributor=contributor,
        analysis=speaker.consent_analysis,
        release=speaker.consent_release,
        version=study.consent_version,
        text=consent_text(study),
        licence=study.licence,
    )


def with_token(token: str) -> Contributor | None:
    rows = Contributor.objects.select_related("speaker__study", "invitation")
    if contributor := rows.filter(token_digest=digest(token)).first():
        contributor.token = token
    return contributor


def _cookie(slug: str) -> str:
    return f"contributor-{slug}"


def remembered(request: HttpRequest, slug: str) -> Contributor | None:
    contributor = with_token(request.COOKIES.get(_cookie(slug), ""))
    return contributor if contributor and contributor.study.slug == slug else None


def page_of(contributor: Contributor, name: str) -> str:
    return reverse(f"studio:{name}", args=[contributor.study.slug, contributor.speaker.pseudonym])


def enter(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Go to the studio, as the one contributor to this study whom this browser remembers."""
    briefly = not contributor.invitation or contributor.invitation.shared
    response = redirect(page_of(contributor, "record"))
    response.set_cookie(
        _cookie(contributor.study.slug),
        contributor.token,
        max_age=REMEMBERED_BRIEFLY if briefly else REMEMBERED_FOR,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def forget(response: HttpResponse, slug: str) -> HttpResponse:
    response.delete_cookie(_cookie(slug), samesite="Lax")
    return response


def contributor_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Turn `slug` and `pseudonym` into `contributor`.

    The address names the speaker so that a tab which the last speaker left open cannot act on the next one.
    """

    @login_not_required
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, slug: str, pseudonym: str, **arguments: Any) -> HttpResponseBase:
        contributor = remembered(request, slug)
        if not contributor or contributor.speaker.pseudonym != pseudonym:
            return render(request, "studio/not_yours.html", status=403)
        return view(request, contributor, **arguments)

    return guarded


def show(request: HttpRequest, contributor: Contributor, template: str, **context: Any) -> HttpResponse:
    """Render one of a contributor's own pages."""
    study, pseudonym = contributor.study, contributor.speaker.pseudonym
    frame = {"contributor": contributor, "study": study, "slug": study.slug, "pseudonym": pseudonym}
    return render(request, f"studio/{template}.html", frame | context)
