"""The files of a zip or a tar file. No entry is ever unpacked under its name."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import struct
import tarfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Generic, TypeVar

from recognizer.audio.limits import MAX_BYTES
from recognizer.corpora.readers.encodings import FILE_NAMES, check_encoding, detect_encoding
from recognizer.corpora.readers.files import MAX_ENTRIES, MAX_PATH_LENGTH, READ_ERRORS, Files, is_hidden
from recognizer.errors import CorpusError

MAX_ARCHIVE_BYTES = 8 << 30
MAX_UNPACKED_BYTES = 32 << 30
MAX_COMPRESSION = 100
"""Unpacked size over packed size, of a whole archive. Speech reaches about 2."""
MAX_DIRECTORY_BYTES = 64 << 20
"""Of a zip's own list of entries, which is read whole."""
MAX_TAR_HEADER_BYTES = 16 << 10
"""Of all the headers of one entry, which are read whole."""

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_UNICODE_PATH_FIELD = 0x7075
_ENTRY_MAGIC = b"PK\x01\x02"
_COPY_BYTES = 1 << 20

Member = TypeVar("Member")


def is_archive(name: str) -> bool:
    return bool(_SUFFIX.search(name))


def archive_title(name: str) -> str:
    """Return an archive's name without its suffixes."""
    return _SUFFIX.sub("", name)


def open_archive(file: Path | IO[bytes], title: str = "", encoding: str | None = None) -> Files:
    """List a zip or a tar file, whichever its content shows it to be.

    `file` is a path or a stream that can seek. `title` stands for the folder around the entries.
    `encoding` is that of names and text files that are not Unicode, and is detected if it is None.
    """
    encoding, kind = check_encoding(encoding), "archive"
    with ExitStack() as opened:
        try:
            stream = opened.enter_context(file.open("rb")) if isinstance(file, Path) else file
            if (size := stream.seek(0, io.SEEK_END)) > MAX_ARCHIVE_BYTES:
                raise CorpusError(
                    f"The archive is larger than {MAX_ARCHIVE_BYTES >> 30} GB; import it in parts."
                )
            stream.seek(0)
            head = stream.read(tarfile.BLOCKSIZE)
            stream.seek(0)
            decompress = next(
                (each for magic, each in _DECOMPRESSORS.items() if head.startswith(magic)), None
            )
            if head[257:262] == b"ustar":
                kind = "tar file"
            elif decompress:
                kind, packed, stream = "tar file", stream, opened.enter_context(TemporaryFile())
                with decompress(packed) as unpacked:
                    while chunk := unpacked.read(_COPY_BYTES):
                        _check_unpacked(stream.tell() + len(chunk), size)
                        stream.write(chunk)
            else:
                kind = "zip"
            archive = _Zip(stream, size, title, encoding) if kind == "zip" else _Tar(stream, title, encoding)
        except CorpusError:
            raise
        except (*READ_ERRORS, tarfile.TarError, OverflowError, IndexError, MemoryError) as error:
            raise CorpusError(f"The {kind} is damaged or incomplete: {error}.") from None
        archive.release = weakref.finalize(archive, opened.pop_all().close)
    return archive


class _Archive(Files, Generic[Member]):
    """`members` pairs each entry with its name, which is bytes where its encoding is not declared."""

    release: weakref.finalize

    def __init__(
        self, file: IO[bytes], members: list[tuple[str | bytes, Member]], title: str, encoding: str | None
    ) -> None:
        self._file, self._lock = file, threading.RLock()
        self._members: dict[str, Member] = {}
        legacy = [raw for raw, _ in members if isinstance(raw, bytes) and not _is_utf8(raw)]
        code_page = encoding or (detect_encoding(legacy, file_names=True) if legacy else "utf-8")
        for raw, member in members:
            name = _decoded_name(raw, code_page).replace("\\", "/").removeprefix("./")
            if name.endswith("/") or any(map(is_hidden, name.split("/"))):
                continue
            if name in self._members:
                raise CorpusError(f"The archive holds two files named {name[:MAX_PATH_LENGTH]!r}.")
            self._members[name] = member
        super().__init__(title, self._members, encoding)
        if legacy:
            self.encodings[FILE_NAMES] = code_page

    def close(self) -> None:
        self.release()

    def _window(self, start: int, size: int) -> IO[bytes]:
        return io.BufferedReader(_Window(self._file, self._lock, start, size))


class _Zip(_Archive[zipfile.ZipInfo]):
    def __init__(self, file: IO[bytes], size: int, title: str, encoding: str | None) -> None:
        reader: Any = _DirectoryReader(file)
        self._zip, reader.is_listed = zipfile.ZipFile(reader), True
        members = self._zip.infolist()
        _check_unpacked(sum(member.file_size for member in members), size)
        super().__init__(file, [(_zip_name(member), member) for member in members], title, encoding)

    def _size(self, name: str) -> int:
        member = self._members[name]
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise CorpusError("the file is protected by a password")
        # Python can bound what these two unpack to, whatever size the entry claims.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise CorpusError("the file is packed by an unusual method; make the zip with Deflate")
        return member.file_size

    def _read(self, name: str, size: int) -> bytes:
        with self._lock, self._zip.open(self._members[name]) as file:
            return file.read(size + 1)

    def _open(self, name: str) -> IO[bytes]:
        """Seeking in a packed entry would unpack it from its start each time, so it is unpacked once."""
        member = self._members[name]
        with self._lock, self._zip.open(member) as entry, ExitStack() as opened:
            if member.compress_type == zipfile.ZIP_STORED:
                self._file.seek(member.header_offset + 26)
                name_length, extra_length = struct.unpack("<HH", self._file.read(4))
                return self._window(self._file.tell() + name_length + extra_length, member.file_size)
            unpacked = opened.enter_context(TemporaryFile())
            shutil.copyfileobj(entry, unpacked, _COPY_BYTES)
            unpacked.seek(0)
            opened.pop_all()
            return unpacked


