"""The files of a corpus, in a folder or a zip. Nothing is unpacked, and only listed names can be read."""

import os
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from recognizer.audio.limits import MAX_BYTES
from recognizer.errors import CorpusError

MAX_ENTRIES = 250_000
MAX_PATH_LENGTH = 400
MAX_DEPTH = 20
MAX_ARCHIVE_BYTES = 8 << 30
MAX_UNPACKED_BYTES = 32 << 30
MAX_DIRECTORY_BYTES = 64 << 20
"""Of a zip's own list of entries, which is read whole."""
MAX_COMPRESSION = 100
"""Unpacked size over packed size, of a whole zip. Speech reaches about 2, and digital silence little more."""

_SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    OSError,
    UnicodeError,
    ValueError,
)


class Refusal(NamedTuple):
    path: str
    reason: str


class Files:
    """`names` are sorted, relative and use `/`. `title` is the name of the folder that holds them."""

    def __init__(self, title: str, names: Iterable[str]) -> None:
        self.title = title
        self.names: list[str] = []
        self.refused: list[Refusal] = []
        for name in sorted(names):
            if problem := _path_problem(name):
                shown = "".join(letter if letter.isprintable() else "?" for letter in name[:MAX_PATH_LENGTH])
                self.refused.append(Refusal(shown, problem))
            else:
                self.names.append(name)
        self._known = set(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def read(self, name: str, limit: int = MAX_BYTES) -> bytes:
        if name not in self:
            raise CorpusError(f"{name!r} is not in the corpus")
        try:
            size = self._size(name)
            data = self._read(name, size) if size <= limit else None
        except CorpusError:
            raise
        except _ZIP_ERRORS as error:
            raise CorpusError(f"the file cannot be read: {getattr(error, 'strerror', 0) or error}") from None
        if data is None:
            raise CorpusError(f"the file is larger than {limit >> 20} MB")
        return data

    def _size(self, name: str) -> int:
        raise NotImplementedError

    def _read(self, name: str, size: int) -> bytes:
        raise NotImplementedError


class Folder(Files):
    """Links are followed: they are how people put a subset together."""

    def __init__(self, root: Path, names: Iterable[str] | None = None) -> None:
        self._root = root
        super().__init__(root.resolve().name, _walk(root) if names is None else names)

    def _size(self, name: str) -> int:
        status = (self._root / name).stat()
        if not stat.S_ISREG(status.st_mode):
            raise CorpusError("it is not a regular file")
        return status.st_size

    def _read(self, name: str, size: int) -> bytes:
        return (self._root / name).read_bytes()


class Archive(Files):
    def __init__(self, file: Path | IO[bytes], title: str = "") -> None:
        self._zip = _open_zip(file)
        members = [(_member_name(member), member) for member in self._zip.infolist()]
        members = [
            (name, member)
            for name, member in members
            if not name.endswith("/") and not any(map(_is_hidden, name.split("/")))
        ]
        self._members = dict(members)
        if len(self._members) < len(members):
            twice = next(name for name, member in members if self._members[name] is not member)
            raise CorpusError(f"The zip holds two files named {twice[:MAX_PATH_LENGTH]!r}.")
        super().__init__(title, self._members)

    def _size(self, name: str) -> int:
        return self._members[name].file_size

    def _read(self, name: str, size: int) -> bytes:
        member = self._members[name]
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise CorpusError("the file is protected by a password")
        # Python can bound what these two unpack to, whatever size the entry claims.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CorpusError("the file is packed by an unusual method; make the zip with Deflate")
        with self._zip.open(member) as file:
            return file.read(size + 1)


def _walk(root: Path) -> Iterator[str]:
    count, pending = 0, [(root, "", frozenset[Path]())]
    while pending:
        folder, prefix, above = pending.pop()
        if (real := folder.resolve()) in above:
            continue
        try:
            children = os.scandir(folder)
        except OSError as error:
            raise CorpusError(f"The folder {str(folder)!r} cannot be read: {error.strerror}.") from None
        with children:
            for child in children:
                if (count := count + 1) > MAX_ENTRIES:
                    raise CorpusError(
                        f"{str(root)!r} holds more than {MAX_ENTRIES:,} files; import it in parts."
                    )
                if _is_hidden(child.name):
                    continue
                # Unlike `child.is_dir`, this is false for a link that leads to itself.
                if not child.is_symlink() and child.is_file():
                    yield prefix + child.name
                elif (path := Path(child.path)).is_dir() and len(above) < MAX_DEPTH:
                    pending.append((path, f"{prefix}{child.name}/", above | {real}))
                else:
                    yield prefix + child.name


def _open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    size = file.stat().st_size if isinstance(file, Path) else file.seek(0, os.SEEK_END)
    if size > MAX_ARCHIVE_BYTES:
        raise CorpusError(f"The zip is larger than {MAX_ARCHIVE_BYTES >> 30} GB; import it in parts.")
    try:
        archive = _BoundedZip(file)
    except CorpusError:
        raise
    except _ZIP_ERRORS as error:
        raise CorpusError(f"The zip is damaged or incomplete: {error}.") from None
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_UNPACKED_BYTES, max(MAX_BYTES, size * MAX_COMPRESSION)):
        raise CorpusError(
            f"The zip would unpack to {unpacked >> 20:,} MB; the limit is {MAX_UNPACKED_BYTES >> 30} GB, "
            f"and {MAX_COMPRESSION} times its own size."
        )
    return archive


class _BoundedZip(zipfile.ZipFile):
    """`ZipFile` builds an object for every entry as it opens, so the count is checked before that."""

    def _RealGetContents(self) -> None:
        end = zipfile._EndRecData(self.fp)  # type: ignore[attr-defined]
        entries, directory_bytes = end[4:6] if end else (0, 0)
        if entries <= MAX_ENTRIES and directory_bytes <= MAX_DIRECTORY_BYTES:
            super()._RealGetContents()  # type: ignore[misc]
            if len(self.filelist) <= MAX_ENTRIES:
                return
        raise CorpusError(f"The zip holds more than {MAX_ENTRIES:,} files; import it in parts.")


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # macOS and `zip` write UTF-8 without saying so, and Python then reads it as code page 437.
        utf8 = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in utf8 else utf8
    return name.replace("\\", "/").removeprefix("./")


def _is_hidden(part: str) -> bool:
    return (part.startswith(".") and part not in (".", "..")) or part.lower() in _SYSTEM_FILES


def _path_problem(name: str) -> str | None:
    parts = name.split("/")
    if len(name) > MAX_PATH_LENGTH:
        return f"the path is longer than {MAX_PATH_LENGTH} characters"
    if len(parts) > MAX_DEPTH:
        return f"the path is more than {MAX_DEPTH} folders deep"
    if "" in parts or ".." in parts:
        return "the path leads outside the corpus"
    if not name.isprintable() and any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in name):
        return "the name has control characters or is not UTF-8"
    return None
