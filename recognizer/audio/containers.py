"""What an audio file's header says of its extent. FFmpeg reads cut and unfinished files without a word."""

import io
import re
from collections.abc import Iterator
from typing import IO, Literal

from recognizer.errors import AudioError

COMPLETE_SHARE = 0.9
"""The share of its stated size that a file must have, since some programs state a little too much."""
_UNSET_SIZE = 0x7E00_0000
"""Programs that stream write a 32-bit size of at least this, in place of one that they cannot know."""
_HEAD_BYTES = 256
_MAX_CHUNKS = 1000
_MAX_PADDING = 16
_MAX_OGG_PAGE = 65_307
_TAG = re.compile(rb"\0?(LIST|[Ii][Dd]3|TAG|APETAGEX)")


def demuxer(file: IO[bytes]) -> tuple[str | None, dict[str, str]]:
    """Return the demuxer, if the header settles it, and the options with which FFmpeg reads all of `file`.

    Raise `AudioError` if the file is cut short.
    """
    size = file.seek(0, io.SEEK_END)
    if not size:
        raise AudioError("the file is empty")
    start = _after_id3(file)
    head = _read_at(file, start, _HEAD_BYTES)
    if head.startswith(b"RIFX"):
        raise AudioError("big-endian WAV (RIFX) is not supported; save it as ordinary WAV or FLAC")
    stated = start + _stated_size(file, start, head)
    if size < COMPLETE_SHARE * stated:
        raise AudioError(f"the file is damaged: it is cut short, with {size} of its {stated} bytes")
    if head.startswith(b"OggS") and _ends_inside_ogg_page(file, size):
        raise AudioError("the file is damaged: it is cut short, in the middle of an Ogg page")
    if head[8:12] != b"WAVE":
        return None, {}
    options = {"skip_initial_bytes": str(start)} if start else {}
    if head.startswith(b"RIFF") and _has_samples_past_data_chunk(file, start, size):
        options["ignore_length"] = "1"
    return "wav", options


def counts_mp3_frames(file: IO[bytes]) -> bool:
    """Return whether an MP3 file states its length. Otherwise FFmpeg estimates it from the bit rate."""
    return bool(re.search(rb"Xing|Info|VBRI", _read_at(file, _after_id3(file), 48)))


def _read_at(file: IO[bytes], position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _after_id3(file: IO[bytes]) -> int:
    """Return the position after a leading ID3v2 tag, whose size has seven bits to a byte."""
    header = _read_at(file, 0, 10)
    if len(header) < 10 or not header.startswith(b"ID3"):
        return 0
    footer = 10 if header[5] & 0x10 else 0
    return 10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[:5:-1])) + footer


def _stated_size(file: IO[bytes], start: int, head: bytes) -> int:
    """Return the file's size in bytes according to its header, or 0 if the header does not say."""

    def number(position: int, width: int, order: Literal["little", "big"]) -> int:
        value = int.from_bytes(head[position : position + width], order)
        return value if value < (_UNSET_SIZE if width == 4 else 1 << 62) else 0

    match head[:4]:
        case b"RIFF" if head[8:12] == b"WAVE":
            return 8 + number(4, 4, "little")
        case b"RF64" | b"BW64":
            return 8 + number(20, 8, "little")
        case b"riff":  # Sony Wave64
            return number(16, 8, "little")
        case b"FORM":
            return 8 + number(4, 4, "big")
        case b".snd":
            return number(4, 4, "big") + number(8, 4, "big")
        case b"caff":
            return _caf_size(file, start) - start
        case b"\x1a\x45\xdf\xa3":
            return _matroska_size(head)
    return 0


def _caf_size(file: IO[bytes], start: int) -> int:
    position, size = start + 8, file.seek(0, io.SEEK_END)
    for _ in range(_MAX_CHUNKS):
        if position + 12 > size:
            break
        length = int.from_bytes(_read_at(file, position + 4, 8), "big", signed=True)
        if length < 0:  # The samples run to the end of the file.
            return start
        is_data = _read_at(file, position, 4) == b"data"
        position += 12 + length
        if is_data:
            break
    return position


def _matroska_size(head: bytes) -> int:
    """The segment's size is as many bytes wide as it has leading zeros and one; all ones mean unknown."""
    before, found, rest = head.partition(b"\x18\x53\x80\x67")
    if not rest or not rest[0]:
        return 0
    width = 9 - rest[0].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(rest[:width], "big") & unknown
    return 0 if length == unknown else len(before + found) + width + length


def _ends_inside_ogg_page(file: IO[bytes], size: int) -> bool:
    _, found, page = _read_at(file, max(0, size - _MAX_OGG_PAGE), _MAX_OGG_PAGE).rpartition(b"OggS\0")
    header = 22  # What follows the five bytes above, up to the number of segments.
    if len(page) < header:
        return bool(found)
    segments = page[header - 1]
    return bool(found) and len(page) < header + segments + sum(page[header : header + segments])


def _riff_chunks(file: IO[bytes], position: int, size: int) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's name and the position of its end."""
    for _ in range(_MAX_CHUNKS):
        if position + 8 > size:
            return
        header = _read_at(file, position, 8)
        length = int.from_bytes(header[4:], "little")
        yield header[:4], position + 8 + length
        position += 8 + length + length % 2


def _has_samples_past_data_chunk(file: IO[bytes], start: int, size: int) -> bool:
    """A recorder that is stopped abruptly leaves the size that it last wrote, which is too small."""
    end = next((end for name, end in _riff_chunks(file, start + 12, size) if name == b"data"), size)
    if size - end <= _MAX_PADDING or _TAG.match(_read_at(file, end, 9)):
        return False
    following = (next(_riff_chunks(file, end + pad, size)) for pad in (0, 1))
    return not any(re.fullmatch(rb"[\w ]{4}", name) and last <= size for name, last in following)
