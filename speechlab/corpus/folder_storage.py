"""File storage in a private folder, where a name holds either a whole file or none."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

FLUSHED_SINGLY = 8
PARTIAL_PREFIX = ".partial-"


class FolderStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # a name stands for its content, so saving it again replaces it

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        if not path.parent.is_dir():
            Path(self.location).mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL_PREFIX)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(content.chunks())
            Path(partial).replace(path)
        except BaseException:
            Path(partial).unlink(missing_ok=True)
            raise
        return name

    def flush(self, names: Collection[str]) -> None:
        """Return once these files would survive a power cut."""
        if len(names) > FLUSHED_SINGLY:
            os.sync()
            return
        for name in names:
            sync_path(self.path(name))
            sync_path(Path(self.path(name)).parent)


def sync_path(path: Path | str) -> None:
    """Return once a file's content, or the list of a folder's files, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
