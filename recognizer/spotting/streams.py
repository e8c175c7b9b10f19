"""Streams made of takes, and the count of what a listener misses and falsely accepts in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.audio.level import active_level, rms_level
from recognizer.data.frames import Clip
from recognizer.quantities import WIDEBAND_RATE as RATE
from recognizer.quantities import Decibels, Matrix, Samples, Seconds

LEVEL: Decibels = -26
HISS: Decibels = -74
PAUSE: Seconds = 0.9
MARGIN = round(0.03 * RATE)
"""The samples that a take keeps on each side of its endpoints."""
LATE: Seconds = 0.3
"""How long after a word a detection's middle may lie, as it may in a room's echo."""


class Event(NamedTuple):
    """A word that was said or reported."""

    word: str
    start: Seconds
    end: Seconds


@dataclass(frozen=True, eq=False)
class Stream:
    samples: Samples
    """At 16 kHz."""
    said: Sequence[Event] = ()

    @property
    def seconds(self) -> Seconds:
        return len(self.samples) / RATE

    def over(self, background: Samples, snr: Decibels, random: np.random.Generator) -> "Stream":
        """Return it with a random stretch of a background, whose active level is `snr` under the words'."""
        places = random.integers(len(background)) + np.arange(len(self.samples))
        stretch = levelled(background.take(places, mode="wrap"))
        return Stream(self.samples + stretch * 10 ** (-snr / 20), self.said)


class Tally(NamedTuple):
    hits: list[tuple[Event, Event]]
    """Each word that was said, with its report."""
    misses: list[Event]
    false_accepts: list[Event]
    """Reports of a wrong word, of a word that was reported already, or of none that was said."""


def stream_of(takes: Sequence[tuple[str, Clip]], random: np.random.Generator, together: int = 1) -> Stream:
    """Return 16 kHz takes with their words one after another, at one level and over a faint hiss.

    A pause comes only after every `together` takes.
    """
    pauses = [*(0 if place % together else PAUSE for place in range(len(takes))), PAUSE]
    samples, spans = laid_out([cut(clip) for _, clip in takes], pauses)
    samples += random.standard_normal(len(samples), np.float32) * 10 ** (HISS / 20)
    return Stream(
        samples, [Event(word, *span) for (word, _), span in zip(takes, spans.tolist(), strict=True)]
    )


def tally(said: Sequence[Event], reported: Iterable[Event]) -> Tally:
    """Match reports with what was said. A right one has its middle in the word, or just after it."""
    waiting, hits, false_accepts = list(said), [], []
    for report in reported:
        middle = (report.start + report.end) / 2
        matching = (e for e in waiting if e.word == report.word and e.start <= middle <= e.end + LATE)
        if event := next(matching, None):
            waiting.remove(event)
            hits.append((event, report))
        else:
            false_accepts.append(report)
    return Tally(hits, waiting, false_accepts)


def levelled(speech: Samples) -> Samples:
    """Return running speech or noise at the level of a stream's words."""
    return speech * 10 ** ((LEVEL - active_level(speech, RATE)) / 20)


def cut(clip: Clip) -> Samples:
    """Return a take's speech at `LEVEL`, with `MARGIN` on each side."""
    gain = 10 ** ((LEVEL - rms_level(clip.samples[clip.start : clip.end])) / 20)
    return gain * np.pad(clip.samples, MARGIN)[clip.start : clip.end + 2 * MARGIN]


def laid_out(takes: Sequence[Samples], pauses: ArrayLike) -> tuple[Samples, Matrix]:
    """Join takes from `cut`, with a pause before each and after the last. Return their spans too."""
    gaps = np.rint(np.asarray(pauses) * RATE).astype(int)
    lengths = np.array([len(take) for take in takes], int)
    ends = np.cumsum(gaps[:-1] + lengths)
    samples = np.zeros(gaps.sum() + lengths.sum(), np.float32)
    for take, end in zip(takes, ends, strict=True):
        samples[end - len(take) : end] = take
    return samples, np.column_stack([ends - lengths + MARGIN, ends - MARGIN]) / RATE
