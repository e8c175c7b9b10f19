"""From a file's bytes to its samples. The content decides the format; there is no file name."""

import io
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import IO

import av
import numpy as np
from numpy.typing import NDArray

from recognizer.audio.containers import COMPLETE_SHARE, counts_mp3_frames, demuxer
from recognizer.audio.limits import (
    MAX_BYTES,
    MAX_CHANNELS,
    MAX_LONG_SECONDS,
    MAX_RATE,
    MAX_SECONDS,
    MAX_VALUES,
    MIN_RATE,
)
from recognizer.errors import AudioError
from recognizer.quantities import Seconds

_CONTAINERS = "wav,w64,aiff,au,caf,flac,mp3,aac,ogg,matroska,mov,asf,wv,nistsphere,amr"
_OPTIONS = {
    # Playlists and scripts are not on the list, and no protocol is: nothing else can be opened.
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "none",
    # The header says all we need. By default FFmpeg would study seconds of the stream first.
    "probesize": "32",
    "max_probe_packets": "1",
}
_BLOCK_SAMPLES = 8192
"""FFmpeg's frames are so short that converting each would cost more than decoding it."""
_STATE_DURATION = {"flac", "mov", "nistsphere", "wv"}
"""Containers that state a duration and no size."""
_CODEC_DELAY: Seconds = 0.06
"""What a stated duration may include of the padding that a decoder drops."""
_AMR_RATES = {"amrnb": 8000, "amrwb": 16_000}
_AMR_PAUSE_BYTES = 6
_NOT_AUDIO = (
    "not audio in a known format (WAV, FLAC, MP3, Ogg, WebM, M4A, AIFF, AMR, SPHERE), or it is damaged"
)


@dataclass(frozen=True, slots=True, eq=False)
class Decoded:
    samples: NDArray[np.float32]
    """Shape (channels, samples), full scale ±1."""
    rate: int
    container: str
    codec: str


def decode(data: bytes) -> Decoded:
    """Decode the first audio stream of a file. Raise `AudioError` with the cause if it is unusable."""
    if len(data) > MAX_BYTES:
        raise AudioError(f"the file is larger than {MAX_BYTES >> 20} MB")
    blocks, length = [], 0
    for _, block in decode_blocks(io.BytesIO(data)):
        channels, count = block.samples.shape
        seconds = min(MAX_SECONDS, MAX_VALUES / (channels * block.rate))
        if (length := length + count) > seconds * block.rate:
            raise AudioError(
                f"the audio is longer than {seconds:.0f} s, the limit at its rate and channel count"
            )
        blocks.append(block.samples)
    samples = np.concatenate(blocks, axis=1)
    check_sound(samples)
    return Decoded(samples, block.rate, block.container, block.codec)


def check_sound(samples: NDArray[np.float32]) -> None:
    """Raise `AudioError` unless `samples`, of shape (channels, samples), are finite and vary."""
    low, high = samples.min(axis=1).tolist(), samples.max(axis=1).tolist()
    if not all(map(math.isfinite, low + high)):
        raise AudioError("the audio is damaged: some samples are not finite numbers")
    if low == high:
        raise AudioError("the audio is wholly silent")


def decode_blocks(file: IO[bytes], seek: Seconds = 0) -> Iterator[tuple[int, Decoded]]:
    """Yield a file's audio in short blocks, each with the index of its first sample.

    With `seek`, the blocks start at or before that time, and their indices are only as exact as the
    container's time stamps. `AudioError` may come after some blocks, where the damage lies further on.
    A file that cannot seek is a live stream: it may be endless, and its audio is passed on as it arrives.
    """
    live = not file.seekable()
    name, options = (None, {}) if live else demuxer(file)
    if not live:
        file.seek(0)
    try:
        container = av.open(file, "r", name, container_options=_OPTIONS | options, metadata_errors="ignore")
    except (av.FFmpegError, ValueError, OSError):
        raise AudioError(f"the file is {_NOT_AUDIO}") from None
    with container:
        if not container.streams.audio:
            raise AudioError("the file has no audio track")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError("the audio is in an unknown encoding")
        try:
            end = yield from _blocks(container, stream, seek, live)
        except av.FFmpegError as error:
            raise AudioError(f"the audio is damaged: {error.strerror}") from None
        stated = _stated_duration(container, stream, file)
        if end < COMPLETE_SHARE * stated:
            raise AudioError(f"the file is damaged: it is cut short, with {end:.2f} of its {stated:.2f} s")


