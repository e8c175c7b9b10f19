"""Layouts in which manifests say who says what. A manifest can only name files of its own corpus."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable

import recognizer.data.readers.manifests as manifests
from recognizer.data.readers.files import MAX_DEPTH, MAX_ENTRIES, MAX_PATH_LENGTH, Files
from recognizer.data.readers.listing import (
    CROISSANT,
    DETAILS,
    INDEX,
    NO_TAKE,
    Entry,
    Listing,
    looks_like_audio,
    spoken,
)
from recognizer.data.readers.pattern import MAX_TAKE_DIGITS, without_extension
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import spelling_key
from recognizer.errors import CorpusError

MAX_DETAIL_LENGTH = 100
MAX_ROWS = 4 * MAX_ENTRIES
"""Of all the manifests together."""

_TITLES: dict[Callable, str] = {manifests.read_kaldi: "Kaldi", manifests.read_json_lines: "JSON lines"}
_AUDIO_FOLDERS = ("", "clips", "audio", "wav", "wavs", "recordings")
_WHOLE_NUMBER = re.compile(rf"(\d{{1,{MAX_TAKE_DIGITS}}})(?:[.,]0+)?")


def find_manifests(files: Files) -> list[str]:
    names = [name for name in files.names if manifests.reader_for(name)]
    # Our index says all that the manifests beside it say. Common Voice's other tables repeat the
    # validated clips, or list the ones that its listeners turned down.
    leading = {
        name
        for name in names
        if posixpath.basename(name) == INDEX and name.removesuffix(INDEX) + CROISSANT in files
    } or {name for name in names if posixpath.basename(name) == "validated.tsv"}
    covered = tuple(name.removesuffix(posixpath.basename(name)) for name in leading)
    return [name for name in names if name in leading or not name.startswith(covered)]


def read_manifests(files: Files, names: list[str]) -> Listing:
    """Manifests that cannot be read are refused, and those that list the same file must agree."""
    listing, locator = Listing(files, ""), _Locator(files)
    claims: dict[str, list[Entry]] = defaultdict(list)
    titles, total = [], 0
    for name in names:
        reader = manifests.reader_for(name) or manifests.read_table
        try:
            rows = list(reader(files, name))
        except CorpusError as error:
            listing.refuse(name, str(error))
            continue
        if (total := total + len(rows)) > MAX_ROWS:
            raise CorpusError(f"The manifests have more than {MAX_ROWS:,} rows in all.")
        titles.append(f"{_TITLES.get(reader, 'Table')}: {name}")
        for number, row in rows:
            path = None
            try:
                path = locator.find(row["file"], posixpath.dirname(name))
                claims[path].append(_entry(path, row))
            except CorpusError as error:
                shown = path or " ".join(row["file"][:MAX_PATH_LENGTH].split()) or name
                listing.refuse(shown, f"{error} ({name}, line {number})")
    for path, entries in claims.items():
        said = {(entry.speaker, spelling_key(" ".join(entry.words))) for entry in entries}
        if len(said) > 1:
            listing.refuse(path, "it is listed more than once, with different words or speakers")
        elif entries:
            fullest = max(entries, key=lambda entry: (entry.take, entry.sitting, len(entry.details)))
            listing.entries.append(fullest)
    listing.layout = ", ".join(titles[:3]) + (f" and {len(titles) - 3} more" if len(titles) > 3 else "")
    return listing


def refuse_unlisted(listing: Listing, names: list[str]) -> None:
    listed = {entry.path for entry in listing.entries} | {refusal.path for refusal in listing.refused}
    for name in names:
        if name not in listed and looks_like_audio(name):
            listing.refuse(name, "no table lists it")


def _entry(path: str, row: manifests.Row) -> Entry:
    words = tuple(row.get("text", "").split()) or spoken(row.get("word", ""))
    if not words:
        raise CorpusError("the row gives no word")
    if not (speaker := row.get("speaker", UNKNOWN_SPEAKER)):
        raise CorpusError("the row gives no speaker")
    if row.get("offset", "").strip("0."):
        raise CorpusError("the row has an offset, and only whole recordings can be imported")
    take = _WHOLE_NUMBER.fullmatch(row.get("take", ""))
    if row.get("take") and not take:
        raise CorpusError(f"the take {row['take'][:20]!r} is not a whole number")
    details = {key: row[key] for key in DETAILS if 0 < len(row.get(key, "")) <= MAX_DETAIL_LENGTH}
    return Entry(path, speaker, words, int(take[1]) if take else NO_TAKE, row.get("sitting", ""), details)


class _Locator:
    """Finds the file that a row means, though the table was written on another system or in another place."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._loose: dict[str, list[str]] = defaultdict(list)
        for name in files.names:
            self._loose[_loosely(name)].append(name)
            if looks_like_audio(name):
                self._loose[_loosely(without_extension(name))].append(name)

    def find(self, written: str, folder: str) -> str:
        if not written:
            raise CorpusError("the row names no file")
        if written.endswith("|"):
            raise CorpusError("it is a command, and commands are never run")
        if len(written) > 2 * MAX_PATH_LENGTH:
            raise CorpusError(f"the path is longer than {MAX_PATH_LENGTH} characters")
        path = written.replace("\\", "/")
        absolute = re.match(r"/|[A-Za-z]:/", path)
        if absolute:  # The corpus may have moved since: its own part of the path is at the end.
            parts = path.split("/")[1:][-MAX_DEPTH:]
            candidates = ["/".join(parts[start:]) for start in range(len(parts))]
        else:
            candidates = [posixpath.join(inner, path) for inner in _AUDIO_FOLDERS]
        # Kaldi's and NeMo's paths often start from a folder above the manifest's.
        bases = dict.fromkeys((folder, posixpath.dirname(folder), folder.split("/")[0], ""))
        for candidate in candidates:
            for base in bases:
                name = posixpath.normpath(posixpath.join(base, candidate))
                if name in self._files:
                    return name
                if len(similar := self._loose.get(_loosely(name), [])) == 1:
                    return similar[0]
        if absolute or posixpath.normpath(posixpath.join(folder, path)).startswith("../"):
            raise CorpusError("the file is outside the corpus folder")
        raise CorpusError("there is no such file")


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
