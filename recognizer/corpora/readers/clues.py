"""What kind of values one part of the paths has: known words, a counter, a marked speaker and so on."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache

from recognizer.corpora.readers.pattern import LETTER, SEPARATORS
from recognizer.data.vocabulary import Vocabulary, Word, digit_vocabularies, spelling_key

DIGITS = frozenset(range(10))
MOSTLY = 0.8
"""The share of the files that decides what a part holds, so that a few misnamed ones do not."""
MIN_KNOWN_SHARE = 0.2
"""Of the files, for known words to show where the others are. Digits are a third of Speech Commands."""
COMMANDS = "yes no up down left right on off stop go start forward backward back open close next play pause"
"""Words that many corpora have, and that are nobody's name."""
PART = re.compile(f"[^{re.escape(SEPARATORS)}]+")
STAMP = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID
    r"|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:(?:[-_ T]| at )\d\d[-_.]?\d\d[-_.]?\d\d)?",  # a date and time
    re.IGNORECASE,
)
_HASH = re.compile("[0-9a-f]{6,}", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*+)(\d+)")


class Kind(Enum):
    KNOWN_WORDS = auto()
    ONE_KNOWN_WORD = auto()
    DIGITS = auto()
    """All ten, or some with gaps that no counter leaves."""
    COUNTER = auto()
    PADDED_COUNTER = auto()
    LETTERS = auto()
    """a, b, c."""
    CODES = auto()
    """Hashes and long numbers that recur."""
    SERIALS = auto()
    """A number or code for each file."""
    TEXT = auto()
    CONSTANT = auto()
    FILLER = auto()
    """Dates, splits such as `train`, and words such as `recording`."""
    MARKED_WORD = auto()
    MARKED_SPEAKER = auto()
    MARKED_TAKE = auto()
    MARKED_SITTING = auto()


_MARKERS = {
    Kind.MARKED_WORD: "digit number word command cmd",
    Kind.MARKED_SPEAKER: "speaker spk spkr talker participant subject subj",
    Kind.MARKED_TAKE: "take rep repetition trial",
    Kind.MARKED_SITTING: "session sess sitting day visit",
}
MARKERS = {marker: kind for kind, markers in _MARKERS.items() for marker in markers.split()}
"""Text that says what the number after it is, as in `speaker_01` and `take3`."""
_SHORT_MARKERS = dict.fromkeys(("s", "sp", "p", "user", "person", "voice", "actor"), Kind.MARKED_SPEAKER)
"""These say so only when they are joined to the number, since they can be a name too."""
AFTER_SPEAKER = ("nohash", "NO")
"""The Speech Commands corpora write these between the speaker and the take."""
_FILLER_WORDS = """
    train training test testing dev val valid validation eval batch part fold set chunk disc cd book chapter
    audio audios wav wavs flac mp3 clip clips rec recording recordings record sample samples sound sounds
    file files utt utterance utterances track memo new voice speech data dataset corpus digits numbers words
    commands speakers raw seg segment aufnahme enregistrement grabación gravação registrazione запись
    录音 録音 whatsapp ptt aud at copy nohash male female men women man woman boy girl adults children
    ingestion
"""
_FILLERS = {*_FILLER_WORDS.split(), *(text for text in MARKERS if MARKERS[text] is not Kind.MARKED_SPEAKER)}


