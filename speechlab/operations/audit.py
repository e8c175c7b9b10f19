"""Compares the stored files with what the database says should be there."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from speechlab.corpus import files, inventory
from speechlab.corpus.models import Study

IN_FLIGHT = timedelta(minutes=10)
"""A file is stored just before its row, so a younger one is not yet an orphan."""


@dataclass
class Findings:
    checked: int = 0
    missing: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    """These two are files that only a backup can bring back."""
    rebuildable: list[str] = field(default_factory=list)
    """Derived audio that is missing or damaged. It is made again when next needed."""
    orphaned: list[str] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        return not (self.missing or self.damaged or self.orphaned)


def orphans() -> list[str]:
    return sorted(inventory.orphans(files.walk(files.STUDIES)))


def audit() -> Findings:
    found = Findings()
    for study in Study.objects.all():
        _verify(study, found)
    for path in orphans():
        with suppress(FileNotFoundError):
            if timezone.now() - default_storage.get_modified_time(path) > IN_FLIGHT:
                found.orphaned.append(path)
    return found


def _verify(study: Study, found: Findings) -> None:
    faults = {}
    for _, checksums, expendable in inventory.listings(study):
        for path, checksum in checksums.items():
            if not checksum:
                continue
            found.checked += 1
            try:
                if files.sha256(files.read(path)) != checksum:
                    faults[path] = found.rebuildable if expendable else found.damaged
            except FileNotFoundError:
                faults[path] = found.rebuildable if expendable else found.missing
    if faults:  # what was erased while this ran is no fault
        still_wanted = {path for listing in inventory.listings(study) for path in listing.checksums}
        for path in sorted(faults.keys() & still_wanted):
            faults[path].append(path)
