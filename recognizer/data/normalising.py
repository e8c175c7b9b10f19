"""Turns another recogniser's text into a vocabulary's labels, so that spelling is never an error."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from recognizer.data.folding import Folds, fold, is_unspaced
from recognizer.data.vocabulary import MAX_WORD_LENGTH, Vocabulary, closest_digits
from recognizer.quantities import Words

_NEVER_SPEECH = re.compile(
    r"\x1b\[[\d;]{0,20}m|</?s>|<sil>|<eps>|<none>|<\|[^|]{0,30}\|>|\[[\d:., ]{1,20}-->[\d:., ]{1,20}\]"
    r"|(?<=\w)\(\d\)",
    re.IGNORECASE,
)
"""Terminal colours, decoders' marks and times, and the number of a pronunciation, as in `zero(2)`."""
_TAG = re.compile(
    r"\[[^\[\]]{1,60}\]|\([^()]{1,60}\)|<[^<>]{1,60}>|\{[^{}]{1,60}\}|【[^【】]{1,60}】"
    r"|\*[^*]{1,60}\*|\+\+\w{1,60}\+\+"
)
_SPEECH_IN_BRACKETS = re.compile(r""".(unk.$|['"])""", re.IGNORECASE)
"""A word that the recogniser does not know, or a list of words as Python prints it."""
_PILE_OF_MARKS = re.compile(r"[^\w\s]{30,}")
"""No word has one, and Unicode takes a time to order it that grows with its square."""
_WHOLE_NUMBER = re.compile(r"\A\s*(\d+)\.0+\s*\Z")
_APOSTROPHE = re.compile(r"(?<=\w)['’](?=\w)")
_SIGN = re.compile(r"[+#%&@=/*^$€£°]|\A\W+\Z|\d[.:]\d|\A-\d")
"""What makes punctuation part of a spelling, as in `c++`, `?` and `2.5`."""
_DOTLESS_I_LANGUAGES = ("tr", "az")


class _Atom(NamedTuple):
    """A word, or one letter with its marks in a script that needs no spaces."""

    folds: Folds
    run: int
    """The number of the run of letters that it comes from."""


class _Stretch(NamedTuple):
    atoms: Sequence[_Atom]
    labels: Words
    """Empty if the atoms spell no word of the vocabulary."""


