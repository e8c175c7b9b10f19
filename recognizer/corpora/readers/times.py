"""The times of a piece of a long recording, and the labels that mark the gaps between pieces."""

import re
from collections import Counter
from math import inf

from recognizer.audio.limits import MAX_LONG_SECONDS
from recognizer.corpora.readers.listing import Listing, Segment
from recognizer.data.vocabulary import Vocabulary
from recognizer.errors import CorpusError
from recognizer.quantities import Seconds

_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,20}(?:[.,]\d{0,30})?(?:e[-+]?\d{1,2})?|[.,]\d{1,30}) ?s?", re.I
)
_GAP = re.compile(r"(sil|sp|spn|pau|silence|silent|h#|!sil|_silence_|[#_*-]*|<[^<>]*>|\[[^\[\]]*\])", re.I)


def to_seconds(text: str, unit: Seconds = 1.0) -> Seconds:
    """Read `12.5`, `12,5`, `0:12.5` or `0:00:12.5`. `unit` applies to a plain number."""
    if not (found := _TIME.fullmatch(text.strip())):
        raise CorpusError(f"{text[:30]!r} is not a time; write seconds, such as 12.5")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.groups())
    return 3600 * hours + 60 * minutes + seconds * (1 if found[2] else unit)


def to_segment(start: Seconds, end: Seconds) -> Segment:
    """Return the segment, rounded so that equal times in two tables are equal. Refuse an impossible one."""
    if not 0 <= start <= MAX_LONG_SECONDS or MAX_LONG_SECONDS < end < inf:
        raise CorpusError(
            f"its times, {start:g} to {end:g} s, are beyond any recording; they must be in seconds"
        )
    if not end - start >= 0.001:
        raise CorpusError(f"it starts at {start:g} s and ends at {end:g} s, so it has no length")
    return Segment(round(start, 6), round(end, 6))


class Gaps:
    """Tells labels of silence and noise from words, and counts them. A known word is never a gap."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._counts: Counter[str] = Counter()

    def skip(self, label: str) -> bool:
        label = label.strip()
        if not _GAP.fullmatch(label) or (label and self._vocabulary.resolve(label)):
            return False
        self._counts[label] += 1
        return True

    def report(self, listing: Listing) -> None:
        if shown := [f"{label[:30]} ({count:,})" for label, count in self._counts.most_common(10) if label]:
            listing.notes.append(f"These labels are taken to be gaps, and not words: {', '.join(shown)}.")
