"""Fits and tests stored recognisers. They hold voices, so they learn only from what may be released."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from recognizer.data.sampling import balanced_sample
from recognizer.data.speakers import by_speaker
from recognizer.errors import RecognizerError
from recognizer.systems.conditions import Conditions, plan_conditions
from recognizer.systems.recipes import RECOMMENDED
from recognizer.systems.system import System, resolve
from speechlab.corpus import erasure, events, files, publication
from speechlab.corpus.models import Recording, Release, Study
from speechlab.corpus.source import Plain, StudyAudio, as_curated
from speechlab.experiments import plugin_versions
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.feature_sets import StoredFeatures
from speechlab.experiments.freezing import frozen_recordings
from speechlab.experiments.models import Manner, Result, StoredRecogniser
from speechlab.jobs.queueing import GiveUp, Task, task

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser

FOLDER = "recognisers"
BEFORE_RUNS = -1
MOST_NAMED, MOST_UNNAMED = 10, 10
"""In each study, and for each author in it. A new one without a name replaces the author's oldest."""
MOST_TAKES = 300
"""Of each word, unless it repeats a result. More would slow every recognition, for little gain."""
NOBODY_AGREES = "A recogniser is made from voices, and none of these recordings may be released."


def agreed(rows: QuerySet) -> QuerySet:
    """Narrow recordings, or release items, to those whose speakers let them be part of a recogniser."""
    return publication.analysable(publication.publishable(rows))


def releasable(study: Study, recordings: Sequence[Plain], release: Release | None) -> list[Plain]:
    """Return those of the recordings that a recogniser may take off the site today.

    A recording that has been rejected since stays behind, unless it is taken from a release, as in an export.
    """
    rows = release.items.all() if release else study.recordings.exclude(status=Recording.Status.REJECTED)
    allowed = set(map(str, agreed(rows).values_list("recording" if release else "pk", flat=True)))
    return [recording for recording in recordings if recording.id in allowed]


def fit(
    study: Study, system: System, recordings: Sequence[Plain], conditions: Conditions, seed: int
) -> "Recogniser":
    from recognizer.systems.fitting import fit_pool
    from recognizer.systems.pool import Pool
    from recognizer.systems.workspace import Workspace

    load_kernel()
    workspace = Workspace(StudyAudio(study), StoredFeatures(study), one_fit=True)
    return fit_pool(system, Pool(by_speaker(recordings), workspace, conditions, seed, _map))


def _map(work: Callable[..., Any], *arguments: Iterable[object]) -> Iterable[Any]:
    """Someone is waiting for a fit, so it takes a second core if the host has more than one worker."""
    from recognizer.threads import map_on_threads

    def in_thread(*given: object) -> Any:
        with closing(connection):
            return work(*given)

    return map_on_threads(in_thread, *arguments) if settings.WORKERS > 1 else map(work, *arguments)


def for_purpose(study: Study, manner: str, *, for_strangers: bool, download: bool) -> StoredRecogniser:
    """Return an unsaved recogniser with the best recipe for a use. Whisper's encoder needs `download`."""
    preset = RECOMMENDED if not download else "spotter" if manner == Manner.COMMANDS else "pretrained"
    several = agreed(study.recordings.accepted()).values("speaker").distinct()[1:2].exists()
    protocol = "loso" if for_strangers or several else "takes"
    [system] = resolve(preset=preset, protocol=protocol, strings=manner == Manner.STRING)
    return _unsaved(study, system, manner=manner, for_strangers=for_strangers, revision=study.revision)


def for_result(result: Result, speaker_id: int | None = None) -> StoredRecogniser:
    """Return an unsaved recogniser that does what a result tested, for one speaker or for all."""
    run, (system, protocol) = result.run, result.setup
    stored = _unsaved(
        run.study,
        system,
        manner=Manner.COMMANDS if system.spots else Manner.WORD,
        for_strangers=protocol.recipe == "loso",
        training={name: getattr(run.settings, name) for name in ("training_noise", "channel", "seed")},
        run=run,
        position=result.position,
        speaker_ids=[speaker_id] if speaker_id else [],
        revision=run.revision,
    )
    if system.decodes_strings and any(len(recording.words) > 1 for recording in candidates(stored)):
        stored.manner = Manner.STRING
    return stored


def renewed(stored: StoredRecogniser) -> StoredRecogniser:
    """Return an unsaved recogniser like this one, which learns from the study as it is today."""
    same = {name: getattr(stored, name) for name in ("manner", "for_strangers", "training", "speaker_ids")}
    return _unsaved(stored.study, stored.system, **same, revision=stored.study.revision)


