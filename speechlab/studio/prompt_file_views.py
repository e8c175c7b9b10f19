"""The owner's page of pictures and spoken prompts, and serving those files to contributors."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST, require_safe

from speechlab.common.guards import accepts_up_to
from speechlab.corpus import files
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.playback import ranged
from speechlab.studio import prompt_files
from speechlab.studio.languages import choosing
from speechlab.studio.models import PromptFile
from speechlab.studio.prompt_files import Kind, Slot
from speechlab.studio.readings import readings_in

MAX_FILE_BYTES = 64 * 2**20
LONGEST_SECONDS = {Kind.SPEECH.value: 15, Kind.READING.value: 300}
WORDS_PER_PAGE = 100
KEPT_BY_BROWSERS = "private, max-age=604800, immutable"


def _describe(study: Study, slot: Slot, stored: PromptFile | None) -> dict[str, Any]:
    """Return the context of `studio/owner/slot.html`."""
    address = stored and prompt_files.address_of(study, stored.sha256)
    return {"slot": slot, "address": address, "outdated": stored and not slot.is_current(stored)}


@study_view(Role.OWNER)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    slots, stored = prompt_files.slots(study), prompt_files.stored_by_key(study)

    def described(kind: str, subject: str) -> dict[str, Any]:
        key = f"{kind} {subject}"
        return _describe(study, slots[key], stored.get(key))

    texts = readings_in(study, catalogue := choosing.default_catalogue(study))
    page = Paginator(study.words, WORDS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "study": study,
        "tag": catalogue.tag,
        "page": page,
        "readings": [
            (text.heading, text.text, described(Kind.READING, name)) for name, text in texts.items()
        ],
        "words": [(w, described(Kind.PICTURE, w["label"]), described(Kind.SPEECH, w["label"])) for w in page],
    }
    return render(request, "studio/owner/prompt_files.html", context)


@accepts_up_to(MAX_FILE_BYTES)
@study_view(Role.OWNER)
@require_POST
def change(request: HttpRequest, study: Study) -> JsonResponse:
    from speechlab.studio.prompt_encoding import UnusableFile, encode_picture, encode_speech

    if not (slot := prompt_files.slots(study).get(request.POST.get("slot", ""))):
        return JsonResponse({"error": "The study has no such word. Reload the page."}, status=400)
    if "remove" in request.POST:
        prompt_files.remove(study, slot)
    elif request.POST.get("source", slot.source_digest) != slot.source_digest:
        return JsonResponse({"error": "Its text has changed. Reload the page."}, status=409)
    else:
        data = request.FILES["file"].read() if "file" in request.FILES else b""  # type: ignore[union-attr]
        try:
            is_picture = slot.kind == Kind.PICTURE
            encoded = encode_picture(data) if is_picture else encode_speech(data, LONGEST_SECONDS[slot.kind])
        except UnusableFile as error:
            return JsonResponse({"error": f"{error} Nothing was changed."}, status=400)
        prompt_files.store(study, slot, encoded)
    stored = study.prompt_files.filter(kind=slot.kind, subject=slot.subject).first()
    html = render_to_string("studio/owner/slot.html", {"file": _describe(study, slot, stored)})
    return JsonResponse({"html": html})


@login_not_required
@require_safe
def serve(request: HttpRequest, slug: str, sha256: str) -> HttpResponse:
    """The digest is the secret: only someone who has been shown one of the study's pages knows it."""
    rows = PromptFile.objects.select_related("study").filter(study__slug=slug, sha256=sha256)
    row = get_object_or_404(rows[:1])
    data = files.read(prompt_files.path_of(row.study, sha256))
    response = ranged(request, data, prompt_files.CONTENT_TYPES[Kind(row.kind)])
    response["Cache-Control"] = KEPT_BY_BROWSERS
    return response
