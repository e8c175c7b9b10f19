"""Makes a dataset of a study or a release, within the consent given and under pseudonyms."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from recognizer.corpora.writers.dataset import ChosenRecording, Dataset
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.splits import assign_splits
from recognizer.errors import CorpusError
from speechlab.corpus import events, publication
from speechlab.corpus.exporting.audio import AudioFormat
from speechlab.corpus.exporting.provenance import provenance
from speechlab.corpus.exporting.releases import IMPORTED_SPLIT, REVIEWED
from speechlab.corpus.identifiers import fsdd_takes, recording_id
from speechlab.corpus.models import Release, Speaker, Study

LOCAL_URL = "http://localhost:8000"


@dataclass(frozen=True)
class ExportOptions:
    release: Release | None = None
    audio: AudioFormat = field(default_factory=AudioFormat)
    accepted_only: bool = False
    """Leave out the recordings that no curator has reviewed."""
    url: str = ""
    """Where the dataset is published. It defaults to the study's own page."""
    creator: str = ""


def exportable(study: Study, release: Release | None = None) -> tuple[QuerySet, int]:
    """Return the recordings, or release items, that may leave today, and how many more lack consent."""
    rows: QuerySet = release.items.all() if release else study.recordings.accepted()
    return publication.publishable(rows), publication.withheld(rows).count()


def dataset(study: Study, options: ExportOptions) -> Dataset:
    release = options.release
    rows, withheld = exportable(study, release)
    found = _described(rows, release)
    if not found:
        raise CorpusError(
            f"None of the {withheld:,} recordings has its speaker's consent to release "
            "under the study's present terms."
            if withheld
            else "There are no recordings to export."
        )
    sittings = _numbered({row["sitting_name"] for row in found})
    if options.accepted_only and not (found := [row for row in found if row["reviewed"]]):
        raise CorpusError("No curator has accepted any of the recordings that may be exported.")
    speakers = {speaker.pk: (speaker, _details(speaker)) for speaker in study.speakers.all()}
    placed = [(speakers[row["speaker"]][0].pseudonym, row["own_split"]) for row in found]
    splits = [split for _, split in placed] if release else assign_splits(placed, dict(placed))
    takes, clips = fsdd_takes(study, release), []
    for row, split in zip(found, splits, strict=True):
        speaker, details = speakers[row["speaker"]]
        crop = (row["crop_start"], row["crop_end"]) if row["crop_end"] else None
        clip = ChosenRecording(
            recording_id(study, row["key"], row["digest"], speaker.pseudonym),
            speaker.pseudonym,
            row["transcript"],
            row["take"],
            takes.get(row["key"], row["take"]),
            partial(options.audio.load, study, row["digest"], row["content"], crop),
            sittings[row["sitting_name"]],
            details,
            reviewed=row["reviewed"],
            speaker_known=speaker.name != UNKNOWN_SPEAKER,
            split=split,
        )
        clips.append(clip)
    upsampled = (
        0 if options.audio.original else sum(row["own_rate"] < (options.audio.rate or 0) for row in found)
    )
    reviewed = Q(reviewed=True) if release else REVIEWED
    answers: list[Any] = events.listing_baselines.send(Release, release=release) if release else []
    return Dataset(
        study.title,
        clips,
        study.vocabulary.words,
        timezone.localdate(release.created if release else None, timezone.get_default_timezone()),
        f"{options.audio} Recordings made at a lower rate: {upsampled:,}."
        if upsampled
        else str(options.audio),
        url=options.url or f"{settings.PUBLIC_URL or LOCAL_URL}/s/{study.slug}/",
        creator=options.creator or f"the contributors to {study.title}",
        description="This dataset holds synthetic speech." if study.synthetic else "",
        language=study.language,
        licence=study.licence,
        credit=study.credit,
        version=release.name if release else "",
        notes=_notes(study, options, withheld),
        collection=provenance(study, release, rows.filter(reviewed) if options.accepted_only else rows),
        baselines=[each for _, listed in answers for each in listed],
    )


def _described(rows: QuerySet, release: Release | None) -> list[dict]:
    """Read recordings, or release items, under the same field names."""
    via = "recording__" if release else ""
    stored = {"key": "pk", "digest": "sha256", "content": "fingerprint", "own_rate": "rate"}
    fields = {name: F(via + path) for name, path in (stored | {"sitting_name": "sitting__name"}).items()}
    rows = rows.annotate(own_split=F("split") if release else IMPORTED_SPLIT)
    if not release:
        rows = rows.annotate(reviewed=REVIEWED)
    decided = ("speaker", "transcript", "take", "crop_start", "crop_end", "reviewed", "own_split")
    return list(rows.order_by(f"{via}source_path", f"{via}pk").values(*decided, **fields))


def _details(speaker: Speaker) -> dict[str, str]:
    return {key: str(speaker.details[key]) for key in Speaker.DETAILS if speaker.details.get(key)}


def _numbered(names: set[str]) -> dict[str, str]:
    """Number the sittings. A name can be a date or a place, which would help to identify a speaker."""
    if all(len(name) <= 3 and (name.isdecimal() or not name) for name in names):
        return {name: name for name in names}
    return {name: str(number) for number, name in enumerate(sorted(names), 1)}


def _notes(study: Study, options: ExportOptions, withheld: int) -> list[str]:
    release, left_out = (
        options.release,
        "no curator accepted" if options.accepted_only else "a curator rejected",
    )
    notes = [f"Speakers appear under pseudonyms. Recordings that {left_out} are left out."]
    if study.consent_text:
        notes.append(f"The study's consent text reads: {study.consent_text}")
    if withheld:
        notes.append(f"Recordings left out for lack of consent to release: {withheld:,}.")
    if release and release.erased:
        notes.append(f"Recordings erased from this release since it was made: {release.erased:,}.")
    return [*notes, release.notes] if release else notes
