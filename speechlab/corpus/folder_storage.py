"""File storage in a private folder, where no file that is in use is ever half written."""

import io
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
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
            partial_files.make_folder(os.path.dirname(path))
            content.seek(0)
            shutil.copyfileobj(content, file)
        return name

    def read(self, name: str) -> bytes:
        with open(self.path(name), "rb", buffering=0) as file:
            return file.read()

    def add(self, name: str, data: bytes) -> None:
        """Store a file that is named by its checksum, in half the time of `save`.

        A new one is written in place: no row refers to it yet, or its reader checks the sum. A whole one
        stays, since it may have been flushed. Whatever else has the name is replaced.
        """
        path = self.path(name)
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileNotFoundError:
            partial_files.make_folder(os.path.dirname(path))
            self.add(name, data)
        except FileExistsError:
            with suppress(FileNotFoundError):
                if self.read(name) == data:
                    return
            self.save(name, io.BytesIO(data))
        else:
            try:
                while data:
                    data = data[os.write(descriptor, data) :]
            finally:
                os.close(descriptor)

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
