"""One spelling for each word and speaker, a number for each take, and no new word from a slip."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from statistics import median_high

from recognizer.corpora.readers.listing import NO_TAKE, ListedTake, Listing
from recognizer.corpora.readers.pattern import without_extension
from recognizer.data.speaker_names import UNKNOWN_SPEAKER, speaker_key
from recognizer.data.vocabulary import (
    MAX_WORD_LENGTH,
    MAX_WORDS,
    MIN_STRING_FIGURES,
    Vocabulary,
    Word,
    closest_digits,
    spelling_key,
    split_numbers,
    to_label,
)
from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_SPEAKER_LENGTH = 200
MAX_TRANSCRIPT_LENGTH = 1000
KEPT_NAME_LENGTH = 100
"""Longer names, such as Common Voice's client ids, end in a hash of the whole."""
MAX_STRAY_FILES = 3
STRAY_RATIO = 5
"""A word in a few file names is a slip if the typical word has this many times as many."""
MAX_STRAY_SHARE = 0.25

_SENTENCE_MARKS = '.,;:!?"“”«»¿¡。、，！？،؟।'


def keep_consistent(listing: Listing) -> None:
    """Keep one entry for a take that is listed several times, and refuse it if the entries disagree."""
    claims: dict[str, list[ListedTake]] = defaultdict(list)
    for entry in listing.entries:
        claims[entry.name].append(entry)
    listing.entries = []
    for name, entries in claims.items():
        speakers = {speaker_key(entry.speaker) for entry in entries if entry.speaker}
        if len(speakers) > 1 or len({spelling_key(" ".join(entry.words)) for entry in entries}) > 1:
            listing.refuse(name, "it is listed more than once, with different words or speakers")
        else:
            listing.entries.append(
                max(entries, key=lambda e: (bool(e.speaker), e.take, e.sitting, len(e.details)))
            )


def settle(listing: Listing, known: Sequence[Word], *, from_names: bool, transcribed: bool = False) -> None:
    """Tidy `listing` in place. `known` words keep their labels; others get their commonest spelling.

    `from_names` says that the words come from file names, where slips are common, and `transcribed` that
    they come from transcripts, where `407` may be a string of digits.
    """
    listing.entries.sort(key=lambda entry: (entry.path, entry.name))
    _keep(listing, _problem)
    vocabulary = Vocabulary(known)
    _split_digit_strings(listing, vocabulary, transcribed=transcribed)
    _spell(listing, vocabulary)
    _keep(listing, _problem)  # A label can be longer than its alias.
    new = {word for entry in listing.entries for word in entry.words} - {word.label for word in known}
    if from_names and 2 * sum(len(entry.words) > 1 for entry in listing.entries) < len(listing.entries):
        _refuse_strays(listing, new)
    counts = Counter(word for entry in listing.entries for word in entry.words)
    if len(counts) > MAX_WORDS:
        raise CorpusError(f"The corpus has {len(counts):,} different words; the limit is {MAX_WORDS:,}.")
    typical = median_high(counts.values()) if counts else 0
    if rare := [word for word in sorted(new) if 0 < counts[word] <= _rare(typical)]:
        shown = ", ".join(f"{word} ({counts[word]})" for word in rare[:10])
        listing.notes.append(f"Most words have about {typical} recordings. Check these rarer ones: {shown}.")
    if any(entry.speaker == UNKNOWN_SPEAKER for entry in listing.entries):
        listing.notes.append(
            f"Files with no speaker named count as one speaker, {UNKNOWN_SPEAKER!r}, so results on them are "
            "not a test on new speakers. If the paths name the speakers, give a pattern with {speaker}."
        )
    found = sorted(new & counts.keys(), key=_word_order(counts))
    listing.vocabulary = [*known, *(Word(label, label.replace("_", " ")) for label in found)]
    _number_takes(listing)
    listing.refused = sorted(set(listing.refused))


def _rare(typical: int) -> int:
    return max(typical // 10, min(MAX_STRAY_FILES, typical // 2))


def _keep(listing: Listing, problem: Callable[[ListedTake], str | None]) -> None:
    entries, listing.entries = listing.entries, []
    for entry in entries:
        if reason := problem(entry):
            listing.refuse(entry.name, reason)
        else:
            listing.entries.append(entry)


def _problem(entry: ListedTake) -> str | None:
    if not entry.words or not all(map(to_label, entry.words)) or not entry.speaker.strip():
        return "the word or the speaker is blank"
    if len(" ".join(entry.words)) > MAX_TRANSCRIPT_LENGTH:
        return f"the transcript is longer than {MAX_TRANSCRIPT_LENGTH} characters"
    if max(map(len, entry.words)) > MAX_WORD_LENGTH:
        return f"a word is longer than {MAX_WORD_LENGTH} characters"
    if max(len(entry.speaker), len(entry.sitting)) > MAX_SPEAKER_LENGTH:
        return f"the speaker's or sitting's name is longer than {MAX_SPEAKER_LENGTH} characters"
    text = "".join((*entry.words, entry.speaker, entry.sitting, *entry.details.values()))
    if not text.isprintable() and any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):
        return "the word or the speaker has control characters"
    return None


