"""How recordings enter a study: one at a time from a contributor, or in batches from an import."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from recognizer.audio.limits import MAX_BYTES
from recognizer.audio.preprocess import Preprocessed, preprocess
from recognizer.errors import AudioError
from recognizer.quantities import Words
from speechlab.corpus import events, files
from speechlab.corpus.erasure import discard_unused
from speechlab.corpus.models import Recording, Sitting, Study
from speechlab.jobs.models import Queue
from speechlab.jobs.queueing import task


def receive(
    sitting: Sitting,
    data: bytes,
    words: Words,
    *,
    client_id: UUID | None = None,
    take: int | None = None,
    replaces: Recording | None = None,
    prompted_by_recognition: bool = False,
    flags: Sequence[str] = (),
) -> tuple[Recording, bool]:
    """Store an upload durably and queue its preprocessing. Returns the recording and whether it is new.

    Sending a `client_id` again returns the first recording. `take` defaults to the next free number.
    A redo supersedes `replaces` once it proves usable; if recognition prompted it, the earlier take stays
    in the dataset as collected. `flags` are faults that the recorder saw, kept beside those measured.
    """
    if not 0 < len(data) <= MAX_BYTES:
        raise AudioError(f"the file has {len(data):,} bytes; it must have from 1 to {MAX_BYTES:,}")
    if client_id and (known := _already_received(sitting, client_id)):
        return known, False
    study, digest, transcript = sitting.speaker.study, files.sha256(data), " ".join(words)
    files.save_originals(study, {digest: data})
    try:
        with transaction.atomic():
            events.lock(study)
            if client_id and (known := _already_received(sitting, client_id)):
                return known, False
            speaker = Sitting.objects.select_related("speaker").get(pk=sitting.pk).speaker
            while speaker.merged_into:
                speaker = speaker.merged_into
            if take is None:
                last = speaker.recordings.filter(transcript=transcript).aggregate(last=Max("take"))["last"]
                take = replaces.take if replaces else 0 if last is None else last + 1
            recording = Recording.objects.create(
                study=study,
                speaker=speaker,
                sitting=sitting,
                transcript=transcript,
                original_transcript=transcript,
                take=take,
                client_id=client_id,
                sha256=digest,
                size=len(data),
                flags=" ".join(flags),
                replaces=replaces,
                collected=not replaces or (replaces.collected and not prompted_by_recognition),
            )
            preprocess_upload.enqueue(recording_id=recording.pk)
    except Sitting.DoesNotExist:  # the speaker withdrew while this was on its way
        discard_unused(study, [digest], [])
        raise
    return recording, True


def _already_received(sitting: Sitting, client_id: UUID) -> Recording | None:
    known = Recording.objects.filter(client_id=client_id).select_related("sitting").first()
    if known and known.sitting.speaker_id != sitting.speaker_id:
        raise AudioError(f"the id {client_id} is already in use")
    return known


def _mark_unusable(cause: str, recording_id: int) -> None:
    waiting = Recording.objects.filter(pk=recording_id).exclude(state=Recording.State.READY)
    waiting.update(state=Recording.State.UNUSABLE, problem=cause)


@task(Queue.UPLOADS, on_failure=_mark_unusable)
def preprocess_upload(recording_id: int) -> None:
    waiting = Recording.objects.filter(pk=recording_id).exclude(state=Recording.State.READY)
    if not (recording := waiting.select_related("study").first()):
        return
    study = recording.study
    try:
        found = preprocess(files.read_original(study, recording.sha256))
    except AudioError as error:
        _mark_unusable(str(error), recording_id)
        return
    files.save_telephone(study, found.fingerprint, found.samples)
    with transaction.atomic():
        events.lock(study)
        if not waiting.update(**measurements(found, recording.words, recording.flag_list)):
            discard_unused(study, [], [found.fingerprint])
            return
        if recording.replaces_id:
            _supersede(recording)
        events.changed(study, [recording.speaker_id])


def _supersede(redo: Recording) -> None:
    """Retire the take that was redone, with any earlier redo of it and whatever that one replaced."""
    line = Recording.objects.filter(speaker=redo.speaker_id, replaces__isnull=False, pk__lt=redo.pk)
    parents = dict(line.values_list("pk", "replaces"))
    retired = {parent := redo.replaces_id}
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
        "length": len(found.samples),
        "start": found.start,
        "end": found.end,
        "level": quality.level,
        "clipping": quality.clipping,
        "snr": quality.snr,
        "bandwidth": quality.bandwidth,
        "flags": " ".join(dict.fromkeys([*measured, *flags])),
    }


@dataclass(frozen=True)
class Incoming:
    """An imported file that has been through `preprocess`."""

    data: bytes
    found: Preprocessed
    sitting: Sitting
    words: Words
    take: int
    path: str
    crop: tuple[int, int] | None = None


def add_batch(study: Study, batch: Sequence[Incoming]) -> list[Recording | None]:
    """Store imported files in one transaction. None stands for one whose bytes the study already has."""
    digests = [files.sha256(item.data) for item in batch]
    files.save_originals(study, {digest: item.data for digest, item in zip(digests, batch, strict=True)})
    for item in batch:
        files.save_telephone(study, item.found.fingerprint, item.found.samples)
    rows = [
        Recording(
            study_id=study.pk,
            speaker_id=item.sitting.speaker.merged_into_id or item.sitting.speaker_id,
            sitting_id=item.sitting.pk,
            transcript=" ".join(item.words),
            original_transcript=" ".join(item.words),
            take=item.take,
            source_path=item.path,
            sha256=digest,
            size=len(item.data),
            crop_start=item.crop and item.crop[0],
            crop_end=item.crop and item.crop[1],
            **measurements(item.found, item.words),
        )
        for digest, item in zip(digests, batch, strict=True)
    ]
    with transaction.atomic():
        events.lock(study)
        known = set(study.recordings.filter(sha256__in=digests).values_list("sha256", flat=True))
        new = {row.sha256: row for row in reversed(rows) if row.sha256 not in known}
        added = [row if new.get(row.sha256) is row else None for row in rows]
        if Recording.objects.bulk_create(filter(None, added)):
            events.changed(study, {row.speaker_id for row in new.values()})
    return added
