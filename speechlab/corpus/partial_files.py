"""Files that get their name only once they are whole, and the removal of those whose writer was killed.

Every unfinished file is in one folder, or has a link there, and its writer holds a lock on it. A lock ends
with its process, so what is unlocked has been abandoned.
"""

import fcntl
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings

PREFIX = ".partial-"


def make_folder(folder: str) -> str:
    """Make sure of a folder inside the file storage, which only its owner may enter."""
    if not os.path.isdir(folder):
        (settings.DATA / "files").mkdir(mode=0o700, exist_ok=True)
        os.makedirs(folder, exist_ok=True)
    return folder


def _folder() -> str:
    return make_folder(f"{settings.DATA}/files/.partial")


@contextmanager
def writing(path: Path | str, *, stored: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that only its owner can read, and that replaces `path` if the block ends well.

    A `stored` file belongs to the instance's own file storage, and so to the same file system.
    """
    descriptor, partial = tempfile.mkstemp(dir=_folder() if stored else Path(path).parent, prefix=PREFIX)
    link = None if stored else Path(_folder(), Path(partial).name)
    with open(descriptor, "wb", io.DEFAULT_BUFFER_SIZE) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            if link:
                link.symlink_to(partial)
            yield file
            file.flush()
            os.replace(partial, path)
        except BaseException:
            Path(partial).unlink(missing_ok=True)
            raise
        finally:
            if link:
                link.unlink(missing_ok=True)


def remove_abandoned() -> None:
    for entry in Path(_folder()).iterdir():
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
