"""Fixes which recordings a run uses, with their labels and crops."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.db.models import QuerySet

from recognizer.data.speakers import Speaker, by_speaker
from recognizer.data.splits import completed_splits
from recognizer.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS, TestSplit
from speechlab.corpus import events, publication, source
from speechlab.corpus.exporting.releases import IMPORTED_SPLIT
from speechlab.corpus.models import Study
from speechlab.experiments.models import Run, Snapshot


def _within(run: Run, rows: QuerySet) -> QuerySet:
    rows = publication.analysable(rows)
    return rows.filter(speaker__in=run.speaker_ids) if run.speaker_ids else rows


def chosen_rows(run: Run) -> QuerySet:
    """The recordings, or release items, that the run would freeze now. It need not have been saved."""
    return _within(run, run.release.items.all() if run.release else run.study.recordings.accepted())


def chosen_recordings(run: Run) -> list[source.Plain]:
    return _by_split(run, (source.as_released if run.release else source.as_curated)(chosen_rows(run)))


def _by_split(run: Run, recordings: list[source.Plain]) -> list[source.Plain]:
    """Give the recordings their splits if the run needs them, and keep only its own split if it has one.

    Other runs go without, so that a release shares its features and results with the dataset as it is now.
    """
    if not run.split and not isinstance(
        PROTOCOLS.parse(run.settings.protocol or DEFAULT_PROTOCOL), TestSplit
    ):
        return recordings
    if run.release:
        stated = dict(run.release.items.values_list("recording", "split"))
    else:
        stated = dict(run.study.recordings.exclude(split="").values_list("pk", IMPORTED_SPLIT))
    splits = completed_splits([(r.speaker, stated.get(int(r.id), "")) for r in recordings])
    return [
        replace(r, split=own) for r, own in zip(recordings, splits, strict=True) if run.split in ("", own)
    ]


def freeze(run: Run, submit: Callable[[Run], None]) -> None:
    """If curation has made the dataset differ from what was collected, submit a second run on the latter."""
    study = run.study
    while True:
        erasures = events.erasure_count(study)
        revision = Study.objects.values_list("revision", flat=True).get(pk=study.pk)
        curated = by_speaker(chosen_recordings(run))
        collected = collected_speakers(run) or curated
        differs = [s.digest for s in curated] != [s.digest for s in collected]
        with events.locked(study):
            if events.erasure_count(study) != erasures:
                continue
            used = sum(len(speaker.recordings) for speaker in curated)
            excluded = excluded_from(collected, curated)
            unfrozen = Run.objects.filter(pk=run.pk, revision=None)
            if not unfrozen.update(revision=revision, recordings=used, excluded=excluded):
                return
            run.snapshots.set(snapshots_of(study, curated))
            if not differs:
                return
            size = sum(len(speaker.recordings) for speaker in collected)
            uncurated = Run.objects.create(
                study=study,
                uncurated_of=run,
                settings_json=run.settings_json,
                versions=run.versions,
                revision=revision,
                recordings=size,
            )
            uncurated.snapshots.set(snapshots_of(study, collected))
            submit(uncurated)
            return


def excluded_from(collected: Sequence[Speaker], curated: Sequence[Speaker]) -> int:
    """Count the collected recordings that curation has left out."""
    used = {recording.id for speaker in curated for recording in speaker.recordings}
    return sum(recording.id not in used for speaker in collected for recording in speaker.recordings)


def collected_speakers(run: Run) -> list[Speaker]:
    rows = _within(run, run.study.recordings.collected())
    if run.release:
        rows = rows.filter(created__lte=run.release.created)
    return by_speaker(_by_split(run, source.as_collected(rows)))


def snapshots_of(study: Study, speakers: Sequence[Speaker]) -> list[int]:
    known = dict(Snapshot.objects.filter(speaker__study=study).values_list("digest", "pk"))
    ids = dict(study.speakers.values_list("name", "pk"))
    new = Snapshot.objects.bulk_create(
        Snapshot(
            speaker_id=ids[speaker.name],
            name=speaker.name,
            digest=speaker.digest,
            size=len(speaker.recordings),
            rows=[Snapshot.row(recording) for recording in speaker.recordings],
        )
        for speaker in speakers
        if speaker.digest not in known
    )
    known |= {snapshot.digest: snapshot.pk for snapshot in new}
    return [known[speaker.digest] for speaker in speakers]


def frozen_recordings(run: Run, speaker_ids: Sequence[int] = ()) -> list[source.Plain]:
    """Return the run's recordings, or only those of some speakers."""
    snapshots = run.snapshots.filter(speaker__in=speaker_ids) if speaker_ids else run.snapshots.all()
    return [recording for snapshot in snapshots.iterator(50) for recording in snapshot.read()]