def _unsaved(study: Study, system: System, **fields: Any) -> StoredRecogniser:
    texts = {name: getattr(system, name) for name in ("features", "matcher", "endpoints", "preset")}
    return StoredRecogniser(study=study, **texts, **fields)


def speakers_offered(result: Result) -> dict[int, str] | None:
    """Return the speakers who each have a recogniser that may leave, or None if the result has one for all.

    Raises RecognizerError with the reason if the result has none to offer.
    """
    if not result.origin.downloadable:
        raise RecognizerError(f"{result.run} {result.origin.limit}")
    system, protocol = result.setup
    system.checked()
    if not protocol.per_speaker:
        return None
    willing = result.run.snapshots.filter(speaker__consent_release=True, speaker__consent_analysis=True)
    if not (speakers := dict(willing.order_by("name").values_list("speaker", "speaker__name"))):
        raise RecognizerError("it is made from a speaker's voice, and nobody here has agreed to release")
    return speakers


def candidates(stored: StoredRecogniser) -> list[Plain]:
    """Return what it would learn from if everyone agreed. Once it has been fitted, nothing new joins it."""
    fitted = stored.ready or stored.generation > 0
    if not stored.run:
        whose = {"speaker__in": stored.speaker_ids} if stored.speaker_ids else {}
        return as_curated(
            stored.recordings.all() if fitted else stored.study.recordings.accepted().filter(**whose)
        )
    frozen = [r for r in frozen_recordings(stored.run, stored.speaker_ids) if r.split in ("", "train")]
    own = set(map(str, stored.recordings.values_list("pk", flat=True))) if fitted else None
    return [recording for recording in frozen if own is None or recording.id in own]


def allowed(stored: StoredRecogniser, recordings: Sequence[Plain]) -> list[Plain]:
    return releasable(stored.study, recordings, _release(stored))


def _release(stored: StoredRecogniser) -> Release | None:
    return stored.run.release if stored.run else None


def start(stored: StoredRecogniser, author: Any) -> None:
    """Save a new recogniser, and queue its fitting."""
    with events.locked(stored.study):
        stored.author = author
        stored.save()
        for old in stored.study.recognisers.filter(author=author, name="")[MOST_UNNAMED:]:
            delete(old)
        _queue(fit_stored, stored, BEFORE_RUNS)


def keep(stored: StoredRecogniser, name: str, threshold: float | None) -> None:
    """Serve it under a name, which any other recogniser loses. An empty name ends that."""
    with events.locked(stored.study):
        others = stored.study.recognisers.exclude(name="").exclude(pk=stored.pk)
        others.filter(name=name).update(name="")
        if name and others.count() >= MOST_NAMED:
            raise RecognizerError(
                f"A study keeps at most {MOST_NAMED} under a name. Take one's name away first."
            )
        stored.study.recognisers.filter(pk=stored.pk).update(name=name, chosen_threshold=threshold)


def delete(stored: StoredRecogniser) -> None:
    with events.locked(stored.study):
        rows = StoredRecogniser.objects.filter(pk=stored.pk)
        erasure.delete_files(rows.exclude(path="").values_list("path", flat=True))
        rows.delete()


def refit(stored: StoredRecogniser, **changes: Any) -> None:
    """Discard its file and scores, so that no process serves it until a worker has fitted it again."""
    with events.locked(stored.study):
        blank = {"path": "", "checksum": "", "error": "", "scores_json": None, "progress": 0}
        if _unchanged(stored).update(generation=stored.generation + 1, **blank, **changes):
            erasure.delete_files([stored.path])
            stored.refresh_from_db()
            _queue(fit_stored, stored, BEFORE_RUNS)


def follow_consent(recognisers: QuerySet[StoredRecogniser]) -> None:
    """Stop those that hold a voice without consent, and restart those that had nobody left and now have."""
    for stored in recognisers.exclude(path="").defer("scores_json").select_related("run__release"):
        if _refused(stored):
            refit(stored, stopped=timezone.now())
    for stored in recognisers.filter(error=NOBODY_AGREES):
        if allowed(stored, candidates(stored)):
            refit(stored)


def _refused(stored: StoredRecogniser) -> bool:
    """Return whether it holds a recording whose speaker no longer agrees."""
    release, own = _release(stored), stored.recordings.all()
    rows = release.items.filter(recording__in=own) if release else own
    return agreed(rows).count() < rows.count()


def rejected_since(stored: StoredRecogniser) -> int:
    """Count its recordings that `releasable` now keeps back. The site itself may go on using it."""
    return 0 if _release(stored) else stored.recordings.filter(status=Recording.Status.REJECTED).count()


def may_leave(stored: StoredRecogniser) -> bool:
    return not (_refused(stored) or rejected_since(stored))


