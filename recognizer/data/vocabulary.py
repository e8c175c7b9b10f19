"""The words of a study: presets, pasted word lists, and the spellings that mean the same word."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile, product
from typing import Any

from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_WORDS = 1000
MAX_WORD_LENGTH = 64
MAX_PROMPT_LENGTH = 200
MAX_ALIASES = 20
MAX_TITLE_LINES = 10
MAX_LIST_LENGTH = 200_000
LIST_MARKS = ",;،؛，；、､፣፤၊՝"
"""Commas and semicolons, as various scripts write them."""

# Direction marks, zero-width spaces and byte order marks come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u00ad"))
_SEPARATORS = "\t;|,،，、"
_HEADINGS = {
    **dict.fromkeys(("label", "labels", "word", "words"), "label"),
    **dict.fromkeys(("prompt", "prompts"), "prompt"),
    **dict.fromkeys(("alias", "aliases"), "aliases"),
}
_COMMENT = re.compile(r"# +\w|sep=.$|```|(?=(?:[^-=]*+[-=]){2})[-=:|,;\s]+$")
"""Also a rule under a heading, as in Markdown, or a row of dashes for empty cells."""
_BULLET = re.compile(r"^([-*•–]|\d+[.)])\s+(?=\w)")
_LABEL_THEN = re.compile(r"([^\s=:,;|]+) *(?:=|: | - ) *(\S.*)")


@dataclass(frozen=True, slots=True)
class Word:
    label: str
    """What transcripts hold. It has no spaces."""
    prompt: str
    """What a contributor reads."""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Preset:
    title: str
    language: str
    words: tuple[Word, ...]


def to_label(text: str) -> str:
    """`text` as a label: composed characters, `_` for spaces, and no leading zeros on a number."""
    label = "_".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
    return label.lstrip("0") or "0" if label.isdecimal() else label


def spelling_key(text: str) -> str:
    """Equal for spellings that differ only in case, width, digit script or leading zeros."""
    key = to_label(unicodedata.normalize("NFKC", text).casefold())
    return to_label("".join(str(int(digit)) for digit in key)) if key.isdecimal() else key


class Vocabulary:
    def __init__(self, words: Iterable[Word]) -> None:
        self.words = tuple(words)
        # Later entries win: a label outranks another word's alias, and an alias its prompt.
        spellings = [(word.prompt, word) for word in self.words]
        spellings += [(alias, word) for word in self.words for alias in word.aliases]
        spellings += [(word.label, word) for word in self.words]
        self._labels = {spelling_key(text): word.label for text, word in spellings if text}

    def resolve(self, text: str) -> str | None:
        """The label that `text` spells, or None."""
        return self._labels.get(spelling_key(text))

    def transcribe(self, words: Words) -> Words | None:
        """The labels of a transcript, which may be one label with spaces. None if a word is unknown."""
        if whole := self.resolve(" ".join(words)):
            return (whole,)
        labels = tuple(label for word in words if (label := self.resolve(word)))
        return labels if len(labels) == len(words) else None


def read_word_list(text: str) -> list[Word]:
    """Words on one line, or a line for each: `label`, `label = prompt` or `label = prompt, aliases...`.

    Commas, tabs, semicolons, `|` and `:` also separate. A header row may name the columns in any order.
    """
    if len(text) > MAX_LIST_LENGTH:
        raise CorpusError(f"The word list is longer than {MAX_LIST_LENGTH:,} characters.")
    lines = [line.strip(" ") for line in text.translate(_INVISIBLE).splitlines()]
    try:
        words = _under_header(lines) or [_word(*cells) for cells in _rows(lines)]
    except csv.Error as error:
        raise CorpusError(f"The word list cannot be read: {error}.") from None
    return _checked(list(dict.fromkeys(words)))


def write_word_list(words: Iterable[Word]) -> str:
    """Text that `read_word_list` reads back as `words`."""
    text = io.StringIO()
    for row in [("label", "prompt", "aliases"), *((w.label, w.prompt, *w.aliases) for w in words)]:
        quoting: Any = csv.QUOTE_ALL if _COMMENT.match(",".join(row)) else csv.QUOTE_MINIMAL
        csv.writer(text, lineterminator="\n", quoting=quoting).writerow(row)
    return text.getvalue()


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [" ".join(cell.split()) for cell in cells]


def _under_header(lines: list[str]) -> list[Word]:
    """The words of a table with a header row, which may have a title above it. Empty without one."""
    for (number, line), separator in product(enumerate(lines[:MAX_TITLE_LINES]), _SEPARATORS):
        header = [_HEADINGS.get(cell.lower()) for cell in _split(line, separator)]
        if "label" not in header or not {"prompt", "aliases"} & set(header):
            continue
        words = []
        for line in lines[number + 1 :]:
            cells = _split(line, separator)
            if not any(cells) or _COMMENT.match(line) or cells == _split(lines[number], separator):
                continue
            row = dict(
                zip(reversed(header), reversed((cells + [""] * len(header))[: len(header)]), strict=True)
            )
            words.append(
                _word(row["label"], row.get("prompt", ""), row.get("aliases", ""), *cells[len(header) :])
            )
        if not words:
            raise CorpusError("The word list has a header but no words.")
        return words
    return []


def _rows(lines: list[str]) -> list[list[str]]:
    lines = [line for line in lines if line.strip(_SEPARATORS + " ") and not _COMMENT.match(line)]
    if len(lines) > 1 and (lines[0].endswith(":") or _HEADINGS.get(lines[0].lower()) == "label"):
        del lines[0]
    lines = [_BULLET.sub("", line) for line in lines]
    joined = " ".join(lines)
    if numbers := re.fullmatch(r"(\d{1,4}) *[-–] *(\d{1,4})", joined):
        return [[str(number)] for number in range(int(numbers[1]), int(numbers[2]) + 1)]
    if re.fullmatch(rf"[\d {_SEPARATORS}]+", joined):
        return [[number] for number in re.findall(r"\d+", joined)]
    # Lines that end in a comma continue a list, unless they are a spreadsheet's rows, all equally long.
    uneven = len({line.count(",") for line in lines}) > 1
    if uneven and all(line.endswith(",") and not line[0].isdecimal() for line in lines[:-1]):
        lines = [joined]
    if len(lines) == 1 and joined.count("=") > 1:
        lines = [cell for cell in _cells(joined, _SEPARATORS) if cell]
    if len(lines) == 1 and not _LABEL_THEN.match(lines[0]):
        return [[cell] for cell in _cells(lines[0], _SEPARATORS + " ") if cell]
    if all(re.fullmatch(r"\d+ +[^\W\d].*", line) for line in lines):  # 0 zero
        lines = [line.replace(" ", "=", 1) for line in lines]
    rows = []
    for line in lines:
        labelled = _LABEL_THEN.match(line)
        cells = [labelled[1], *_cells(labelled[2], _SEPARATORS)] if labelled else _cells(line, _SEPARATORS)
        rows.append(list(dropwhile(lambda cell: not cell, cells)))
    in_commas = [line for line in lines if len(_filled(line)) > 1]
    if in_commas and all(map(_may_be_a_list, in_commas)):
        raise CorpusError(
            f"{in_commas[0][:60]!r} could be several words, or one word and its prompt. "
            "Put one word on each line, or write label = prompt."
        )
    return [row for row in rows if row]


def _filled(line: str) -> list[str]:
    return [cell for cell in _split(line, ",") if cell]


def _may_be_a_list(line: str) -> bool:
    """`yes, no` may; `0, zero`, `yes, Yes` and `yes, نعم` may not."""
    first, second, *_ = _filled(line)
    scripts = {unicodedata.name(cell[0], "").partition(" ")[0] for cell in (first, second)}
    words = first[0].isalpha() and not re.search(r"[=:|;\t]| - ", line)
    return words and len(scripts) == 1 and spelling_key(first) != spelling_key(second)


def _cells(line: str, separators: str) -> list[str]:
    return _split(line, next((separator for separator in separators if separator in line), ","))


def _word(label: str, prompt: str = "", *aliases: str) -> Word:
    each = (alias.strip() for cell in aliases for alias in re.split(r"[,;|/،、]", cell))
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
        _digits("English digits", "en", "zero/oh one two three four five six seven eight nine"),
        _digits("Arabic digits", "ar", "صفر واحد اثنان/اثنين ثلاثة أربعة/اربعة خمسة ستة سبعة ثمانية تسعة"),
        _digits("French digits", "fr", "zéro un deux trois quatre cinq six sept huit neuf"),
        _digits("German digits", "de", "null eins zwei/zwo drei vier fünf/fuenf sechs sieben acht neun"),
        _digits("Hebrew digits", "he", "אפס אחת שתיים/שתים שלוש ארבע חמש שש שבע שמונה תשע"),
        _digits("Hindi digits", "hi", "शून्य एक दो तीन चार पाँच/पांच छह/छः सात आठ नौ"),
        _digits("Japanese digits", "ja", "ゼロ/れい いち に さん よん/し ご ろく なな/しち はち きゅう/く"),
        _digits("Mandarin digits", "zh", "零/〇 一 二 三 四 五 六 七 八 九"),
        _digits("Persian digits", "fa", "صفر یک دو سه چهار پنج شش هفت هشت نه"),
        _digits("Portuguese digits", "pt", "zero um dois três quatro cinco seis sete oito nove"),
        _digits("Russian digits", "ru", "ноль/нуль один два три четыре пять шесть семь восемь девять"),
        _digits("Spanish digits", "es", "cero uno dos tres cuatro cinco seis siete ocho nueve"),
        _digits("Swahili digits", "sw", "sifuri moja mbili tatu nne tano sita saba nane tisa"),
    )
}
