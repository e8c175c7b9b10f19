"""From a file's bytes to its samples. The content decides the format; there is no file name."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from recognizer.audio.limits import MAX_BYTES, MAX_CHANNELS, MAX_RATE, MAX_SECONDS, MAX_VALUES, MIN_RATE
from recognizer.errors import AudioError

_CONTAINERS = "wav,w64,aiff,au,caf,flac,mp3,aac,ogg,matroska,mov,asf,wv,nistsphere"
_OPTIONS = {
    # Playlists and scripts are not on the list, and no protocol is: nothing else can be opened.
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "none",
    # The header says all we need. By default FFmpeg would study seconds of the stream first.
    "probesize": "32",
    "max_probe_packets": "1",
}
_MOSTLY = 0.9
_NOT_AUDIO = "not audio in a known format (WAV, FLAC, MP3, Ogg, WebM, M4A, AIFF, SPHERE), or it is damaged"


@dataclass(frozen=True, slots=True, eq=False)
class Decoded:
    samples: NDArray[np.float32]
    """Shape (channels, samples), full scale ±1."""
    rate: int
    container: str
    codec: str


def decode(data: bytes) -> Decoded:
    """The first audio stream of a file. Raises `AudioError` with the cause if it holds no usable sound."""
    _check_bytes(data)
    try:
        container = av.open(io.BytesIO(data), "r", container_options=_OPTIONS, metadata_errors="ignore")
    except (av.FFmpegError, ValueError, OSError):
        raise AudioError(f"the file is {_NOT_AUDIO}") from None
    with container:
        if not container.streams.audio:
            raise AudioError("the file has no audio track")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError("the audio is in an unknown encoding")
        try:
            samples, rate = _read(container, stream)
        except av.FFmpegError as error:
            raise AudioError(f"the audio is damaged: {error.strerror}") from None
        decoded = Decoded(samples, rate, container.format.name.split(",")[0], stream.codec_context.name)
    low, high = samples.min(axis=1), samples.max(axis=1)
    if not np.isfinite([low, high]).all():
        raise AudioError("the audio is damaged: some samples are not finite numbers")
    if (low == high).all():
        raise AudioError("the audio is wholly silent")
    return decoded


def _check_bytes(data: bytes) -> None:
    if not data:
        raise AudioError("the file is empty")
    if len(data) > MAX_BYTES:
        raise AudioError(f"the file is larger than {MAX_BYTES >> 20} MB")
    # FFmpeg would read these two kinds of WAV wrongly, and say nothing.
    if data.startswith(b"RIFX"):
        raise AudioError("big-endian WAV (RIFX) is not supported; save it as ordinary WAV or FLAC")
    promised = int.from_bytes(data[4:8], "little") if data[8:12] == b"WAVE" else 0
    # Programs that stream write an impossible size, and some are a little out.
    if len(data) < _MOSTLY * promised and promised <= MAX_BYTES:
        raise AudioError(
            f"the file is damaged: it is cut short, with {len(data)} of its {promised + 8} bytes"
        )


def _read(container: av.container.InputContainer, stream: av.AudioStream) -> tuple[NDArray[np.float32], int]:
    stream.codec_context.thread_count = 1
    blocks, length, shape = [], 0, None
    for frame in _frames(container, stream):
        channels, rate = frame.layout.nb_channels, frame.sample_rate
        if shape not in (None, (channels, rate)):
            raise AudioError("the sample rate or the number of channels changes within the file")
        shape = channels, rate
        length += frame.samples
        _check_limits(channels, rate, length)
        block = _full_scale(frame.to_ndarray())
        blocks.append(block if frame.format.is_planar else block.reshape(-1, channels).T)
    if not length:
        raise AudioError("the file is empty: it has a header but no samples")
    return np.concatenate(blocks, axis=1), rate


def _frames(container: av.container.InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    packets = container.demux(stream)
    for packet in packets:
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            # An MP3 has no end mark, so padding or an unknown tag after the sound arrives as a last packet.
            if container.format.name != "mp3" or any(later.size for later in packets):
                raise


def _check_limits(channels: int, rate: int, length: int) -> None:
    if channels > MAX_CHANNELS:
        raise AudioError(f"the audio has {channels} channels; the limit is {MAX_CHANNELS}")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"the sample rate is {rate} Hz; it must be from {MIN_RATE} to {MAX_RATE} Hz")
    seconds = min(MAX_SECONDS, MAX_VALUES / (channels * rate))
    if length > seconds * rate:
        raise AudioError(f"the audio is longer than {seconds:.0f} s, the limit at its rate and channel count")


def _full_scale(block: NDArray) -> NDArray[np.float32]:
    with np.errstate(over="ignore", invalid="ignore"):  # The caller refuses what is not finite.
        values = block.astype(np.float32)
    if block.dtype.kind == "f":
        return values
    values *= 2.0 ** (1 - 8 * block.itemsize)
    return values - 1 if block.dtype.kind == "u" else values
