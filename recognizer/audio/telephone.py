"""Telephone-band audio: mono, 8 kHz, without DC, on the 16-bit grid. Also its stored forms."""

import hashlib
import io
import wave
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import soxr
from numpy.typing import NDArray

from recognizer.errors import AudioError
from recognizer.quantities import RATE, Matrix, Samples

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded

FULL_SCALE = 32768
CUTOFF = 3600
BUTTERWORTH_ORDER = 5
_HALF_TAPS = 32


def to_telephone(decoded: "Decoded") -> Samples:
    """Audio that is already at 8 kHz is not filtered again, so that converting twice changes nothing."""
    samples = mono(decoded.samples)
    if decoded.rate != RATE:
        samples = soxr.resample(samples - samples.mean(), decoded.rate, RATE)
    if not len(samples):
        raise AudioError("the audio is too short to hold a sound")
    if decoded.rate > RATE:
        # Linear filters commute, and this one is cheapest at the lower rate.
        samples = np.convolve(samples, _low_pass())[_HALF_TAPS:-_HALF_TAPS]
    steps = np.rint(samples * FULL_SCALE)
    steps -= np.rint(steps.mean(dtype=np.float64))
    overshoot = max(steps.max() / (FULL_SCALE - 1), steps.min() / -FULL_SCALE)
    if not overshoot:
        raise AudioError("the audio is wholly silent in the telephone band")
    if overshoot > 1:
        steps = np.rint(steps / overshoot)
    return (steps / FULL_SCALE).astype(np.float32, copy=False)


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
def _low_pass() -> Matrix:
    """Zero-phase taps with the magnitude response of the Butterworth filter."""
    frequencies = np.linspace(0, RATE / 2, 513)
    response = (1 + (frequencies / CUTOFF) ** (2 * BUTTERWORTH_ORDER)) ** -0.5
    return np.roll(np.fft.irfft(response), _HALF_TAPS)[: 2 * _HALF_TAPS + 1].astype(np.float32)


def to_pcm(samples: Samples) -> bytes:
    """Little-endian 16-bit samples. Nothing is lost from the output of `to_telephone`."""
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def from_pcm(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2") * np.float32(1 / FULL_SCALE)


def fingerprint(samples: Samples) -> str:
    """The same for the same sound, whichever lossless format held it."""
    return hashlib.sha256(to_pcm(samples)).hexdigest()


def to_wav(samples: Samples, rate: int = RATE) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(2)
        writer.setframerate(rate)
        writer.writeframes(to_pcm(samples))
    return file.getvalue()
