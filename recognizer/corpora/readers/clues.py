"""What the values of a path field suggest that it holds: words, speakers, takes, sittings or nothing."""

import re
from collections.abc import Iterable
from functools import cache

from recognizer.corpora.readers.path_fields import MOSTLY, Field, PathTable, parts_of, split_off_numbers
from recognizer.data.vocabulary import Vocabulary, Word, digit_vocabularies, spelling_key

DIGITS = frozenset(range(10))
MIN_KNOWN_SHARE = 0.2
"""Of the files, for known words to show where the others are. Digits are a third of Speech Commands."""
COMMANDS = "yes no up down left right on off stop go start forward backward back open close next play pause"
"""Words that many corpora have, and that are nobody's name."""

_MARKERS = {
    "word": "digit number word command cmd",
    "speaker": "speaker spk spkr talker participant subject subj",
    "take": "take rep repetition trial",
    "sitting": "session sess sitting day visit",
}
_ROLES = {marker: role for role, markers in _MARKERS.items() for marker in markers.split()}
"""Text that says what the number after it is, as in `speaker_01` and `take3`."""
_SHORT_ROLES = dict.fromkeys(("s", "sp", "p", "user", "person", "voice", "actor"), "speaker")
"""These say so only when they are joined to the number, since they can be a name too."""
_AFTER_SPEAKER = ("nohash", "NO")
"""The Speech Commands corpora write these between the speaker and the take."""
_FILLER_WORDS = """
    train training test testing dev val valid validation eval batch part fold set chunk disc cd book chapter
    audio audios wav wavs flac mp3 clip clips rec recording recordings record sample samples sound sounds
    file files utt utterance utterances track memo new voice speech data dataset corpus digits numbers words
    commands speakers raw seg segment aufnahme enregistrement grabación gravação registrazione запись
    录音 録音 whatsapp ptt aud at copy nohash male female men women
"""
_FILLERS = {*_FILLER_WORDS.split(), *_ROLES}
"""Names of folders and parts of file names that are neither a word nor a speaker."""


class Clues:
    """Judges fields with the help of `words`, the vocabulary of the study or the corpus. It may be empty."""

    def __init__(self, words: Iterable[Word]) -> None:
        self.own = Vocabulary(words)
        self._common = [*digit_vocabularies(), Vocabulary(Word(word, word) for word in COMMANDS.split())]
        self.own_spellings = [text for word in self.own.words for text in word.spellings]
        self.numbers = frozenset(int(text) for text in self.own_spellings if text.isdecimal()) or DIGITS
        self.meaning = cache(self._meaning)
        self.key = cache(self._key)
        self.spells_words = cache(self._spells_words)

    @property
    def spellings(self) -> list[str]:
        """Every spelling of a known word."""
        common = [text for vocabulary in self._common for word in vocabulary.words for text in word.spellings]
        return [*self.own_spellings, *common]

    def _meaning(self, text: str) -> str | None:
        """Return the label of the known word that `text` spells, or None."""
        return next(filter(None, (each.resolve(text) for each in (self.own, *self._common))), None)

    def _key(self, text: str) -> str:
        """Return a key that is equal for `07`, `7` and `seven`."""
        return spelling_key(self.meaning(text) or text)

    def _spells_words(self, field: Field) -> bool:
        """Return whether `field` holds known words in letters. One among other names is not enough."""
        names = [value for value in field.counts if not value.isdecimal()]
        if not names or precedes_take(field):
            return False
        if field.prefix is None and not field.is_unique and self._mixes_digits_with_words(field, names):
            return True
        keys = {name: spelling_key(name) for name in names}
        for vocabulary in (self.own, *self._common):
            known = {name: vocabulary.labels[key] for name, key in keys.items() if key in vocabulary.labels}
            found = len(set(known.values()))
            share = field.share(value in known for value in field.counts)
            several = share >= MIN_KNOWN_SHARE and (
                found >= 3 or (found == 2 and 2 * len(known) >= len(names))
            )
            if several or share > (0.5 if vocabulary is self.own else 0.99):
                return not field.has_digits or vocabulary is self.own
        return False

    def _mixes_digits_with_words(self, field: Field, names: list[str]) -> bool:
        """Return whether `field` is like 0 to 9 with `plus` and `minus`, or like 1 and 2 with `yes`."""
        numbers = {int(value) for value in field.counts if value.isdecimal()}
        if not numbers or not numbers <= DIGITS or not all(name.isalpha() for name in names):
            return False
        mostly_digits = numbers == DIGITS and field.share(map(str.isdecimal, field.counts)) > 0.6
        return mostly_digits or all(map(self.meaning, names))

    def known_share(self, field: Field) -> float:
        """Return the share of the files whose value is a known word or digit."""
        return field.share(map(self.meaning, field.counts))

    def within_digits(self, field: Field) -> bool:
        return field.prefix == "" and field.numbers <= self.numbers | DIGITS

    def holds_digits(self, field: Field) -> bool:
        """Return whether `field` has the whole set of digits, or some with gaps that no counter leaves."""
        if not self.within_digits(field) or field.is_constant:
            return False
        is_even = 2 * min(field.numerals.values()) > max(2, *field.numerals.values())
        gapped = not field.is_run and not field.is_padded and is_even
        return gapped or field.numbers in (DIGITS, self.numbers)


