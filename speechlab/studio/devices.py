"""The cookies that stand in for an account.

A device is taken to be borrowed unless the contributor calls it their own. A borrowed one remembers them
until the browser closes, or for a few hours, but acts for them only while a second cookie shows that they
are still there. `static/studio/presence.js` keeps that one while they use a page, and drops it when they
leave. Without it, the device asks who is there, and from then on may only record.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from speechlab.studio import contributors
from speechlab.studio.models import Contributor
from speechlab.studio.pages import page, page_of, show

ON_OWN_DEVICE = timedelta(days=180)
ON_BORROWED_DEVICE = timedelta(hours=3)
LONGEST_IDLE = timedelta(minutes=10)
RECORDS_ONLY = "records."
"""Begins a cookie that holds the digest of a token, and so cannot give the private link away."""
ARRIVING = "."
"""Ends the first proof of presence, which no tab has seen yet."""

View = Callable[..., HttpResponseBase]


def _cookie(slug: str) -> str:
    return f"contributor-{slug}"


def _presence_cookie(slug: str) -> str:
    return f"present-{slug}"


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="borrowed device")


def _unsigned(value: str, lifetime: timedelta) -> str:
    with suppress(BadSignature):
        return _signer().unsign(value, lifetime)
    return ""


def remembered(request: HttpRequest, slug: str) -> Contributor | None:
    """Return the one contributor to a study whom this browser remembers."""
    value = request.COOKIES.get(_cookie(slug), "")
    if borrowed := _signer().sep in value:
        value = _unsigned(value, ON_BORROWED_DEVICE)
    if borrowed and value.startswith(RECORDS_ONLY):
        contributor = contributors.find(token_digest=value.removeprefix(RECORDS_ONLY))
    else:
        contributor = contributors.with_token(value) if value else None
    if not contributor or contributor.study.slug != slug:
        return None
    if invitation := contributor.invitation:
        contributor.own_device = not (borrowed or invitation.shared)
    else:  # An administrator who records their own voice is known by their account.
        own = contributors.token_of_account(request.user, contributor.study)
        contributor.own_device = not borrowed or value == own
    return contributor


def _remember(request: HttpRequest, response: HttpResponse, contributor: Contributor) -> None:
    value = contributor.token or RECORDS_ONLY + contributor.token_digest
    response.set_cookie(
        _cookie(contributor.study.slug),
        value if contributor.own_device else _signer().sign(value),
        max_age=ON_OWN_DEVICE if contributor.own_device else None,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )


def enter(request: HttpRequest, contributor: Contributor, *, own_device: bool = False) -> HttpResponse:
    """Remember a contributor in place of any other, and go to their recorder.

    If their token is not known, the device may only record for them.
    """
    response, contributor.own_device = redirect(page_of(contributor, "record")), own_device
    _remember(request, response, contributor)
    if not own_device:
        proof = _signer().sign(contributor.speaker.pseudonym + ARRIVING)
        name = _presence_cookie(contributor.study.slug)
        response.set_cookie(name, proof, secure=request.is_secure(), samesite="Lax")
    return response


def forget(response: HttpResponse, slug: str) -> HttpResponse:
    for name in (_cookie(slug), _presence_cookie(slug)):
        response.delete_cookie(name, samesite="Lax")
    return response


def ask_who(request: HttpRequest, last: Contributor, *, invitation: str = "") -> HttpResponse:
    """Ask whether this is the same person, and take the last one's token off the device.

    Someone new goes on to the address `invitation`, or else to the invitation of the last person.
    """
    status = 200 if invitation else 403
    response = page(request, "who", status=status, study=last.study, invitation=invitation, signed_out=True)
    last.token, last.own_device = "", False
    _remember(request, response, last)
    response.delete_cookie(_presence_cookie(last.study.slug), samesite="Lax")
    return response


def _renewed_presence(request: HttpRequest, contributor: Contributor) -> dict[str, Any] | None:
    """Return what `presence.js` needs, or None if nothing shows that the contributor is still there."""
    name, pseudonym = _presence_cookie(contributor.study.slug), contributor.speaker.pseudonym
    shown = _unsigned(request.COOKIES.get(name, ""), LONGEST_IDLE)
    if shown.removesuffix(ARRIVING) != pseudonym:
        return None
    return {
        "cookie": name,
        "proof": _signer().sign(pseudonym),
        "arriving": shown.endswith(ARRIVING),
        "seconds": LONGEST_IDLE.total_seconds(),
        "address": page_of(contributor, "presence"),
    }


def _guarded(view: View, *, needs_link: bool) -> View:
    """Turn `slug` and `pseudonym` into `contributor`.

    The address names the speaker so that a tab which the last speaker left open cannot act on the next one.
    """

    @login_not_required
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, slug: str, pseudonym: str, **arguments: Any) -> HttpResponseBase:
        contributor = remembered(request, slug)
        if not contributor or contributor.speaker.pseudonym != pseudonym:
            return page(request, "not_yours", status=403)
        if not contributor.own_device:
            contributor.presence = _renewed_presence(request, contributor)
            if not contributor.presence:
                return ask_who(request, contributor)
        if needs_link and not contributor.token:
            return show(request, contributor, "link_needed", status=403)
        return view(request, contributor, **arguments)

    return guarded


recording_view = partial(_guarded, needs_link=False)
"""Guards a page that only serves recording, and shows nothing private."""
contributor_view = partial(_guarded, needs_link=True)
"""Guards a page that plays, deletes or decides, for which the device must hold the private link's token."""
