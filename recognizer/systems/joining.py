"""Joins single words into strings, from which models learn pauses and the level of a whole utterance."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from recognizer.audio.endpoints import Adaptive
from recognizer.audio.telephone import fingerprint, to_pcm
from recognizer.audio.wideband import is_narrowband, upsampled
from recognizer.data.frames import Clip
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.sampling import balanced_sample
from recognizer.data.speakers import by_speaker
from recognizer.digests import seeded
from recognizer.quantities import WIDEBAND_RATE, Samples
from recognizer.systems.conditions import CLEAN
from recognizer.systems.pool import Pool
from recognizer.systems.sounds import Sound
from recognizer.systems.workspace import Workspace

FEWEST_SAYINGS, MOST_SAYINGS = 12, 120
"""Of each word. Takes are used again if there are fewer."""
WORDS_IN_A_STRING = 4
MOST_TRIMMED = 0.25
"""The share that may be cut from the end of a word. Only words that are said alone trail off."""
LEVEL, LEVEL_DEVIATION = 0.03, 0.2
PAUSE_CHANCE = 0.4
# The ranges that seconds and decibels are drawn from.
PAUSE, SILENCE, SNR = (0, 0.25), (0.1, 0.5), (30, 50)


@dataclass
class _JoinedAudio:
    """The audio of the strings. Noises, and the voices of babble, still come from the original source."""

    source: AudioSource
    strings: dict[str, tuple[Samples, Samples]] = field(default_factory=dict)

    def audio(self, recordings: Sequence[Recording]) -> list[Samples]:
        return [
            self.strings[r.id][0] if r.id in self.strings else self.source.audio([r])[0] for r in recordings
        ]

    def wideband(self, recordings: Sequence[Recording]) -> list[Samples]:
        return [
            self.strings[r.id][1] if r.id in self.strings else self.source.wideband([r])[0]
            for r in recordings
        ]

    def noise(self, name: str) -> Samples:
        return self.source.noise(name)

    def wideband_noise(self, name: str) -> Samples:
        return self.source.wideband_noise(name)


def joined(pool: Pool) -> Pool:
    """Return a pool of strings, each made of one speaker's single words in a random order."""
    chosen, random = balanced_sample(pool.recordings, MOST_SAYINGS), seeded(pool.seed, "strings")
    clips = pool.each_speaker(chosen, lambda own: pool.workspace.clips(own, Adaptive(), CLEAN, WIDEBAND_RATE))
    rounds = -(-FEWEST_SAYINGS * len({recording.words for recording in pool.recordings}) // len(chosen))
    audio, strings = _JoinedAudio(pool.workspace.source), list[Recording]()
    for own in pool.by_speaker(chosen):
        order = random.permutation(own * rounds)
        for members in np.array_split(order, -(-len(order) // WORDS_IN_A_STRING)):
            samples = _string([clips[index] for index in members], random)
            telephone = Sound(samples, WIDEBAND_RATE).telephone
            audio.strings[content := fingerprint(to_pcm(telephone))] = telephone, samples
            words = tuple(pool.recordings[index].words[0] for index in members)
            strings.append(Recording(content, pool.recordings[own[0]].speaker, words, len(strings), content))
    return Pool(by_speaker(strings), Workspace(audio), pool.conditions, pool.seed, pool.map)


def _string(words: Sequence[Clip], random: np.random.Generator) -> Samples:
    def silence(seconds: tuple[float, float]) -> Samples:
        return np.zeros(round(random.uniform(*seconds) * WIDEBAND_RATE), np.float32)

    parts = [silence(SILENCE)]
    for clip in words:
        trimmed = int((clip.end - clip.start) * random.uniform(0, MOST_TRIMMED))
        speech = clip.samples[clip.start : clip.end - trimmed]
        parts.append(speech * np.float32(LEVEL * random.lognormal(0, LEVEL_DEVIATION) / (speech.std() or 1)))
        if random.random() < PAUSE_CHANCE:
            parts.append(silence(PAUSE))
    samples = np.concatenate([*parts, silence(SILENCE)], dtype=np.float32)
    hiss = random.standard_normal(len(samples), np.float32)
    if all(is_narrowband(clip.samples) for clip in words):
        hiss = upsampled(hiss)[: len(samples)]
    return samples + hiss * LEVEL * 10 ** (-random.uniform(*SNR) / 20)
