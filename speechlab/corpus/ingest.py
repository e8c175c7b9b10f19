"""How recordings enter a study: one at a time from a contributor, or in batches from an import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from recognizer.audio.limits import MAX_BYTES
from recognizer.audio.preprocess import Preprocessed
from recognizer.errors import AudioError, RecognizerError
from recognizer.quantities import Seconds, Words
from speechlab.common.prepared import insert, insert_many, prepared
from speechlab.corpus import admission, events, files
from speechlab.corpus.erasure import discard_unused
from speechlab.corpus.identity import TakeAudio
from speechlab.corpus.models import Import, Recording, Sitting, Speaker, Study
from speechlab.corpus.preprocessing import measurements, preprocess_soon

_Row = dict[str, Any]
"""The fields of a recording that is not stored yet. Model instances are too slow for an import."""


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
    prompt: str = "",
    prompted_by: Sequence[str] = (),
) -> tuple[Recording, bool]:
    """Store an upload durably and queue its preprocessing. Returns the recording and whether it is new.

    Sending a `client_id` again returns the first recording. `take` defaults to the next free number.
    A redo supersedes `replaces` once it proves usable; if recognition prompted it, the earlier take stays
    in the dataset as collected. `flags` are faults that the recorder saw, kept beside those measured.
    `prompt` is what the speaker was asked to say, and `prompted_by` how: by text, picture or speech.

    Raises `admission.Erased` or `admission.TermsChanged` if the take may not be stored.
    """
    if not 0 < len(data) <= MAX_BYTES:
        raise AudioError(f"the file has {len(data):,} bytes; it must have from 1 to {MAX_BYTES:,}")
    study, digest, transcript = sitting.speaker.study, files.sha256(data), " ".join(words)
    files.save_originals(study, {digest: data})
    try:
        with transaction.atomic():
            # Only the speaker is locked, so that a class's uploads do not queue behind one another.
            if not (locked := _lock_speaker(sitting.speaker_id)):
                raise Speaker.DoesNotExist
            speaker_id = locked[0] or sitting.speaker_id
            if client_id and _with_client_id(client_id):
                known = _already_received(sitting, client_id)
                discard_unused(study, {digest} - {known.sha256}, [])
                return known, False
            (present,) = _study_now(study.pk)
            admission.check_upload(present, sitting.speaker, client_id, digest)
            files.save_again_if_swept(study, {digest: data}, present.erasures)
            if take is None:
                take = replaces.take if replaces else max(_takes(speaker_id, transcript), default=-1) + 1
            recording = Recording(
                study=study,
                speaker_id=speaker_id,
                sitting=sitting,
                transcript=transcript,
                original_transcript=transcript,
                take=take,
                prompt=prompt,
                prompted_by=" ".join(prompted_by),
                client_id=client_id,
                sha256=digest,
                size=len(data),
                flags=" ".join(flags),
                replaces=replaces,
                collected=not replaces or (replaces.collected and not prompted_by_recognition),
            )
            preprocess_soon(insert(recording))
    except (Speaker.DoesNotExist, RecognizerError) as refusal:
        discard_unused(study, [digest], [])
        if isinstance(refusal, RecognizerError):
            raise
        raise Sitting.DoesNotExist("The speaker withdrew while this take was on its way.") from None
    return recording, True


def _already_received(sitting: Sitting, client_id: UUID) -> Recording:
    if known := Recording.objects.filter(client_id=client_id, sitting__speaker=sitting.speaker_id).first():
        return known
    raise AudioError(f"the id {client_id} is already in use")


@prepared
def _lock_speaker(pk: int) -> QuerySet[Speaker, Any]:
    """Lock the speaker's row, and select whom they are merged into."""
    return Speaker.objects.select_for_update(no_key=True).filter(pk=pk).values_list("merged_into", flat=True)


@prepared
def _with_client_id(client_id: UUID) -> QuerySet[Recording, int]:
    return Recording.objects.filter(client_id=client_id).values_list("pk", flat=True)


@prepared
def _study_now(pk: int) -> QuerySet[Study]:
    return Study.objects.only("folder", "consent_text", "licence", "erasures").filter(pk=pk)


@prepared
def _takes(speaker_id: int, transcript: str) -> QuerySet[Recording, int]:
    return Recording.objects.filter(speaker=speaker_id, transcript=transcript).values_list("take", flat=True)


@dataclass(frozen=True)
class Incoming:
    """An imported file that has been through `preprocess`."""

    data: bytes
    found: Preprocessed
    sitting: Sitting
    words: Words
    take: int
    path: str
    source_sha256: str = ""
    source_start: Seconds = 0
    """These two place a piece in the long recording that it was cut from."""
    split: str = ""


def add_batch(study: Study, batch: Sequence[Incoming], imported_with: Import | None = None) -> list[bool]:
    """Store imported files in one transaction, and return whether each was stored.

    A file is not if the study has it already or has erased it, or if its speaker has gone meanwhile.
    """
    rows = list(map(_row, batch))
    originals = {row["sha256"]: item.data for row, item in zip(rows, batch, strict=True)}
    study.refresh_from_db(fields=["erasures"])
    new: dict[str, _Row] = {}
    try:
        files.save_originals(study, originals)
        for item in batch:
            files.save_telephone(study, item.found.fingerprint, item.found.pcm)
        new = _insert(study, imported_with, rows, originals)
    finally:
        if (left := [row for row in rows if row["sha256"] not in new]) and not connection.needs_rollback:
            discard_unused(study, [row["sha256"] for row in left], [row["fingerprint"] for row in left])
    return [new.get(row["sha256"]) is row for row in rows]


def _row(item: Incoming) -> _Row:
    return {
        "sitting_id": item.sitting.pk,
        "transcript": " ".join(item.words),
        "original_transcript": " ".join(item.words),
        "take": item.take,
        "source_path": item.path,
        "source_sha256": item.source_sha256,
        "source_start": item.source_start,
        "split": item.split,
        "sha256": files.sha256(item.data),
        "size": len(item.data),
        **measurements(item.found, item.words),
    }


def _insert(
    study: Study, imported_with: Import | None, rows: list[_Row], originals: dict[str, bytes]
) -> dict[str, _Row]:
    """Add the rows that may be stored, and return them by their checksums."""
    with events.locked(study):
        sittings = Sitting.objects.filter(pk__in={row["sitting_id"] for row in rows})
        filed_under = dict(sittings.values_list("pk", Coalesce("speaker__merged_into", "speaker")))
        audio = (TakeAudio(*(row[field] for field in TakeAudio._fields)) for row in rows)
        barred = {take.sha256 for take in admission.erased_audio(study, audio)}
        barred.update(study.recordings.filter(sha256__in=originals).values_list("sha256", flat=True))
        new: dict[str, _Row] = {}
        for row in rows:
            if row["sitting_id"] in filed_under and row["sha256"] not in barred:
                row["speaker_id"] = filed_under[row["sitting_id"]]
                new.setdefault(row["sha256"], row)
        if new:
            erasures = events.erasure_count(study)
            files.save_again_if_swept(study, {digest: originals[digest] for digest in new}, erasures)
            insert_many(Recording(study=study, imported_with=imported_with), list(new.values()))
            events.changed(study, {row["speaker_id"] for row in new.values()})
        return new
