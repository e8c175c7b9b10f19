"""Who says what in each file of a corpus, from the files' names or from a table beside them."""

import csv
from os import PathLike
from pathlib import Path

from recognizer.errors import CorpusError
from recognizer.layouts.files import Files
from recognizer.layouts.listing import Entry, Listing, Refusal
from recognizer.layouts.pattern import Pattern
from recognizer.vocabulary import to_label

__all__ = ["Entry", "Listing", "Refusal", "read_layout"]

KNOWN = ["{word}/{speaker}_nohash_{take}", "{word}/{speaker}_NO_{take}", "{word}_{speaker}_{take}"]


def read_layout(path: str | PathLike[str], pattern: str | None = None) -> Listing:
    files = Files(Path(path))
    if pattern is None and "metadata.csv" in files.names:
        rows = csv.DictReader(files.read("metadata.csv").decode().splitlines())
        entries = [Entry(row["file_name"], row["speaker"], tuple(row["text"].split()), 0) for row in rows]
        return Listing(files, "table", sorted(entries, key=lambda entry: entry.path))
    for text in [pattern] if pattern else KNOWN:
        compiled, listing = Pattern(text), Listing(files, text)
        for name in files.names:
            if found := compiled.match(name):
                words = (to_label(found["word"]),)
                listing.entries.append(Entry(name, found["speaker"], words, int(found.get("take", 0))))
            else:
                listing.refused.append(Refusal(name, f"The name does not fit {text}."))
        if listing.entries:
            return listing
    raise CorpusError(f"No layout fits {path}.")
