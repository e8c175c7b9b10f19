"""Tests a saved recogniser on a study. Each job takes a few speakers, so that other work gets its turn."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from recognizer.data.speakers import by_speaker
from recognizer.errors import RecognizerError, SpecError
from recognizer.evaluation.outcome import MemoryResult
from recognizer.evaluation.provenance import SAVED, Acoustics
from recognizer.evaluation.settings import Settings
from speechlab.corpus import erasure, events, files
from speechlab.corpus.models import Release, Study
from speechlab.corpus.source import StudyAudio
from speechlab.experiments import freezing, outcomes, outside, recognisers, runs, summaries
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.models import Run, Score, StoredRecogniser
from speechlab.jobs.queueing import GiveUp, task

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser

FOLDER = "under-test"
MAX_BYTES = 256 * 2**20
RECORDINGS_PER_JOB = 500
ERASED = "Recordings were erased meanwhile, and the recogniser's file may have held them. Test it again."
GONE = "The recogniser's file is no longer here. Test it again."

Kept = dict[str, Any] | None
"""The arguments of `_kept`, or None for an uploaded file."""


def start(
    study: Study,
    source: bytes | StoredRecogniser,
    name: str,
    settings: Settings,
    *,
    author: Any = None,
    speaker_ids: Sequence[int] = (),
    release: Release | None = None,
) -> Run:
    """Queue a test of a file's recogniser, or of one that a study keeps.

    A file stays only until the run ends. A kept recogniser is never copied, so its study's erasures reach it.

    Raises RecognizerError with the cause if the file is no recogniser, or needs a model that it may not load.
    """
    from recognizer.evaluation.elsewhere import require_only_conditions

    require_only_conditions(settings)
    kept = None
    if isinstance(source, StoredRecogniser):
        kept = {"pk": source.pk, "checksum": source.checksum, "threshold": source.threshold}
    elif len(source) > MAX_BYTES:
        raise RecognizerError(f"a recogniser to test takes at most {MAX_BYTES >> 20} MB")
    else:
        _require_models_here(source, author)
    run = Run(
        study=study,
        title=outside.checked_name(name),
        origin_name=SAVED.name,
        settings_json=asdict(settings),
        author=author,
        speaker_ids=list(speaker_ids),
        release=release,
    )
    if not freezing.chosen_rows(run).exists():
        raise SpecError(f"{study} has no recordings to test it on")
    with events.locked(study):
        run.save()
        if isinstance(source, bytes):
            files.write(path_of(run), source)
        _enqueue(run, kept)
    return run


def _require_models_here(data: bytes, author: Any) -> None:
    from recognizer.systems.model_file import system_in

    if not (system := system_in(data)):
        return
    if author and not author.is_superuser:
        runs.require_default_models([system])
    if not all(chain.front_end.available for chain in system.chains):
        raise SpecError(
            "it needs a pretrained model that is not on the server, and a file never starts a download. "
            f"Evaluate the feature {system.pretrained_front_end} once, and then test the file"
        )


def path_of(run: Run) -> str:
    return files.study_path(run.study, FOLDER, str(run.pk))


def under_way(study: Study) -> QuerySet[Run]:
    return study.runs.filter(origin_name=SAVED.name, status__in=Run.ACTIVE)


def stop_for_erasure(study: Study) -> None:
    """Nothing says whose voices a file holds, so every one goes, with what it has been tested on so far."""
    for run in study.runs.filter(origin_name=SAVED.name, status__in=[*Run.ACTIVE, Run.Status.FAILED]):
        run.results.all().delete()
        run.snapshots.clear()
    under_way(study).update(status=Run.Status.FAILED, error=ERASED, finished=timezone.now())
    if paths := list(files.walk(files.study_path(study, FOLDER))):
        erasure.delete_files(paths)


def _enqueue(run: Run, kept: Kept) -> None:
    run_some.enqueue(
        tenant=run.study.folder.hex, group=run.group, run_id=run.pk, path=path_of(run), kept=kept
    )


def _fail(cause: str, run_id: int, path: str, **_: Any) -> None:
    unended = Run.objects.filter(pk=run_id, status__in=Run.ACTIVE)
    unended.update(status=Run.Status.FAILED, error=cause, finished=timezone.now())
    default_storage.delete(path)


@task(on_failure=_fail)
def run_some(run_id: int, path: str, kept: Kept) -> None:
    wanted = Run.objects.filter(pk=run_id, status__in=Run.ACTIVE)
    try:
        if run := wanted.select_related("study").first():
            load_kernel()
            _test_some(run, _kept(**kept) if kept else _uploaded(run), wanted)
    except Exception as error:
        if wanted.exists():  # Otherwise its audio or its file was erased under it.
            if isinstance(error, RecognizerError):
                raise GiveUp(f"{str(error).rstrip('.')}.") from error
            raise
    if run := wanted.first():
        _enqueue(run, kept)
    else:
        default_storage.delete(path)


def _kept(pk: int, checksum: str, threshold: float) -> "Recogniser":
    from recognizer.systems.recogniser import Recogniser

    stored = StoredRecogniser.objects.filter(pk=pk, checksum=checksum).first()
    if not (data := stored and recognisers.may_leave(stored) and recognisers.read(stored)):
        raise GiveUp("The recogniser has been changed, or may no longer leave its study.")
    return Recogniser.from_bytes(data).with_threshold(threshold)


def _uploaded(run: Run) -> "Recogniser":
    from recognizer.systems.recogniser import Recogniser

    try:
        data = files.read(path_of(run))
    except FileNotFoundError:
        raise GiveUp(GONE) from None
    _require_models_here(data, run.author)  # This worker may be on another computer.
    return Recogniser.from_bytes(data)


def _test_some(run: Run, recogniser: "Recogniser", wanted: QuerySet[Run]) -> None:
    from recognizer.evaluation.elsewhere import SavedRecogniser, conditions_for

    saved = SavedRecogniser(recogniser, run.study.vocabulary, run.study.language)
    audio, planned = StudyAudio(run.study), run.status == Run.Status.RUNNING
    if not planned:
        run.revision, recordings = run.study.revision, freezing.chosen_recordings(run)
    else:
        recordings = freezing.frozen_recordings(run) if run.settings.noise else []
    conditions = conditions_for(run.settings, sorted(recordings, key=lambda r: r.id), audio)
    if not planned:
        about = {"outcome": saved.outcome([]), "origin": SAVED, "name": run.title}
        empty = [MemoryResult(acoustics=Acoustics(c.noise, c.snr), **about) for c in conditions]  # type: ignore[arg-type]
        with events.locked(run.study):
            if not wanted.filter(status=Run.Status.QUEUED).exists():
                return
            outcomes.store_started(run, by_speaker(recordings), empty)
    results, done = list(run.results.brief()), 0
    scored = Score.objects.filter(result__run=run).values("speaker")
    for pk in list(run.snapshots.exclude(speaker__in=scored).order_by("name").values_list("pk", flat=True)):
        if done >= RECORDINGS_PER_JOB:
            return
        snapshot = run.snapshots.get(pk=pk)
        found = [list(saved.predictions(snapshot.read(), audio, condition)) for condition in conditions]
        with events.locked(run.study):
            if not wanted.exists():
                return
            if not scored.filter(speaker=snapshot.speaker_id).exists():
                for result, predictions in zip(results, found, strict=True):
                    outcomes.add_scores(result, predictions, {snapshot.name: snapshot.speaker_id})
        done += snapshot.size * len(conditions)
    summaries.finish_if_complete(run)
