"""Compares the stored files with what the database says should be there."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from speechlab.corpus import files
from speechlab.corpus.models import Study
from speechlab.experiments.models import TemplateSet

IN_FLIGHT = timedelta(minutes=10)
"""A file is stored just before its row, so a younger one is not yet an orphan."""
AUDITED = ("originals", "telephone", "template-sets")


@dataclass
class Findings:
    checked: int = 0
    missing: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    """These two are originals, which only a backup can bring back."""
    rebuildable: list[str] = field(default_factory=list)
    """Derived audio that is missing or damaged. It is made again when next needed."""
    orphaned: list[str] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return not (self.missing or self.damaged or self.orphaned)


def _checksums(study: Study) -> dict[str, str]:
    """The SHA-256 that each of the study's audio files must have, by path."""
    expected = {}
    for rows in (study.recordings, study.noises):
        for digest, fingerprint in rows.values_list("sha256", "fingerprint").iterator():
            expected[files.original_path(study, digest)] = digest
            if fingerprint:
                expected[files.telephone_path(study, fingerprint)] = fingerprint
    return expected


def orphans() -> Iterator[str]:
    stored = list(files.walk(files.STUDIES))
    studies = list(Study.objects.all())
    known = {path for study in studies for path in _checksums(study)}
    known.update(TemplateSet.objects.values_list("path", flat=True))
    folders = {study.folder.hex for study in studies}
    for path in stored:
        _, folder, kind, *_ = [*path.split("/"), ""]
        if path not in known and (folder not in folders or kind in AUDITED):
            yield path


def audit() -> Findings:
    found = Findings()
    for study in Study.objects.all():
        faults = {}
        for path, digest in _checksums(study).items():
            found.checked += 1
            try:
                if files.sha256(files.read(path)) != digest:
                    faults[path] = found.damaged
            except FileNotFoundError:
                faults[path] = found.missing
        # What was erased while this ran is no fault.
        for path in sorted(faults.keys() & _checksums(study).keys() if faults else ()):
            (faults[path] if "/originals/" in path else found.rebuildable).append(path)
    for path in orphans():
        with suppress(FileNotFoundError):
            if timezone.now() - default_storage.get_modified_time(path) > IN_FLIGHT:
                found.orphaned.append(path)
    return found
