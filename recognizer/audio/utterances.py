"""Cuts a stream of audio into utterances at its pauses, in constant memory.

Everything is decided on fixed blocks counted from the start of the stream, so the size of the chunks in which
the audio arrives changes nothing.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import soxr

from recognizer.audio.activity import BAND_EDGES, find_activity
from recognizer.audio.spectra import decibels
from recognizer.quantities import RATE, Decibels, Samples, Seconds

BLOCK: Seconds = 0.02
# Durations in blocks.
MARGIN, BACKGROUND = 10, 150
PAUSE_AFTER_WORD, PAUSE_AFTER_STRING = 13, 40
SHORTEST_SOUND = 3
LONGEST_WORD, LONGEST_STRING = 200, 1500

BACKGROUND_QUANTILE = 0.1
FAINTEST: Decibels = -85
ONSET: Decibels = 9
"""An utterance begins with a sound this far above the background."""
ABOVE_BACKGROUND: Decibels = 6
BELOW_PEAK: Decibels = 30
"""It goes on while the level is that far above the background, and within this much of its own peak."""


@dataclass(frozen=True, eq=False)
class Utterance:
    samples: Samples
    """With some background on each side, at the rate of the stream."""
    start: Seconds
    end: Seconds
    """Where the speech itself lies in the stream."""


def utterances(chunks: Iterable[Samples], rate: int, *, strings: bool = False) -> Iterator[Utterance]:
    """Yield each utterance as soon as the pause after it has been heard.

    Args:
        chunks: Mono samples, in pieces of any size.
        rate: Their samples a second.
        strings: Whether an utterance may be a string of words, which is then not split at short pauses.
    """
    size = round(BLOCK * rate)
    pause, longest = (PAUSE_AFTER_STRING, LONGEST_STRING) if strings else (PAUSE_AFTER_WORD, LONGEST_WORD)
    hertz, window = np.fft.rfftfreq(size, 1 / rate), np.hanning(size)
    band = (BAND_EDGES[0] <= hertz) & (hertz < BAND_EDGES[-1])
    recent: deque[Decibels] = deque(maxlen=BACKGROUND)
    held: list[Samples] = []
    position = sounding = quiet = 0
    peak = FAINTEST

    def finish(*, ended: bool) -> Iterator[Utterance]:
        """Yield the words that are held, and keep what may belong to the next."""
        samples, offset = np.concatenate(held), position - len(held) * size
        words = _words(samples, rate, strings) if sounding >= SHORTEST_SOUND else []
        keep = min(quiet - 2, MARGIN)
        if not ended:  # Noise has hidden the pauses, so the last word may be unfinished.
            unfinished = len(held) - words[-1][0] // size + MARGIN if words else MARGIN
            keep = unfinished if unfinished < longest // 2 else MARGIN
        bounds = [0, *((a[1] + b[0]) // 2 for a, b in pairwise(words)), len(samples)]
        for (start, end), earliest, latest in zip(words, bounds, bounds[1:], strict=False):
            if ended or keep == MARGIN or (start, end) != words[-1]:
                clip = samples[max(earliest, start - MARGIN * size) : min(latest, end + MARGIN * size)]
                yield Utterance(clip, (offset + start) / rate, (offset + end) / rate)
        del held[: len(held) - keep]

    for block in _blocks(chunks, size):
        power = np.abs(np.fft.rfft(block * window)[band]) ** 2
        level = max(float(decibels(power.sum() / size**2)), FAINTEST)
        recent.append(level)
        held.append(block)
        position += size
        background = sorted(recent)[int(BACKGROUND_QUANTILE * len(recent))]
        # At the very start the background is not known yet, and the stream may begin with a word.
        if len(recent) <= MARGIN:
            background = FAINTEST
        if level > (
            max(background + ABOVE_BACKGROUND, peak - BELOW_PEAK) if sounding else background + ONSET
        ):
            sounding, quiet, peak = sounding + 1, 0, max(peak, level)
        elif sounding:
            quiet += 1
        else:
            del held[:-MARGIN]
        if quiet >= pause:
            yield from finish(ended=True)
            sounding, quiet, peak = 0, 0, FAINTEST
        elif len(held) >= longest:
            yield from finish(ended=False)
    if sounding:
        yield from finish(ended=True)


def _blocks(chunks: Iterable[Samples], size: int) -> Iterator[Samples]:
    """Yield the samples in blocks of one size. The last is filled with silence."""
    rest = np.empty(0, np.float32)
    for chunk in chunks:
        joined = np.concatenate([rest, chunk])
        whole = len(joined) // size * size
        yield from (block.copy() for block in joined[:whole].reshape(-1, size))
        rest = joined[whole:].copy()
    if rest.size:
        yield np.pad(rest, (0, size - len(rest)))


def _words(samples: Samples, rate: int, strings: bool) -> list[tuple[int, int]]:
    """Return the first and last sample of each word, or of the whole string."""
    activity = find_activity(samples if rate == RATE else soxr.resample(samples, rate, RATE))
    spans = [activity.span] if strings else activity.words
    return [(start * rate // RATE, end * rate // RATE) for start, end in spans]
