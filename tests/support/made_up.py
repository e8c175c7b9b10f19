"""Corpora of tones and hiss: enough to test who is compared with whom, and quick."""

import zlib

import numpy as np

from recognizer.data.recording import Recording


class MadeUpCorpus:
    """A recording's audio is a tone whose pitch follows from its content's name."""

    def __init__(self, recordings):
        self.recordings = list(recordings)

    def audio(self, recordings):
        return [self._sound(recording.content) for recording in recordings]

    @staticmethod
    def _sound(content):
        chance = np.random.default_rng(zlib.crc32(content.encode()))
        tone = np.sin(np.arange(2400) * chance.uniform(0.2, 2.5))
        return (0.2 * tone + chance.normal(0, 0.01, 2400)).astype(np.float32)


def recording(speaker, words, take, *, content=None, sitting=""):
    name = f"{speaker}/{words}/{take}"
    return Recording(name, speaker, tuple(words.split()), take, content or name, name, sitting)


def grid(speakers="ab", words="xyz", takes=4):
    return [recording(s, w, t, sitting=str(t % 2)) for s in speakers for w in words for t in range(takes)]
