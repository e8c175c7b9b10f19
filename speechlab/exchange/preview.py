"""What a person needs to see to trust that an upload's names were understood."""

from collections import Counter
from typing import Any

from recognizer.data.readers import Listing
from speechlab.corpus.importing.words import new_words
from speechlab.exchange.models import Upload

EXAMPLES = 10
NAMES_SHOWN = 40
REFUSALS_SHOWN = 100


def summary(upload: Upload, listing: Listing) -> dict[str, Any]:
    entries = listing.entries
    words = Counter(word for entry in entries for word in entry.words)
    speakers = Counter(entry.speaker for entry in entries)
    new = (
        set() if upload.fresh else {word.label for word in new_words(listing, upload.study.vocabulary.words)}
    )
    labels = sorted(
        (word.label for word in listing.vocabulary if words[word.label]), key=lambda w: w not in new
    )
    present = speakers.keys() & set(upload.study.speakers.values_list("name", flat=True))
    return {
        "layout": listing.layout,
        "notes": listing.notes,
        "files": len(entries),
        "examples": entries[:: max(1, -(-len(entries) // EXAMPLES))],
        "word_count": len(words),
        "words": [(label, words[label], label in new) for label in labels[:NAMES_SHOWN]],
        "speaker_count": len(speakers),
        "speakers": [
            (name, count, name in present) for name, count in sorted(speakers.items())[:NAMES_SHOWN]
        ],
        "refused": len(listing.refused),
        "refusals": sorted(listing.refused)[:REFUSALS_SHOWN],
    }
