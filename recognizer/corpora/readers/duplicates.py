"""Files that a corpus holds more than once."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from recognizer.audio.preprocess import decode_take
from recognizer.corpora.readers.clues import PART
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.listing import ListedTake, Listing, Segment
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.errors import CorpusError, RecognizerError


def remove_duplicates(listing: Listing) -> None:
    """Keep one of the entries that have the same bytes, and record the others in `listing.twins`.

    Where their words or speakers differ, one is misnamed and nothing shows which, so all are refused. A
    name that only adds to the other, as `one old` does to `one`, is a copy's.
    """
    digests = _digests(listing.files, dict.fromkeys(entry.path for entry in listing.entries))
    groups: dict[tuple[bytes, Segment | None], list[ListedTake]] = defaultdict(list)
    for entry in listing.entries:
        if entry.path in digests:
            groups[digests[entry.path], entry.segment].append(entry)
    removed = set()
    for group in groups.values():
        if len(group) < 2 or not _is_usable(listing.files, group[0]):
            continue
        # The original of `name (2).wav` or `backup/name.wav` has the shorter name.
        kept, *copies = sorted(group, key=lambda entry: (entry.speaker == UNKNOWN_SPEAKER, len(entry.path)))
        if rival := next((copy for copy in copies if _differ(kept, copy)), None):
            for entry in group:
                listing.refuse(entry.name, _conflict(entry, kept if _differ(entry, kept) else rival))
            removed.add(kept.name)
        else:
            listing.twins |= {copy.name: kept.name for copy in copies}
        removed.update(copy.name for copy in copies)
    listing.entries = [entry for entry in listing.entries if entry.name not in removed]


def _digests(files: Files, paths: Iterable[str]) -> dict[str, bytes]:
    """Hash the files that share their size with another. An unreadable one is refused when it is read."""
    by_size = defaultdict(list)
    for path in paths:
        with suppress(CorpusError):
            by_size[files.size(path)].append(path)
    digests = {}
    for size, same in by_size.items():
        for path in same if len(same) > 1 else ():
            with suppress(CorpusError):
                digests[path] = _digest(files, path, size)
    return digests


def _digest(files: Files, path: str, size: int) -> bytes:
    if size < 1 << 24:
        return hashlib.sha256(files.read(path)).digest()
    with files.open(path) as file:
        return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]


def _is_usable(files: Files, entry: ListedTake) -> bool:
    """Two empty files are not copies of one take, and are better refused for being empty."""
    try:
        return bool(entry.segment or decode_take(files.read(entry.path)))
    except RecognizerError:
        return False


def _differ(one: ListedTake, other: ListedTake) -> bool:
    speakers_differ = UNKNOWN_SPEAKER not in (one.speaker, other.speaker) and not _akin(
        one.speaker, other.speaker
    )
    return (
        speakers_differ or len(one.words) != len(other.words) or not all(map(_akin, one.words, other.words))
    )


def _akin(one: str, other: str) -> bool:
    shorter, longer = sorted((f" {' '.join(PART.findall(name))} " for name in (one, other)), key=len)
    return one == other or (bool(shorter.strip()) and shorter in longer)


def _conflict(entry: ListedTake, twin: ListedTake) -> str:
    return (
        f"it is a duplicate of {twin.name}, but the labels differ: {' '.join(entry.words)!r} by "
        f"{entry.speaker} here, {' '.join(twin.words)!r} by {twin.speaker} there; remove the misnamed one"
    )
