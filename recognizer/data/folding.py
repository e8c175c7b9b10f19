"""Keys under which the spellings of one word meet, from Unicode's data. None is particular to a language."""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

_SAME_LETTER = {"KATAKANA": "HIRAGANA", "LETTER FINAL": "LETTER", "CANDRABINDU": "ANUSVARA"}
"""Two characters whose Unicode names differ only so are forms of one letter."""
_SOUNDED_MARKS = {0, 8, 9, 84, 91, 103, 118, 129, 130, 132}
"""The combining classes that no writer leaves out: vowel signs, the voicing of kana and the virama."""
_SCRIPTS_WITH_VARIANTS = ("ARABIC LETTER", "LATIN SMALL LETTER")
"""In other scripts, letters that look alike are different letters, as Greek's σ and ο are."""
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_GENERIC_MARK = re.compile("[\u0300-\u036f\u200e]")


class Folds(NamedTuple):
    """A text in lower case, under ever looser keys."""

    exact: str
    letters: str
    """Without optional vowel marks, and with one form for each letter."""
    bare: str
    """Also without accents and tones."""


def fold(text: str) -> Folds:
    """Return the keys of `text`, which is composed and in lower case."""
    if text.isascii():
        return Folds(text, text, text)
    letters = "".join(map(_usual_form, text))
    return Folds(text, letters, "".join(map(_usual_form, unicodedata.normalize("NFD", letters))))


@cache
def is_unspaced(character: str) -> bool:
    """Return whether the character's script has no spaces between words, or has them where one likes."""
    return not character.isdecimal() and unicodedata.name(character, "").startswith(_UNSPACED)


@cache
def _usual_form(character: str) -> str:
    name = unicodedata.name(character, "")
    if unicodedata.combining(character) not in _SOUNDED_MARKS or name.endswith("TATWEEL"):
        return ""
    if character.isdecimal():
        return str(int(character))
    if name.startswith("CJK"):
        return _simplifier().convert(character)
    if name.startswith(_SCRIPTS_WITH_VARIANTS) and not character.isascii():
        return _letter_variants().get(character, character)
    for form, usual in _SAME_LETTER.items():
        name = name.replace(form, usual)
    try:
        return unicodedata.lookup(name)
    except KeyError:
        return character


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


@cache
def _letter_variants() -> dict[str, str]:
    """Map each letter to the first of its script that Unicode lists as confusable with it, as ی with ي."""
    from confusable_homoglyphs.confusables import confusables_data

    alike = {key.strip("\u200e"): [each["c"] for each in found] for key, found in confusables_data.items()}
    first: dict[tuple[str, str], str] = {}
    variants = {}
    for letter in sorted(key for key in alike if len(key) == 1 and not unicodedata.decomposition(key)):
        if (name := unicodedata.name(letter, "")).startswith(_SCRIPTS_WITH_VARIANTS):
            shapes = [_GENERIC_MARK.sub("", unicodedata.normalize("NFD", each)) for each in alike[letter]]
            # A letter with several look-alikes is the model of its group, unless a plain letter is.
            plain = [each for each in (letter, *shapes) if re.fullmatch("[a-z]", each)]
            shape = plain[0] if plain else shapes[0] if len("".join(shapes)) == 1 else letter
            variants[letter] = first.setdefault((name.split()[0], shape), letter)
    return variants
