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
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from speechlab.common.throttle import limit
from speechlab.corpus import consent, erasure, files
from speechlab.corpus.models import Recording
from speechlab.corpus.playback import ranged
from speechlab.studio import prompts
from speechlab.studio.devices import contributor_view, forget
from speechlab.studio.links import private_link
from speechlab.studio.models import Contributor
from speechlab.studio.pages import page_of, show
from speechlab.studio.uploads import STUDIO_FLAGS

TAKES_PER_PAGE = 100
ARCHIVES_A_MINUTE = 6
CONSENT_FIELDS = ("when", "version", "analysis", "release", "licence")


@contributor_view
def takes(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    rows = contributor.recordings.order_by("original_transcript", "take", "pk")
    page = Paginator(rows, TAKES_PER_PAGE).get_page(request.GET.get("page"))
    text = prompts.wording(contributor.study)
    counted = set(prompts.standing(contributor.recordings).values_list("pk", flat=True))
    listed = [
        {
            "pk": take.pk,
            "text": take.prompt or text(take.original_transcript),
            "counts": take.pk in counted,
            "redone": take.superseded,
            "flagged": not set(take.flag_list).isdisjoint(STUDIO_FLAGS),
            "audio": page_of(contributor, "audio", take.pk),
            "delete": page_of(contributor, "delete_take", take.pk),
        }
        for take in page
    ]
    context = {"page": page, "takes": listed, "count": page.paginator.count}
    context["may_add_code"] = not contributor.code_id and contributor.study.personal_codes.exists()
    return show(request, contributor, "takes", **context, private=private_link(request, contributor))


def _file_name(contributor: Contributor, take: Recording) -> str:
    words = "".join(letter if letter.isalnum() else "-" for letter in take.original_transcript)[:60]
    return f"{words}_{contributor.speaker.pseudonym}_{take.pk}.wav"


@contributor_view
def audio(request: HttpRequest, contributor: Contributor, pk: int) -> HttpResponse:
    """Serve a take as it was recorded."""
    take = get_object_or_404(contributor.recordings, pk=pk)
    response = ranged(request, files.read_original(contributor.study, take.sha256))
    response["Content-Disposition"] = content_disposition_header(True, _file_name(contributor, take)) or ""
    return response


@contributor_view
def download(request: HttpRequest, contributor: Contributor) -> FileResponse:
    """Send every take, with all that the study holds about the speaker."""
    limit("downloads", contributor.pk, ARCHIVES_A_MINUTE)
    speaker, listed = contributor.speaker, []
    packed = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with zipfile.ZipFile(packed, "w") as archive:
        for take in contributor.recordings.order_by("pk"):
            archive.writestr(
                name := _file_name(contributor, take), files.read_original(speaker.study, take.sha256)
            )
            listed.append(
                {"file": name, "words": take.original_transcript, "prompt": take.prompt, "time": take.created}
            )
        about = {
            "study": speaker.study.title,
            "pseudonym": speaker.pseudonym,
            "details": speaker.details,
            "participant_id": contributor.participant_id,
            "consents": [
                {name: getattr(decision, name) for name in CONSENT_FIELDS}
                | {"text": consent.words_read(decision)}
                for decision in consent.history(speaker)
            ],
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
    messages.success(request, gettext("The take has been erased."))
    return redirect(page_of(contributor, "takes"))


@contributor_view
def withdraw(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    if request.method != "POST":
        completions = contributor.study.completions.exclude(participant_id="")
        id_is_kept = completions.filter(participant_id=contributor.participant_id).exists()
        return show(
            request, contributor, "withdraw", count=contributor.recordings.count(), id_is_kept=id_is_kept
        )
    erasure.withdraw(contributor.speaker)
    return forget(redirect("studio:withdrawn", contributor.study.slug), contributor.study.slug)
