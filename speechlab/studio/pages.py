"""Renders the pages that contributors see."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext

from speechlab.studio.languages import catalogue, choosing
from speechlab.studio.languages.language import language
from speechlab.studio.models import Contributor

OWN_PAGES = (
    *("record", "plan", "standing", "results", "scores", "live", "recognise"),
    *("takes", "download", "add_code", "consent", "leave", "withdraw", "done"),
)


class OwnPage(HttpResponse):
    """A page that is already in the contributor's language, whatever its status."""


def in_language(text: str) -> str:
    """Return one of the owner's own texts, such as the title, as they have translated it."""
    return gettext(text)


def frame(request: HttpRequest) -> dict[str, Any]:
    """Return the context of `studio/frame.html`."""
    query, languages = request.GET.copy(), []
    for tag in getattr(request, "languages", ()):
        query[choosing.PARAMETER] = tag
        languages.append((language(tag), f"?{query.urlencode()}"))
    return {"catalogue": catalogue.active(), "languages": languages}


def page(request: HttpRequest, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
    if study := context.get("study"):
        context |= {"slug": study.slug, "title": in_language(study.title)}
        context["instructions"] = in_language(study.instructions)
    return OwnPage(
        render_to_string(f"studio/{template}.html", frame(request) | context, request), status=status
    )


def page_of(contributor: Contributor, name: str, *arguments: Any) -> str:
    return reverse(f"studio:{name}", args=[contributor.study.slug, contributor.speaker.pseudonym, *arguments])


def show(request: HttpRequest, contributor: Contributor, template: str, **context: Any) -> HttpResponse:
    """Render one of a contributor's own pages."""
    own: dict[str, Any] = {
        "study": contributor.study,
        "pseudonym": contributor.speaker.pseudonym,
        "gets_feedback": contributor.gets_feedback and contributor.token,
        "can_hand_over": contributor.invitation_id is not None,
        "own_device": contributor.own_device,
        "presence": contributor.presence,
        "records_only": not contributor.token,
        "links": {name: page_of(contributor, name) for name in OWN_PAGES},
    }
    return page(request, template, **own | context)