class Clues:
    """Judges values with the help of `words`, the vocabulary of the study or the corpus. It may be empty."""

    def __init__(self, words: Iterable[Word]) -> None:
        self.own = Vocabulary(words)
        commands = Vocabulary(Word(word, word) for word in COMMANDS.split())
        self._vocabularies = [self.own, *digit_vocabularies(), commands]
        self.spellings = [
            text for each in self._vocabularies for word in each.words for text in word.spellings
        ]
        self._numbers = {int(key) for key in self.own.labels if key.isdecimal()} or DIGITS
        self.meaning = cache(self._meaning)

    def _meaning(self, text: str) -> str | None:
        """Return the label of the known word that `text` spells, or None."""
        key = spelling_key(text)
        return next((each.labels[key] for each in self._vocabularies if key in each.labels), None)

    def key(self, text: str) -> str:
        """Return a key that is equal for `07`, `7` and `seven`."""
        return (self.meaning(text) or text).casefold()

    def kind(self, counts: Counter[str]) -> Kind:
        """Return the kind of a part, given the number of files that have each of its values."""
        is_constant, prefix = len({value.casefold() for value in counts}) == 1, number_prefix(counts)
        is_unique = not is_constant and len(counts) >= 0.9 * counts.total()
        if self._are_known_words(counts, is_unique=is_unique):
            return Kind.ONE_KNOWN_WORD if is_constant else Kind.KNOWN_WORDS
        if marked := (MARKERS | _SHORT_MARKERS).get((prefix or "").rstrip("_- ")):
            return marked
        if share(counts, map(STAMP.fullmatch, counts)) == 1 or {*map(str.lower, counts)} == {"f", "m"}:
            return Kind.FILLER
        if {*"123456789"} < {*map(str.lower, counts)} <= {*"0123456789zo"}:
            return Kind.DIGITS  # TIDIGITS writes zero as z, and oh as o.
        if prefix == "":
            return self._kind_of_numbers(counts, is_unique=is_unique)
        if share(counts, map(is_filler, counts)) >= MOSTLY:
            return Kind.FILLER
        if is_constant:
            return Kind.CONSTANT
        has_digits = share(counts, (re.search(r"\d", value) for value in counts)) > 0.5
        if has_digits and (is_unique or share(counts, map(_HASH.fullmatch, counts)) >= MOSTLY):
            return Kind.SERIALS if is_unique else Kind.CODES
        return Kind.LETTERS if are_first_letters(counts) else Kind.TEXT

    def _are_known_words(self, counts: Counter[str], *, is_unique: bool) -> bool:
        """One known word among other names is not enough, and neither are numbers alone."""
        keys = {value: spelling_key(value) for value in counts}
        names = {key for key in keys.values() if not key.isdecimal()}
        for vocabulary in self._vocabularies if names else ():
            if not (named := names & vocabulary.labels.keys()):
                continue
            known = share(counts, (key in vocabulary.labels for key in keys.values()))
            several = len(named) >= 3 or (len(named) == 2 and len(names) <= 4)
            if (several and known >= MIN_KNOWN_SHARE) or known > (0.5 if vocabulary is self.own else 0.99):
                return True
        # 0 to 9 with `plus` and `minus`, or 1 and 2 with `yes`
        figures = {value for value in counts if value.isdecimal()}
        if number_prefix(counts) == "" or is_unique or not figures or max(map(len, figures)) > 1:
            return False
        return all(map(self.meaning, counts)) or (
            len(figures) == 10 and share(counts, map(str.isdecimal, counts)) > 0.6
        )

    def _kind_of_numbers(self, counts: Counter[str], *, is_unique: bool) -> Kind:
        most = max(counts.values())
        usual = {value: count for value, count in counts.items() if value.isdecimal() and 3 * count >= most}
        numbers = set(map(int, usual or filter(str.isdecimal, counts)))
        is_padded = any(len(value) > 1 and not int(value[0]) for value in usual)
        is_run = max(numbers) - min(numbers) + 1 == len(numbers)
        is_even = 2 * min(usual.values(), default=0) > max(2, most)
        if numbers in (DIGITS, self._numbers) or (
            numbers <= DIGITS | self._numbers and is_even and not is_run and not is_padded
        ):
            return Kind.DIGITS
        if min(numbers) <= 1 or numbers <= DIGITS:
            if is_unique and len(numbers) > len(DIGITS):
                return Kind.SERIALS
            return Kind.PADDED_COUNTER if is_padded else Kind.COUNTER
        return Kind.SERIALS if is_unique else Kind.CODES if min(numbers) >= 100 else Kind.PADDED_COUNTER


def share(counts: Counter[str], tests: Iterable[object]) -> float:
    """Return the share of the files whose value passes, given a result for each key of `counts`."""
    return sum(count for count, test in zip(counts.values(), tests, strict=True) if test) / counts.total()


def number_prefix(counts: Counter[str]) -> str | None:
    """Return the text before the number in most values, as in `take_3`, or None if they are not numbered."""
    prefixes: Counter[str] = Counter()
    for value, count in counts.items():
        if found := _NUMBERED.fullmatch(value):
            prefixes[found[1].casefold()] += count
    return next((text for text, count in prefixes.items() if count >= MOSTLY * counts.total()), None)


def is_filler(text: str) -> bool:
    parts = re.findall(f"{LETTER}+", text.casefold())
    return bool(parts) and _FILLERS.issuperset(parts)


def are_first_letters(values: Iterable[str]) -> bool:
    letters = sorted({value.lower() for value in values})
    return len(letters) > 1 and letters == list("abcdefghijklmnopqrstuvwxyz"[: len(letters)])
