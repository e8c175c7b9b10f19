"""Who says what in each file of a corpus, from the files' names or from manifests beside them."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from recognizer.data.readers.archives import archive_title, is_archive, open_archive
from recognizer.data.readers.files import Files, Folder
from recognizer.data.readers.labels import settle
from recognizer.data.readers.listing import (
    CROISSANT,
    WORD_LIST,
    Listing,
    looks_like_audio,
)
from recognizer.data.readers.manifests import reader_for
from recognizer.data.readers.names import guess_names, read_names
from recognizer.data.readers.pattern import Pattern
from recognizer.data.readers.tables import find_manifests, read_manifests, refuse_unlisted
from recognizer.data.readers.text import read_text
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import Word, read_word_list
from recognizer.errors import CorpusError

# What corpora come with, and nobody expects to be imported.
_COMPANION = re.compile(
    r"(^|/)(_background_noise_/.*|(readme|licen[cs]e|copying|citation|sha256sums)(\.\w+)?"
    r"|(testing_list|validation_list|audiomnist_meta|vocabulary)\.txt|croissant\.json)$",
    re.IGNORECASE,
)


def read_layout(
    path: str | PathLike[str],
    pattern: str | None = None,
    words: Sequence[Word] = (),
    encoding: str | None = None,
) -> Listing:
    """List a folder, a zip, a manifest or one audio file. A spelling of one of `words` gets its label."""
    source = Path(path).expanduser()
    if source.is_dir():
        return list_files(Folder(source), pattern, words)
    if not source.is_file():
        raise CorpusError(f"There is no file or folder at {str(path)!r}.")
    if is_archive(source.name):
        return list_files(open_archive(source, archive_title(source.name), encoding), pattern, words)
    if looks_like_audio(source.name):
        return list_files(Folder(source.parent, [source.name]), pattern, words)
    if not reader_for(source.name) and source.suffix.lower() not in (".txt", ".json"):
        raise CorpusError(f"{source.name!r} is not a folder, a zip, a CSV or TSV table, or a manifest.")
    if pattern:
        raise CorpusError(
            "A table names its own words and speakers: give a pattern only with a folder or zip."
        )
    listing = read_manifests(Folder(source.parent), [source.name])
    return _finish(listing, words, from_names=False)


def list_files(files: Files, pattern: str | None = None, words: Sequence[Word] = ()) -> Listing:
    """A pattern comes before manifests, and manifests before the known layouts."""
    names = [name for name in files.names if not _COMPANION.search(name)]
    audio = [name for name in names if not reader_for(name)]
    if not audio:
        problem = f" {files.refused[0].path}: {files.refused[0].reason}." if files.refused else ""
        raise CorpusError(f"There are no audio files in {files.title or 'the upload'}.{problem}")
    if pattern:
        listing = read_names(files, audio, Pattern(pattern))
    elif (tables := read_manifests(files, find_manifests(files))).entries:
        refuse_unlisted(tables, audio)
        listing = tables
    else:
        try:
            listing = guess_names(files, audio)
        except CorpusError as error:
            raise (_nothing_usable(tables) if tables.refused else error) from None
        listing.refused += tables.refused
    listing.refused += files.refused
    return _finish(listing, words, from_names=bool(pattern) or listing is not tables)


def _finish(listing: Listing, words: Sequence[Word], *, from_names: bool) -> Listing:
    if not from_names:
        _take_speakers_from_names(listing)
    settle(listing, words or _own_words(listing.files), from_names=from_names)
    if not listing.entries:
        raise _nothing_usable(listing)
    listing.about = _about(listing.files)
    return listing


def _take_speakers_from_names(listing: Listing) -> None:
    """A table of labels alone must not turn FSDD's six speakers into one."""
    if paths := [entry.path for entry in listing.entries if entry.speaker == UNKNOWN_SPEAKER]:
        with suppress(CorpusError):
            named = {entry.path: entry for entry in guess_names(listing.files, paths).entries}
            listing.entries = [
                replace(entry, speaker=named.get(entry.path, entry).speaker) for entry in listing.entries
            ]


def _at_top(files: Files, base: str) -> str | None:
    """A zip often has one folder around everything."""
    return next((name for name in files.names if name.split("/", 1)[-1] == base), None)


def _own_words(files: Files) -> list[Word]:
    try:
        return read_word_list(read_text(files, name)) if (name := _at_top(files, WORD_LIST)) else []
    except CorpusError as error:
        raise CorpusError(f"{WORD_LIST}: {error}") from None


def _about(files: Files) -> dict[str, str]:
    keys = {"licence": "license", "credit": "creditText", "language": "inLanguage"}
    try:
        stated = json.loads(read_text(files, name)) if (name := _at_top(files, CROISSANT)) else {}
        texts = {key: stated[term] for key, term in keys.items() if isinstance(stated.get(term), str)}
    except (ValueError, AttributeError, RecursionError):
        raise CorpusError(f"{CROISSANT} is not a JSON object.") from None
    return {key: "".join(filter(str.isprintable, " ".join(text.split()))) for key, text in texts.items()}


def _nothing_usable(listing: Listing) -> CorpusError:
    if not listing.refused:
        return CorpusError("The table lists no recordings.")
    path, reason = listing.refused[0]
    more = f" Others refused: {len(listing.refused) - 1:,}." if len(listing.refused) > 1 else ""
    return CorpusError(f"Nothing can be imported. {path}: {reason}.{more}")
