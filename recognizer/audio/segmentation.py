"""Finding the words of a long recording by its pauses, and cutting pieces out of it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import IO

import numpy as np

from recognizer.audio.activity import HOP, find_activity
from recognizer.audio.decode import Decoded, check_sound, decode_blocks
from recognizer.audio.limits import MAX_TAKE_SECONDS, MAX_VALUES
from recognizer.audio.spectra import decibels, frame, runs
from recognizer.audio.telephone import mono, to_wav
from recognizer.errors import AudioError
from recognizer.quantities import RATE, Samples, Seconds, Span

MARGIN: Seconds = 0.4
"""What stays on each side of a word's loud part, for its weak sounds and some background."""
MAX_OVERSHOOT: Seconds = 0.5
"""How far a piece may reach past the end of its recording, as in Kaldi."""

VOWEL_FRAMES, PAUSE_FRAMES = 5, 30
ABOVE_BACKGROUND_DB, BELOW_LOUDEST_DB = 3, 50


def word_spans(samples: Samples) -> list[Span]:
    """Find the words between pauses, in order.

    Too low a threshold joins words across reverberation and counts breaths, and too high a one loses soft
    words. So every threshold is tried, and the count that holds over the widest range of them wins.
    """
    power = np.pad(find_activity(samples).power, VOWEL_FRAMES // 2)
    level = decibels(frame(power, VOWEL_FRAMES, 1).min(axis=1))  # A click does not last this long.
    lowest = max(np.percentile(level, 10) + ABOVE_BACKGROUND_DB, level.max() - BELOW_LOUDEST_DB)
    by_count: dict[int, list[list[Span]]] = defaultdict(list)
    for threshold in np.arange(lowest, level.max()):
        spans: list[Span] = []
        for first, last in runs(level > threshold):
            spans.append((spans.pop()[0] if spans and first - spans[-1][1] < PAUSE_FRAMES else first, last))
        by_count[len(spans)].append(spans)
    steadiest = max(by_count.values(), key=len) if by_count else [[]]
    return [(first * HOP, last * HOP) for first, last in steadiest[len(steadiest) // 2]]


def with_margins(spans: Sequence[Span], length: int) -> list[tuple[Seconds, Seconds]]:
    """Widen each word's span by `MARGIN`, up to halfway to its neighbours, in audio of `length` samples."""
    limits = [0, *((end + start) / 2 for (_, end), (start, _) in pairwise(spans)), length]
    return [
        (max(earliest / RATE, start / RATE - MARGIN), min(latest / RATE, end / RATE + MARGIN))
        for (start, end), (earliest, latest) in zip(spans, pairwise(limits), strict=True)
    ]


def cut_pieces(
    file: IO[bytes], times: Sequence[tuple[Seconds, Seconds, int]], *, seek: Seconds = 0
) -> Iterator[bytes | AudioError]:
    """Yield each piece as a mono 16-bit WAV at the file's rate, or the reason why it cannot be cut.

    `times` are starts, ends and channels, sorted by start. An end of `inf` is the end of the file, and a
    negative channel is all of them. The file is decoded once, from `seek`, and only the current piece is
    in memory. Damage to it raises `AudioError`.
    """
    blocks = decode_blocks(file, seek)
    held = deque([next(blocks)])
    rate, channels = held[0][1].rate, len(held[0][1].samples)
    longest = min(MAX_TAKE_SECONDS, MAX_VALUES / (channels * rate))
    for start, end, channel in times:
        first, last = round(start * rate), round(min(end, start + longest + 1) * rate)
        while _end_of(held[-1]) < last and (block := next(blocks, None)):
            held.append(block)
            if _end_of(held[0]) <= first:
                held.popleft()
        while len(held) > 1 and _end_of(held[0]) <= first:
            held.popleft()
        reached = _end_of(held[-1])
        if first >= reached or (end != inf and last > reached + MAX_OVERSHOOT * rate):
            yield AudioError(f"it lies past the end of the recording, which lasts {reached / rate:.2f} s")
        elif min(last, reached) - first > longest * rate:
            yield AudioError(f"it lasts over {longest:.0f} s, which is the limit for one word or string")
        elif channel >= channels:
            yield AudioError(f"the recording has no channel {channel}; they are counted from 0")
        else:
            yield _piece(held, first, last, slice(None) if channel < 0 else slice(channel, channel + 1))


def _end_of(block: tuple[int, Decoded]) -> int:
    position, decoded = block
    return position + decoded.samples.shape[1]


def _piece(held: Sequence[tuple[int, Decoded]], first: int, last: int, channels: slice) -> bytes | AudioError:
    parts = [block.samples[channels, max(0, first - at) : last - at] for at, block in held if at < last]
    if not sum(part.size for part in parts):
        return AudioError("it has no length")
    samples = np.concatenate(parts, axis=1)
    try:
        check_sound(samples)
    except AudioError as error:
        return AudioError(str(error))  # Its traceback would keep the samples in memory.
    return to_wav(mono(samples), held[0][1].rate)
