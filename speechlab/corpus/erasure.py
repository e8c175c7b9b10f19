"""Deleting voices for good: a take, a speaker who withdraws, or a whole study."""

from collections import defaultdict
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
from speechlab.corpus.identity import TakeAudio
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


def spoken_by(speaker_ids: Collection[int]) -> Q:
    """Select these people's own takes, whatever has been merged since.

    An imported take that a curator moved to someone else was misnamed, and is not among them. A contributor's
    upload always is, since they were promised that they can take back all that they sent.
    """
    unmoved = Q(speaker=F("sitting__speaker")) | Q(speaker=F("sitting__speaker__merged_into"))
    sittings = Sitting.objects.filter(speaker__in=speaker_ids)
    return Q(sitting__in=sittings) & (unmoved | Q(sitting__speaker__contributes=True))


def recordings_of(speaker: Speaker) -> QuerySet[Recording]:
    """Return what a withdrawal erases: all that they, or those merged into them, spoke or now hold."""
    group = list(_with_merged(speaker).values_list("pk", flat=True))
    theirs = spoken_by(group) | Q(speaker__in=group)
    if speaker.merged_into_id:
        for _, moved in events.finding_moved_takes.send(Speaker, speaker=speaker):
            theirs |= Q(pk__in=moved, speaker=speaker.merged_into_id)
    return Recording.objects.filter(theirs)


def _with_merged(speaker: Speaker) -> QuerySet[Speaker]:
    return speaker.study.speakers.filter(Q(pk=speaker.pk or 0) | Q(merged_into=speaker.pk or 0))


def withdraw(speaker: Speaker) -> None:
    """Erase a speaker and anyone merged into them, with their recordings and all that was made from those.

    The speaker may be an unsaved one from `admission.identify`, whose names are then barred.
    """
    study = speaker.study
    with _erasing(study):
        speaker = study.speakers.filter(person=speaker.person).first() or speaker
        consent.keep_strictest(_with_merged(speaker))
        gone, recordings = list(_with_merged(speaker)), recordings_of(speaker)
        marks = _marks_by_person(study, recordings)
        withdrawals = [
            _line(study, Kind.WITHDRAWAL, one.person, marks.pop(one.person, set()) | record.name_marks(one))
            for one in gone or [speaker]
        ]
        moved_here = [_line(study, Kind.ERASURE, person, takes) for person, takes in marks.items()]
        record.append([*withdrawals, *moved_here])
        _erase(study, _ids(recordings), {one.pk for one in gone}, withdrawal=True)


def erase_takes(study: Study, recordings: QuerySet[Recording]) -> None:
    """Erase single recordings. A take that one of them had replaced counts again."""
    with _erasing(study):
        if marks := _marks_by_person(study, recordings):
            record.append([_line(study, Kind.ERASURE, person, takes) for person, takes in marks.items()])
            _erase(study, _ids(recordings), set())


def delete_study(study: Study, *, recorded: bool = False) -> None:
    """Erase a whole study. With `recorded`, the record has this decision already."""
    with _erasing(study):
        if not recorded:
            record.append([_line(study, Kind.DELETION, "", set())])
        _erase(study, _ids(study.recordings.all()), _ids(study.speakers.all()), withdrawal=True)
        delete_files(folders=[files.study_path(study)])
        study.delete()


def erase_recorded(study: Study, recording_ids: set[int], speaker_ids: set[int], *, withdrawal: bool) -> None:
    """Carry out lines that the record has already: erase these takes, and these speakers with their own.

    A merge or a move into those speakers may have been undone since, so what it brought goes back.
    """
    with _erasing(study):
        speaker_ids = speaker_ids & _ids(study.speakers.all())
        events.unmerging.send(Study, speaker_ids=speaker_ids)
        among_them = Q(speaker__in=speaker_ids, sitting__speaker__in=speaker_ids)
        recording_ids = recording_ids | _ids(study.recordings.filter(spoken_by(speaker_ids) | among_them))
        moved_in = study.recordings.filter(speaker__in=speaker_ids).exclude(sitting__speaker__in=speaker_ids)
        for spoke in study.speakers.filter(pk__in=moved_in.values("sitting__speaker")):
            moved_in.filter(sitting__speaker=spoke).update(speaker=spoke.merged_into_id or spoke.pk)
            events.changed(study, [spoke.merged_into_id or spoke.pk])
        _erase(study, recording_ids, speaker_ids, withdrawal=withdrawal)


