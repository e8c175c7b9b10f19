"""Recognisers that leave the site. They hold voices, so they are fitted only to what may be released."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import transaction

from recognizer.data.speakers import by_speaker
from recognizer.digests import code_version, digest
from recognizer.errors import RecognizerError
from recognizer.systems.conditions import Conditions, plan_conditions
from recognizer.systems.system import System
from speechlab.corpus import erasure, events, files, publication
from speechlab.corpus.models import Recording, Release, Study
from speechlab.corpus.source import Plain, StudyAudio
from speechlab.experiments import plugin_versions
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.feature_sets import StoredFeatures
from speechlab.experiments.models import RecogniserFile, Result
from speechlab.jobs.models import Job
from speechlab.jobs.queueing import GiveUp, task

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser

KEPT = timedelta(hours=1)
BEFORE_RUNS = -1


def releasable(study: Study, recordings: Sequence[Plain], release: Release | None) -> list[Plain]:
    """Return those of the recordings that a recogniser may take off the site today.

    A recording that has been rejected since stays behind, unless it is taken from a release, as in an export.
    """
    rows = release.items.all() if release else study.recordings.exclude(status=Recording.Status.REJECTED)
    agreed = publication.analysable(publication.publishable(rows))
    allowed = set(map(str, agreed.values_list("recording" if release else "pk", flat=True)))
    return [recording for recording in recordings if recording.id in allowed]


def fit(
    study: Study, system: System, recordings: Sequence[Plain], conditions: Conditions, seed: int
) -> "Recogniser":
    from recognizer.systems.fitting import fit_pool
    from recognizer.systems.pool import Pool
    from recognizer.systems.workspace import Workspace

    load_kernel()
    workspace = Workspace(StudyAudio(study), StoredFeatures(study))
    return fit_pool(system, Pool(by_speaker(recordings), workspace, conditions, seed))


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
    agreed = result.run.snapshots.filter(speaker__consent_release=True, speaker__consent_analysis=True)
    if not (speakers := dict(agreed.order_by("name").values_list("speaker", "speaker__name"))):
        raise RecognizerError("it is made from a speaker's voice, and nobody here has agreed to release")
    return speakers


@dataclass(frozen=True)
class Offer:
    """The recogniser of a result, as it may be downloaded today."""

    result: Result
    speaker_id: int | None = None
    """Whose recogniser it is, where the result tested one for each speaker."""

    @property
    def study(self) -> Study:
        return self.result.run.study

    @cached_property
    def frozen(self) -> list[Plain]:
        snapshots = self.result.run.snapshots.all()
        if self.speaker_id:
            snapshots = snapshots.filter(speaker=self.speaker_id)
        frozen = (recording for snapshot in snapshots.iterator(50) for recording in snapshot.read())
        return [recording for recording in frozen if recording.split in ("", "train")]

    @cached_property
    def recordings(self) -> list[Plain]:
        return releasable(self.study, self.frozen, self.result.run.release)

    @property
    def left_out(self) -> int:
        return len(self.frozen) - len(self.recordings)

    @cached_property
    def key(self) -> str:
        """It covers the recordings, so a file made before someone refused is never found again."""
        run, speakers = self.result.run, [speaker.digest for speaker in by_speaker(self.recordings)]
        system = self.result.row, self.result.setup[0].identity
        return digest(code_version(), self.study.folder, run.created, system, speakers)

    @property
    def file(self) -> RecogniserFile | None:
        return RecogniserFile.objects.filter(key=self.key).first()

    @property
    def job(self) -> Job | None:
        return Job.objects.filter(key=self.key).exclude(state=Job.State.DONE).order_by("pk").last()

    @transaction.atomic
    def request(self) -> None:
        """Queue the fitting, in place of any attempt that failed."""
        Job.objects.filter(key=self.key, state=Job.State.FAILED).delete()
        if not (self.job or self.file):
            make_file.enqueue(
                key=self.key,
                tenant=self.study.folder.hex,
                group=f"recognisers-{self.study.pk}",
                priority=BEFORE_RUNS,
                result_id=self.result.pk,
                speaker_id=self.speaker_id,
                plugins=plugin_versions.used_by([self.result.setup]),
            )

    def read(self, threshold: float | None = None) -> bytes | None:
        """Return the file with its default threshold or another, or None if it has not been made."""
        from recognizer.systems.model_file import with_threshold

        if not (file := self.file):
            return None
        try:
            data = files.read(file.path)
        except FileNotFoundError:  # A backup leaves it out.
            file.delete()
            return None
        return data if threshold is None else with_threshold(data, threshold)

    def fit(self) -> "Recogniser":
        settings, (system, _) = self.result.run.settings, self.result.setup
        strings = any(len(recording.words) > 1 for recording in self.recordings)
        trained_in: dict[str, Any] = {"training_noise": settings.training_noise, "channel": settings.channel}
        training = plan_conditions(self.recordings, StudyAudio(self.study), seed=settings.seed, **trained_in)
        system = system.for_strings() if strings else system
        return fit(self.study, system, self.recordings, training, settings.seed)


@task()
def make_file(result_id: int, speaker_id: int | None, plugins: dict[str, str]) -> None:
    if not (result := Result.objects.filter(pk=result_id).select_related("run__study").first()):
        return
    offer, study = Offer(result, speaker_id), result.run.study
    try:
        if problem := plugin_versions.mismatch(plugins):
            raise GiveUp(problem)
        data = offer.fit().to_bytes()
    except RecognizerError as error:
        raise GiveUp(error) from error
    with events.locked(study):
        if Offer(result, speaker_id).key != offer.key:  # Someone has refused or withdrawn meanwhile.
            return
        files.write(path := files.study_path(study, "recognisers", f"{offer.key}.npz"), data)
        RecogniserFile.objects.get_or_create(study=study, key=offer.key, path=path)
        expire.enqueue(delay=KEPT.total_seconds(), file_key=offer.key)


@task()
@transaction.atomic
def expire(file_key: str) -> None:
    discard(key=file_key)


def discard(**which: Any) -> None:
    if paths := list((rows := RecogniserFile.objects.filter(**which)).values_list("path", flat=True)):
        erasure.delete_files(paths)
        rows.delete()
