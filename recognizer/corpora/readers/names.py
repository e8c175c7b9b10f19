"""Layouts in which a file's path says who says what."""

import json
from collections.abc import Sequence

from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.listing import DETAILS, NO_TAKE, ListedTake, Listing, looks_like_audio, spoken
from recognizer.corpora.readers.matching import Reading
from recognizer.corpora.readers.text import read_text
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.errors import CorpusError

AUDIOMNIST_SPEAKERS = "audiomnist_meta.txt"


def list_by_names(files: Files, names: Sequence[str], reading: Reading) -> Listing:
    """List the files that fit a pattern, and refuse the rest of `names`."""
    listing = Listing(files, reading.pattern.text, notes=reading.notes)
    details = _audiomnist_speakers(files)
    for name in names:
        if fields := reading.fields.get(name):
            speaker, take = fields.get("speaker", UNKNOWN_SPEAKER), int(fields.get("take", NO_TAKE))
            sitting, about = fields.get("sitting", "").strip(), dict(details.get(speaker, {}))
            is_string = reading.pattern.word_separator is not None
            words = tuple(fields["word"].split()) if is_string else spoken(fields["word"])
            listing.entries.append(ListedTake(name, speaker, words, take, sitting, about))
        else:
            kind = "" if looks_like_audio(name) else "it does not look like audio, and "
            listing.refuse(name, kind + reading.doubts.get(name, f"the name does not fit {listing.layout}"))
    return listing


def _audiomnist_speakers(files: Files) -> dict[str, dict[str, str]]:
    for name in files.names:
        if name.lower().endswith(AUDIOMNIST_SPEAKERS):
            try:
                return {
                    speaker: {key: str(about[key]) for key in DETAILS if key in about}
                    for speaker, about in json.loads(read_text(files, name)).items()
                }
            except (ValueError, AttributeError, TypeError, RecursionError):
                raise CorpusError(f"{name} is not a JSON object with an object for each speaker.") from None
    return {}
