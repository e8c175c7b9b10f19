"""The files of a corpus, and those of a folder in particular. Only listed names can be read."""

import lzma
import os
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, Self

from recognizer.audio.limits import MAX_BYTES, MAX_LONG_BYTES
from recognizer.corpora.readers.encodings import check_encoding
from recognizer.errors import CorpusError, RecognizerError

MAX_ENTRIES = 250_000
MAX_PATH_LENGTH = 400
MAX_DEPTH = 20

READ_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    OSError,
    ValueError,
)
_SYSTEM_FILES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


class Refusal(NamedTuple):
    path: str
    reason: str


class Files:
    """`names` are sorted, relative and use `/`. `title` is the name of the folder that holds them.

    `encoding` is the user's word on whatever in the corpus is not Unicode. `encodings` records the one
    in which each such file was read, and under `FILE_NAMES` that of an archive's names.
    """

    def __init__(self, title: str, names: Iterable[str], encoding: str | None = None) -> None:
        self.title = title
        self.encoding = check_encoding(encoding)
        self.encodings: dict[str, str] = {}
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release what was opened to read the files. A file object that the caller gave stays open."""

    def size(self, name: str, limit: int = MAX_LONG_BYTES) -> int:
        """Return the size of a file in bytes. Like the methods below, raise `CorpusError` with the cause."""
        if name not in self:
            raise CorpusError(f"{name!r} is not in the corpus")
        try:
            size = self._size(name)
        except OSError as error:
            raise _unreadable(error) from None
        if size > limit:
            raise CorpusError(f"the file is larger than {limit >> 20:,} MB")
        return size

    def read(self, name: str, limit: int = MAX_BYTES) -> bytes:
        """Return the bytes of a file that has at most `limit` of them."""
        size = self.size(name, limit)
        with _naming_errors():
            return self._read(name, size)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """Open a file that may be too large for memory, as a stream that can seek."""
        self.size(name)
        with _naming_errors(), self._open(name) as file:
            yield file

    def _size(self, name: str) -> int:
        raise NotImplementedError

    def _open(self, name: str) -> IO[bytes]:
        raise NotImplementedError

    def _read(self, name: str, size: int) -> bytes:
        with self._open(name) as file:
            return file.read(size)


class Folder(Files):
    """Links are followed: they are how people put a subset together."""

    def __init__(self, root: Path, names: Iterable[str] | None = None, encoding: str | None = None) -> None:
        self._root = root.resolve()
        super().__init__(self._root.name, _walk(root) if names is None else names, encoding)

    def _size(self, name: str) -> int:
        status = os.stat(f"{self._root}/{name}")  # noqa: PTH116 - a Path costs more than the call does
        if not stat.S_ISREG(status.st_mode):
            raise CorpusError("it is not a regular file")
        return status.st_size

    def _open(self, name: str) -> IO[bytes]:
        return open(f"{self._root}/{name}", "rb")  # noqa: PTH123


def is_hidden(part: str) -> bool:
    """Return whether a file or folder of this name is a system's own, or the lock of an open workbook."""
    return (part.startswith((".", "~$")) and part not in (".", "..")) or part.lower() in _SYSTEM_FILES


@contextmanager
def _naming_errors() -> Iterator[None]:
    try:
        yield
    except RecognizerError:
        raise
    except READ_ERRORS as error:
        raise _unreadable(error) from None


def _unreadable(error: Exception) -> CorpusError:
    return CorpusError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}")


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
                if is_hidden(child.name):
                    continue
                # Unlike `child.is_dir`, this is false for a link that leads to itself.
                if not child.is_symlink() and child.is_file():
                    yield prefix + child.name
                elif (path := Path(child.path)).is_dir() and len(above) < MAX_DEPTH:
                    pending.append((path, f"{prefix}{child.name}/", above | {real}))
                else:
                    yield prefix + child.name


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
