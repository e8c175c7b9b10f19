"""Which files a study should have, according to the database, and which stored files are orphans."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from speechlab.corpus import events, files
from speechlab.corpus.models import Study


class Listing(NamedTuple):
    """Every file that one of a study's folders should hold."""

    folder: str
    """Its name, such as `originals`."""
    checksums: Mapping[str, str]
    """The SHA-256 of each file, or an empty text where none is known, by the file's whole path."""
    expendable: bool = False
    """Whether its files can be made or uploaded again, so that losing one loses nothing."""


def listings(study: Study) -> list[Listing]:
    originals, telephone = {}, {}
    for rows in (study.recordings, study.noises):
        for digest, fingerprint in rows.values_list("sha256", "fingerprint").iterator():
            originals[files.original_path(study, digest)] = digest
            if fingerprint:
                telephone[files.telephone_path(study, fingerprint)] = fingerprint
    others: list[Any] = [listing for _, listing in events.listing_files.send(Study, study=study)]
    return [Listing(files.ORIGINALS, originals), Listing(files.TELEPHONE, telephone, True), *others]


def orphans(stored: Iterable[str]) -> set[str]:
    """Return those of the paths that lie in a listed folder, or a deleted study's, and that no row uses.

    A file is stored just before its row, so find the paths first and allow for the youngest.
    """
    found = set(stored)
    for study in Study.objects.all():
        known = {listing.folder: listing.checksums for listing in listings(study)}
        root = files.study_path(study) + "/"
        for path in [path for path in found if path.startswith(root)]:
            folder = path.removeprefix(root).partition("/")[0]
            if folder not in known or path in known[folder]:
                found.remove(path)
    return found