def stop_if_erased(recognisers: QuerySet[StoredRecogniser], recording_ids: set[int]) -> None:
    for stored in recognisers.exclude(path="").defer("scores_json"):
        if not recording_ids.isdisjoint(stored.recordings.values_list("pk", flat=True)):
            refit(stored, stopped=timezone.now())


def read(stored: StoredRecogniser) -> bytes | None:
    """Return its file, or None while it has none. One that is lost or damaged is fitted again."""
    if not stored.ready:
        return None
    with suppress(FileNotFoundError):
        if files.sha256(data := files.read(stored.path)) == stored.checksum:
            return data
    refit(stored)
    return None


def _unchanged(stored: StoredRecogniser) -> QuerySet[StoredRecogniser]:
    """Its row, provided that no file has been stored or discarded since it was read."""
    return StoredRecogniser.objects.filter(pk=stored.pk, generation=stored.generation, path=stored.path)


def _queue(work: Task, stored: StoredRecogniser, priority: int = 0) -> None:
    plugins = {}
    with suppress(RecognizerError):  # The job gives the reason, and a withdrawal must not fail over it.
        plugins = plugin_versions.used_by([(stored.system, None)])
    work.enqueue(
        tenant=stored.study.folder.hex,
        group=f"recognisers-{stored.study_id}",
        priority=priority,
        pk=stored.pk,
        generation=stored.generation,
        plugins=plugins,
    )


def _find(pk: int, generation: int, plugins: dict[str, str]) -> StoredRecogniser | None:
    if problem := plugin_versions.mismatch(plugins):
        raise GiveUp(problem)
    return StoredRecogniser.objects.filter(pk=pk, generation=generation).select_related("study").first()


def _note_failure(cause: str, pk: int, generation: int, **_: Any) -> None:
    StoredRecogniser.objects.filter(pk=pk, generation=generation).update(error=cause)


def _training(stored: StoredRecogniser, recordings: Sequence[Plain]) -> tuple[Conditions, int]:
    conditions = plan_conditions(recordings, StudyAudio(stored.study), **stored.training)
    return conditions, stored.training.get("seed", 0)


@task(on_failure=_note_failure)
def fit_stored(pk: int, generation: int, plugins: dict[str, str]) -> None:
    """Fit it and store its file. If someone refuses or withdraws meanwhile, start again without them."""
    while (stored := _find(pk, generation, plugins)) and not stored.ready:
        if not (recordings := allowed(stored, candidates(stored))):
            raise GiveUp(NOBODY_AGREES)
        if stored.position is None and not generation:
            recordings = [recordings[index] for index in balanced_sample(recordings, MOST_TAKES)]
        try:
            model = fit(stored.study, stored.system, recordings, *_training(stored, recordings))
            _store(stored, recordings, model.to_bytes(), model.threshold)
        except RecognizerError as error:
            raise GiveUp(error) from error
        except FileNotFoundError:
            if allowed(stored, recordings) == recordings:
                raise


def _store(stored: StoredRecogniser, recordings: Sequence[Plain], data: bytes, threshold: float) -> None:
    checksum = files.sha256(data)
    path = files.study_path(stored.study, FOLDER, f"{stored.pk}-{stored.generation}-{checksum}")
    with events.locked(stored.study):
        fields = {"path": path, "checksum": checksum, "default_threshold": threshold, "error": ""}
        if allowed(stored, recordings) == recordings and _unchanged(stored).update(**fields):
            files.write(path, data)
            stored.recordings.set([int(recording.id) for recording in recordings])
            _queue(measure_stored, stored)


@task(on_failure=_note_failure)
def measure_stored(pk: int, generation: int, plugins: dict[str, str]) -> None:
    """Store the scores of its held-out test. The test ends early if the recogniser is stopped or deleted."""
    from recognizer.evaluation.held_out import held_out_test
    from recognizer.systems.pool import Pool
    from recognizer.systems.workspace import Workspace

    if not (stored := _find(pk, generation, plugins)):
        return

    def progress(share: float) -> None:
        if not _unchanged(stored).update(progress=share):
            raise StoredRecogniser.DoesNotExist

    load_kernel()
    recordings = candidates(stored)
    try:
        pool = Pool(
            by_speaker(recordings), Workspace(StudyAudio(stored.study)), *_training(stored, recordings), _map
        )
        listening = stored.manner == Manner.COMMANDS
        scores = held_out_test(
            stored.system, pool, strangers=stored.for_strangers, listening=listening, progress=progress
        )
    except (RecognizerError, FileNotFoundError, StoredRecogniser.DoesNotExist) as error:
        if _unchanged(stored).exists():
            raise GiveUp(error) from error
    else:
        _unchanged(stored).update(scores_json=asdict(scores), error="")
