"""Pictures and spoken prompts: where they belong, how they are stored, and which are still in date."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from speechlab.common.tokens import digest
from speechlab.corpus import erasure, events, files
from speechlab.corpus.inventory import Listing
from speechlab.corpus.models import Study
from speechlab.studio.languages import choosing
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.models import PromptFile
from speechlab.studio.readings import HINTS, readings_in

Kind = PromptFile.Kind
FOLDER = "prompts"
CONTENT_TYPES = {Kind.PICTURE: "image/webp", Kind.SPEECH: "audio/mpeg", Kind.READING: "audio/mpeg"}


@dataclass(frozen=True)
class Slot:
    """A place for one file."""

    kind: str
    subject: str
    source: str
    """What the file shows or says. Once this changes, the file is out of date and nobody is given it."""

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}"

    @property
    def source_digest(self) -> str:
        return digest(self.source)

    def is_current(self, stored: PromptFile | None) -> bool:
        return stored is not None and stored.source_digest == self.source_digest


def _reading_slots(study: Study) -> list[Slot]:
    """A reading depends on the study's settings, and on how the owner has translated its text.

    It does not depend on SpeechLab's own translation, so that an upgrade silences nothing.
    """
    settings = {
        "instructions": " ".join(study.instructions.split()),
        "terms": " ".join(f"{study.terms_text} {study.contact}".split()),
        "analysis": f"feedback {study.feedback}",
        "release": study.licence,
    }
    catalogue = choosing.default_catalogue(study)
    own, shipped = readings_in(study, catalogue), readings_in(study, Catalogue(catalogue.tag))
    return [
        Slot(Kind.READING, name, settings.get(name, "") + ("" if reading == shipped[name] else reading.text))
        for name, reading in own.items()
    ]


def slots(study: Study) -> dict[str, Slot]:
    """Return every place for a file, by its key."""
    found = _reading_slots(study) + [
        Slot(kind, w["label"], w["prompt"]) for w in study.words for kind in (Kind.PICTURE, Kind.SPEECH)
    ]
    return {slot.key: slot for slot in found}


def stored_by_key(study: Study) -> dict[str, PromptFile]:
    return {f"{row.kind} {row.subject}": row for row in study.prompt_files.all()}


def path_of(study: Study, sha256: str) -> str:
    return files.study_path(study, FOLDER, sha256)


def listing(study: Study, **_: Any) -> Listing:
    """Tell the audit which files the study should have."""
    digests = study.prompt_files.values_list("sha256", flat=True)
    return Listing(FOLDER, {path_of(study, sha256): sha256 for sha256 in digests})


def address_of(study: Study, sha256: str) -> str:
    return reverse("studio:prompt_file", args=[study.slug, sha256])


def _current(study: Study) -> list[PromptFile]:
    if not (stored := stored_by_key(study)):
        return []
    return [stored[key] for key, slot in slots(study).items() if slot.is_current(stored.get(key))]


def readings(study: Study) -> dict[str, str]:
    """Return the address of each spoken text, by the text's name."""
    return {row.subject: address_of(study, row.sha256) for row in _current(study) if row.kind == Kind.READING}


def for_recorder(study: Study) -> dict[str, Any]:
    """Return the context of `studio/record.html`, with the addresses of each word's files by its label."""
    words: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _current(study):
        if row.kind != Kind.READING:
            words[row.subject][row.kind] = address_of(study, row.sha256)
    hints = {name: address for name, address in readings(study).items() if name in HINTS}
    speaks = hints or any(Kind.SPEECH in addresses for addresses in words.values())
    return {"word_files": dict(words), "hint_files": hints, "speaks": speaks}


def store(study: Study, slot: Slot, data: bytes) -> None:
    sha256 = files.sha256(data)
    with events.locked(study):
        files.write(path := path_of(study, sha256), data)
        files.flush([path])
        rows = study.prompt_files.filter(kind=slot.kind, subject=slot.subject)
        replaced = set(rows.values_list("sha256", flat=True))
        rows.delete()
        study.prompt_files.create(
            kind=slot.kind, subject=slot.subject, source_digest=slot.source_digest, sha256=sha256
        )
        _delete_unused(study, replaced)


def remove(study: Study, slot: Slot) -> None:
    with events.locked(study):
        _remove(study, list(study.prompt_files.filter(kind=slot.kind, subject=slot.subject)))


def remove_strays(study: Study) -> None:
    """Remove the files of words that the study no longer has. Call this under the study's lock."""
    places = slots(study)
    _remove(study, [row for key, row in stored_by_key(study).items() if key not in places])


def _remove(study: Study, rows: list[PromptFile]) -> None:
    study.prompt_files.filter(pk__in=[row.pk for row in rows]).delete()
    _delete_unused(study, {row.sha256 for row in rows})


def _delete_unused(study: Study, digests: set[str]) -> None:
    if unused := digests - set(study.prompt_files.values_list("sha256", flat=True)):
        erasure.delete_files(path_of(study, sha256) for sha256 in unused)
