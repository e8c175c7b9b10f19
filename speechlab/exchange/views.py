"""The study's import and export page, its downloads and its releases."""

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET, require_POST

from recognizer.corpora.writers.export import export_files
from recognizer.corpora.writers.output import zip_chunks
from recognizer.errors import CorpusError
from speechlab.corpus.access import study_view
from speechlab.corpus.exporting.releases import describe_splits, make_release
from speechlab.corpus.exporting.selection import dataset, exportable
from speechlab.corpus.models import Role, Study
from speechlab.exchange.forms import ExportForm, ReleaseForm
from speechlab.exchange.models import Upload
from speechlab.exchange.staging import MAX_UPLOAD_BYTES
from speechlab.exchange.tasks import is_being_undone

UPLOADS_SHOWN = 8


@study_view()
def index(request: HttpRequest, study: Study) -> HttpResponse:
    return _page(request, study)


@study_view(Role.CURATOR)
@require_GET
def export(request: HttpRequest, study: Study) -> HttpResponseBase:
    form = ExportForm(study, request.GET)
    if form.is_valid():
        format = form.cleaned_data["format"]
        options = form.options(request.build_absolute_uri(reverse("dashboards:study", args=[study.slug])))
        try:
            files = export_files(dataset(study, options), format)
        except CorpusError as error:
            form.add_error(None, str(error))
        else:
            name = "-".join(str(part) for part in (study.slug, options.release, format) if part)
            headers = {"Content-Disposition": content_disposition_header(True, f"{name}.zip")}
            headers["Cache-Control"] = "no-store"
            return StreamingHttpResponse(zip_chunks(files), content_type="application/zip", headers=headers)
    return _page(request, study, 400, export_form=form)


@study_view(Role.CURATOR)
@require_POST
def release(request: HttpRequest, study: Study) -> HttpResponse:
    form = ReleaseForm(study, request.POST)
    if form.is_valid():
        try:
            made = make_release(study, **form.cleaned_data)
        except CorpusError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Release {made} is frozen. Runs and exports can now name it.")
            return redirect("exchange:index", study.slug)
    return _page(request, study, 400, release_form=form)


def _page(request: HttpRequest, study: Study, status: int = 200, **forms: object) -> HttpResponse:
    rows, withheld = exportable(study)
    unfinished = study.uploads.filter(Q(record=None) | Q(state=Upload.State.IMPORTING))
    context = {
        "study": study,
        "largest": MAX_UPLOAD_BYTES,
        "uploads": unfinished.defer("preview", "outcome")[:UPLOADS_SHOWN],
        "imports": _imports(study, request.GET.get("page")),
        "exportable": rows.count(),
        "withheld": withheld,
        "releases": [(each, describe_splits(each)) for each in study.releases.order_by("-pk")],
        "export_form": ExportForm(study),
        "release_form": ReleaseForm(study),
    }
    return render(request, "exchange/index.html", context | forms, status=status)


def _imports(study: Study, number: str | None) -> Page:
    """Return a page of the imports that can be undone, each with its upload if it came from the browser."""
    source = Upload.objects.filter(record=OuterRef("pk"))
    ended = study.imports.exclude(uploads__state=Upload.State.IMPORTING).annotate(
        size=Count("recordings"),
        upload=Subquery(source.values("pk")[:1]),
        title=Subquery(source.values("title")[:1]),
    )
    page: Page = Paginator(ended.filter(size__gt=0).order_by("-pk"), UPLOADS_SHOWN).get_page(number)
    for record in page:
        record.being_undone = is_being_undone(record)
        if not record.upload:
            record.names = list(
                record.recordings.values_list("speaker__name", flat=True)
                .order_by("speaker__name")
                .distinct()[:9]
            )
    return page
