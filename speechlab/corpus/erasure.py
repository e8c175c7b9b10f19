"""Deleting voices for good: a take, a speaker who withdraws, or a whole study."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery

from speechlab.corpus import (
    consent,
    events,
    files,
    identity,
    inventory,
    partial_files,
    record,
    redos,
    scrubbing,
)
from speechlab.corpus.models import (
    IDS_PER_QUERY,
    Decision,
    Recording,
    Release,
    ReleaseItem,
    Sitting,
    Speaker,
    Study,
)
from speechlab.jobs.models import Job, Queue
from speechlab.jobs.queueing import Task, task
from speechlab.jobs.workers import finish_job

Kind = Decision.Kind

DELETED_PER_LOCK = 100


def recordings_of(speaker: Speaker) -> QuerySet[Recording]:
    """Return what a withdrawal erases: all that they, or those merged into them, spoke or now hold."""
    group = [speaker, *speaker.merged.all()]
    sittings = Sitting.objects.filter(speaker__in=group)
    return Recording.objects.filter(Q(speaker__in=group) | Q(sitting__in=sittings))


def withdraw(speaker: Speaker) -> None:
    """Erase a speaker and anyone merged into them, with their recordings and all that was made from those."""
    study = speaker.study
    with _erasing(study):
        gone = list(study.speakers.filter(Q(pk=speaker.pk) | Q(merged_into=speaker)))
        recordings = recordings_of(speaker)
        marks = _marks_by_person(study, recordings)
        withdrawals = [
            _entry(study, Kind.WITHDRAWAL, one.person, marks.pop(one.person, set()) | record.name_marks(one))
            for one in gone
        ]
        moved_here = [_entry(study, Kind.ERASURE, person, takes) for person, takes in marks.items()]
        record.append([*withdrawals, *moved_here])
        _erase(study, recordings, {one.pk for one in gone})


def erase_takes(study: Study, recordings: QuerySet[Recording]) -> None:
    """Erase single recordings. A take that one of them had replaced counts again."""
    with _erasing(study):
        marks = _marks_by_person(study, recordings)
        record.append([_entry(study, Kind.ERASURE, person, takes) for person, takes in marks.items()])
        _erase(study, recordings, set())


def delete_study(study: Study) -> None:
    with _erasing(study):
        record.append([_entry(study, Kind.DELETION, "", set())])
        _erase(study, study.recordings.all(), set(study.speakers.values_list("pk", flat=True)))
        delete_files(folders=[files.study_path(study)])
        study.delete()


def discard(study: Study, recordings: QuerySet[Recording]) -> None:
    """Delete recordings that were imported by mistake, with the imported speakers who have no others.

    This is nobody's decision about their voice, so the record does not change and the files may come again.
    """
    with _erasing(study):
        kept = study.recordings.exclude(pk__in=recordings.values("pk"))
        sittings = set(recordings.values_list("sitting", flat=True))
        emptied = study.speakers.filter(contributes=False, pk__in=recordings.values("sitting__speaker"))
        emptied = emptied.exclude(pk__in=kept.values("speaker")).exclude(
            pk__in=kept.values("sitting__speaker")
        )
        _erase(study, recordings, set(emptied.values_list("pk", flat=True)), for_good=False)
        unused = Sitting.objects.filter(speaker__study=study, recordings=None)
        for pk in sittings.intersection(unused.values_list("pk", flat=True)):
            Sitting.objects.filter(pk=pk).delete()


def delete_files(paths: Iterable[str] = (), *, folders: Iterable[str] = ()) -> None:
    """Delete stored files as soon as this transaction commits. A job sees to it if this process dies."""
    _after_commit(remove, paths=list(paths), folders=list(folders))


def _after_commit(work: Task, **arguments: Any) -> None:
    """Queue a deletion and see it done before the caller goes on to say that it is."""
    transaction.on_commit(partial(finish_job, work.enqueue(**arguments)), robust=True)


def unfinished() -> QuerySet[Job]:
    """Return the deletions that an outage has held up."""
    return Job.objects.filter(task__startswith=__name__, state__in=Job.UNFINISHED).exclude(error="")


@task(Queue.UPLOADS, persistent=True)
def remove(paths: list[str], folders: list[str]) -> None:
    for path in paths:
        default_storage.delete(path)
    for folder in folders:
        files.delete_folder(folder)


def discard_unused(study: Study, digests: Collection[str], fingerprints: Collection[str]) -> None:
    """Delete these originals and this telephone audio, unless something in the study still uses them."""
    paths = [files.original_path(study, digest) for digest in digests]
    paths += [files.telephone_path(study, fingerprint) for fingerprint in fingerprints if fingerprint]
    if paths := _unused(study, paths):
        _after_commit(remove_unused, study_id=study.pk, paths=paths)


@task(Queue.UPLOADS, persistent=True)
def remove_unused(study_id: int, paths: list[str]) -> None:
    """Delete audio that no row uses, although the same bytes may be arriving again at this moment.

    An upload that has saved its file and not yet added its row sees the study's count move, and saves again.
    """
    if not (study := Study.objects.filter(pk=study_id).first()):
        remove(paths=paths, folders=[])
        return
    _count_erasure(study)  # committed apart, so that it stands even if a deletion below fails half-way
    for first in range(0, len(paths), DELETED_PER_LOCK):
        with _erasing(study):
            remove(paths=_unused(study, paths[first : first + DELETED_PER_LOCK]), folders=[])


def _unused(study: Study, paths: Collection[str]) -> list[str]:
    used: set[str] = set()
    for field, path_of in (("sha256", files.original_path), ("fingerprint", files.telephone_path)):
        values = [name for path in paths if path == path_of(study, name := path.rpartition("/")[2])]
        narrowed = {f"{field}__in": values} if len(values) <= IDS_PER_QUERY else {}
        for rows in (study.recordings, study.noises):
            used.update(
                path_of(study, value) for value in rows.filter(**narrowed).values_list(field, flat=True)
            )
    return sorted(set(paths) - used)


@task(Queue.UPLOADS, persistent=True)
def remove_traces(study_id: int, withdrawal: bool) -> None:
    """Remove what killed processes left behind, and what SQLite's files keep of deleted rows.

    Nobody can tell whose voice a file without a row holds, so a `withdrawal` removes all such files.
    """
    partial_files.remove_abandoned()
    if withdrawal:
        for study in Study.objects.filter(pk=study_id):
            _remove_orphans(study)
        scrubbing.rebuild_database()
    _after_commit(empty_database_log)


def _remove_orphans(study: Study) -> None:
    stored = list(files.walk(files.study_path(study)))
    for folder, checksums, expendable in inventory.listings(study):
        root = files.study_path(study, folder, "")
        orphans = [path for path in stored if path.startswith(root) and path not in checksums]
        if orphans and folder in (files.ORIGINALS, files.TELEPHONE):
            remove_unused(study_id=study.pk, paths=orphans)
        elif expendable:
            remove(paths=orphans, folders=[])


@task(Queue.UPLOADS, persistent=True)
def empty_database_log() -> None:
    """This is a job of its own because it may have to outwait a backup, and is cheap to repeat."""
    scrubbing.empty_write_ahead_log()


def _count_erasure(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(erasures=F("erasures") + 1)


@contextmanager
def _erasing(study: Study) -> Iterator[None]:
    with events.locked(study):
        events.hold_uploads(study)
        _count_erasure(study)
        yield


def _entry(study: Study, kind: str, person: str, marks: set[str]) -> record.Entry:
    return record.Entry(Decision(study_folder=study.folder, person=person, kind=kind), marks)


def _marks_by_person(study: Study, recordings: QuerySet[Recording]) -> dict[str, set[str]]:
    """Return the digests by which these takes and their speakers would be known again, for each speaker."""
    digest = partial(identity.digest, study.folder)
    spoke = study.speakers.filter(pk__in=recordings.values("sitting__speaker")).in_bulk()
    marks = {pk: record.name_marks(speaker) for pk, speaker in spoke.items()}
    rows = recordings.values_list("sitting__speaker", "sha256", "fingerprint", "client_id")
    for pk, sha256, fingerprint, client_id in rows:
        marks[pk].update(digest("audio", checksum) for checksum in (sha256, fingerprint) if checksum)
        if client_id:
            marks[pk].add(digest("upload", client_id))
    return {spoke[pk].person: found for pk, found in marks.items()}


def _erase(
    study: Study, recordings: QuerySet[Recording], withdrawn: set[int], *, for_good: bool = True
) -> None:
    rows: list[Any] = list(
        recordings.values_list("pk", "speaker", "sitting__speaker", "sha256", "fingerprint")
    )
    ids, speakers, first_speakers, digests, fingerprints = ({row[i] for row in rows} for i in range(5))
    affected = withdrawn | speakers | first_speakers
    partners = study.speakers.filter(Q(merged__in=withdrawn) | Q(merged_into__in=withdrawn))
    formerly_merged = set(partners.values_list("pk", flat=True)) - withdrawn
    events.erasing.send(
        Study,
        study=study,
        speaker_ids=affected,
        recording_ids=ids,
        withdrawn_ids=withdrawn,
        for_good=for_good,
    )
    lost = ReleaseItem.objects.filter(recording__in=recordings)
    for release, count in lost.values_list("release").annotate(Count("pk")):
        Release.objects.filter(pk=release).update(erased=F("erased") + count)
    redos.close_gaps(first_speakers - withdrawn, ids)
    for chunk in Recording.objects.in_chunks(ids):
        chunk.delete()
    # What a release credits to them because of a merge or a move, since undone, is someone else's voice.
    filed_under = Recording.objects.filter(pk=OuterRef("recording")).values("speaker")
    ReleaseItem.objects.filter(speaker__in=withdrawn).update(speaker=Subquery(filed_under))
    Speaker.objects.filter(pk__in=withdrawn).delete()
    consent.project(study, formerly_merged)
    discard_unused(study, digests, fingerprints)
    events.changed(study, affected - withdrawn)
    withdrawal = for_good and bool(withdrawn)
    _after_commit(
        remove_traces, key=f"traces-{study.pk}-{withdrawal}", study_id=study.pk, withdrawal=withdrawal
    )
