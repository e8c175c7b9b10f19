"""Files that get their name only once they are whole, and the removal of those whose writer was killed.

Every unfinished file is in one folder, or has a link there, and its writer holds a lock on it. A lock ends
with its process, so what is unlocked has been abandoned.
"""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings

PREFIX = ".partial-"


def _folder() -> Path:
    if not (folder := settings.DATA / "files/.partial").is_dir():
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def writing(path: Path, *, stored: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that only its owner can read, and that replaces `path` if the block ends well.

    A `stored` file belongs to the instance's own file storage, and so to the same file system.
    """
    descriptor, name = tempfile.mkstemp(dir=_folder() if stored else path.parent, prefix=PREFIX)
    partial = Path(name)
    link = None if stored else _folder() / partial.name
    with os.fdopen(descriptor, "wb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            if link:
                link.symlink_to(partial.absolute())
            yield file
            file.flush()
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise
        finally:
            if link:
                link.unlink(missing_ok=True)


def remove_abandoned() -> None:
    for entry in _folder().iterdir():
        with suppress(FileNotFoundError, BlockingIOError), entry.open("r+b") as file:
            if os.fstat(file.fileno()).st_size:  # an empty one may be about to be locked
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                entry.resolve().unlink()
                entry.unlink(missing_ok=True)


def sync_path(path: Path | str) -> None:
    """Return once a file's content, or the list of a folder's files, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
