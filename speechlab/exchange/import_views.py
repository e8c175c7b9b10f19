"""The pages of an import: upload, preview, progress, outcome and undoing."""

import re
from math import inf
from pathlib import PurePath
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from recognizer.audio.telephone import mono, to_wav
from recognizer.corpora.readers.archives import archive_title, is_archive
from recognizer.corpora.readers.listing import ALL_CHANNELS, ListedTake, Segment
from recognizer.corpora.readers.pattern import FIELDS
from recognizer.corpora.readers.reading import read_entry
from recognizer.errors import AudioError, CorpusError
from speechlab.common.attachments import attachment
from speechlab.common.figures.table_files import csv_text
from speechlab.common.guards import accepts_up_to, refusal
from speechlab.corpus.access import administrator, study_view
from speechlab.corpus.importing import undoing
from speechlab.corpus.models import Role, Study
from speechlab.corpus.playback import ranged
from speechlab.exchange import preview, reports, staging, tasks
from speechlab.exchange.forms import ReadingForm
from speechlab.exchange.models import Upload

ROWS_ON_A_PAGE = 50


# The CSRF check reads the whole body, so these two make it only after the user has been let in.
@accepts_up_to(staging.MAX_UPLOAD_BYTES)
@csrf_exempt
def new(request: HttpRequest) -> HttpResponse:
    administrator(request.user)
    return _new(request)


@accepts_up_to(staging.MAX_UPLOAD_BYTES)
@csrf_exempt
@study_view(Role.CURATOR)
@require_POST
@csrf_protect
def receive(request: HttpRequest, study: Study) -> HttpResponse:
    return _receive(request, study)