def prepared(table: PathTable) -> PathTable:
    """Return `table` with each marker joined to its number, and text and number that run together apart."""
    for first, second in table.neighbours():
        if first.is_constant and first.values[0].casefold() in _ROLES and second.prefix == "":
            return prepared(table.joining(first))
    return split_off_numbers(table)


def marked_role(field: Field, table: PathTable) -> str | None:
    """Return the role that the names themselves give `field`, or None."""
    if field.prefix:
        marker = field.prefix.rstrip("_- ")
        return _ROLES.get(marker) or _SHORT_ROLES.get(marker)
    for first, second in table.neighbours():
        if field is first and precedes_take(second):
            return "speaker"
        if field is second and precedes_take(first):
            return "take"
        if field is second and first.is_constant and _ROLES.get(first.values[0].casefold()) == "speaker":
            return "speaker"
    return None


def precedes_take(field: Field) -> bool:
    return not field.is_folder and field.is_constant and field.values[0] in _AFTER_SPEAKER


def is_filler(field: Field) -> bool:
    """Return whether `field` holds dates, splits such as `train`, or words such as `recording`."""
    if field.prefix:
        return _is_filler(field.prefix)
    if field.is_stamp or precedes_take(field) or {value.casefold() for value in field.counts} == {"f", "m"}:
        return True
    return (
        field.prefix is None and not field.has_digits and field.share(map(_is_filler, field.counts)) >= MOSTLY
    )


def _is_filler(text: str) -> bool:
    parts = parts_of(text.casefold())
    return bool(parts) and _FILLERS.issuperset(parts)


def is_code(field: Field) -> bool:
    """Return whether `field` holds hashes or long serial numbers, which may be speakers but not words."""
    if field.prefix == "":
        return min(map(len, field.numerals)) >= 3 and (field.is_padded or field.is_run)
    hashes = field.share(re.fullmatch(r"[0-9a-fA-F]{6,}", value) for value in field.counts)
    return field.has_digits and hashes >= MOSTLY


def names_recur(table: PathTable) -> bool:
    """Return whether text in the names of an opaque table recurs across folders, as a label would."""
    folders: dict[str, set[str]] = {}
    texts = [set(re.findall(r"[^\W\d_]{2,}", name.casefold())) - _FILLERS for name in table.fields[-1].values]
    for path, each in zip(table.paths, texts, strict=True):
        for text in each:
            if text.strip("abcdef"):
                folders.setdefault(text, set()).add(path.rpartition("/")[0])
    recurring = {text for text, where in folders.items() if len(where) > 1}
    return sum(not each.isdisjoint(recurring) for each in texts) > len(texts) / 4
