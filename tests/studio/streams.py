"""Long streams of words with pauses and background noise, as a microphone would deliver them."""

import json
import shutil
import subprocess
import wave
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from recognizer.audio.decode import decode

RUNNER = Path(__file__).with_name("run_detector.mjs")
NODE = shutil.which("node")


@cache
def read(path, rate):
    decoded = decode(Path(path).read_bytes())
    samples = decoded.samples.mean(axis=0)
    return soxr.resample(samples - samples.mean(), decoded.rate, rate)


def spoken_part(samples, rate):
    """From the first to the last 10 ms within 30 dB of the loudest and clear of the clip's own background."""
    size = rate // 100
    levels = 10 * np.log10(
        np.mean(samples[: len(samples) // size * size].reshape(-1, size) ** 2, axis=1) + 1e-12
    )
    padded = len(samples) >= 0.95 * rate
    loud = np.flatnonzero(levels > max(levels.max() - 30, np.percentile(levels, 15) + 10 if padded else -120))
    groups = np.split(loud, np.flatnonzero(np.diff(loud) > 20) + 1)
    word = next((group for group in groups if levels.argmax() in group), [0, len(levels) - 1])
    return samples[word[0] * size : (word[-1] + 1) * size]


@dataclass
class Stream:
    samples: np.ndarray
    rate: int
    words: list
    """The first and last sample of each."""

    def save(self, path):
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, self.rate, 0, "NONE", ""))
            file.writeframes((self.samples.clip(-1, 1) * 32767).round().astype("<i2").tobytes())
        return path


def stream(clips, *, rate=48_000, level=-26, noise=None, snr=45, pause=(0.9, 1.5), lead=2.0, seed=0):
    """Words at their own relative levels, with a mean power of `level` dB, over a noise file or hiss."""
    chance = np.random.default_rng(seed)
    words = [spoken_part(read(clip, rate), rate) for clip in clips]
    gain = 10 ** (level / 20) / np.concatenate(words).std()
    parts, spans = [np.zeros(int(lead * rate))], []
    for word in words:
        start = sum(map(len, parts))
        spans.append((start, start + len(word)))
        parts += [word * gain, np.zeros(int(chance.uniform(*pause) * rate))]
    speech = np.concatenate([*parts, np.zeros(rate)])
    background = read(noise, rate) if noise else chance.normal(size=5 * rate)
    background = np.resize(np.roll(background, chance.integers(len(background))), len(speech))
    mixed = speech + background * 10 ** ((level - snr) / 20) / background.std()
    return Stream(mixed.astype(np.float32), rate, spans)


def detect(heard, *, words=1, chunk=2048, actions=()):
    """The events of the browser's take detector, run under Node. An action is (sample, method)."""
    options = json.dumps({"rate": heard.rate, "words": words, "chunk": chunk, "actions": list(actions)})
    done = subprocess.run([NODE, RUNNER, options], input=heard.samples.tobytes(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def whole_words(heard, takes):
    """How many words have a take that holds all of them and nothing of another."""
    count = 0
    for take in takes:
        touched = [(start, end) for start, end in heard.words if start < take["end"] and end > take["start"]]
        count += len(touched) == 1 and take["start"] <= touched[0][0] and touched[0][1] <= take["end"]
    return count