@csrf_protect
def _new(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _receive(request, None)
    return render(request, "exchange/new.html", {"largest": staging.MAX_UPLOAD_BYTES})


def _receive(request: HttpRequest, study: Study | None) -> HttpResponse:
    sent, title = request.FILES.getlist("files"), request.POST.get("title", "").replace("\0", "").strip()
    try:
        if "fsdd" in request.POST:
            with transaction.atomic():
                into = study or _create_study(title or "FSDD")
                upload = staging.admit(into, title="Free Spoken Digit Dataset", fsdd=True, fresh=not study)
                tasks.start(upload)
        elif not sent:
            raise CorpusError("Choose some files, a folder or a zip first.")
        else:
            name = str(sent[0].name) if len(sent) == 1 else f"{len(sent)} files"
            with staging.as_archive(sent) as packed:
                into = study or _create_study(
                    title or (archive_title(name) if is_archive(name) else PurePath(name).stem)
                )
                upload = staging.stage(into, name, packed, fresh=not study)
            tasks.ask_preview(upload)
    except CorpusError as error:
        return refusal(request, 400, f"{error} Nothing was stored.")
    page = reverse("exchange:upload", args=[into.slug, upload.pk])
    return redirect(page) if request.accepts("text/html") else JsonResponse({"next": page})


def _create_study(title: str) -> Study:
    """It has no words until the import gives it the corpus's."""
    return Study.objects.create(slug=Study.free_slug(title), title=title[:200], words=[])


@study_view(Role.CURATOR)
def upload(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    upload = get_object_or_404(study.uploads, pk=pk)
    context = {"study": study, "upload": upload}
    if "HX-Request" in request.headers:
        if upload.is_busy:
            return render(request, "exchange/progress.html", context)
        return HttpResponse(headers={"HX-Redirect": request.path})
    if upload.state == Upload.State.WAITING:
        return _preview(request, study, upload)
    return render(request, "exchange/outcome.html", context)


def _preview(request: HttpRequest, study: Any, upload: Upload) -> HttpResponse:
    posted, starting = request.method == "POST", "start" in request.POST
    form = ReadingForm(request.POST) if posted else ReadingForm(initial=upload.reading)
    if not (study.words and study.can_manage):
        del form.fields["add_words"]
    if posted and form.is_valid():
        # What gets imported must be what was last shown, so a changed field leads to a new preview.
        reading = {name: value for name, value in form.cleaned_data.items() if value}
        shown = request.POST.get("version", str(upload.version)) == str(upload.version)
        found = upload.preview.get("found", {})
        matters = any(found.get(key) for key in ("files", "refusing", "refusing_absent"))
        if starting and shown and reading == upload.reading and matters:
            tasks.start(upload)
            return redirect("exchange:upload", study.slug, upload.pk)
        upload.reading = reading
    if form.is_valid() or preview.is_due(upload):
        tasks.ask_preview(upload)
        upload = get_object_or_404(study.uploads, pk=upload.pk)
    rows = upload.preview.get("found", {}).get("rows", [])
    context = {
        "study": study,
        "upload": upload,
        "form": form,
        "changed": starting and form.is_valid(),
        "page": Paginator(rows, ROWS_ON_A_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "exchange/preview.html", upload.preview | context)


@study_view(Role.CURATOR)
def listen(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Play the file, or the piece of one, in the preview's `?row`."""
    from recognizer.audio.preprocess import decode_take

    upload = get_object_or_404(study.uploads, pk=pk)
    rows = upload.preview.get("found", {}).get("rows", [])
    if not (row := next((row for row in rows if str(row["number"]) == request.GET.get("row")), None)):
        raise Http404("The preview has no such row.")
    segment = (
        Segment(row["start"], row["end"] or inf, row.get("channel", ALL_CHANNELS)) if "start" in row else None
    )
    entry = ListedTake(row["path"], "", (), segment=segment)
    try:
        with staging.opened(upload) as files:
            decoded = decode_take(read_entry(files, entry))
    except (AudioError, CorpusError) as error:
        raise Http404(str(error)) from None
    return ranged(request, to_wav(mono(decoded.samples), decoded.rate))


@study_view(Role.CURATOR)
def marked(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Count what `?pattern` finds, or the pattern of marks in the example such as `?word=0-3&take=4-5`."""
    upload = get_object_or_404(study.uploads, pk=pk)
    if "paths" not in upload.preview:
        raise Http404("The upload has no preview.")
    spans = {role: re.fullmatch(r"([0-9]{1,3})-([0-9]{1,3})", request.GET.get(role, "")) for role in FIELDS}
    marks = {role: range(int(span[1]), int(span[2])) for role, span in spans.items() if span}
    tried = preview.try_pattern(upload, request.GET.get("pattern", ""), marks)
    return JsonResponse({"pattern": tried["pattern"], "html": render_to_string("exchange/offer.html", tried)})


@study_view(Role.CURATOR)
def left_out(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    upload = get_object_or_404(study.uploads, pk=pk)
    rows = reports.table(upload.preview.get("found") or upload.outcome)
    return attachment("left-out.csv", csv_text(rows), "text/csv; charset=utf-8")


@study_view(Role.CURATOR)
@require_POST
def discard(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    upload = get_object_or_404(study.uploads, pk=pk)
    if upload.state == Upload.State.IMPORTING:
        staging.close(upload, Upload.State.STOPPED, problem=f"{request.user} stopped the import.")
        return redirect("exchange:upload", study.slug, pk)
    if staging.discard(upload):
        messages.success(request, "The uploaded files were deleted, and no study was kept.")
        return redirect("dashboards:home")
    messages.success(request, "The uploaded files were deleted.")
    return redirect("exchange:index", study.slug)


@study_view(Role.CURATOR)
def undo(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    record = get_object_or_404(study.imports, pk=pk)
    if running := record.uploads.filter(state=Upload.State.IMPORTING).first():
        messages.info(request, "This import is still running. Stop it first.")
        return redirect("exchange:upload", study.slug, running.pk)
    release = undoing.holding_release(record)
    if request.method == "POST" and not release:
        if tasks.ask_undo(record):
            messages.success(request, "The import was undone.")
        else:
            messages.info(request, "The import is being undone. That carries on if you leave this page.")
        return redirect("exchange:index", study.slug)
    context = {
        "study": study,
        "record": record,
        "upload": record.uploads.defer("outcome").first(),
        "recordings": record.recordings.count(),
        "curated": record.recordings.filter(version__gt=0).count(),
        "speakers": study.speakers.filter(pk__in=record.recordings.values("speaker")).order_by("name"),
        "release": release,
    }
    return render(request, "exchange/undo.html", context)
