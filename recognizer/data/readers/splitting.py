"""One long recording of words separated by pauses, as a corpus with a file for each word."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from recognizer.audio.activity import HOP, find_activity
from recognizer.audio.decode import decode
from recognizer.audio.spectra import decibels, frame, runs
from recognizer.audio.telephone import mono, to_telephone, to_wav
from recognizer.data.readers.files import Files
from recognizer.data.readers.labels import settle
from recognizer.data.readers.listing import Entry, Listing
from recognizer.data.vocabulary import Vocabulary, Word
from recognizer.errors import AudioError, CorpusError
from recognizer.quantities import RATE, Samples, Seconds, Span

MARGIN: Seconds = 0.4
"""What stays on each side of a word's loud part, for its weak sounds and some background."""
TIMES_SHOWN = 30

# In frames of 10 ms, and in decibels.
VOWEL, PAUSE = 5, 30
ABOVE_BACKGROUND, BELOW_LOUDEST = 3, 50


class _Pieces(Files):
    def __init__(self, pieces: dict[str, bytes]) -> None:
        self._pieces = pieces
        super().__init__("", pieces)

    def _size(self, name: str) -> int:
        return len(self._pieces[name])

    def _read(self, name: str, size: int) -> bytes:
        return self._pieces[name]


def split_recording(files: Files, said: str, speaker: str, words: Sequence[Word] = ()) -> Listing:
    """`files` holds one recording, and `said` its words in order, separated by commas, lines or spaces."""
    if len(files.names) != 1:
        raise CorpusError(
            f"Only one recording can be split at a time, and there are {len(files.names)} files."
        )
    [name] = files.names
    labels = _words_in_order(said, Vocabulary(words))
    try:
        decoded = decode(files.read(name))
        spans = [(start / RATE, end / RATE) for start, end in word_spans(to_telephone(decoded))]
    except AudioError as error:
        raise CorpusError(f"{name}: {error}.") from None
    if len(spans) != len(labels) or not spans:
        times = ", ".join(f"{start:.1f}" for start, _ in spans[:TIMES_SHOWN]) + "…" * (
            len(spans) > TIMES_SHOWN
        )
        raise CorpusError(
            f"Words given: {len(labels)}. Words heard in {name}: {len(spans)}, at these seconds: {times}. "
            "List every word that is said, repeats included, and pause for half a second between words."
        )
    samples = mono(decoded.samples)
    middles = [
        0,
        *((end + start) / 2 for (_, end), (start, _) in pairwise(spans)),
        len(samples) / decoded.rate,
    ]
    pieces = {}
    for (start, end), (earliest, latest) in zip(spans, pairwise(middles), strict=True):
        first, last = max(earliest, start - MARGIN), min(latest, end + MARGIN)
        piece = samples[round(first * decoded.rate) : round(last * decoded.rate)]
        pieces[f"{name} at {start:07.2f} s"] = to_wav(piece, decoded.rate)
    entries = [Entry(path, speaker, (label,)) for path, label in zip(pieces, labels, strict=True)]
    listing = Listing(_Pieces(pieces), "One recording, split at its pauses", entries)
    settle(listing, words, from_names=False)
    return listing


def word_spans(samples: Samples) -> list[Span]:
    """The words between pauses, in order.

    Too low a threshold joins words across reverberation and counts breaths, and too high a one loses soft
    words. So every threshold is tried, and the count that holds over the widest range of them wins.
    """
    power = np.pad(find_activity(samples).power, VOWEL // 2)
    level = decibels(frame(power, VOWEL, 1).min(axis=1))  # A click does not last this long.
    lowest = max(np.percentile(level, 10) + ABOVE_BACKGROUND, level.max() - BELOW_LOUDEST)
    by_count: dict[int, list[list[Span]]] = defaultdict(list)
    for threshold in np.arange(lowest, level.max()):
        spans: list[Span] = []
        for first, last in runs(level > threshold):
            spans.append((spans.pop()[0] if spans and first - spans[-1][1] < PAUSE else first, last))
        by_count[len(spans)].append(spans)
    steadiest = max(by_count.values(), key=len) if by_count else [[]]
    return [(first * HOP, last * HOP) for first, last in steadiest[len(steadiest) // 2]]


def _words_in_order(said: str, vocabulary: Vocabulary) -> list[str]:
    """Spaces separate words too, except inside a phrase that the vocabulary has."""
    parts = re.split(r"[,;،，、\n]", said)
    return [word for part in parts for word in ([part] if vocabulary.resolve(part) else part.split())]
