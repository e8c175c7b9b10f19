"""A study or a release as a dataset: accepted recordings, within the consent given, under pseudonyms."""

from functools import partial

from django.db.models import Q, QuerySet
from django.utils import timezone

from recognizer.audio.telephone import to_wav
from recognizer.data.writers import Clip, Dataset, Sound
from recognizer.errors import CorpusError
from recognizer.quantities import RATE, Span
from speechlab.corpus import files
from speechlab.corpus.models import Release, Speaker, Study

AUDIO = {
    "processed": "The audio is mono 16-bit telephone-band WAV at 8 kHz, cut only where a curator cropped it.",
    "original": "The audio files are as they were uploaded or imported, byte for byte and uncropped.",
}
_EXTENSIONS = {"matroska": "webm", "mov": "m4a", "nistsphere": "sph", "asf": "wma"}


def exportable(study: Study, release: Release | None = None) -> tuple[QuerySet, int]:
    """The recordings, or release items, that may leave, and how many more are held back for lack of consent.

    Consent is as it stands today, and that of both the speaker who recorded and the one now credited.
    """
    rows: QuerySet = release.items.all() if release else study.recordings.accepted()
    recorder = f"{'recording__' if release else ''}sitting__speaker__consent_release"
    agreed = Q(speaker__consent_release=True, **{recorder: True})
    return rows.filter(agreed), rows.exclude(agreed).count()


def dataset(study: Study, release: Release | None = None, audio: str = "processed") -> Dataset:
    rows, withheld = exportable(study, release)
    via = "recording__" if release else ""
    stored = (f"{via}{name}" for name in ("sitting__name", "sha256", "fingerprint", "container", "length"))
    found = list(
        rows.order_by(f"{via}source_path", f"{via}pk").values_list(
            "speaker", "transcript", "take", "crop_start", "crop_end", *stored
        )
    )
    if not found:
        raise CorpusError(
            f"None of the {withheld:,} accepted recordings has its speaker's consent to release."
            if withheld
            else "There are no accepted recordings to export."
        )
    speakers = {
        pk: (pseudonym, {key: str(details[key]) for key in Speaker.DETAILS if details.get(key)})
        for pk, pseudonym, details in study.speakers.values_list("pk", "pseudonym", "details")
    }
    sittings = _numbered({row[5] for row in found})
    clips = []
    for speaker, transcript, take, start, end, sitting, digest, fingerprint, container, length in found:
        load = (
            partial(_original, study, digest, container, length)
            if audio == "original"
            else partial(_processed, study, fingerprint, (start, end) if end else (0, length))
        )
        pseudonym, details = speakers[speaker]
        clips.append(Clip(pseudonym, tuple(transcript.split(" ")), take, load, sittings[sitting], details))
    return Dataset(
        study.title,
        clips,
        study.vocabulary.words,
        timezone.localdate(release.created if release else None),
        AUDIO[audio],
        description="This dataset holds synthetic speech." if study.synthetic else "",
        language=study.language,
        licence=study.licence,
        credit=study.credit,
        version=release.name if release else "",
        notes=_notes(study, release, withheld),
    )


def _numbered(names: set[str]) -> dict[str, str]:
    """An imported sitting's name can be a date or a place, which would help to identify a speaker."""
    if all(len(name) <= 3 and (name.isdecimal() or not name) for name in names):
        return {name: name for name in names}
    return {name: str(number) for number, name in enumerate(sorted(names), 1)}


def _notes(study: Study, release: Release | None, withheld: int) -> list[str]:
    notes = ["Speakers appear under pseudonyms. Recordings that a curator rejected are left out."]
    if study.consent_text:
        notes.append(f"The study's consent text reads: {study.consent_text}")
    if withheld:
        notes.append(f"Recordings left out for lack of consent to release: {withheld:,}.")
    if release and release.erased:
        notes.append(f"Recordings erased from this release since it was made: {release.erased:,}.")
    return [*notes, release.notes] if release else notes


def _processed(study: Study, fingerprint: str, span: Span) -> Sound:
    samples = files.read_telephone(study, fingerprint)[span[0] : span[1]]
    return Sound(to_wav(samples), "wav", len(samples) / RATE)


def _original(study: Study, digest: str, container: str, length: int) -> Sound:
    if files.sha256(data := files.read_original(study, digest)) != digest:
        raise CorpusError(f"The stored file {digest} is damaged. Run `audit`, and restore it from a backup.")
    return Sound(data, _EXTENSIONS.get(container, container), length / RATE)
