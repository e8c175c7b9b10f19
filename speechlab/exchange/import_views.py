"""Upload, preview, progress and outcome."""

from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.contrib import messages
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST

from recognizer.data.readers.files import Archive
from recognizer.errors import CorpusError
from speechlab.common.guards import accepts_up_to, refusal
from speechlab.corpus.access import administrator, study_view
from speechlab.corpus.models import Role, Study
from speechlab.exchange import preview, staging, tasks
from speechlab.exchange.forms import ReadingForm
from speechlab.exchange.models import Upload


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
            with staging.as_zip(sent) as packed:
                into = study or _create_study(title or PurePath(name).stem)
                upload = staging.stage(into, name, packed, fresh=not study)
    except CorpusError as error:
        return refusal(request, 400, f"{error} Nothing was stored.")
    page = reverse("exchange:upload", args=[into.slug, upload.pk])
    return redirect(page) if request.accepts("text/html") else JsonResponse({"next": page})


def _create_study(title: str) -> Study:
    return Study.objects.create(slug=Study.free_slug(title), title=title[:200])


@study_view(Role.CURATOR)
def upload(request: HttpRequest, study: Any, pk: int) -> HttpResponse:
    upload = get_object_or_404(study.uploads, pk=pk)
    context: dict[str, Any] = {"study": study, "upload": upload}
    if upload.state != Upload.State.WAITING:
        if "HX-Request" not in request.headers:
            return render(request, "exchange/outcome.html", context)
        if upload.state != Upload.State.IMPORTING:
            return HttpResponse(headers={"HX-Refresh": "true"})
        return render(request, "exchange/progress.html", context)
    form = context["form"] = ReadingForm(request.POST if request.method == "POST" else upload.reading)
    if upload.fresh or not study.can_manage:
        del form.fields["add_words"]
    if form.is_valid():
        # What gets imported must be what was last shown, so a changed field leads to a new preview.
        reading = {name: value for name, value in form.cleaned_data.items() if value}
        confirmed, upload.reading = "start" in request.POST and reading == upload.reading, reading
        if request.method == "POST":
            study.uploads.filter(pk=pk, state=Upload.State.WAITING).update(reading=reading)
        try:
            with staging.listed(upload) as listing:
                context["found"] = preview.summary(upload, listing)
        except CorpusError as error:
            context["problem"] = str(error)
        else:
            if confirmed and listing.entries:
                tasks.start(upload)
                return redirect("exchange:upload", study.slug, pk)
        context["changed"] = "start" in request.POST
    with suppress(FileNotFoundError), default_storage.open(upload.path) as file:
        context["single"] = len(Archive(file).names) == 1
    return render(request, "exchange/preview.html", context)


@study_view(Role.CURATOR)
@require_POST
def discard(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    upload = get_object_or_404(study.uploads, pk=pk)
    if upload.state == Upload.State.IMPORTING:
        staging.close(upload, Upload.State.STOPPED, problem=f"{request.user} stopped the import.")
        return redirect("exchange:upload", study.slug, pk)
    staging.discard(upload)
    messages.success(request, "The uploaded files were deleted.")
    return redirect("exchange:index", study.slug)
