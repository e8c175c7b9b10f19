"""Reads and decodes a listing's files in order, on several cores, with a few batches in memory at most."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager
from importlib import import_module
from itertools import groupby
from typing import Any, TypeVar

from recognizer.audio.preprocess import Endpointed, decode_take, endpoint_take
from recognizer.corpora.readers.files import Files, Refusal
from recognizer.corpora.readers.listing import ListedTake, Listing, Segment
from recognizer.errors import AudioError, CorpusError, RecognizerError
from recognizer.forks import Forks, forked
from recognizer.quantities import Seconds

BATCH_FILES = 100, 750
"""Each batch is a third of the files that are left, within these limits, so that decoders end together."""
BATCH_BYTES = 16 << 20
DECODED_BYTES = 1 << 20
"""This much goes through each step before the next: clip by clip, they take at least a quarter longer."""
DECODER_NICENESS = 5
"""The caller alone takes in what all the decoders produce, so it should have a core to itself."""
SEEK_MARGIN: Seconds = 1.0
"""A decoder needs some audio to settle after a seek."""

T = TypeVar("T")
_ReadFiles = list[tuple[ListedTake, bytes]]


def forked_decoders(count: int) -> AbstractContextManager[Forks | None]:
    """Start processes for `process_files`. They load FFmpeg at once, while the caller may list the files."""
    return forked(count, _become_decoder)


def _become_decoder() -> None:
    os.nice(DECODER_NICENESS)
    import_module("recognizer.audio.decode")


def process_files(
    listing: Listing,
    work: Callable[[Endpointed], T],
    refuse: Callable[[Refusal], object],
    *,
    decoders: Forks | None = None,
    wanted: Callable[[ListedTake, bytes], bool] = lambda entry, data: True,
) -> Iterator[list[tuple[ListedTake, bytes, T]]]:
    """Yield batches of the `wanted` entries, each with its bytes and the result of `work` on its audio.

    `work` is a module's function, and runs in the `decoders` if there are any. The bytes of a piece are a
    mono WAV at its recording's rate. An entry that cannot be read or decoded, or for which `work` raises
    `AudioError`, goes to `refuse`.
    """
    batches = _batches(listing, refuse, wanted)
    if decoders:
        worked = _in_decoders(work, batches, decoders)
    else:
        worked = ((batch, _each(work, [data for _, data in batch])) for batch in batches)
    for batch, results in worked:
        usable = []
        for (entry, data), result in zip(batch, results, strict=True):
            if isinstance(result, AudioError):
                refuse(Refusal(entry.name, str(result)))
            else:
                usable.append((entry, data, result))
        yield usable


def read_entry(files: Files, entry: ListedTake) -> bytes:
    """Return one file, or one piece as a WAV to listen to. Raise `CorpusError` or `AudioError` otherwise.

    A piece is reached by seeking, so in a compressed file it may lie a few milliseconds from the one
    that `process_files` cuts.
    """
    if entry.segment is None:
        return files.read(entry.path)
    [piece] = _pieces(files, entry.path, [entry.segment], seek=max(0, entry.segment.start - SEEK_MARGIN))
    if isinstance(piece, RecognizerError):
        raise piece
    return piece


def _pieces(
    files: Files, path: str, segments: list[Segment], seek: Seconds = 0
) -> Iterator[bytes | RecognizerError]:
    """Yield a piece or an error for each segment. Damage to the file costs all the pieces after it."""
    from recognizer.audio.segmentation import cut_pieces

    done = 0
    try:
        with files.open(path) as file:
            for piece in cut_pieces(file, segments, seek=seek):
                done += 1
                yield piece
    except RecognizerError as error:
        yield from [error] * (len(segments) - done)


def _contents(listing: Listing) -> Iterator[tuple[ListedTake, bytes | RecognizerError]]:
    for path, group in groupby(listing.entries, key=lambda entry: entry.path):
        entries = list(group)
        for entry in entries:
            if entry.segment is None:
                try:
                    yield entry, listing.files.read(path)
                except CorpusError as error:
                    yield entry, error
        if pieces := {entry.segment: entry for entry in entries if entry.segment}:
            segments = sorted(pieces)
            yield from zip(
                map(pieces.__getitem__, segments), _pieces(listing.files, path, segments), strict=True
            )


def _batches(
    listing: Listing, refuse: Callable[[Refusal], object], wanted: Callable[[ListedTake, bytes], bool]
) -> Iterator[_ReadFiles]:
    batch: _ReadFiles = []
    size, (fewest, most) = 0, BATCH_FILES
    for done, (entry, data) in enumerate(_contents(listing), 1):
        if isinstance(data, RecognizerError):
            refuse(Refusal(entry.name, str(data)))
        elif wanted(entry, data):
            batch.append((entry, data))
            size += len(data)
        left = len(listing.entries) - done
        if len(batch) >= min(max(left / 2, fewest), most) or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _each(work: Callable[[Endpointed], T], sounds: list[bytes]) -> list[T | AudioError]:
    results: list[T | AudioError] = []
    decoded, size = [], 0
    for count, data in enumerate(sounds, 1):
        decoded.append(audio := _attempt(decode_take, data))
        size += 0 if isinstance(audio, AudioError) else audio.samples.nbytes
        if size > DECODED_BYTES or count == len(sounds):
            endpointed = [_attempt(endpoint_take, each) for each in decoded]
            results += (_attempt(work, each) for each in endpointed)
            decoded, size = [], 0
    return results


def _attempt(work: Callable[[Any], T], audio: object) -> T | AudioError:
    try:
        return audio if isinstance(audio, AudioError) else work(audio)
    except AudioError as error:
        return AudioError(str(error))  # Its traceback would keep the samples in memory.


def _in_decoders(
    work: Callable[[Endpointed], T], batches: Iterator[_ReadFiles], decoders: Forks
) -> Iterator[tuple[_ReadFiles, list[T | AudioError]]]:
    waiting: deque[tuple[_ReadFiles, Future]] = deque()
    try:
        while (batch := next(batches, None)) or waiting:
            if batch:
                waiting.append((batch, decoders.pool.submit(_each, work, [data for _, data in batch])))
            if not batch or len(waiting) > decoders.size:
                yield waiting[0][0], waiting[0][1].result()
                waiting.popleft()
    except BrokenExecutor:
        suspects = waiting[0][0] if waiting else batch or []
        raise CorpusError(
            f"A process died while decoding {suspects[0][0].path} or a file after it."
        ) from None
