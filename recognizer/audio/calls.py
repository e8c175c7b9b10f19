"""What a telephone call does to audio. Every function keeps the length, the timing and the level."""

from functools import lru_cache

import av
import numpy as np
import soxr
from scipy.signal import butter, sosfilt

from recognizer.audio.telephone import from_pcm, to_pcm
from recognizer.quantities import RATE, Hertz, Matrix, Samples

_BAND_ORDER = 4
_LINE_PEAK = 0.5
"""The gain control of a telephone brings speech to about this share of full scale."""
_CODEC_FRAME = 240
_CODEC_DELAY = 60
_CODEC_BIT_RATE = 6300


def call(samples: Samples, rate: int) -> Samples:
    """Return audio after a low-rate codec, mu-law and the telephone band, at the rate at which it came."""
    narrow = soxr.resample(samples, rate, RATE)
    if not narrow.any():
        return np.zeros_like(samples)
    gain = _LINE_PEAK / np.abs(narrow).max()
    heard = band_passed(mu_law(low_rate_codec(gain * narrow)), RATE) / gain
    # The padding makes up for a sample that resampling there and back may round away.
    return soxr.resample(np.pad(heard, (0, 1)), RATE, rate)[: len(samples)]


def band_passed(samples: Samples, rate: int, low: Hertz = 300, high: Hertz = 3400) -> Samples:
    """Return audio through a Butterworth band-pass, by default the telephone band."""
    return sosfilt(_band_pass(rate, low, high), samples).astype(np.float32)


@lru_cache(maxsize=64)
def _band_pass(rate: int, low: Hertz, high: Hertz) -> Matrix:
    return butter(_BAND_ORDER, [low, high], "bandpass", fs=rate, output="sos")


def mu_law(samples: Samples) -> Samples:
    """Return audio at any rate rounded to the 8-bit steps of ITU-T G.711."""
    return _coded(samples, "pcm_mulaw")


def low_rate_codec(samples: Samples) -> Samples:
    """Return 8 kHz audio through ITU-T G.723.1 at 6.3 kbit/s."""
    padded = np.pad(samples, (0, _CODEC_DELAY + -(len(samples) + _CODEC_DELAY) % _CODEC_FRAME))
    return _coded(padded, "g723_1", _CODEC_BIT_RATE)[_CODEC_DELAY:][: len(samples)]


def _coded(samples: Samples, codec: str, bit_rate: int = 0) -> Samples:
    encoder, decoder = av.AudioCodecContext.create(codec, "w"), av.AudioCodecContext.create(codec, "r")
    assert isinstance(encoder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    for context in (encoder, decoder):
        context.sample_rate, context.layout, context.format = RATE, "mono", "s16"
    encoder.bit_rate = bit_rate
    frame = av.AudioFrame.from_ndarray(np.frombuffer(to_pcm(samples), "<i2")[None], "s16", "mono")
    frame.sample_rate = RATE
    packets = encoder.encode(frame) + encoder.encode(None)
    return from_pcm(b"".join(out.to_ndarray().tobytes() for each in packets for out in decoder.decode(each)))
