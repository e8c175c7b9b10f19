"""Long streams of words with pauses and background noise, as a microphone would deliver them."""

import json
import shutil
import subprocess
import wave
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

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
    output: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    """What the page played meanwhile."""
    played: list = field(default_factory=list)
    echoes: list = field(default_factory=list)
    """The first and last sample of each prompt, as it was played and as it reached the microphone."""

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


def prompted_stream(prompts, answers, *, delay, gain=0, reaction=0.7, rate=16_000, seed=0, **options):
    """Each answer follows its prompt's echo after `reaction` seconds.

    The echo is `delay` seconds late and `gain` dB louder than the answers. It comes from a small
    loudspeaker, with nothing under 400 Hz, in a room whose reverberation has half the direct sound's energy
    and lasts 0.4 s.
    """
    gap = 3 + delay + reaction
    heard = stream(answers, rate=rate, pause=(gap, gap), lead=gap + 1, seed=seed, **options)
    decay = np.random.default_rng(seed).normal(size=int(0.4 * rate)) * np.logspace(0, -3, int(0.4 * rate))
    response = np.r_[1, decay * np.sqrt(0.5 / (decay @ decay))]
    response = sosfilt(butter(2, 400, "high", fs=rate, output="sos"), response)
    level = np.concatenate([heard.samples[slice(*span)] for span in heard.words]).std() * 10 ** (gain / 20)
    heard.output = np.zeros_like(heard.samples)
    for prompt, (answer, _) in zip(prompts, heard.words, strict=True):
        word = np.pad(spoken_part(read(prompt, rate), rate), int(0.08 * rate))
        first = answer - int(reaction * rate) - len(word)
        start = first - int(delay * rate)
        echo = fftconvolve(word, response)
        heard.samples[first : first + len(echo)] += echo * level / echo[: len(word)].std()
        heard.output[start : start + len(word)] = word
        heard.played.append((start, start + len(word)))
        heard.echoes.append((first, first + len(word)))
    return heard


def holding_a_prompt(heard, takes):
    return sum(any(a < take["end"] and take["start"] < b for a, b in heard.echoes) for take in takes)


def detect(heard, *, words=1, chunk=2048, actions=()):
    """The events of the browser's take detector, run under Node. An action is (sample, method)."""
    options = {"rate": heard.rate, "words": words, "chunk": chunk, "actions": actions, "played": heard.played}
    sound = heard.samples.tobytes() + heard.output.tobytes()
    done = subprocess.run([NODE, RUNNER, json.dumps(options)], input=sound, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def whole_words(heard, takes):
    """How many words have a take that holds all of them and nothing of another."""
    count = 0
    for take in takes:
        touched = [(start, end) for start, end in heard.words if start < take["end"] and end > take["start"]]
        count += len(touched) == 1 and take["start"] <= touched[0][0] and touched[0][1] <= take["end"]
    return count
