"""The words of a study: presets, pasted word lists, and the spellings that mean the same word."""

import csv
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_WORDS = 1000
MAX_WORD_LENGTH = 64
MAX_ALIASES = 20
MAX_LIST_LENGTH = 200_000

# Direction marks, zero-width spaces and byte order marks come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u00ad"))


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
    """Words on one line, or a line for each: `label`, `label, prompt` or `label, prompt, aliases...`."""
    words = []
    for row in csv.reader(line for line in text.splitlines() if line.strip()):
        cells = [cell.strip() for cell in row]
        words.append(Word(to_label(cells[0]), cells[1] if len(cells) > 1 else cells[0], tuple(cells[2:])))
    if not words:
        raise CorpusError("The word list is empty.")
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
