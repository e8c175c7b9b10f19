"""Puts named files into a folder or a zip, one at a time."""

import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from recognizer.errors import CorpusError

NamedFiles: TypeAlias = Iterable[tuple[str, bytes]]


def write_folder(files: NamedFiles, folder: Path) -> None:
    """Fill a new or empty folder. If that fails, nothing is left in it that could pass for an export."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CorpusError(f"{str(folder)!r} is in the way: export to a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, data in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except BaseException:
        for child in folder.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        raise


def zip_chunks(files: NamedFiles) -> Iterator[bytes]:
    """Yield the bytes of a zip, about one file at a time."""
    pending = _ForwardBuffer()
    with zipfile.ZipFile(pending, "w") as archive:  # type: ignore[call-overload]
        for name, data in files:
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data)
            yield pending.take()
    yield pending.take()


class _ForwardBuffer(bytearray):
    """A file that cannot seek, which makes `ZipFile` write strictly forwards."""

    def write(self, data: bytes) -> int:
        self.extend(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        data = bytes(self)
        self.clear()
        return data

    def __bool__(self) -> bool:  # `ZipFile` takes a false file for a closed one.
        return True
