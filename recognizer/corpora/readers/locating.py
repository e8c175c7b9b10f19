"""Finds the files that a table names, though it was written on another system or in another place."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from recognizer.corpora.readers.files import MAX_DEPTH, MAX_PATH_LENGTH, Files
from recognizer.corpora.readers.listing import looks_like_audio
from recognizer.corpora.readers.pattern import without_extension

_AUDIO_FOLDERS = ("", "clips", "audio", "wav", "wavs", "recordings")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class _Move(NamedTuple):
    """A folder of an absolute path, and the folder of the corpus that it would have become."""

    old: str
    new: str


class Locator:
    """A table's rows all start from one folder, so a missing file never binds to its namesake in another."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._loose: dict[str, list[str]] = defaultdict(list)
        for name in files.names:
            self._loose[_loosely(name)].append(name)
            if looks_like_audio(name):
                self._loose[_loosely(without_extension(name))].append(name)
        self._folders = {_loosely(part) for name in files.names for part in name.split("/")[:-1]}

    def locate(self, written: Iterable[str], folder: str) -> dict[str, str]:
        """Return the file for each of the paths that has one. They are `written` in a table in `folder`."""
        paths = {text: text.replace("\\", "/") for text in written if not _unusable(text)}
        absolute = {text: path for text, path in paths.items() if _ABSOLUTE.match(path)}
        relative = {text: path for text, path in paths.items() if text not in absolute}
        # Kaldi's and NeMo's paths often start from a folder above the manifest's.
        bases = list(dict.fromkeys((folder, posixpath.dirname(folder), folder.split("/")[0], "")))
        return self._relative(relative, bases) | self._absolute(absolute, bases)

    def _relative(self, paths: dict[str, str], bases: list[str]) -> dict[str, str]:
        best: dict[str, str] = {}
        for base in bases:
            found = {}
            for text, path in paths.items():
                tried = (self._file(posixpath.join(base, inner, path)) for inner in _AUDIO_FOLDERS)
                if name := next(filter(None, tried), None):
                    found[text] = name
            # Bare names that are found beside the table are not looked for above it.
            if len(found) == len(paths) or (found and base == bases[0]):
                return found
            best = max(best, found, key=len)
        return best

    def _absolute(self, paths: dict[str, str], bases: list[str]) -> dict[str, str]:
        """The corpus may have moved since: its own part of each path is at the end."""
        moves: dict[_Move, dict[str, str]] = defaultdict(dict)
        for text, path in paths.items():
            parts = path.split("/")
            for start in range(max(1, len(parts) - MAX_DEPTH), len(parts)):
                for base in bases:
                    if name := self._file(posixpath.join(base, *parts[start:])):
                        moves[_Move("/".join(parts[:start]), base)][text] = name
        if kept := [found for move, found in moves.items() if self._keeps_name(move)]:
            return {text: name for found in kept for text, name in found.items()}
        # The corpus's folder has another name now. `/data/bob` has not become `ann` if `bob` is here too.
        renamed = [found for move, found in moves.items() if _last(move.old) not in self._folders]
        merged: dict[str, str] = {}
        for found in sorted(renamed, key=len):
            merged |= found
        one_move = any(found == merged for found in renamed)
        gathered = len(merged) == len(paths) and max(Counter(merged.values()).values(), default=0) == 1
        origins = {path.rpartition("/")[0] for path in paths.values()}
        # Where only the files' own names agree, nothing shows which of several folders this one was.
        by_name_alone = len(origins) > 1 and all(
            move.old in origins for move, found in moves.items() if found == merged
        )
        return merged if gathered or (one_move and not by_name_alone) else {}

    def _keeps_name(self, move: _Move) -> bool:
        return _last(move.old) == _last(move.new or self._files.title) != ""

    def _file(self, path: str) -> str | None:
        name = posixpath.normpath(path)
        if name in self._files:
            return name
        similar = self._loose.get(_loosely(name), [])
        return similar[0] if len(similar) == 1 else None


def why_missing(written: str, folder: str) -> str:
    """Return the reason why `Locator.locate` found no file for a path."""
    path = written.replace("\\", "/")
    if _ABSOLUTE.match(path) or posixpath.normpath(posixpath.join(folder, path)).startswith("../"):
        return _unusable(written) or "the file is missing, or outside the corpus folder"
    return _unusable(written) or "there is no such file"


def _unusable(written: str) -> str | None:
    if not written:
        return "the row names no file"
    if written.endswith("|"):
        return "it is a command, and commands are never run"
    if len(written) > 2 * MAX_PATH_LENGTH:
        return f"the path is longer than {MAX_PATH_LENGTH} characters"
    return None


def _last(folder: str) -> str:
    return _loosely(folder.rpartition("/")[2])


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