class Normaliser:
    """`Seven.`, `7` and `seven` give one label, and `407` three. Any other word stays as it was heard.

    A spelling is looked up under ever looser keys, and a key that two words share stands for neither.
    """

    def __init__(self, vocabulary: Vocabulary, language: str = "") -> None:
        """`language` is the study's tag. Digits that it spells only as figures get that language's names."""
        self._vocabulary, self._fold = vocabulary, lru_cache(100_000)(fold)
        spellings = [text for word in vocabulary.words for text in word.spellings]
        language = language.partition("-")[0].lower()
        self._dotless = language in _DOTLESS_I_LANGUAGES or "ı" in "".join(spellings)
        self._signed = {text.casefold() for text in spellings if _SIGN.search(text)}
        self._labels: list[dict[str, set[str]]] = [defaultdict(set) for _ in Folds._fields]
        self._beginnings: set[str] = set()
        for text in spellings:
            if label := vocabulary.resolve(text):
                self._learn(text, label)
        for digit in closest_digits(spellings, language).words:
            known = {text: self._find(self._atoms(text)) for text in digit.spellings}
            if labels := [found[1] for found in known.values() if found]:
                for text in (text for text, found in known.items() if not found):
                    self._learn(text, labels[0])

    def words(self, text: str) -> Words:
        if (number := _WHOLE_NUMBER.match(text)) and not self._vocabulary.resolve(text):
            text = number[1]
        text = _NEVER_SPEECH.sub(" ", unicodedata.normalize("NFKC", _PILE_OF_MARKS.sub(" ", text)))
        stretches = self._divide(self._atoms(_TAG.sub(self._unless_tag, text)))
        words: list[str] = []
        for is_known, group in groupby(_without_chance_matches(stretches), lambda each: bool(each.labels)):
            if is_known:
                words += (label for stretch in group for label in stretch.labels)
            else:
                words += _as_heard([atom.folds.exact for stretch in group for atom in stretch.atoms])
        return tuple(words)

    def _unless_tag(self, found: re.Match[str]) -> str:
        """`[BLANK_AUDIO]` and `(coughs)` are not speech, but the vocabulary's words are, even in brackets."""
        is_speech = _SPEECH_IN_BRACKETS.match(found[0]) or all(
            stretch.labels for stretch in self._divide(self._atoms(found[0]))
        )
        return found[0] if is_speech else " "

    def _learn(self, text: str, label: str) -> None:
        keys = _keys(self._atoms(text))
        for labels, key in zip(self._labels, keys, strict=True):
            labels[key].add(label)
        self._beginnings.update(keys.bare[:end] for end in range(1, len(keys.bare)))

    def _find(self, atoms: Sequence[_Atom]) -> tuple[int, str] | None:
        """Return how loosely `atoms` spell a word, and its label."""
        for looseness, key in enumerate(_keys(atoms)):
            if labels := self._labels[looseness].get(key):
                return (looseness, min(labels)) if len(labels) == 1 else None
        return None

    def _atoms(self, text: str) -> list[_Atom]:
        runs = [run for token in unicodedata.normalize("NFKC", text).split() for run in self._runs(token)]
        return [_Atom(self._fold(each), number) for number, run in enumerate(runs) for each in _letters(run)]

    def _runs(self, token: str) -> list[str]:
        """Return the runs of letters, marks and figures in lower case. An apostrophe may join two."""
        lower = (token.replace("I", "ı") if self._dotless else token).replace("İ", "i").casefold()
        lower = unicodedata.normalize("NFC", lower)
        if lower.isalnum():
            return [lower]
        if signed := self._signed.intersection((lower, lower.rstrip(".,!?"))):
            return [max(signed)]
        kinds = ((c, unicodedata.category(c)) for c in _APOSTROPHE.sub("ʼ", lower))
        return "".join(c if kind[0] in "LMN" else " " for c, kind in kinds if kind != "Cf").split()

    def _divide(self, atoms: list[_Atom]) -> list[_Stretch]:
        """Return the division that leaves the fewest atoms unknown, then the closest, then the shortest."""
        costs = {len(atoms): (0, 0, 0)}
        firsts: dict[int, tuple[int, Words]] = {}
        for start in reversed(range(len(atoms))):
            options = []
            for end, looseness, labels in self._readings(atoms, start):
                unknown, loose, count = costs[end]
                options.append(((unknown + (not labels), loose + looseness, count + 1), end, labels))
            costs[start], end, labels = min(options)
            firsts[start] = end, labels
        stretches, start = [], 0
        while start < len(atoms):
            end, labels = firsts[start]
            stretches.append(_Stretch(atoms[start:end], labels))
            start = end
        return stretches

    def _readings(self, atoms: list[_Atom], start: int) -> Iterator[tuple[int, int, Words]]:
        """Yield each way to read from `start`: where it ends, how loosely it is spelled, and its labels."""
        yield start + 1, 0, ()
        bare = ""
        if (number := atoms[start].folds.bare).isdecimal():
            digits = [self._find([_Atom(self._fold(figure), 0)]) for figure in number]
            if all(digits):  # `07` is two digits, and `10` is unless it is a word.
                yield start + 1, len(Folds._fields), tuple(found[1] for found in digits if found)
        for end in range(start + 1, min(len(atoms), start + MAX_WORD_LENGTH) + 1):
            bare += atoms[end - 1].folds.bare
            if bare in self._labels[-1] and (found := self._find(atoms[start:end])):
                yield end, found[0], (found[1],)
            if bare not in self._beginnings:
                return


def _keys(atoms: Sequence[_Atom]) -> Folds:
    """Only the exact key has spaces, so that `good bye` spells `goodbye` if nothing spells it better."""
    exact, letters, bare = zip(*(atom.folds for atom in atoms), strict=True) if atoms else ((), (), ())
    return Folds(" ".join(exact), "".join(letters), "".join(bare))


def _letters(run: str) -> list[str]:
    """Split `run` into its letters where their script needs no spaces, and leave the rest of it whole."""
    if run.isascii():
        return [run]
    starts = [
        place
        for place, c in enumerate(run)
        if not place
        or (unicodedata.category(c)[0] != "M" and (is_unspaced(c) or is_unspaced(run[place - 1])))
    ]
    return [run[start:end] for start, end in pairwise([*starts, len(run)])]


def _without_chance_matches(stretches: list[_Stretch]) -> Iterator[_Stretch]:
    """こんにちは holds に, but is one unknown word: known words must make up most of a run of letters."""
    for _, group in groupby(stretches, lambda stretch: stretch.atoms[0].run):
        own = list(group)
        known = sum(len(stretch.atoms) for stretch in own if stretch.labels)
        is_chance = 2 * known <= sum(len(stretch.atoms) for stretch in own)
        yield from (stretch._replace(labels=()) if is_chance else stretch for stretch in own)


def _as_heard(texts: list[str]) -> Iterator[str]:
    """Yield unknown words. Spaces do not divide them in a script that needs none."""
    for unspaced, group in groupby(texts, lambda text: is_unspaced(text[0])):
        yield from (word[:MAX_WORD_LENGTH] for word in (["".join(group)] if unspaced else group))