def discard(study: Study, recordings: QuerySet[Recording]) -> None:
    """Delete recordings that were imported by mistake, with the imported speakers who have no others.

    This is nobody's decision about their voice, so every answer stays and the files may come again.
    """
    with _erasing(study):
        kept = study.recordings.exclude(pk__in=recordings.values("pk"))
        sittings = set(recordings.values_list("sitting", flat=True))
        emptied = study.speakers.filter(contributes=False, pk__in=recordings.values("sitting__speaker"))
        emptied = emptied.exclude(pk__in=kept.values("speaker")).exclude(
            pk__in=kept.values("sitting__speaker")
        )
        consent.keep_strictest(emptied)
        _erase(study, _ids(recordings), _ids(emptied), for_good=False)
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


def _ids(rows: QuerySet) -> set[int]:
    return set(rows.values_list("pk", flat=True))


def _line(study: Study, kind: str, person: str, marks: set[str]) -> record.Line:
    return record.Line(Decision(study_folder=study.folder, person=person, kind=kind), marks)


def _marks_by_person(study: Study, recordings: QuerySet[Recording]) -> dict[str, set[str]]:
    """Return the digests by which these takes would be known again, for each person who spoke some."""
    sources = recordings.exclude(source_sha256="").values("source_sha256")
    neighbours = study.recordings.filter(source_sha256__in=sources).exclude(pk__in=recordings.values("pk"))
    # Pieces can overlap, and a moment that another piece keeps is not erased.
    kept = set[str]().union(
        *(TakeAudio(*row).moments(study.folder) for row in neighbours.values_list(*TakeAudio._fields))
    )
    marks = defaultdict[str, set[str]](set)
    for person, client_id, *audio in recordings.values_list(
        "sitting__speaker__person", "client_id", *TakeAudio._fields
    ):
        marks[person] |= TakeAudio(*audio).marks(study.folder) - kept
        if client_id:
            marks[person].add(identity.digest(study.folder, "upload", client_id))
    return marks


def _erase(
    study: Study, ids: set[int], deleted: set[int], *, withdrawal: bool = False, for_good: bool = True
) -> None:
    """Delete the recordings with these `ids`, and the `deleted` speakers."""
    fields = ("speaker", "sitting__speaker", "sha256", "fingerprint")
    rows = [row for chunk in Recording.objects.in_chunks(ids) for row in chunk.values_list(*fields)]
    speakers, first_speakers, digests, fingerprints = ({row[i] for row in rows} for i in range(len(fields)))
    affected = deleted | speakers | first_speakers
    partners = _ids(study.speakers.filter(Q(merged__in=deleted) | Q(merged_into__in=deleted))) - deleted
    events.erasing.send(
        Study,
        study=study,
        speaker_ids=affected,
        recording_ids=ids,
        withdrawn_ids=deleted,
        for_good=for_good,
    )
    redos.close_gaps(first_speakers - deleted, ids)
    for chunk in Recording.objects.in_chunks(ids):
        lost = ReleaseItem.objects.filter(recording__in=chunk)
        for release, count in lost.values_list("release").annotate(Count("pk")):
            Release.objects.filter(pk=release).update(erased=F("erased") + count)
        chunk.delete()
    heirs = _hand_over(Recording.objects.filter(sitting__speaker__in=deleted))
    # What a release credits to them because of a merge or a move, since undone, is someone else's voice.
    filed_under = Recording.objects.filter(pk=OuterRef("recording")).values("speaker")
    ReleaseItem.objects.filter(speaker__in=deleted).update(speaker=Subquery(filed_under))
    Speaker.objects.filter(pk__in=deleted).delete()
    consent.project(study, partners)
    discard_unused(study, digests, fingerprints)
    events.changed(study, (affected | heirs) - deleted)
    _after_commit(
        remove_traces, key=f"traces-{study.pk}-{withdrawal}", study_id=study.pk, withdrawal=withdrawal
    )


def _hand_over(misnamed: QuerySet[Recording]) -> set[int]:
    """Put takes in sittings of the speakers to whom they were moved, and return the ids of those speakers.

    Their paths go, since they are likely to hold the name of the person who is being erased.
    """
    consent.hold(misnamed, leaving="sitting__speaker")
    places = set(misnamed.values_list("speaker", "sitting__name"))
    for speaker_id, name in places:
        place = {"speaker_id": speaker_id, "name": name}
        sitting = Sitting.objects.filter(**place).first() or Sitting.objects.create(**place)
        misnamed.filter(speaker=speaker_id, sitting__name=name).update(sitting=sitting, source_path="")
    return {speaker_id for speaker_id, _ in places}
