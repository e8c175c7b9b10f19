"""Telephone-band audio: mono, 8 kHz, without DC, on the 16-bit grid. Also its stored forms."""

import hashlib
import io
import wave
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import soxr
from numpy.typing import NDArray

from recognizer.audio.limits import MIN_SECONDS
from recognizer.errors import AudioError
from recognizer.quantities import RATE, Samples

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

FULL_SCALE = 32768
SAMPLE_BYTES = 2
HEADROOM = 0.999
CUTOFF = 3600
BUTTERWORTH_ORDER = 5
_HALF_TAPS = 32


def to_telephone(decoded: "Decoded") -> Samples:
    """Audio that is already at 8 kHz is not filtered again, so that converting twice changes nothing."""
    samples = mono(decoded.samples)
    if decoded.rate != RATE:
        samples = soxr.resample(samples - samples.mean(), decoded.rate, RATE)
    if len(samples) < MIN_SECONDS * RATE:
        raise AudioError(f"the audio is too short to hold a sound: under {MIN_SECONDS * 1000:.0f} ms")
    if decoded.rate > RATE:
        # Linear filters commute, and this one is cheapest at the lower rate.
        samples = np.convolve(samples, _low_pass())[_HALF_TAPS:-_HALF_TAPS]
    steps = _centred(samples * FULL_SCALE)
    low, high = steps.min(), steps.max()
    if low == high:
        raise AudioError("the audio is wholly silent in the telephone band")
    if low < -FULL_SCALE or high >= FULL_SCALE:
        steps = _centred(steps * (HEADROOM * FULL_SCALE / max(high, -low)))
    return steps * np.float32(1 / FULL_SCALE)


def _centred(values: Samples) -> Samples:
    """Whole numbers whose mean is as near zero as it can be."""
    steps = np.rint(values)
    return steps - round(float(steps.sum(dtype=np.float64)) / len(steps))


def mono(channels: NDArray[np.float32]) -> Samples:
    """Each channel counts as far as it agrees with the strongest: a dead or inverted one does no harm."""
    peak = max(channels.max(), -channels.min())
    if peak > 1:  # Floating-point files can be on any scale.
        channels = channels / peak
    if len(channels) == 1:
        return channels[0]
    centred = channels - channels.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T
    strongest = covariance.diagonal().argmax()
    if not covariance[strongest, strongest]:
        return channels[strongest]
    gains = covariance[strongest] / covariance[strongest, strongest]
    return (gains / (gains @ gains)) @ channels


@cache
def _low_pass() -> Samples:
    """Zero-phase taps with the magnitude response of the Butterworth filter."""
    frequencies = np.linspace(0, RATE / 2, 513)
    response = (1 + (frequencies / CUTOFF) ** (2 * BUTTERWORTH_ORDER)) ** -0.5
    return np.roll(np.fft.irfft(response), _HALF_TAPS)[: 2 * _HALF_TAPS + 1].astype(np.float32)


def to_pcm(samples: Samples) -> bytes:
    """Little-endian 16-bit samples. Nothing is lost from the output of `to_telephone`."""
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def from_pcm(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2") * np.float32(1 / FULL_SCALE)


def fingerprint(pcm: bytes) -> str:
    """The same for the same sound, whichever lossless format held it."""
    return hashlib.sha256(pcm).hexdigest()


def to_wav(samples: Samples, rate: int = RATE) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(SAMPLE_BYTES)
        writer.setframerate(rate)
        writer.writeframes(to_pcm(samples))
    return file.getvalue()