class _Tar(_Archive[tuple[int, int] | None]):
    """A member is the position and size of its data, or None if it is not a regular file."""

    def __init__(self, file: IO[bytes], title: str, encoding: str | None) -> None:
        super().__init__(file, list(_tar_members(file)), title, encoding)

    def _extent(self, name: str) -> tuple[int, int]:
        if not (extent := self._members[name]):
            raise CorpusError("it is a link or a special file; make the tar file with --dereference")
        return extent

    def _size(self, name: str) -> int:
        return self._extent(name)[1]

    def _open(self, name: str) -> IO[bytes]:
        return self._window(*self._extent(name))


class _Window(io.RawIOBase):
    """A stretch of a file that several threads share."""

    def __init__(self, file: IO[bytes], lock: threading.RLock, start: int, size: int) -> None:
        self._file, self._lock, self._start, self._size, self._position = file, lock, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        with self._lock:
            self._file.seek(self._start + self._position)
            data = self._file.read(min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _DirectoryReader:
    """`ZipFile` reads its list of entries whole and builds an object for each, so that read is checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.is_listed = file, False
        self.seek, self.tell, self.seekable = file.seek, file.tell, lambda: True

    def read(self, count: int = -1) -> bytes:
        if self.is_listed:
            return self._file.read(count)
        if count > MAX_DIRECTORY_BYTES or (data := self._file.read(count)).count(_ENTRY_MAGIC) > MAX_ENTRIES:
            raise _too_many_files()
        return data


class _HeaderReader:
    """`tarfile` reads a header of whatever size the file claims, so its reads draw on an allowance."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.allowance = file, MAX_TAR_HEADER_BYTES
        self.seek, self.tell = file.seek, file.tell

    def read(self, count: int) -> bytes:
        if not 0 <= count <= self.allowance:
            raise CorpusError(f"The tar file has a header of more than {MAX_TAR_HEADER_BYTES >> 10} kB.")
        self.allowance -= count
        return self._file.read(count)


def _tar_members(file: IO[bytes]) -> Iterator[tuple[str | bytes, tuple[int, int] | None]]:
    file.seek(0)
    headers: Any = _HeaderReader(file)
    with tarfile.TarFile(fileobj=headers, encoding="utf-8", errors="surrogateescape") as tar:
        for _ in range(MAX_ENTRIES + 1):
            headers.allowance = MAX_TAR_HEADER_BYTES
            if not (member := tar.next()):
                break
            # Both would otherwise grow with every header.
            tar.members.clear()  # type: ignore[attr-defined]
            tar.pax_headers = {}
            if not member.isdir():
                name = member.name[: MAX_PATH_LENGTH + 3].encode(errors="surrogateescape")
                regular = member.isreg() and not member.issparse() and member.size >= 0
                yield name, (member.offset_data, member.size) if regular else None
        else:
            raise _too_many_files()
        file.seek(tar.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(
            tarfile.BLOCKSIZE
        ):  # `tarfile` ends quietly at a bad header.
            raise tarfile.ReadError("it breaks off before its end")


def _zip_name(member: zipfile.ZipInfo) -> str | bytes:
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    raw, extra = member.orig_filename.encode("cp437"), member.extra
    while len(extra) >= 4:  # 7-Zip and WinRAR add the name in UTF-8, with the checksum of the plain one.
        field, length = struct.unpack_from("<HH", extra)
        if field == _UNICODE_PATH_FIELD and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            return extra[9 : 4 + length]
        extra = extra[4 + length :]
    return raw


def _is_utf8(raw: bytes) -> bool:
    return raw.isascii() or raw.decode(errors="ignore").encode() == raw


def _decoded_name(raw: str | bytes, code_page: str) -> str:
    """macOS, `zip` and `tar` write UTF-8 without saying so."""
    if isinstance(raw, str):
        return raw
    try:
        return raw.decode("utf-8" if _is_utf8(raw) else code_page)
    except UnicodeError:
        raise CorpusError(
            f"The archive's file names are neither Unicode nor {code_page}. Give their encoding, such as "
            "cp850, cp866 or shift_jis, or pack the files again with a program that writes UTF-8."
        ) from None


def _check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_UNPACKED_BYTES, max(MAX_BYTES, packed * MAX_COMPRESSION)):
        raise CorpusError(
            f"The archive would unpack to {unpacked >> 20:,} MB or more; the limit is "
            f"{MAX_UNPACKED_BYTES >> 30} GB, and {MAX_COMPRESSION} times its own size."
        )


def _too_many_files() -> CorpusError:
    return CorpusError(f"The archive holds more than {MAX_ENTRIES:,} files; import it in parts.")
