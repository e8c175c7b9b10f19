"""Made-up words: each is a walk through a few targets, spoken at a random speed with noise."""

import numpy as np

from recognizer.data.examples import Example
from recognizer.data.frames import Frames

WORDS = ("one", "two", "three", "four")
WIDTH = 6
TARGETS = dict(zip(WORDS, np.random.default_rng(1).normal(0, 2, (len(WORDS), 4, WIDTH)), strict=True))
SILENCE = np.array([-6.0] + [0] * (WIDTH - 1))


def as_frames(values):
    """The first coefficient doubles as the energy."""
    values = np.array(values, np.float32)
    count, width = values.shape
    names = tuple(f"c{k}" for k in range(width))
    return Frames(values, names, np.arange(count) / 100, 5 * values[:, 0] - 40, np.ones(count, bool))


def say(words, rng, *, frames=(20, 36), pause=0):
    parts = [np.tile(SILENCE, (pause, 1))]
    for word in words:
        position = np.linspace(0, 3, rng.integers(*frames))
        parts.append(np.column_stack([np.interp(position, range(4), track) for track in TARGETS[word].T]))
        parts.append(np.tile(SILENCE, (rng.integers(2) * pause, 1)))
    values = np.concatenate(parts)
    return Example(as_frames(values + rng.normal(0, 0.3, values.shape)), tuple(words), "anna")


def takes(count, seed=0, **manner):
    rng = np.random.default_rng(seed)
    return [say([word], rng, **manner) for _ in range(count) for word in WORDS]


def strings(count, seed=0, **manner):
    rng = np.random.default_rng(seed)
    return [say(rng.choice(WORDS, rng.integers(2, 6)).tolist(), rng, **manner) for _ in range(count)]
