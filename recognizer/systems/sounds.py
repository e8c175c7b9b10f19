"""Audio that a user hands to a recogniser, at each rate that its front ends ask for."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recognizer.audio.endpoints import Endpointer
from recognizer.audio.limits import MAX_RATE
from recognizer.audio.preprocess import decode_take
from recognizer.audio.telephone import FULL_SCALE, to_telephone
from recognizer.audio.wideband import aligned, is_narrowband, to_wideband, upsampled
from recognizer.data.frames import Clip, Frames
from recognizer.errors import AudioError
from recognizer.features import FrontEnd
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import RATE, Samples, Span
from recognizer.systems.fitted_chain import clip_at

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

Audio: TypeAlias = str | PathLike[str] | bytes | ArrayLike
"""The path of an audio file, a file's bytes, or mono samples."""
Chunk: TypeAlias = bytes | ArrayLike


class Sound:
    def __init__(self, audio: Audio, rate: int | None = None, *, narrowband: bool = False) -> None:
        """With `narrowband`, whatever lies above the telephone band is left out at every rate."""
        self._narrowband = narrowband
        self._speech: dict[Endpointer, Span] = {}
        self._statics: dict[tuple[Span, FrontEnd], Frames] = {}
        try:
            self._decoded = _decoded(audio, rate)
            self.telephone = to_telephone(self._decoded)
        except AudioError as error:
            if isinstance(audio, str | PathLike):
                raise AudioError(f"{audio}: {error}") from None
            raise

    def statics(self, endpointer: Endpointer, front_end: FrontEnd) -> Frames:
        """Return a front end's frames of the speech. They are computed once, however many chains ask."""
        if (key := (speech := self.speech(endpointer), front_end)) not in self._statics:
            [self._statics[key]] = front_end.run([self.clip(front_end.rate, speech)])
        return self._statics[key]

    def speech(self, endpointer: Endpointer) -> Span:
        if endpointer not in self._speech:
            self._speech[endpointer] = endpointer.find(self.telephone)
        return self._speech[endpointer]

    def clip(self, rate: int, speech: Span) -> Clip:
        return clip_at(rate, self.telephone if rate == RATE else self._wideband, speech)

    @cached_property
    def _wideband(self) -> Samples:
        samples = aligned(to_wideband(self._decoded), self.telephone)
        return upsampled(self.telephone) if self._narrowband and not is_narrowband(samples) else samples


def mono_samples(audio: ArrayLike, rate: int) -> Samples:
    """Return checked samples of full scale ±1, from floats of that scale or from 16-bit integers."""
    given = np.atleast_1d(np.asarray(audio).squeeze())
    if given.dtype.kind not in "fiu" or given.ndim != 1 or not np.isfinite(given).all():
        raise AudioError(
            f"samples must be one channel of finite numbers; these are {given.dtype} of shape {given.shape}"
        )
    if given.dtype.kind != "f" and given.dtype.str[1:] != "i2":
        raise AudioError(
            f"the full scale of {given.dtype} samples is unclear; give int16, or floats of full scale ±1"
        )
    if not RATE <= rate <= MAX_RATE:
        raise AudioError(f"the rate must be from {RATE} to {MAX_RATE} Hz, not {rate}")
    return (given if given.dtype.kind == "f" else given / FULL_SCALE).astype(np.float32)


def stream_samples(chunks: Iterable[Chunk], rate: int) -> Iterator[Samples]:
    """Yield checked samples for each chunk. Bytes are 16-bit PCM, and may end in the middle of a sample."""
    if isinstance(chunks, np.ndarray | bytes):
        chunks = [chunks]
    mono_samples(np.empty(0), rate)
    half = b""
    for chunk in chunks:
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = half + bytes(chunk)
            half = data[len(data) // 2 * 2 :]
            chunk = np.frombuffer(data, "<i2", len(data) // 2)
        yield mono_samples(chunk, rate)


def _decoded(audio: Audio, rate: int | None) -> "Decoded":
    with IMPORT_LOCK:
        from recognizer.audio.decode import Decoded

    if isinstance(audio, str | PathLike):
        audio = Path(audio).read_bytes()
    if isinstance(audio, bytes):
        return decode_take(audio)
    if rate is None:
        raise AudioError("samples need their rate, such as rate=16000")
    if not (samples := mono_samples(audio, rate)).size:
        raise AudioError("there are no samples")
    return Decoded(samples[None], rate, container="", codec="")
