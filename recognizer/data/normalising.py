"""Turns another recogniser's text into a vocabulary's labels, so that spelling is never an error."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from recognizer.data.vocabulary import MAX_WORD_LENGTH, PRESETS, Vocabulary, digit_vocabularies
from recognizer.quantities import Words

_SILENCE = {"<s>", "</s>", "<sil>", "<eps>", "<none>"}
_PRONUNCIATION = re.compile(r"(?<=\w)\(\d\)$")
"""As in PocketSphinx's `zero(2)`."""
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")


class Normaliser:
    """`Seven.`, `7` and `seven` give one label, and `407` three. Any other word stays as it was heard."""

    def __init__(self, vocabulary: Vocabulary, language: str = "") -> None:
        """`language` is the study's tag. Digits that it spells only as figures get that language's names."""
        self._vocabulary = vocabulary
        self._digits = _digit_names(vocabulary, language)
        self._phrases: dict[Words, str] = {}
        for word in vocabulary.words:
            for spelling in word.spellings:
                if (pieces := tuple(_pieces(spelling))) and (label := vocabulary.resolve(spelling)):
                    self._phrases.setdefault(pieces, label)
        self._longest = max(map(len, self._phrases), default=1)

    def words(self, text: str) -> Words:
        text = _TERMINAL_COLOUR.sub("", text)
        tokens = [_PRONUNCIATION.sub("", token) for token in text.split() if token.lower() not in _SILENCE]
        pieces = [piece for token in tokens for piece in self._split(token)]
        words, first = [], 0
        while first < len(pieces):
            sizes = range(min(self._longest, len(pieces) - first), 1, -1)
            size = next((n for n in sizes if tuple(pieces[first : first + n]) in self._phrases), 1)
            phrase = tuple(pieces[first : first + size])
            words += [self._phrases[phrase]] if size > 1 else self._labels(phrase[0])
            first += size
        return tuple(words)

    def _split(self, token: str) -> list[str]:
        """A label may itself hold signs, such as `c++`."""
        has_signs = not token.replace("_", "").isalnum()
        return [token] if has_signs and self._vocabulary.resolve(token) else list(_pieces(token))

    def _labels(self, piece: str) -> list[str]:
        # `07` is two digits, though it spells the same number as `7`.
        padded = piece.isdecimal() and len(piece) > 1 and not int(piece[0])
        if not padded and (label := self._label(piece)):
            return [label]
        # Figures and Chinese characters follow one another without spaces.
        unspaced = piece.isdecimal() or all(unicodedata.east_asian_width(letter) == "W" for letter in piece)
        labels = [label for letter in piece if unspaced and (label := self._label(letter))]
        return labels if len(labels) == len(piece) else [self._label(piece) or piece[:MAX_WORD_LENGTH]]

    def _label(self, piece: str) -> str | None:
        return self._vocabulary.resolve(piece) or self._phrases.get((piece,)) or self._digits.resolve(piece)


def _pieces(text: str) -> Iterator[str]:
    """Yield the runs of letters, marks and figures, in lower case. An apostrophe may join two."""
    text = _APOSTROPHE.sub("ʼ", unicodedata.normalize("NFKC", text).casefold())
    kept = (
        c if unicodedata.category(c)[0] in "LMN" else "" if unicodedata.category(c) == "Cf" else " "
        for c in text
    )
    return iter("".join(kept).split())


def _digit_names(vocabulary: Vocabulary, language: str) -> Vocabulary:
    """Return every spelling of the digits in the vocabulary's language, under the vocabulary's own labels."""

    def known(digits: Vocabulary) -> int:
        return sum(any(map(vocabulary.resolve, word.aliases)) for word in digits.words)

    tagged = PRESETS.get(language.partition("-")[0].lower(), PRESETS["en"])
    digits = max([Vocabulary(tagged.words), *digit_vocabularies()], key=known)
    return Vocabulary(
        replace(word, label=label, aliases=word.spellings)
        for word in digits.words
        if (label := next(filter(None, map(vocabulary.resolve, word.spellings)), None))
    )
