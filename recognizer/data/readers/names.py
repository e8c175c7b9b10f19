"""Layouts in which a file's path says who says what."""

import json
import posixpath

from recognizer.data.readers.files import Files
from recognizer.data.readers.listing import NO_TAKE, Entry, Listing, looks_like_audio, spoken
from recognizer.data.readers.pattern import Pattern
from recognizer.data.readers.text import read_text
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import PRESETS, Vocabulary
from recognizer.errors import CorpusError

FSDD = Pattern("{word}_{speaker}_{take}")
WITHOUT_TAKE = Pattern("{word}_{speaker}")
# The last one also fits the names of the others, so the order matters.
KNOWN = {
    "Speech Commands": Pattern("{word}/{speaker}_nohash_{take}"),
    "Arabic Speech Commands": Pattern("{word}/{speaker}_NO_{take}"),
    "AudioMNIST": Pattern("{speaker}/{word}_{speaker}_{take}"),
    "FSDD": FSDD,
}
AUDIOMNIST_SPEAKERS = "audiomnist_meta.txt"

_DIGITS = Vocabulary(word for preset in PRESETS.values() for word in preset.words)


def read_names(files: Files, names: list[str], pattern: Pattern) -> Listing:
    entries = _match(files, names, pattern)
    if not entries:
        raise CorpusError(
            f"No file fits the pattern {pattern.text!r}. One of the paths is {_example(names)!r}."
        )
    return _listing(files, names, pattern.text, pattern, entries)


def guess_names(files: Files, names: list[str]) -> Listing:
    """Read the names by the known layout that fits them."""
    matches = {title: _match(files, names, pattern) for title, pattern in KNOWN.items()}
    if _folders(matches["AudioMNIST"]) != _folders(matches["FSDD"]):  # Only some are named after a speaker.
        matches["AudioMNIST"] = []
    most = max(map(len, matches.values()))
    title = next(title for title, entries in matches.items() if 2 * len(entries) > most or not most)
    pattern, entries = KNOWN[title], matches[title]
    if pattern is FSDD or not entries:
        pattern, entries = (FSDD, entries) if entries else (WITHOUT_TAKE, [])
        entries += _without_take(names, entries)
        if not entries or _doubtful(entries):
            raise CorpusError(
                f"The layout is not clear from paths such as {_example(names)!r}. Give a pattern that says "
                "where the word, speaker and take are, such as {speaker}/{word}_{take} or "
                "{word}_{speaker}_{take}, or add a CSV with the columns file, speaker and word."
            )
        title = "FSDD"
    return _listing(files, names, f"{title}: {pattern.text}", pattern, entries)


def _match(files: Files, names: list[str], pattern: Pattern) -> list[Entry]:
    # The corpus's own folder may be the word or the speaker, but a stray file must not be named after it.
    for prefix in ("", f"{files.title}/"):
        entries = [_entry(name, fields) for name in names if (fields := pattern.match(prefix + name))]
        if entries:
            break
    return entries


def _entry(name: str, fields: dict[str, str]) -> Entry:
    speaker, take = fields.get("speaker", UNKNOWN_SPEAKER), int(fields.get("take", NO_TAKE))
    return Entry(name, speaker, spoken(fields["word"]), take, fields.get("sitting", "").strip())


def _without_take(names: list[str], numbered: list[Entry]) -> list[Entry]:
    """Names like `7_theo`, where the rest of the corpus, or their own form, leaves no doubt."""
    taken = {entry.path for entry in numbered}
    rest = [
        _entry(name, found) for name in names if name not in taken and (found := WITHOUT_TAKE.match(name))
    ]
    if numbered:
        speakers, words = {entry.speaker for entry in numbered}, {entry.words for entry in numbered}
        return [entry for entry in rest if entry.speaker in speakers and entry.words in words]
    in_one_folder = len(_folders(rest)) == 1
    return [entry for entry in rest if in_one_folder and entry.speaker.isalpha() and _is_digit(entry)]


def _folders(entries: list[Entry]) -> set[str]:
    return {posixpath.dirname(entry.path) for entry in entries}


def _is_digit(entry: Entry) -> bool:
    return _DIGITS.transcribe(entry.words) is not None


def _doubtful(entries: list[Entry]) -> bool:
    """`theo_7_0` fits FSDD's pattern, but hardly as the word "theo" from speaker 7."""
    if {entry.speaker.lower() for entry in entries} <= {"no", "nohash"}:
        return True
    swapped = sum(1 for entry in entries if _DIGITS.resolve(entry.speaker) and not _is_digit(entry))
    return 2 * swapped > len(entries)


def _listing(files: Files, names: list[str], title: str, pattern: Pattern, entries: list[Entry]) -> Listing:
    details = _audiomnist_speakers(files)
    listing = Listing(files, title, entries)
    for entry in entries:
        entry.details.update(details.get(entry.speaker, {}))
    matched = {entry.path for entry in entries}
    for name in names:
        if name not in matched:
            kind = "" if looks_like_audio(name) else "it does not look like audio, and "
            listing.refuse(name, f"{kind}the name does not fit {pattern.text}")
    return listing


def _audiomnist_speakers(files: Files) -> dict[str, dict[str, str]]:
    for name in files.names:
        if name.lower().endswith(AUDIOMNIST_SPEAKERS):
            try:
                return {
                    speaker: {key: str(about[key]) for key in ("age", "gender", "accent") if key in about}
                    for speaker, about in json.loads(read_text(files, name)).items()
                }
            except (ValueError, AttributeError, TypeError, RecursionError):
                raise CorpusError(f"{name} is not a JSON object with an object for each speaker.") from None
    return {}


def _example(names: list[str]) -> str:
    return next(filter(looks_like_audio, names), names[0])
