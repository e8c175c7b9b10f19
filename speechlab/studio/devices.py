"""The cookie that stands in for an account.

A device is taken to be borrowed unless the contributor calls it their own. A borrowed one forgets them when
the browser closes, after a few hours, or as soon as anyone opens an invitation to the study on it.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from speechlab.studio.contributors import with_token
from speechlab.studio.models import Contributor
from speechlab.studio.pages import page, page_of

ON_OWN_DEVICE = timedelta(days=180)
ON_BORROWED_DEVICE = timedelta(hours=3)


def _cookie(slug: str) -> str:
    return f"contributor-{slug}"


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="borrowed device")


def remembered(request: HttpRequest, slug: str) -> Contributor | None:
    """Return the one contributor to a study whom this browser remembers."""
    token = request.COOKIES.get(_cookie(slug), "")
    if borrowed := _signer().sep in token:
        with suppress(BadSignature):
            token = _signer().unsign(token, ON_BORROWED_DEVICE)
    if not (token and (contributor := with_token(token)) and contributor.study.slug == slug):
        return None
    contributor.own_device = not (borrowed or (contributor.invitation and contributor.invitation.shared))
    return contributor


def enter(request: HttpRequest, contributor: Contributor, *, own_device: bool = False) -> HttpResponse:
    """Remember a contributor in place of any other, and go to their recorder."""
    response = redirect(page_of(contributor, "record"))
    response.set_cookie(
        _cookie(contributor.study.slug),
        contributor.token if own_device else _signer().sign(contributor.token),
        max_age=ON_OWN_DEVICE if own_device else None,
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
            return page(request, "not_yours", status=403)
        return view(request, contributor, **arguments)

    return guarded