def _blocks(
    container: av.container.InputContainer, stream: av.AudioStream, seek: Seconds, live: bool
) -> Generator[tuple[int, Decoded], None, Seconds]:
    """Yield the blocks, and return the time at which the last one ends."""
    stream.codec_context.thread_count = 1
    names = container.format.name.split(",")[0], stream.codec_context.name
    if seek:
        container.seek(round(seek * av.time_base))
    position, shape, waiting = 0, None, av.AudioFifo()
    for frame in _frames(container, stream):
        channels, rate, time = frame.layout.nb_channels, frame.sample_rate, frame.time or 0
        if shape is None:
            _check_shape(*(shape := (channels, rate)))
            if seek:
                position = round((time - max(container.start_time or 0, 0) / av.time_base) * rate)
        elif shape != (channels, rate):
            raise AudioError("the sample rate or the number of channels changes within the file")
        frame.pts = None  # The queue would refuse a gap in the time stamps.
        try:
            waiting.write(frame)
        except ValueError:  # A queue holds one sample format and one order of channels.
            yield from _emptied(waiting, position, *names)
            (waiting := av.AudioFifo()).write(frame)
        if (position := position + frame.samples) > MAX_LONG_SECONDS * rate and not live:
            raise AudioError(f"the audio is longer than {MAX_LONG_SECONDS // 3600} hours")
        if live or waiting.samples >= _BLOCK_SAMPLES:
            yield from _emptied(waiting, position, *names)
    if not position:
        raise AudioError("the file is empty: it has a header but no samples")
    yield from _emptied(waiting, position, *names)
    # A browser's recording can have gaps, which its time stamps count and its samples do not.
    return max(position / rate, time + frame.samples / rate)


def _emptied(waiting: av.AudioFifo, end: int, container: str, codec: str) -> Iterator[tuple[int, Decoded]]:
    """Yield whatever the queue holds as one block, which ends at the sample `end`."""
    if block := waiting.read():
        values = _full_scale(block.to_ndarray())
        samples = values if block.format.is_planar else values.reshape(-1, block.layout.nb_channels).T
        yield end - block.samples, Decoded(samples, block.sample_rate, container, codec)


def _stated_duration(
    container: av.container.InputContainer, stream: av.AudioStream, file: IO[bytes]
) -> Seconds:
    """Return the duration that the header states, or 0 if it states none or FFmpeg has estimated it."""
    name = container.format.name.split(",")[0]
    is_stated = name in _STATE_DURATION or (name == "mp3" and file.seekable() and counts_mp3_frames(file))
    if is_stated and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base) - _CODEC_DELAY
    return 0


def _frames(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    packets = container.demux(stream)
    amr_rate = _AMR_RATES.get(stream.codec_context.name)
    for packet in packets:
        if amr_rate and 0 < packet.size <= _AMR_PAUSE_BYTES:
            yield _amr_pause(packet, amr_rate)
            continue
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            # An MP3 has no end mark, so padding or an unknown tag after the sound arrives as a last packet.
            if container.format.name != "mp3" or any(later.size for later in packets):
                raise


def _amr_pause(packet: av.Packet, rate: int) -> av.AudioFrame:
    """In a pause AMR sends comfort noise or nothing. FFmpeg decodes neither, so each is 20 ms of silence."""
    frame = av.AudioFrame.from_ndarray(np.zeros((1, rate // 50), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts, frame.time_base = rate, packet.pts, packet.time_base
    return frame


def _check_shape(channels: int, rate: int) -> None:
    if channels > MAX_CHANNELS:
        raise AudioError(f"the audio has {channels} channels; the limit is {MAX_CHANNELS}")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"the sample rate is {rate} Hz; it must be from {MIN_RATE} to {MAX_RATE} Hz")


def _full_scale(block: NDArray) -> NDArray[np.float32]:
    if block.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # The caller refuses what is not finite.
            return block.astype(np.float32)
    values = np.multiply(block, 2.0 ** (1 - 8 * block.itemsize), dtype=np.float32)
    return values - 1 if block.dtype.kind == "u" else values
