"""File storage in a private folder, where a name holds either a whole file or none."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import FileSystemStorage

from speechlab.corpus import partial_files

FLUSHED_SINGLY = 8


class FolderStorage(FileSystemStorage):
    def save(self, name: Any, content: IO[Any], max_length: int | None = None) -> str:
        """A name stands for its content, so saving it again replaces it. `path` refuses any way out."""
        path = self.path(name)
        with partial_files.writing(path, stored=True) as file:
            if not os.path.isdir(folder := os.path.dirname(path)):
                os.makedirs(folder, exist_ok=True)
            content.seek(0)
            shutil.copyfileobj(content, file)
        return name

    def flush(self, names: Collection[str]) -> None:
        """Return once these files would survive a power cut."""
        if len(names) > FLUSHED_SINGLY:
            os.sync()
            return
        for name in names:
            partial_files.sync_path(path := Path(self.path(name)))
            partial_files.sync_path(path.parent)

    def walk(self, folder: str) -> Iterator[str]:
        """Yield the name of every file under a folder."""

        def fail_unless_missing(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                raise error

        root = self.path(folder)
        for parent, _, names in os.walk(root, onerror=fail_unless_missing):
            yield from (f"{folder}{parent.removeprefix(root)}/{name}" for name in names)
