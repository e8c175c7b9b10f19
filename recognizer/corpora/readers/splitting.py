"""One long recording of words separated by pauses, as a corpus with a piece for each word."""

import re
from collections.abc import Sequence

from recognizer.audio.decode import decode
from recognizer.audio.segmentation import with_margins, word_spans
from recognizer.audio.telephone import to_telephone
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.labels import settle
from recognizer.corpora.readers.listing import ListedTake, Listing, Segment
from recognizer.data.vocabulary import LIST_MARKS, Vocabulary, Word
from recognizer.errors import AudioError, CorpusError
from recognizer.quantities import RATE

TIMES_SHOWN = 30


def split_recording(files: Files, said: str, speaker: str, words: Sequence[Word] = ()) -> Listing:
    """List the words of the one recording in `files`, which `speaker` says with pauses between them.

    `said` gives them in order, separated by commas, lines or spaces. A spelling of one of `words` gets
    its label.
    """
    if len(files.names) != 1:
        raise CorpusError(
            f"Only one recording can be split at a time, and there are {len(files.names)} files."
        )
    [name] = files.names
    labels = _words_in_order(said, Vocabulary(words))
    try:
        samples = to_telephone(decode(files.read(name)))
    except (AudioError, CorpusError) as error:
        raise CorpusError(f"{name}: {error}.") from None
    spans = word_spans(samples)
    if len(spans) != len(labels) or not spans:
        times = ", ".join(f"{start / RATE:.1f}" for start, _ in spans[:TIMES_SHOWN])
        more = "…" if len(spans) > TIMES_SHOWN else ""
        raise CorpusError(
            f"Words given: {len(labels)}. Words heard in {name}: {len(spans)}, at these seconds: "
            f"{times}{more}. List every word that is said, repeats included, and pause for half a second "
            "between words."
        )
    entries = [
        ListedTake(name, speaker, (label,), segment=Segment(*piece))
        for piece, label in zip(with_margins(spans, len(samples)), labels, strict=True)
    ]
    listing = Listing(files, "One recording, split at its pauses", entries)
    settle(listing, words, from_names=False)
    return listing


def _words_in_order(said: str, vocabulary: Vocabulary) -> list[str]:
    """Spaces separate words too, except inside a phrase that the vocabulary has."""
    parts = re.split(rf"[{LIST_MARKS}\n]", said)
    return [word for part in parts for word in ([part] if vocabulary.resolve(part) else part.split())]
