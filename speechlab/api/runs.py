"""Routes that start, follow and cancel runs, and read what they found."""

from dataclasses import fields
from typing import Any

from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, Query, Router, Status, UploadedFile
from ninja.errors import HttpError

from recognizer.data.scoring import Prediction
from recognizer.evaluation.settings import Settings
from recognizer.systems.conditions import read_level
from speechlab.api import schemas
from speechlab.api.authentication import Call
from speechlab.common.throttle import limit
from speechlab.corpus.access import require_own, study_for
from speechlab.corpus.models import Role, Study
from speechlab.experiments import outside, runs, summaries
from speechlab.experiments.models import Run, Score

RUNS_A_MINUTE = 60
MAX_ACTIVE_RUNS = 100

router = Router(tags=["runs"])


def _run(request: Call, slug: str, id: int, role: Role = Role.VIEWER) -> Run:
    return get_object_or_404(study_for(request.auth, slug, role).runs, pk=id, uncurated_of=None)


def _finished(run: Run) -> Run:
    if run.status != Run.Status.DONE:
        state = f"is still {run.status}" if run.active else f"has ended as {run.status}. {run.error}"
        raise HttpError(409, f"There are no results: the run {state}".rstrip(". ") + ".")
    return run


def _with_progress(run: Any) -> Run:
    progress = summaries.progress(run)
    run.progress, run.seconds_left = progress.share, progress.left.total_seconds() if progress.left else None
    return run


@router.get("/studies/{slug}/runs", response=schemas.Runs, summary="List runs, newest first")
def list_runs(request: Call, slug: str, page: Query[schemas.Page]) -> Any:
    return page.of(study_for(request.auth, slug, Role.VIEWER).runs.filter(uncurated_of=None).order_by("-pk"))


@router.post(
    "/studies/{slug}/runs", response={202: schemas.RunProgress}, summary="Start a run (students and above)"
)
def start_run(request: Call, slug: str, asked: schemas.NewRun) -> Any:
    """A choice that cannot apply is refused at once, with the reason."""
    study = study_for(request.auth, slug, Role.STUDENT)
    limit("runs", request.auth.pk, RUNS_A_MINUTE)
    if study.runs.filter(status__in=Run.ACTIVE, uncurated_of=None).count() >= MAX_ACTIVE_RUNS:
        raise HttpError(409, f"{study} has {MAX_ACTIVE_RUNS} runs under way. Wait, or cancel some.")
    given = asked.model_dump(include={field.name for field in fields(Settings)})
    given["snr"] = list(map(read_level, asked.snr))
    settings = Settings(**given)
    run = runs.start(study, settings, author=request.auth, title=asked.title, **_choice(study, asked))
    return Status(202, _with_progress(run))


@router.post(
    "/studies/{slug}/results",
    response={201: schemas.ImportedResults},
    summary="Import another recogniser's transcripts (students and above)",
)
def import_results(
    request: Call, slug: str, about: Form[schemas.Transcripts], file: File[UploadedFile]
) -> Any:
    """The file is CSV, JSON lines, Kaldi `text` or `.trn`. The answer names any irregular row."""
    study = study_for(request.auth, slug, Role.STUDENT)
    limit("transcripts", request.auth.pk, outside.IMPORTS_A_MINUTE)
    imported = outside.import_results(
        study,
        file.read(),
        file.name or "",
        about.name,
        author=request.auth,
        split=about.split or "",
        **_choice(study, about),
    )
    return JsonResponse({"run": imported.run.pk} | imported.to_dict(), status=201)


def _choice(study: Study, asked: schemas.NewRun | schemas.Transcripts) -> dict[str, Any]:
    ids = dict(study.speakers.filter(merged_into=None).values_list("name", "pk"))
    if unknown := [name for name in asked.speakers if name not in ids]:
        raise HttpError(422, f"speakers: {study} has no speaker {unknown[0]!r}")
    release = study.releases.filter(name=asked.release).first()
    if asked.release and not release:
        raise HttpError(422, f"release: {study} has no release {asked.release!r}")
    return {"speaker_ids": sorted({ids[name] for name in asked.speakers}), "release": release}


@router.get("/studies/{slug}/runs/{int:id}", response=schemas.RunProgress, summary="Follow a run's progress")
def read_run(request: Call, slug: str, id: int) -> Run:
    return _with_progress(_run(request, slug, id))


@router.post(
    "/studies/{slug}/runs/{int:id}/cancel",
    response=schemas.RunProgress,
    summary="Cancel a run (students and above)",
)
def cancel_run(request: Call, slug: str, id: int) -> Run:
    """A run that has ended stays as it is."""
    run = _run(request, slug, id, Role.STUDENT)
    require_own(run.study, request.auth, run.author_id)
    runs.cancel(run)
    return read_run(request, slug, id)


@router.get("/studies/{slug}/runs/{int:id}/results", response=schemas.Results, summary="Read a run's results")
def read_results(request: Call, slug: str, id: int, as_collected: bool = False) -> JsonResponse:
    """What `evaluate --json` prints. With `as_collected`, the same evaluation before curation."""
    run = _run(request, slug, id)
    return JsonResponse(runs.library_report(_finished(run.as_collected if as_collected else run)).to_dict())


@router.get(
    "/studies/{slug}/runs/{int:id}/results/{int:position}/predictions",
    response=schemas.Predictions,
    summary="List a result's predictions",
)
def list_predictions(
    request: Call, slug: str, id: int, position: int, wanted: Query[schemas.PredictionFilter]
) -> Any:
    """`position` counts the run's results from 0."""
    run = _finished(_run(request, slug, id))
    scores = get_object_or_404(run.results, position=position).scores.order_by("name")
    sizes = dict(run.snapshots.values_list("name", "size"))
    if wanted.speaker:
        if wanted.speaker not in sizes:
            raise HttpError(404, f"The run has no speaker {wanted.speaker!r}.")
        scores = scores.filter(name=wanted.speaker)
    count, items = 0, list[Prediction]()
    for score in scores.only("name", "rows", "mistakes").iterator(50):
        size = len(score.mistakes if wanted.errors_only else score.rows)
        first = max(wanted.offset - count, 0)
        if first < size and len(items) < wanted.limit:
            items += _listed(score, wanted.errors_only)[first : first + wanted.limit - len(items)]
        count += size
    return {"count": count, "items": items}


def _listed(score: Score, errors_only: bool) -> list[Prediction]:
    return [p for p in score.read() if not errors_only or p.recording in score.mistakes]
