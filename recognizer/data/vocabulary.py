"""The words of a study: presets, pasted word lists, and the spellings that mean the same word."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Any

from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_WORDS = 1000
MAX_WORD_LENGTH = 64
MAX_PROMPT_LENGTH = 200
MAX_ALIASES = 20
MAX_TITLE_LINES = 10
MAX_LIST_LENGTH = 200_000
MIN_STRING_FIGURES = 3
"""`07` is 7 and `10` may be ten, but from this length a number among digits is a string of them."""
LIST_MARKS = ",;،؛，；、､፣፤၊՝"
"""Commas and semicolons, as various scripts write them."""

# Direction marks, zero-width spaces and byte order marks come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u00ad"))
_SEPARATORS = "\t;|" + LIST_MARKS.replace(";", "")
_HEADINGS = {
    "label": "label labels digit digits number numbers class word words command commands keyword keywords",
    "prompt": "prompt prompts name names text spoken spelling word words",
    "aliases": "aliases alias synonyms alternatives",
}
"""The headings that each column goes by, best first."""
_COMMENT = re.compile(r"# +\w|sep=.$|```|(?=(?:[^-=]*+[-=]){2})[-=:|,;\s]+$")
"""Also a rule under a heading, as in Markdown, or a row of dashes for empty cells."""
_BULLET = re.compile(r"^([-*•–]|\d+[.)])\s+(?=\w)")
_LABEL_THEN = re.compile(r"([^\s=:,;|]++)(?: *+(?:=|: )| ++- ) *+(\S.*)")


@dataclass(frozen=True, slots=True)
class Word:
    label: str
    """What transcripts hold. It has no spaces."""
    prompt: str
    """What a contributor reads."""
    aliases: tuple[str, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.label, self.prompt, *self.aliases


@dataclass(frozen=True, slots=True)
class Preset:
    title: str
    language: str
    words: tuple[Word, ...]


@lru_cache(maxsize=MAX_WORDS)
def to_label(text: str) -> str:
    """Return `text` as a label: composed characters, `_` for spaces, and no leading zeros on a number."""
    label = "_".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
    return label.lstrip("0") or "0" if label.isdecimal() else label


def spelling_key(text: str) -> str:
    """Return a key that ignores letter case, width, the script of digits and leading zeros."""
    if text.isascii() and text.isalnum():  # Most are, and a corpus has a name for each file.
        return text.lstrip("0") or "0" if text.isdecimal() else text.lower()
    key = to_label(unicodedata.normalize("NFKC", text).casefold())
    return to_label("".join(str(int(digit)) for digit in key)) if key.isdecimal() else key


class Vocabulary:
    """Maps every spelling of `words` to its label."""

    def __init__(self, words: Iterable[Word]) -> None:
        self.words = tuple(words)
        # Later entries win: a label outranks another word's alias, and an alias its prompt.
        spellings = [(word.prompt, word) for word in self.words]
        spellings += [(alias, word) for word in self.words for alias in word.aliases]
        spellings += [(word.label, word) for word in self.words]
        self.labels = {spelling_key(text): word.label for text, word in spellings if text}
        """The label for the `spelling_key` of each spelling."""
        self.is_digits = {key for key in self.labels if key.isdecimal()} == set("0123456789")
        """Whether the words include the ten digits and no larger number."""

    def resolve(self, text: str) -> str | None:
        """Return the label that `text` spells, or None."""
        return self.labels.get(spelling_key(text))

    def transcribe(self, words: Words) -> Words | None:
        """Return the labels of a transcript, which may be one phrase, or None if a word is unknown.

        In a vocabulary of digits, a number of three or more figures is a string of them: `007` is 0 0 7.
        """
        if self.is_digits:
            words = split_numbers(words, MIN_STRING_FIGURES)
        if whole := self.resolve(" ".join(words)):
            return (whole,)
        labels = tuple(label for word in words if (label := self.resolve(word)))
        return labels if len(labels) == len(words) else None


def split_numbers(words: Words, figures: int) -> Words:
    """Return `words` with each number of at least so many `figures` as its separate digits."""
    return tuple(
        part for word in words for part in (word if word.isdecimal() and len(word) >= figures else [word])
    )


@cache
def digit_vocabularies() -> tuple[Vocabulary, ...]:
    """Return the digits of each language in `PRESETS`."""
    return tuple(Vocabulary(preset.words) for preset in PRESETS.values())


def closest_digits(texts: Iterable[str], language: str = "") -> Vocabulary:
    """Return the digits of the language in which most of `texts` name one, or else those of `language`."""
    keys = {spelling_key(text) for text in texts if not text.isdecimal()}

    def fit(tag_and_digits: tuple[str, Vocabulary]) -> tuple[int, bool, int]:
        tag, digits = tag_and_digits
        named = {digits.labels[key] for key in keys & digits.labels.keys()}
        # Japanese has the Chinese characters too, but not as its prompts.
        return len(named), tag == language, sum(spelling_key(word.prompt) in keys for word in digits.words)

    return max(zip(PRESETS, digit_vocabularies(), strict=True), key=fit)[1]


def read_word_list(text: str) -> list[Word]:
    """Parse a typed or pasted word list, or raise `CorpusError` if it could be meant in two ways.

    It is a table under a header row, or words on one line, or a line for each word: `label`, or
    `label = prompt, aliases...`. Cells may stand for the `=` where they cannot be several words.
    """
    if len(text) > MAX_LIST_LENGTH:
        raise CorpusError(f"The word list is longer than {MAX_LIST_LENGTH:,} characters.")
    lines = [line.strip(" \xa0") for line in text.translate(_INVISIBLE).splitlines()]
    lines = [line for line in lines if line.strip(_SEPARATORS + " ") and not _COMMENT.match(line)]
    try:
        words = _under_header(lines) or [_word(*cells) for cells in _rows(lines)]
    except csv.Error as error:
        raise CorpusError(f"The word list cannot be read: {error}.") from None
    return _checked(list(dict.fromkeys(words)))


def write_word_list(words: Iterable[Word]) -> str:
    """Return text that `read_word_list` reads back as `words`."""
    text = io.StringIO()
    for row in [("label", "prompt", "aliases"), *((w.label, w.prompt, *w.aliases) for w in words)]:
        quoting: Any = csv.QUOTE_ALL if _COMMENT.match(",".join(row)) else csv.QUOTE_MINIMAL
        csv.writer(text, lineterminator="\n", quoting=quoting).writerow(row)
    return text.getvalue()


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [" ".join(cell.split()) for cell in cells]


def _cells(line: str, separators: str = _SEPARATORS) -> list[str]:
    """Split `line` at the first of `separators` that it has, without the empty cells at its ends."""
    cells = _split(line, next((separator for separator in separators if separator in line), ","))
    filled = [index for index, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _under_header(lines: list[str]) -> list[Word]:
    """Return the words of a table with a header row, which may have a title above it, or none without one."""
    for (number, line), separator in product(enumerate(lines[:MAX_TITLE_LINES]), _SEPARATORS):
        headings = _split(line, separator)
        if not (columns := _columns(headings)):
            continue
        rows = [cells for row in lines[number + 1 :] if (cells := _split(row, separator)) != headings]
        if not rows:
            raise CorpusError("The word list has a header but no words.")
        words = []
        for cells in filter(any, rows):
            row = {key: cells[index] for key, index in columns.items() if index < len(cells)}
            named = (row.get(key, "") for key in ("label", "prompt", "aliases"))
            words.append(_word(*named, *cells[len(headings) :]))
        return words
    return []


def _columns(headings: list[str]) -> dict[str, int]:
    """Return the place of the label, prompt and aliases, if `headings` name the label and another."""
    plain = [heading.lower().strip("*:") for heading in headings]
    columns: dict[str, int] = {}
    for key, names in _HEADINGS.items():
        places = (plain.index(name) for name in names.split() if name in plain)
        if (place := next((each for each in places if each not in columns.values()), None)) is not None:
            columns[key] = place
    return columns if "label" in columns and len(columns) > 1 else {}


def _rows(lines: list[str]) -> list[list[str]]:
    """Return the label, prompt and aliases of each word in a list that has no header row."""
    if len(lines) > 1 and _is_title(lines[0]):
        lines = lines[1:]
    lines = [_BULLET.sub("", line) for line in lines]
    joined = " ".join(lines)
    if numbers := re.fullmatch(r"(\d{1,4}) *[-–] *(\d{1,4})", joined):
        return [[str(number)] for number in range(int(numbers[1]), int(numbers[2]) + 1)]
    if re.fullmatch(rf"[\d {_SEPARATORS}]+", joined):
        return [[number] for number in re.findall(r"\d+", joined)]
    # Lines that end in a comma continue a list, unless they are a spreadsheet's rows, all equally long.
    uneven = len({sum(map(line.count, LIST_MARKS)) for line in lines}) > 1
    if uneven and all(line[-1] in LIST_MARKS and not line[0].isdecimal() for line in lines[:-1]):
        lines = [joined]
    if len(lines) == 1 and joined.count("=") > 1:
        lines = [cell for cell in _cells(joined) if cell]
    elif len(lines) == 1 and not _LABEL_THEN.match(joined):
        marks = re.sub(f"[{_SEPARATORS}]", ",", joined)
        return [[cell] for cell in _cells(marks, ", ") if cell]
    if all(re.fullmatch(r"\d+ +[^\W\d].*", line) for line in lines):  # 0 zero
        lines = [line.replace(" ", "=", 1) for line in lines]
    labelled = [_LABEL_THEN.match(line) for line in lines]
    rows = [
        [found[1], *_cells(found[2])] if found else _cells(line)
        for line, found in zip(lines, labelled, strict=True)
    ]
    _check_rows(
        [(line, row) for line, row, found in zip(lines, rows, labelled, strict=True) if not found], rows
    )
    return [row for row in rows if row]


def _is_title(line: str) -> bool:
    cells = _cells(line)
    return len(cells) == 1 and (cells[0].endswith(":") or cells[0].lower() in _HEADINGS["label"].split())


def _check_rows(unlabelled: list[tuple[str, list[str]]], rows: list[list[str]]) -> None:
    """Refuse lines of several cells that may be several words, and a first line that may be a header."""
    several = [(line, row) for line, row in unlabelled if len(row) > 1]
    lists = [line for line, row in several if _may_be_a_list(line, row)]
    first, *rest = [row for row in rows if row] or [[]]
    if len(rest) > 1 and first and first[0].isalpha() and all(row[0].isdecimal() and row[1:] for row in rest):
        raise CorpusError(
            f"The first line, {', '.join(first)[:60]!r}, could be a header or a word. Remove it, or name the "
            "columns label, prompt and aliases."
        )
    if lists and 2 * len(lists) >= len(several):
        raise CorpusError(
            f"{lists[0][:60]!r} could be several words, or one word and its prompt. "
            "Put one word on each line, or write label = prompt."
        )


def _may_be_a_list(line: str, cells: list[str]) -> bool:
    """`yes, no` may. `0, zero`, `yes, Yes`, `yes, نعم` and two columns from a spreadsheet may not."""
    first, second, *more = filter(None, cells)
    if spelling_key(first) == spelling_key(second) or (not more and re.search(r"[\t|]", line)):
        return False
    return _kind_of_text(first) == _kind_of_text(second)


def _kind_of_text(text: str) -> str:
    if not text[0].isalpha():
        return "number or sign"
    return "Latin" if unicodedata.name(text[0], "").startswith("LATIN") else "another script"


def _word(label: str, prompt: str = "", *aliases: str) -> Word:
    each = (alias.strip() for cell in aliases for alias in re.split(f"[{LIST_MARKS}|/]", cell))
    return Word(to_label(label or prompt), prompt or label, tuple(dict.fromkeys(filter(None, each))))


def _checked(words: list[Word]) -> list[Word]:
    if not words:
        raise CorpusError("The word list is empty.")
    if len(words) > MAX_WORDS:
        raise CorpusError(f"The list has {len(words):,} words; the limit is {MAX_WORDS:,}.")
    owners: dict[str, Word] = {}
    for word in words:
        spellings = (word.label, *word.aliases)
        if not word.label:
            raise CorpusError("A row of the word list has no label.")
        if max(map(len, spellings)) > MAX_WORD_LENGTH or len(word.prompt) > MAX_PROMPT_LENGTH:
            raise CorpusError(
                f"{word.label[:30]!r} is too long: a word may have {MAX_WORD_LENGTH} characters and a prompt "
                f"{MAX_PROMPT_LENGTH}. Put one word on each line."
            )
        if len(word.aliases) > MAX_ALIASES:
            raise CorpusError(
                f"{word.label!r} has more than {MAX_ALIASES} aliases. Put one word on each line."
            )
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in "".join((word.prompt, *spellings))):
            raise CorpusError(f"{word.label!r} has control characters.")
        for spelling in spellings:
            if (owner := owners.setdefault(spelling_key(spelling), word)) is not word:
                raise CorpusError(
                    f"{spelling!r} is in the list twice, for {owner.label!r} and {word.label!r}."
                )
    return words


def _digits(title: str, language: str, names: str) -> Preset:
    """`names` has the digits from zero up; each is its prompt, then any other spellings after `/`."""
    spellings = [name.split("/") for name in names.split()]
    words = tuple(Word(str(digit), each[0], tuple(each)) for digit, each in enumerate(spellings))
    return Preset(title, language, words)


PRESETS = {
    preset.language: preset
    for preset in (
        _digits("English digits", "en", "zero/oh/o one two three four five six seven eight nine"),
        _digits(
            "Arabic digits",
            "ar",
            "صفر واحد اثنان/اثنين/اتنين ثلاثة/ثلاث/تلاتة أربعة/اربعة/أربع خمسة/خمس ستة/ست سبعة/سبع "
            "ثمانية/ثمان/ثماني/تمانية تسعة/تسع",
        ),
        _digits("French digits", "fr", "zéro un deux trois quatre cinq six sept huit neuf"),
        _digits("German digits", "de", "null eins zwei/zwo drei vier fünf/fuenf sechs sieben acht neun"),
        _digits("Hebrew digits", "he", "אפס אחת שתיים/שתים שלוש/שלש ארבע חמש שש שבע שמונה/שמנה תשע"),
        _digits("Hindi digits", "hi", "शून्य एक दो तीन चार पाँच/पांच छह/छः/छ/छे सात आठ नौ"),
        _digits(
            "Japanese digits",
            "ja",
            "ゼロ/れい/零/〇 いち/一 に/二 さん/三 よん/し/四 ご/五 ろく/六 "
            "なな/しち/七 はち/八 きゅう/く/九",
        ),
        _digits("Mandarin digits", "zh", "零/〇 一/幺/壹 二/两/贰 三/叁 四/肆 五/伍 六/陆 七/柒 八/捌 九/玖"),
        _digits("Persian digits", "fa", "صفر یک دو سه چهار پنج شش/شیش هفت هشت نه"),
        _digits("Portuguese digits", "pt", "zero um dois três quatro cinco seis sete oito nove"),
        _digits("Russian digits", "ru", "ноль/нуль один два три четыре пять шесть семь восемь девять"),
        _digits("Spanish digits", "es", "cero uno dos tres cuatro cinco seis siete ocho nueve"),
        _digits("Swahili digits", "sw", "sifuri moja mbili tatu nne tano sita saba nane tisa"),
    )
}
