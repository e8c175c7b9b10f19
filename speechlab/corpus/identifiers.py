"""The one id that a recording has in every export and transcript file, and the way back from it."""

import posixpath
import unicodedata
from base64 import b32encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import PurePosixPath

from django.db.models import F, Q, QuerySet

from recognizer.corpora.writers.names import distinct_takes, fsdd_name
from speechlab.corpus.models import Recording, Release, Study

MOST_FOLDERS = 64
KEY_LENGTH = 12
"""Characters of base 32. Among a million recordings, two share a key in one study of two million."""


def recording_id(study: Study, pk: int, digest: str, pseudonym: str) -> str:
    """Return a recording's id, such as `5fmk4zc6-q3jx7a2mw4hd`: its speaker's pseudonym, then its own key.

    Kaldi and sclite take the speaker from the part before the hyphen, so that part follows a merge. The key
    never changes, and alone finds the recording. It covers `digest`, the original's SHA-256, because a
    restored backup can give a row's number to another take.
    """
    key = b32encode(sha256(f"{study.folder.hex} {pk} {digest}".encode()).digest()[:10])
    return f"{pseudonym}-{key[:KEY_LENGTH].decode().lower()}"


def recording_ids(study: Study, release: Release | None = None) -> dict[int, str]:
    """Return the id of each recording of the study, or of a release, by its primary key."""
    rows: QuerySet
    if release:
        rows = release.items.values_list("recording", "recording__sha256", "speaker__pseudonym")
    else:
        rows = study.recordings.values_list("pk", "sha256", "speaker__pseudonym")
    return {pk: recording_id(study, pk, digest, pseudonym) for pk, digest, pseudonym in rows.iterator(5000)}


def fsdd_takes(study: Study, release: Release | None = None) -> dict[int, int]:
    """Return the take number in each recording's FSDD file name, by its primary key.

    Recordings that an export leaves out are numbered too, so that no filter changes a name.
    """
    return distinct_takes(_labelled(study, release))


def _labelled(study: Study, release: Release | None) -> list[tuple[int, str, str, int]]:
    """List each recording's key, pseudonym, transcript and take, in order of their claim to that take."""
    via = "recording__" if release else ""
    rows: QuerySet = release.items.all() if release else study.recordings.current()
    rows = rows.alias(relabelled=~Q(transcript=F(f"{via}original_transcript")))
    ordered = rows.order_by("relabelled", f"{via}pk")
    return list(ordered.values_list(f"{via}pk", "speaker__pseudonym", "transcript", "take"))


class RecordingFinder:
    """Finds a study's recordings from the names that they have outside it. Make one for many look-ups.

    Give `release` if the names come from an export of it: FSDD file names depend on the labels.
    """

    def __init__(self, study: Study, release: Release | None = None) -> None:
        self.study, self.release = study, release

    def find(self, name: str) -> int | None:
        """Return the primary key for an id, an exported file's name or path, or an imported file's path.

        An imported path may have folders before it, or lack its own first folders or its extension. The
        result is None if no recording has the name, or if several have it.
        """
        path = PurePosixPath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))
        stem = path.stem.casefold()
        found = (
            self._by_key.get(stem.rpartition("-")[2])
            or next(filter(None, map(self._by_source.get, _endings(path))), None)
            or self._by_ending.get(str(path))
            or self._by_fsdd_name.get(stem, [])
        )
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return _grouped((name[-KEY_LENGTH:], pk) for pk, name in recording_ids(self.study).items())

    @cached_property
    def _by_source(self) -> dict[str, list[int]]:
        imported: QuerySet[Recording] = self.study.recordings.exclude(source_path="")
        rows = imported.values_list("source_path", "pk")
        return _grouped((unicodedata.normalize("NFC", path), pk) for path, pk in rows)

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        return _grouped(
            (name, pk)
            for source, pks in self._by_source.items()
            for ending in _endings(PurePosixPath(source))
            for name in {ending, posixpath.splitext(ending)[0]}
            for pk in pks
        )

    @cached_property
    def _by_fsdd_name(self) -> dict[str, list[int]]:
        takes = distinct_takes(rows := _labelled(self.study, self.release))
        return _grouped((fsdd_name(text, speaker, takes[pk]).casefold(), pk) for pk, speaker, text, _ in rows)


def _endings(path: PurePosixPath) -> Iterator[str]:
    """Yield the whole path, and then each shorter ending of it, a folder at a time."""
    parts = path.parts[-MOST_FOLDERS:]
    return ("/".join(parts[first:]) for first in range(len(parts)))


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for name, pk in pairs:
        groups[name].append(pk)
    return groups
