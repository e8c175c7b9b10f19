import json
import shutil
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from speechlab.common.attachments import attachment
from speechlab.common.figures.table_files import csv_text
from speechlab.common.figures.tables import Value
from speechlab.common.guards import refusal
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.downloads.report import render_report
from speechlab.experiments.downloads import template_set_file
from speechlab.experiments.live import NoTemplates
from speechlab.experiments.models import Result, Run
from speechlab.experiments.runs import library_report, library_result

DOWNLOADS_A_MINUTE = 60
MAX_ZIPPED_PREDICTIONS = 2_000_000
CSV = "text/csv; charset=utf-8"
PREDICTION_COLUMNS = ("untested", "template", "cost", "runner_up", "runner_up_cost")


def _finished(request: HttpRequest, study: Study, pk: int) -> Run:
    """A file could not say that its results are partial."""
    limit("downloads", request.user.pk, DOWNLOADS_A_MINUTE)
    if (run := lookups.run_of(study, pk)).status != Run.Status.DONE:
        raise Http404("This run has not finished.")
    return run


def _result(request: HttpRequest, study: Study, pk: int, position: int) -> Result:
    return get_object_or_404(_finished(request, study, pk).results, position=position)


def _name(run: Run, ending: str) -> str:
    return f"{run.study.slug}-run-{run.pk}{ending}"


@study_view()
def report(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = _finished(request, study, pk)
    return attachment(_name(run, ".html"), render_report(run, audio=False), "text/html; charset=utf-8")


@study_view(Role.CURATOR)
def report_with_audio(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = _finished(request, study, pk)
    return attachment(_name(run, "-audio.html"), render_report(run, audio=True), "text/html; charset=utf-8")


@study_view()
def results_json(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = _finished(request, study, pk)
    return attachment(_name(run, ".json"), json.dumps(library_report(run).to_dict()), "application/json")


@study_view()
def transcripts(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """What `evaluate --trn` writes, with a table of which number is which system."""
    run = _finished(request, study, pk)
    systems = list(run.results.values_list("features", "matcher", "protocol", "endpoints", "noise", "snr"))
    if run.recordings * len(systems) > MAX_ZIPPED_PREDICTIONS:
        cause = f"One archive holds at most {MAX_ZIPPED_PREDICTIONS:,} predictions."
        return refusal(request, 413, f"{cause} Take each result's transcripts from its own page.")
    header = ("number", "features", "matcher", "protocol", "endpoints", "noise", "snr")
    index = csv_text([header, *((number, *system) for number, system in enumerate(systems, start=1))])
    with TemporaryDirectory() as scratch:
        library_report(run).write_trn(folder := Path(scratch, "trn"))
        (folder / "systems.csv").write_bytes(index.encode())
        archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
    return attachment(_name(run, "-trn.zip"), archive, "application/zip")


@study_view()
def transcript(
    request: HttpRequest, study: Study, pk: int, position: int, name: str, side: str
) -> HttpResponse:
    lines = library_result(_result(request, study, pk, position)).trn(side)
    return attachment(name, "".join(lines), "text/plain; charset=utf-8")


@study_view()
def predictions(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    result = _result(request, study, pk, position)
    header = ("recording", "speaker", "said", "heard", "errors", *PREDICTION_COLUMNS)
    details = attrgetter(*PREDICTION_COLUMNS)
    rows: list[tuple[Value, ...]] = [
        (p.recording, p.speaker, " ".join(p.reference), " ".join(p.words), p.errors, *details(p))
        for p in library_result(result).predictions
    ]
    return attachment(_name(result.run, f"-{position}-predictions.csv"), csv_text([header, *rows]), CSV)


@study_view(Role.CURATOR)
def template_set(request: HttpRequest, study: Study, speaker_id: int) -> HttpResponse:
    limit("downloads", request.user.pk, DOWNLOADS_A_MINUTE)
    try:
        return template_set_file(get_object_or_404(study.speakers, pk=speaker_id))
    except NoTemplates as error:
        return refusal(request, 409, str(error))
