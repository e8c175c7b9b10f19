"""The recording page."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from speechlab.studio import prompts
from speechlab.studio.contributors import contributor_view, page_of, show
from speechlab.studio.models import Contributor

MAX_REDOS = 500


@contributor_view
def record(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    if not contributor.consents.filter(version=contributor.study.consent_version).exists():
        return redirect(page_of(contributor, "consent"))
    after = page_of(contributor, "results" if contributor.gets_feedback else "takes")
    return show(request, contributor, "record", after=after)


@contributor_view
def plan(request: HttpRequest, contributor: Contributor) -> JsonResponse:
    """What to prompt: all that remains, or the takes named by `redo`.

    `stored` lets the browser tell which of its unsent takes are already counted here.
    """
    asked = [int(pk) for pk in request.GET.getlist("redo")[:MAX_REDOS] if pk.isdecimal() and len(pk) < 19]
    ids = contributor.recordings.order_by("pk").values_list("client_id", flat=True)
    stored = None
    while stored != (stored := list(ids.all())):  # again if an upload landed meanwhile
        progress = prompts.progress_of(contributor)
        todo = prompts.redos(contributor, asked) if asked else prompts.remaining(contributor, progress)
    return JsonResponse(
        {
            "ticket": contributor.ticket,
            "sitting": progress.sitting,
            "done": 0 if asked else progress.done(progress.sitting),
            "prompts": [asdict(prompt) for prompt in todo],
            "stored": stored,
        }
    )
