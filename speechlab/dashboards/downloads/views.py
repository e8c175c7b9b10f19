import json
import shutil
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from recognizer.evaluation.description import describe, describe_together
from speechlab.common.attachments import attachment
from speechlab.common.figures.table_files import csv_text
from speechlab.common.figures.tables import Value
from speechlab.common.guards import refusal
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.identifiers import recording_ids
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.downloads.report import render_report
from speechlab.experiments.downloads import template_set_file
from speechlab.experiments.live import NoTemplates
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import public_renaming
from speechlab.experiments.runs import library_report

DOWNLOADS_A_MINUTE = 60
MAX_ZIPPED_PREDICTIONS = 2_000_000
CSV = "text/csv; charset=utf-8"
INDEX_COLUMNS = ("features", "matcher", "protocol", "endpoints", "noise", "snr", "description")
COST_COLUMNS = ("cost", "runner_up", "runner_up_cost")


def _finished(request: HttpRequest, study: Study, pk: int) -> Run:
    """Return the run if it is finished, since transcripts and JSON could not say that they are partial."""
    limit("downloads", request.user.pk, DOWNLOADS_A_MINUTE)
    if (run := lookups.run_of(study, pk)).status != Run.Status.DONE:
        raise Http404("This run has not finished.")
    return run


def _result(request: HttpRequest, study: Study, pk: int, position: int) -> Result:
    """Return the result as it may leave the site: whoever refused release goes by a pseudonym."""
    result = get_object_or_404(_finished(request, study, pk).results, position=position)
    result.renaming = public_renaming(result.run)
    return result


def _name(run: Run, ending: str) -> str:
    results = list(run.results.brief())
    return describe_together(results).caption.stem + ending


def _report(request: HttpRequest, study: Study, pk: int, *, audio: bool) -> HttpResponse:
    """Send the report, and keep its run for good, since the report's command reproduces it."""
    run = _finished(request, study, pk)
    study.runs.filter(pk=run.listed.pk).update(automatic=False)
    run.automatic = False
    name = _name(run, "-audio.html" if audio else ".html")
    return attachment(name, render_report(run, audio=audio), "text/html; charset=utf-8")


@study_view()
def report(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return _report(request, study, pk, audio=False)


@study_view(Role.CURATOR)
def report_with_audio(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return _report(request, study, pk, audio=True)


@study_view()
def results_json(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = _finished(request, study, pk)
    return attachment(
        _name(run, ".json"), json.dumps(library_report(run, public=True).to_dict()), "application/json"
    )


@study_view()
def transcripts(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Send what `evaluate --trn` writes, with a table of which number is which system."""
    run = _finished(request, study, pk)
    results = list(run.results.filter(asked=True).brief())
    if run.recordings * len(results) > MAX_ZIPPED_PREDICTIONS:
        cause = f"One archive holds at most {MAX_ZIPPED_PREDICTIONS:,} predictions."
        return refusal(request, 413, f"{cause} Take each result's transcripts from its own page.")
    named = (
        {**r.setup_fields(), "noise": r.noise, "snr": r.snr, "description": str(describe(r))} for r in results
    )
    rows = ((n, *(fields[name] for name in INDEX_COLUMNS)) for n, fields in enumerate(named, start=1))
    index = csv_text([("number", *INDEX_COLUMNS), *rows])
    with TemporaryDirectory() as scratch:
        library_report(run, public=True).write_trn(folder := Path(scratch, "trn"))
        (folder / "systems.csv").write_bytes(index.encode())
        archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
    return attachment(_name(run, "-trn.zip"), archive, "application/zip")


@study_view()
def transcript(
    request: HttpRequest, study: Study, pk: int, position: int, name: str, side: str
) -> HttpResponse:
    result = _result(request, study, pk, position)
    lines = result.trn(side)
    return attachment(f"{describe(result).caption.stem}-{name}", "".join(lines), "text/plain; charset=utf-8")


@study_view()
def predictions(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    result = _result(request, study, pk, position)
    ids, costs = {str(pk): name for pk, name in recording_ids(study).items()}, attrgetter(*COST_COLUMNS)
    rows: list[tuple[Value, ...]] = [
        ("recording", "speaker", "said", "heard", "errors", "untested", "template", *COST_COLUMNS)
    ]
    for p in result.predictions:
        said, heard, template = " ".join(p.reference), " ".join(p.words), ids.get(p.template or "")
        rows.append((ids.get(p.recording), p.speaker, said, heard, p.errors, p.untested, template, *costs(p)))
    return attachment(f"{describe(result).caption.stem}-predictions.csv", csv_text(rows), CSV)


@study_view(Role.CURATOR)
def template_set(request: HttpRequest, study: Study, speaker_id: int) -> HttpResponse:
    limit("downloads", request.user.pk, DOWNLOADS_A_MINUTE)
    try:
        return template_set_file(get_object_or_404(study.speakers, pk=speaker_id))
    except NoTemplates as error:
        return refusal(request, 409, str(error))
