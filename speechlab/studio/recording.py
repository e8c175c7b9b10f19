"""The recording page."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from speechlab.corpus import consent
from speechlab.studio import prompt_files, prompts, word_check
from speechlab.studio.devices import recording_view
from speechlab.studio.links import private_link
from speechlab.studio.models import Contributor
from speechlab.studio.pages import page_of, show
from speechlab.studio.prompts import Prompt
from speechlab.studio.uploads import NEW_TERMS

MAX_REDOS = 500


@recording_view
def record(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    if consent.must_be_asked(contributor.speaker):
        return redirect(page_of(contributor, "consent"))
    last_page = "results" if contributor.gets_feedback else "takes"
    return show(
        request,
        contributor,
        "record",
        after=page_of(contributor, last_page if contributor.token else "done") + "?finished",
        private=private_link(request, contributor),
        sitting=prompts.progress_of(contributor).sitting,
        **prompt_files.for_recorder(contributor.study),
    )


@recording_view
def done(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Show the last page on a device that may only record."""
    return show(request, contributor, "link_needed", with_standing=True)


@recording_view
def presence(request: HttpRequest, contributor: Contributor) -> JsonResponse:
    return JsonResponse(contributor.presence or {})


def _redos(contributor: Contributor, asked: list[str]) -> list[Prompt]:
    """Someone who may have seen their results is taken to act on them."""
    if asked == ["all"]:
        return prompts.redos(contributor, word_check.unheard(contributor.recordings), after_feedback=True)
    ids = [int(pk) for pk in asked[:MAX_REDOS] if pk.isdecimal() and len(pk) < 19]
    chosen = contributor.recordings.filter(pk__in=ids)
    return prompts.redos(contributor, chosen, after_feedback=contributor.gets_feedback)


@recording_view
def plan(request: HttpRequest, contributor: Contributor) -> JsonResponse:
    """Say what to prompt: all that remains, or the takes named by `redo`.

    `stored` lets the browser tell which of its unsent takes are already counted here.
    """
    if consent.must_be_asked(contributor.speaker):
        return JsonResponse({"error": "The study's terms have changed."}, status=NEW_TERMS)
    asked = request.GET.getlist("redo")
    ids = contributor.recordings.order_by("pk").values_list("client_id", flat=True)
    stored = None
    while stored != (stored := list(ids.all())):  # again if an upload landed meanwhile
        progress = prompts.progress_of(contributor)
        todo = _redos(contributor, asked) if asked else prompts.remaining(contributor, progress)
    return JsonResponse(
        {
            "ticket": contributor.ticket,
            "sitting": progress.sitting,
            "done": 0 if asked else progress.done(progress.sitting),
            "prompts": [asdict(prompt) for prompt in todo],
            "stored": stored,
        }
    )
