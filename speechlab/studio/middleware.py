"""Puts everything that a contributor is shown into their language, the site's own refusals included."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext

from speechlab.common.tokens import digest
from speechlab.corpus.models import Study
from speechlab.studio.languages import choosing
from speechlab.studio.languages.catalogue import activated
from speechlab.studio.pages import OwnPage, frame

UPLOAD = "/studio/upload"
"""Only the recorder's script reads its answers, and that has words of its own for each status."""


def _identify(path: str) -> tuple[str, dict[str, Any]] | None:
    """Return the slug that a contributor's address holds, and the lookup of its study."""
    match path.split("/")[1:]:
        case ["studio", slug, *_] if path != UPLOAD:
            return slug, {"slug": slug}
        case ["t", "join", token, *_]:
            return "", {"invitations__token_digest": digest(token)}
        case ["t", "resume", token, *_]:
            return "", {"speakers__contributor__token_digest": digest(token)}
    return None


def _explanation(status: int) -> str:
    if status == 403:
        return gettext("Nothing was changed. Reload the page and try again. Cookies must be allowed.")
    if status == 409:
        return gettext("That was sent already. Open your link again.")
    if status == 404:
        return gettext("The address is wrong, or what it showed has been removed.")
    return gettext("That did not work. Please try again in a moment.")


class ContributorMiddleware:
    """It stands outside every guard, so that it sees their refusals."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not (identified := _identify(request.path_info)):
            return self.get_response(request)
        slug, lookup = identified
        catalogue, tags = choosing.choose(request, slug, None)
        with suppress(DatabaseError, ValueError):  # the view meets the same fault, and it is refused there
            if study := Study.objects.filter(**lookup).only("slug", "language").first():
                catalogue, tags = choosing.choose(request, slug := study.slug, study)
        request.languages = tags  # type: ignore[attr-defined]
        with activated(catalogue):
            response = self.get_response(request)
            is_page = response.get("Content-Type", "").startswith("text/html")
            if response.status_code >= 400 and is_page and not isinstance(response, OwnPage):
                context = frame(request) | {"explanation": _explanation(response.status_code)}
                response.content = render_to_string("studio/refusal.html", context)
                response["Content-Length"] = len(response.content)
        choosing.remember(request, response, slug, catalogue.tag)
        return response
