"""Makes a dataset of a study or a release, within the consent given and under pseudonyms."""

from dataclasses import dataclass, field
from functools import partial

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from recognizer.corpora.writers.dataset import Clip, Dataset
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.errors import CorpusError
from speechlab.corpus import publication
from speechlab.corpus.exporting.audio import AudioFormat
from speechlab.corpus.exporting.releases import REVIEWED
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
    takes, clips = fsdd_takes(study, release), []
    for row in found:
        speaker, details = speakers[row["speaker"]]
        crop = (row["crop_start"], row["crop_end"]) if row["crop_end"] else None
        clip = Clip(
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
        )
        clips.append(clip)
    upsampled = (
        0 if options.audio.original else sum(row["own_rate"] < (options.audio.rate or 0) for row in found)
    )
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
    )


def _described(rows: QuerySet, release: Release | None) -> list[dict]:
    """Read recordings, or release items, under the same field names."""
    via = "recording__" if release else ""
    stored = {"key": "pk", "digest": "sha256", "content": "fingerprint", "own_rate": "rate"}
    fields = {name: F(via + path) for name, path in (stored | {"sitting_name": "sitting__name"}).items()}
    if not release:
        rows = rows.annotate(reviewed=REVIEWED)
    decided = ("speaker", "transcript", "take", "crop_start", "crop_end", "reviewed")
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
