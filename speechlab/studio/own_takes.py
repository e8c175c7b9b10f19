"""A contributor's own recordings: hearing, downloading and deleting them, and withdrawing."""

import json
import tempfile
import zipfile

from django.contrib import messages
from django.core.paginator import Paginator
from django.core.serializers.json import DjangoJSONEncoder
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from speechlab.common.throttle import limit
from speechlab.corpus import erasure, files
from speechlab.corpus.models import Recording
from speechlab.corpus.playback import ranged
from speechlab.studio import prompts
from speechlab.studio.contributors import contributor_view, forget, page_of, show
from speechlab.studio.invitations import link_and_code
from speechlab.studio.models import Contributor
from speechlab.studio.uploads import STUDIO_FLAGS

TAKES_PER_PAGE = 100
ARCHIVES_A_MINUTE = 6


def whereabouts(request: HttpRequest, contributor: Contributor) -> dict[str, object]:
    """The context of `studio/whereabouts.html`: what is left to record, and how to come back."""
    progress = prompts.progress_of(contributor)
    return {
        "left": len(prompts.remaining(contributor, progress)),
        "sittings_left": contributor.study.sittings - progress.sitting,
        **link_and_code(request, "studio:resume", contributor.token),
    }


@contributor_view
def takes(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    rows = contributor.recordings.order_by("original_transcript", "take", "pk")
    page = Paginator(rows, TAKES_PER_PAGE).get_page(request.GET.get("page"))
    text = prompts.wording(contributor.study)
    listed = [(take, text(take.original_transcript)) for take in page]
    context = {"page": page, "takes": listed, "plain_flags": STUDIO_FLAGS}
    return show(request, contributor, "takes", **context, **whereabouts(request, contributor))


def _file_name(contributor: Contributor, take: Recording) -> str:
    words = "".join(letter if letter.isalnum() else "-" for letter in take.original_transcript)[:60]
    return f"{words}_{contributor.speaker.pseudonym}_{take.pk}.wav"


@contributor_view
def audio(request: HttpRequest, contributor: Contributor, pk: int) -> HttpResponse:
    """The take as it was recorded."""
    take = get_object_or_404(contributor.recordings, pk=pk)
    response = ranged(request, files.read_original(contributor.study, take.sha256))
    response["Content-Disposition"] = content_disposition_header(True, _file_name(contributor, take)) or ""
    return response


@contributor_view
def download(request: HttpRequest, contributor: Contributor) -> FileResponse:
    """Every take, with all that the study holds about the speaker."""
    limit("downloads", contributor.pk, ARCHIVES_A_MINUTE)
    speaker, listed = contributor.speaker, []
    packed = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(packed, "w") as archive:
        for take in contributor.recordings.order_by("pk"):
            archive.writestr(
                name := _file_name(contributor, take), files.read_original(speaker.study, take.sha256)
            )
            listed.append({"file": name, "words": take.original_transcript, "time": take.created})
        about = {
            "study": speaker.study.title,
            "pseudonym": speaker.pseudonym,
            "details": speaker.details,
            "consents": list(
                contributor.consents.values("when", "version", "analysis", "release", "licence", "text")
            ),
            "sittings": list(speaker.sittings.values("name", "started", "device", "capture")),
            "takes": listed,
        }
        archive.writestr("about.json", json.dumps(about, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2))
    packed.seek(0)
    return FileResponse(packed, as_attachment=True, filename=f"{speaker.study.slug}-{speaker.pseudonym}.zip")


@contributor_view
@require_POST
def delete_take(request: HttpRequest, contributor: Contributor, pk: int) -> HttpResponse:
    get_object_or_404(contributor.recordings, pk=pk)
    erasure.erase_takes(contributor.study, contributor.recordings.filter(pk=pk))
    messages.success(request, "The take has been erased.")
    return redirect(page_of(contributor, "takes"))


@contributor_view
def withdraw(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    if request.method != "POST":
        return show(request, contributor, "withdraw", count=contributor.recordings.count())
    erasure.withdraw(contributor.speaker)
    return forget(redirect("studio:withdrawn", contributor.study.slug), contributor.study.slug)
