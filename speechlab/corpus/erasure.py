"""Deleting voices for good: a take, a speaker who withdraws, or a whole study."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery

from speechlab.corpus import consent, events, files, identity, record
from speechlab.corpus.models import (
    IDS_PER_QUERY,
    Decision,
    Erasure,
    Recording,
    Release,
    ReleaseItem,
    Sitting,
    Speaker,
    Study,
)
from speechlab.jobs.execution import execute
from speechlab.jobs.models import Queue
from speechlab.jobs.queueing import task

Kind = Decision.Kind


def withdraw(speaker: Speaker) -> None:
    """Erase a speaker and anyone merged into them, with all that they spoke or that is filed under them."""
    study = speaker.study
    with _erasing(study):
        gone = list(study.speakers.filter(Q(pk=speaker.pk) | Q(merged_into=speaker)))
        recordings = study.recordings.filter(Q(speaker__in=gone) | Q(sitting__speaker__in=gone))
        marks = _marks_by_person(study, recordings)
        withdrawals = [
            _entry(study, Kind.WITHDRAWAL, one.person, marks.pop(one.person, set()) | record.name_marks(one))
            for one in gone
        ]
        moved_here = [_entry(study, Kind.ERASURE, person, takes) for person, takes in marks.items()]
        record.append([*withdrawals, *moved_here])
        Erasure.objects.create(study_folder=study.folder, pseudonym=speaker.pseudonym)
        _erase(study, recordings, {one.pk for one in gone})


def erase_takes(study: Study, recordings: QuerySet[Recording]) -> None:
    """Erase single recordings. A take that one of them had replaced stays superseded."""
    with _erasing(study):
        marks = _marks_by_person(study, recordings)
        record.append([_entry(study, Kind.ERASURE, person, takes) for person, takes in marks.items()])
        Erasure.objects.create(study_folder=study.folder, pseudonym="-", sha256="-")
        _erase(study, recordings, set())


def delete_study(study: Study) -> None:
    with _erasing(study):
        record.append([_entry(study, Kind.DELETION, "", set())])
        Erasure.objects.create(study_folder=study.folder)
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
    job = remove.enqueue(paths=list(paths), folders=list(folders))
    transaction.on_commit(partial(execute, job.pk))


@task(Queue.UPLOADS)
def remove(paths: list[str], folders: list[str]) -> None:
    for path in paths:
        default_storage.delete(path)
    for folder in folders:
        files.delete_folder(folder)


def discard_unused(study: Study, digests: Collection[str], fingerprints: Collection[str]) -> None:
    """Delete these originals and this telephone audio, unless something in the study still uses them."""
    paths = []
    for field, values, path_of in (
        ("sha256", list(digests), files.original_path),
        ("fingerprint", list(filter(None, fingerprints)), files.telephone_path),
    ):
        if not values:
            continue
        narrowed = {f"{field}__in": values} if len(values) <= IDS_PER_QUERY else {}
        owners = (study.recordings, study.noises)
        used = {value for rows in owners for value in rows.filter(**narrowed).values_list(field, flat=True)}
        paths += [path_of(study, value) for value in set(values) - used]
    if paths:
        delete_files(paths)


@contextmanager
def _erasing(study: Study) -> Iterator[None]:
    with events.locked(study):
        events.hold_uploads(study)
        yield


def _entry(study: Study, kind: str, person: str, marks: set[str]) -> record.Entry:
    return record.Entry(Decision(study_folder=study.folder, person=person, kind=kind), marks)


def _marks_by_person(study: Study, recordings: QuerySet[Recording]) -> dict[str, set[str]]:
    """Return the digests by which these takes would be known again, for each person who spoke them."""
    marks, digest = defaultdict(set), partial(identity.digest, study.folder)
    rows = recordings.values_list("sitting__speaker__pseudonym", "sha256", "fingerprint", "client_id")
    for pseudonym, sha256, fingerprint, client_id in rows:
        own = marks[digest("person", pseudonym)]
        own.update(digest("audio", checksum) for checksum in (sha256, fingerprint) if checksum)
        if client_id:
            own.add(digest("upload", client_id))
    return marks


def _erase(
    study: Study, recordings: QuerySet[Recording], withdrawn: set[int], *, for_good: bool = True
) -> None:
    rows = list(recordings.values_list("pk", "speaker", "sitting__speaker", "sha256", "fingerprint"))
    ids, speakers, first_speakers, digests, fingerprints = ({row[i] for row in rows} for i in range(5))
    affected = withdrawn | speakers | first_speakers
    partners = study.speakers.filter(Q(merged__in=withdrawn) | Q(merged_into__in=withdrawn))
    formerly_merged = set(partners.values_list("pk", flat=True)) - withdrawn
    Study.objects.filter(pk=study.pk).update(erasures=F("erasures") + 1)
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
    recordings.delete()
    # What a release credits to them because of a merge or a move, since undone, is someone else's voice.
    filed_under = Recording.objects.filter(pk=OuterRef("recording")).values("speaker")
    ReleaseItem.objects.filter(speaker__in=withdrawn).update(speaker=Subquery(filed_under))
    Speaker.objects.filter(pk__in=withdrawn).delete()
    consent.project(study, formerly_merged)
    discard_unused(study, digests, fingerprints)
    events.changed(study, affected - withdrawn)
