"""Regenerate the synthetic sample study with espeak-ng: `python -m scripts.make_sample`."""

import subprocess
from pathlib import Path

import av
import numpy as np
import soxr

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_pcm
from recognizer.quantities import RATE, Samples

FOLDER = Path(__file__).parent.parent / "speechlab" / "sample"
WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
VOICES = {
    "synth-a": "en-us+m3",
    "synth-b": "en-gb+f2",
    "synth-c": "en-gb-scotland+m1",
    "synth-d": "en-029+f4",
}
TAKES = 5
WORDS_A_MINUTE = (110, 210)
PITCH = (25, 75)
MARGIN_SECONDS = (0.08, 0.25)
PEAK_DECIBELS = (-22, -8)
SNR_DECIBELS = (24, 38)
TILT = (-0.5, 0.5)
"""The second tap of a filter that stands for the microphone's angle."""


def speak(word: str, voice: str, random: np.random.Generator) -> Samples:
    speed, pitch = random.integers(*WORDS_A_MINUTE), random.integers(*PITCH)
    text = word + random.choice([".", ",", "?", "!"])
    command = ["espeak-ng", "--stdout", "-z", "-v", voice, "-s", str(speed), "-p", str(pitch), text]
    spoken = decode(subprocess.run(command, capture_output=True, check=True).stdout)
    # A slightly wrong rate moves the formants, as no two human takes have the same.
    return np.trim_zeros(soxr.resample(spoken.samples[0], spoken.rate * random.uniform(0.95, 1.05), RATE))


def record(speech: Samples, random: np.random.Generator) -> Samples:
    speech = np.convolve(speech, [1, random.uniform(*TILT)])
    speech *= 10 ** (random.uniform(*PEAK_DECIBELS) / 20) / np.abs(speech).max()
    noise_level = speech.std() * 10 ** (-random.uniform(*SNR_DECIBELS) / 20)
    clip = np.pad(speech, (random.uniform(*MARGIN_SECONDS, size=2) * RATE).astype(int))
    return (clip + random.normal(0, noise_level, len(clip))).astype(np.float32)


def save(samples: Samples, path: Path) -> None:
    frame = av.AudioFrame.from_ndarray(np.frombuffer(to_pcm(samples), "<i2")[None], layout="mono")
    frame.sample_rate = RATE
    with av.open(str(path), "w", options={"metadata_header_padding": "0"}) as file:
        stream = file.add_stream("flac", RATE, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode()])


def main() -> None:
    random = np.random.default_rng(0)
    for speaker, voice in VOICES.items():
        for digit, word in enumerate(WORDS):
            for take in range(TAKES):
                save(record(speak(word, voice, random), random), FOLDER / f"{digit}_{speaker}_{take}.flac")


if __name__ == "__main__":
    main()
