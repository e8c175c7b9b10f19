"""One long recording of words separated by pauses, as a corpus with a file for each word."""

import re
from collections.abc import Sequence
from itertools import pairwise

from recognizer.audio.decode import decode
from recognizer.audio.endpoints import find_words
from recognizer.audio.telephone import mono, to_telephone, to_wav
from recognizer.errors import AudioError, CorpusError
from recognizer.layouts.files import Files
from recognizer.layouts.labels import settle
from recognizer.layouts.listing import Entry, Listing
from recognizer.quantities import RATE, Seconds
from recognizer.vocabulary import Vocabulary, Word

MARGIN: Seconds = 0.25
"""The most of a pause that stays on each side of a word. Endpointing and SNR need some background."""
TIMES_SHOWN = 30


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
        spans = [(start / RATE, end / RATE) for start, end in find_words(to_telephone(decoded))]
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


def _words_in_order(said: str, vocabulary: Vocabulary) -> list[str]:
    """Spaces separate words too, except inside a phrase that the vocabulary has."""
    parts = re.split(r"[,;،，、\n]", said)
    return [word for part in parts for word in ([part] if vocabulary.resolve(part) else part.split())]
