"""The list of recordings, the review queue and the log of changes."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Count, Min, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html_join

from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.curation import screening, sentences
from speechlab.curation.models import Edit
from speechlab.curation.selection import DETAILS, Selection

PAGE = 50
STOP_POLLING = 286
"""The status that tells htmx to ask no more."""


def speaker_options(study: Study, chosen: int | None = None, without: int = 0) -> str:
    """A widget takes a tenth of a second to render a thousand options."""
    speakers = study.speakers.filter(merged_into=None).exclude(pk=without).order_by("name")
    rows = ((pk, " selected" * (pk == chosen), name) for pk, name in speakers.values_list("pk", "name"))
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)


def speaker_by_id(study: Study, pk: object) -> Speaker | None:
    """Return the speaker that one of `speaker_options` stands for, whatever was sent in its place."""
    valid = str(pk).isdecimal() and len(str(pk)) < 19
    return study.speakers.filter(pk=int(str(pk)), merged_into=None).first() if valid else None


def _listing(request: HttpRequest, selection: Selection, chosen: QuerySet[Recording]) -> dict[str, Any]:
    # Ids first, so that the rows before the page are skipped without being joined to anything.
    page: Page = Paginator(chosen.values_list("pk", flat=True), PAGE).get_page(request.GET.get("page"))
    ids = list(page)
    found = Recording.objects.select_related(*DETAILS).in_bulk(ids)
    return {
        "study": selection.study,
        "selection": selection,
        "speaker_options": speaker_options(selection.study, selection.chosen.get("speaker")),
        "page": page,
        "rows": [found[pk] for pk in ids if pk in found],
    }


@study_view()
def recordings(request: HttpRequest, study: Study) -> HttpResponse:
    selection = Selection(study, request.GET)
    context = _listing(request, selection, selection.recordings())
    for row in context["rows"]:
        row.flag_names = [sentences.KINDS[kind] for kind in sentences.kinds_of(row)]
    return render(request, "curation/recordings.html", context)


@study_view()
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    checking = screening.waiting(study).count()
    if "checking" in request.GET:
        status = 200 if checking else STOP_POLLING
        return render(request, "curation/checking.html", {"checking": checking}, status=status)
    selection = Selection(study, request.GET)
    context = _listing(request, selection, selection.queue())
    for row in context["rows"]:
        row.reasons = sentences.reasons_of(row)
    context |= {"checking": checking, "has_recordings": study.recordings.exists()}
    return render(request, "curation/queue.html", context)


@study_view()
def log(request: HttpRequest, study: Study) -> HttpResponse:
    changes = study.changes.select_related("user", "undone_by", "speaker", "target").order_by("-pk")
    page: Page = Paginator(changes, PAGE).get_page(request.GET.get("page"))
    sizes = Edit.objects.filter(change__in=list(page)).values_list("change").annotate(Count("pk"), Min("pk"))
    counts = {change: (count, first) for change, count, first in sizes}
    singles = Edit.objects.filter(pk__in=[first for count, first in counts.values() if count == 1])
    only = {edit.change_id: edit for edit in singles.select_related("recording__speaker")}
    for change in page:
        change.size, edit = counts.get(change.pk, [0])[0], only.get(change.pk)
        change.recording = edit and edit.recording
        change.description = sentences.describe(change, change.size, edit.before if edit else None)
    return render(request, "curation/log.html", {"study": study, "page": page})
