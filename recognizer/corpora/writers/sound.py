"""Writes audio files from samples alone, so that no tag of the source can reach them."""

import io
from typing import TYPE_CHECKING

import numpy as np
import soxr
from numpy.typing import NDArray

from recognizer.audio.telephone import HEADROOM, mono, to_wav
from recognizer.corpora.writers.dataset import AudioFile
from recognizer.quantities import RATE, Samples, Span

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

CODECS = ("wav", "flac")
_PCM = {16: "pcm_s16le", 24: "pcm_s24le", None: "pcm_f32le"}


def converted(decoded: "Decoded", rate: int, crop: Span | None) -> Samples:
    """Return mono samples at `rate`. `crop` counts samples of the telephone-band audio."""
    samples = mono(decoded.samples)
    if rate != decoded.rate:
        samples = soxr.resample(samples, decoded.rate, rate)
    if crop:
        samples = samples[round(crop[0] * rate / RATE) : round(crop[1] * rate / RATE)]
    peak = np.abs(samples).max(initial=0)
    return samples * (HEADROOM / peak) if peak > 1 else samples  # Resampling can overshoot full scale.


def mono_file(samples: Samples, rate: int, codec: str) -> AudioFile:
    """Encode samples in 16 bits, as one of `CODECS`."""
    return _encode(samples[np.newaxis], rate, codec, 16)


def lossless_copy(decoded: "Decoded") -> AudioFile:
    """Encode every channel at its own rate, in the fewest bits that keep each sample as it is.

    FLAC stays FLAC. Anything else becomes WAV, with floating-point samples if the source was lossy.
    """
    bits = next((bits for bits in (16, 24) if _fits(decoded.samples, bits)), None)
    codec = "flac" if bits and decoded.codec == "flac" else "wav"
    return _encode(decoded.samples, decoded.rate, codec, bits)


def _fits(samples: NDArray[np.float32], bits: int) -> bool:
    return np.array_equal(_steps(samples, bits), samples * 2.0 ** (bits - 1))


def _steps(samples: NDArray[np.float32], bits: int) -> NDArray[np.int32]:
    full_scale = 2 ** (bits - 1)
    return np.rint(samples.clip(-1, 1) * full_scale).clip(max=full_scale - 1).astype(np.int32)


def _encode(samples: NDArray[np.float32], rate: int, codec: str, bits: int | None) -> AudioFile:
    """Encode samples of shape (channels, samples). No `bits` means floating point."""
    channels, length = samples.shape
    if (codec, bits, channels) == ("wav", 16, 1):
        return AudioFile(to_wav(samples[0], rate), codec, length / rate, rate)
    import av

    values: NDArray = samples
    sample_format = "flt"
    if bits == 16:
        values, sample_format = _steps(samples, 16).astype(np.int16), "s16"
    elif bits == 24:
        values, sample_format = _steps(samples, 24) << 8, "s32"
    layout, file = f"{channels}c", io.BytesIO()
    frame = av.AudioFrame.from_ndarray(values.T.reshape(1, -1).copy(), sample_format, layout)
    frame.sample_rate, frame.pts = rate, 0
    # Without "bitexact", FFmpeg adds a tag with its own version.
    options = {"fflags": "+bitexact", "metadata_header_padding": "0"}
    with av.open(file, "w", codec, container_options=options) as container:
        encoder = "flac" if codec == "flac" else _PCM[bits]
        stream = container.add_stream(encoder, rate, layout=layout, format=sample_format)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return AudioFile(file.getvalue(), codec, length / rate, rate)
