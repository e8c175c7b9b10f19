"""The jobs that preprocess uploads."""

from collections.abc import Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from recognizer.audio.preprocess import Preprocessed, preprocess
from recognizer.audio.telephone import to_pcm
from recognizer.errors import AudioError
from recognizer.quantities import Words
from speechlab.corpus import events, files
from speechlab.corpus.erasure import discard_unused
from speechlab.corpus.models import Recording, Study
from speechlab.jobs.models import Queue
from speechlab.jobs.queueing import task

BATCH = 25
LINGER_SECONDS = 0.2
"""How long a job waits for other uploads to join it."""


def preprocess_soon(recording: Recording) -> None:
    """Uploads with neighbouring ids share a job while it is queued: a job each would be mostly overhead."""
    study_id, first_id = recording.study_id, recording.pk - recording.pk % BATCH
    key = f"uploads-{study_id}-{first_id}"
    preprocess_uploads.enqueue(
        key=key, delay=LINGER_SECONDS, postpone=False, study_id=study_id, first_id=first_id
    )


def preprocess_again(study: Study, fingerprint: str, **_: Any) -> None:
    """Results are cached by fingerprint, so other samples need a fingerprint of their own."""
    with events.locked(study):
        rows = study.recordings.filter(fingerprint=fingerprint)
        stale = list(rows)
        rows.update(state=Recording.State.PENDING)
        for recording in stale:
            preprocess_soon(recording)
        events.changed(study, {recording.speaker_id for recording in stale})
        for noise in study.noises.filter(fingerprint=fingerprint):
            samples = files.decode_original(study, noise.sha256)
            files.save_telephone(study, renewed := files.sha256(pcm := to_pcm(samples)), pcm)
            study.noises.filter(pk=noise.pk).update(fingerprint=renewed, length=len(samples))
    default_storage.delete(files.telephone_path(study, fingerprint))


def _waiting(study_id: int, first_id: int) -> QuerySet[Recording]:
    batch = Recording.objects.filter(pk__range=(first_id, first_id + BATCH - 1))
    return batch.filter(study=study_id, state=Recording.State.PENDING).order_by("pk")


def _try_singly(cause: str, study_id: int, first_id: int) -> None:
    """So that a file which crashes the decoder fails alone."""
    preprocess_upload.enqueue_many(
        {"recording_id": pk} for pk in _waiting(study_id, first_id).values_list("pk", flat=True)
    )


@task(Queue.UPLOADS, on_failure=_try_singly)
def preprocess_uploads(study_id: int, first_id: int) -> None:
    if waiting := list(_waiting(study_id, first_id)):
        _preprocess(waiting)


def _mark_unusable(cause: str, recording_id: int) -> None:
    _unready(recording_id).update(state=Recording.State.UNUSABLE, problem=cause)


@task(Queue.UPLOADS, on_failure=_mark_unusable)
def preprocess_upload(recording_id: int) -> None:
    if recordings := list(_unready(recording_id)):
        _preprocess(recordings)


def _unready(recording_id: int) -> QuerySet[Recording]:
    return Recording.objects.filter(pk=recording_id).exclude(state=Recording.State.READY)


def _preprocess(recordings: list[Recording]) -> None:
    if not (study := Study.objects.filter(pk=recordings[0].study_id).first()):
        return
    done = []
    for recording in recordings:
        try:
            found = preprocess(files.read_original(study, recording.sha256))
        except AudioError as error:
            _mark_unusable(str(error), recording.pk)
        except FileNotFoundError:
            if _unready(recording.pk).exists():  # or else it was erased meanwhile
                raise
        else:
            files.save_telephone(study, found.fingerprint, found.pcm)
            done.append((recording, measurements(found, recording.words, recording.flag_list)))
    with events.locked(study):
        speakers, unwanted = set(), []
        for recording, fields in done:
            if not _unready(recording.pk).update(**fields):
                unwanted.append(str(fields["fingerprint"]))
                continue
            speakers.add(recording.speaker_id)
            if recording.replaces_id:
                _supersede(recording)
        discard_unused(study, [], unwanted)
        if speakers:
            events.changed(study, study.speakers.filter(pk__in=speakers).values_list("pk", flat=True))


def _supersede(redo: Recording) -> None:
    """Retire the take that was redone, with any earlier redo of it and whatever that one replaced."""
    line = Recording.objects.filter(speaker=redo.speaker_id, replaces__isnull=False, pk__lt=redo.pk)
    parents: dict[Any, Any] = dict(line.values_list("pk", "replaces"))
    retired: set[Any] = {parent := redo.replaces_id}
    while parent := parents.get(parent):
        retired.add(parent)
    for later, earlier in sorted(parents.items()):
        if earlier in retired:
            retired.add(later)
    Recording.objects.filter(pk__in=retired).update(
        superseded=True, **({"collected": False} if redo.collected else {})
    )


def measurements(found: Preprocessed, words: Words, flags: Sequence[str] = ()) -> dict[str, object]:
    """The fields of a recording that preprocessing fills."""
    quality = found.quality
    measured = [flag for flag in quality.flags if flag != "several-words" or len(words) == 1]
    return {
        "state": Recording.State.READY,
        "problem": "",
        "container": found.container,
        "rate": found.rate,
        "channels": found.channels,
        "fingerprint": found.fingerprint,
        "length": found.length,
        "start": found.start,
        "end": found.end,
        "level": quality.level,
        "clipping": quality.clipping,
        "snr": quality.snr,
        "bandwidth": quality.bandwidth,
        "flags": " ".join(dict.fromkeys([*measured, *flags])),
    }