def _split_digit_strings(listing: Listing, vocabulary: Vocabulary, *, transcribed: bool) -> None:
    """Read numbers digit by digit in a corpus that shows itself to hold strings, as by `007`."""
    numbers = {
        bare
        for words in {entry.words for entry in listing.entries}
        for word in words
        if (bare := _bare(word)).isdecimal()
    }
    long = sorted(number for number in numbers if len(number) >= MIN_STRING_FIGURES)
    if not long or (vocabulary.words and not vocabulary.is_digits):
        return
    # `000` to `009`, or to `040`, are padded numbers: they are all as wide, and none is missing.
    values = sorted(map(int, long))
    padded = (
        len(numbers) == len(long) > 1
        and len(set(map(len, long))) == 1
        and (values[-1] < 10 or values[-1] - values[0] < len(values))
    )
    if not padded and ((transcribed and vocabulary.is_digits) or any(not int(number[0]) for number in long)):
        listing.entries = [
            replace(entry, words=split_numbers(tuple(map(_bare, entry.words)), 2))
            for entry in listing.entries
        ]
        listing.notes.append(f"Numbers are read as strings of digits: {long[0]} is {' '.join(long[0])}.")


def _spell(listing: Listing, vocabulary: Vocabulary) -> None:
    @cache
    def labels(words: Words) -> Words:
        if whole := vocabulary.resolve(" ".join(words)) or vocabulary.resolve(_bare(" ".join(words))):
            return (whole,)
        return tuple(
            vocabulary.resolve(word) or vocabulary.resolve(_bare(word)) or to_label(_bare(word))
            for word in words
        )

    entries = listing.entries
    words = _commonest((word for entry in entries for word in labels(entry.words)), spelling_key)
    speakers = _commonest((entry.speaker for entry in entries), lambda name: speaker_key(kept_name(name)))
    for name, kept in speakers.items():
        if kept_name(name) != kept_name(kept):
            listing.notes.append(f"The speaker {name!r} is taken to be {kept!r}.")
    for place, entry in enumerate(entries):
        speaker, sitting = kept_name(speakers[entry.speaker]), kept_name(entry.sitting)
        said = tuple(words[word] for word in labels(entry.words))
        if (speaker, sitting, said) != (entry.speaker, entry.sitting, entry.words):
            entries[place] = replace(entry, speaker=speaker, sitting=sitting, words=said)


def _bare(word: str) -> str:
    """Return `word` without a sentence's punctuation, or the `.0` that a spreadsheet gives a whole number."""
    bare = re.sub(r"^(\d+)[.,]0+$", r"\1", word).strip(_SENTENCE_MARKS)
    return bare if to_label(bare) else word


def kept_name(name: str) -> str:
    """Return a speaker's or sitting's name as it is stored: composed, and shortened if it is very long."""
    name = unicodedata.normalize("NFC", name).strip()
    return (
        name
        if len(name) <= KEPT_NAME_LENGTH
        else f"{name[:16]}-{sha256(name.encode(errors='replace')).hexdigest()[:12]}"
    )


def _commonest(spellings: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    return {text: chosen.setdefault(key(text), text) for text, _ in Counter(spellings).most_common()}


def _refuse_strays(listing: Listing, new: set[str]) -> None:
    counts = Counter(word for entry in listing.entries for word in entry.words)
    typical = median_high(counts[word] for entry in listing.entries for word in entry.words) if counts else 0
    # Among numbers, a word that is no number is suspect even in a small corpus.
    numeric = sum(count for word, count in counts.items() if word.isdecimal()) >= 0.8 * counts.total()
    strays = {
        word
        for word in new
        if counts[word] <= MAX_STRAY_FILES
        and (counts[word] * STRAY_RATIO <= typical or (numeric and not word.isdecimal()))
    }

    def problem(entry: ListedTake) -> str | None:
        for word in sorted(strays.intersection(entry.words)):
            return (
                f"probably misnamed: {word!r} would be a new word with only {counts[word]} of the files; "
                "rename the file, or add the word to the study or to a table"
            )
        return None

    if sum(counts[word] for word in strays) <= MAX_STRAY_SHARE * counts.total():
        _keep(listing, problem)


def _word_order(words: Iterable[str]) -> Callable[[str], tuple]:
    """Return a key that puts digits in counting order, in whichever language they are spelled."""
    digits = closest_digits(words)
    return lambda word: (_natural(digits.resolve(word) or word), word)


def _natural(text: str) -> list[str | int]:
    """Return a key that sorts `take2` before `take10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]


def _take_order(entry: ListedTake) -> tuple:
    """`name` comes before `name (2)`, and the pieces of a recording in time order."""
    return _natural(without_extension(entry.path)), entry.segment or ()


def _number_takes(listing: Listing) -> None:
    following: dict[tuple[str, Words], int] = defaultdict(int)
    for entry in listing.entries:
        key = entry.speaker, entry.words
        following[key] = max(following[key], entry.take + 1)
    unnumbered = [index for index, entry in enumerate(listing.entries) if entry.take == NO_TAKE]
    listing.takes_given = len(unnumbered) < len(listing.entries)
    for index in sorted(unnumbered, key=lambda index: _take_order(listing.entries[index])):
        entry = listing.entries[index]
        listing.entries[index] = replace(entry, take=following[entry.speaker, entry.words])
        following[entry.speaker, entry.words] += 1
