"""Synthetic sounds whose endpoints are known, and files that hold them."""

import io
from pathlib import Path

import av
import numpy as np

import speechlab
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_telephone

SAMPLE = Path(speechlab.__file__).parent / "sample"


def spoken(name):
    return to_telephone(decode((SAMPLE / f"{name}.flac").read_bytes()))


def gain(decibels):
    return 10 ** (decibels / 20)


def silence(seconds, rate=8000):
    return np.zeros(round(seconds * rate), np.float32)


def tone(hertz, seconds, rate=8000):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def noise(seconds, decibels, rate=8000, seed=0):
    return np.random.default_rng(seed).normal(0, gain(decibels), round(seconds * rate)).astype(np.float32)


def vowel(seconds, decibels=-20, rate=8000):
    """Harmonics of 130 Hz under two formants, fading in and out."""
    hertz = np.arange(130, rate / 2, 130)
    strengths = 1 / (1 + ((hertz - 550) / 150) ** 2) + 0.3 / (1 + ((hertz - 1700) / 200) ** 2)
    sound = sum(strength * tone(f, seconds, rate) for f, strength in zip(hertz, strengths, strict=True))
    sound = sound * np.hanning(len(sound)) ** 0.4
    return (sound * gain(decibels) / sound.std()).astype(np.float32)


def hiss(seconds, decibels):
    """An /s/: noise with little under 2 kHz."""
    sound = np.convolve(noise(seconds, 0, seed=1), [1, -3, 3, -1], "same")
    return (sound * gain(decibels) / sound.std()).astype(np.float32)


def click(decibels):
    sound = noise(0.03, decibels, seed=2)
    return sound * np.exp(-np.arange(len(sound), dtype=np.float32) / 30)


def in_room(*parts, decibels=-65):
    sound = np.concatenate(parts)
    return sound + noise(len(sound) / 8000, decibels, seed=3)


def encode(samples, rate, container="wav", codec="pcm_f32le"):
    channels = np.atleast_2d(np.asarray(samples, np.float32))
    layout = {1: "mono", 2: "stereo"}[len(channels)]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels), "fltp", layout)
    frame.sample_rate, frame.pts = rate, 0
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        output.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def sphere(pcm, rate, coding="pcm"):
    fields = [
        "channel_count -i 1",
        f"sample_count -i {len(pcm) // 2}",
        f"sample_rate -i {rate}",
        "sample_n_bytes -i 2",
        "sample_byte_format -s2 01",
        f"sample_coding -s{len(coding)} {coding}",
    ]
    return "\n".join(["NIST_1A", "   1024", *fields, "end_head\n"]).encode().ljust(1024) + pcm
