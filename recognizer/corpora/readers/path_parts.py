"""The ways to cut the paths of a corpus into parts: at folders, at separators, and within a run of text."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from math import log, prod

from recognizer.corpora.readers.clues import (
    AFTER_SPEAKER,
    MARKERS,
    MOSTLY,
    PART,
    STAMP,
    Clues,
    Kind,
    are_first_letters,
    number_prefix,
)
from recognizer.corpora.readers.pattern import LETTER, SEPARATORS, any_of, plain_path

MAX_FORMS = 3
MAX_FOLDERS, MAX_PARTS = 5, 12

_UNSPLIT = (Kind.TEXT, Kind.CODES, Kind.SERIALS)
# A separator inside a phrase is hidden as a private-use character while the name is split.
_HIDE = {ord(mark): 0xF0000 + ord(mark) for mark in SEPARATORS}
_SHOW = {hidden: mark for mark, hidden in _HIDE.items()}


@dataclass(eq=False)
class PathPart:
    """One folder level, or one part of the file names, over all the paths of one form."""

    values: list[str]
    before: str
    """The separator between the previous part and this one."""
    clues: Clues
    is_folder: bool = False
    shape: str = ""
    """What tells a pattern where the part ends, if no separator does."""
    mark: Kind | None = None

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    @cached_property
    def kind(self) -> Kind:
        return self.mark or self.clues.kind(self.counts)

    @cached_property
    def prefix(self) -> str | None:
        return number_prefix(self.counts)

    @cached_property
    def wildcard(self) -> str:
        """What ignores the part in a pattern. A date needs a `{}` for each of its pieces."""
        forms = {re.sub(r"[^\W_]+", "{}", value) for value in self.counts}
        return min(forms) if len(forms) == 1 else "{}"

    @cached_property
    def follows_from(self) -> Callable[["PathPart"], bool]:
        """Whether files that agree in another part agree here too."""
        return cache(lambda other: len(set(zip(self.values, other.values, strict=True))) == len(other.counts))


@dataclass
class Cut:
    """Paths of one form, which have the same depth and the same separators, cut into the same parts."""

    paths: list[str]
    parts: list[PathPart]
    ending: str = ""
    """The separators after the last part."""

    @cached_property
    def name(self) -> list[PathPart]:
        return [part for part in self.parts if not part.is_folder]

    @cached_property
    def has_unique_names(self) -> bool:
        return len({path.rpartition("/")[2] for path in self.paths}) >= 0.95 * len(self.paths)

    def replacing(self, old: Sequence[PathPart], new: Sequence[PathPart]) -> "Cut":
        first = self.parts.index(old[0])
        return replace(self, parts=[*self.parts[:first], *new, *self.parts[first + len(old) :]])

    def joining(self, parts: Sequence[PathPart], mark: Kind | None = None) -> "Cut":
        columns = ([part.before * (part is not parts[0]) + value for value in part.values] for part in parts)
        values = list(map("".join, zip(*columns, strict=True)))
        return self.replacing(parts, [replace(parts[0], values=values, mark=mark)])


def dependence(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    """Return the normalised mutual information: 0 for independent values, 1 if one tells the other."""

    def entropy(values: Iterable[Hashable]) -> float:
        return -sum(count * log(count / len(one)) for count in Counter(values).values())

    first, second = entropy(one), entropy(other)
    return (first + second - entropy(zip(one, other, strict=True))) / (min(first, second) or 1)


def cuts_at_separators(paths: Sequence[str], clues: Clues) -> list[Cut]:
    """Return a cut for each of the commonest forms of path.

    Known phrases, dates and the names of a file's folders each stay in one part, whatever they contain.
    """
    phrases = any_of(text for text in clues.spellings if not PART.fullmatch(text))
    whole = re.compile(rf"(?<![^\W_])(?:{phrases or '(?!)'}|{STAMP.pattern})(?![^\W_])", re.IGNORECASE)
    forms: dict[tuple[int, str], dict[str, list[str]]] = defaultdict(dict)
    for path in paths:
        *folders, name = _segments(path)
        hidden = whole.sub(lambda found: found[0].translate(_HIDE), name)
        for folder in sorted(folders, key=len, reverse=True):
            hidden = hidden.replace(folder, folder.translate(_HIDE))
        parts = [part.translate(_SHOW) for part in PART.findall(hidden)]
        if 0 < len(parts) <= MAX_PARTS:
            forms[len(folders), PART.sub("/", hidden)][path] = folders + parts
    common = sorted(forms, key=lambda form: -len(forms[form]))[:MAX_FORMS]
    return [
        _with_markers(_cut(forms[form], form[0], form[1].split("/"), clues))
        for form in common
        if 5 * len(forms[form]) >= len(forms[common[0]])
    ]


def cut_at_folders(paths: Sequence[str], clues: Clues) -> Cut:
    """Return the paths of the commonest depth, with each file name as one part."""
    rows = {path: _segments(path) for path in paths}
    [(length, _)] = Counter(map(len, rows.values())).most_common(1)
    return _cut({path: row for path, row in rows.items() if len(row) == length}, length - 1, ["", ""], clues)


def _segments(path: str) -> list[str]:
    return unicodedata.normalize("NFC", plain_path(path)).split("/")[-MAX_FOLDERS - 1 :]


def _cut(rows: dict[str, list[str]], depth: int, separators: list[str], clues: Clues) -> Cut:
    befores = ["/"] * depth + [f"/{separators[0]}", *separators[1:-1]]
    parts = [
        PathPart(list(values), befores[index], clues, index < depth)
        for index, values in enumerate(zip(*rows.values(), strict=True))
    ]
    return Cut(list(rows), parts, separators[-1])


def _with_markers(cut: Cut) -> Cut:
    """Join `speaker_01` into one part, and mark the parts that others point to."""
    for first, second in pairwise(cut.name):
        marker = MARKERS.get(first.values[0].casefold()) if len(first.counts) == 1 else None
        if marker and second.prefix == "":
            return _with_markers(cut.joining([first, second]))
        if marker is Kind.MARKED_SPEAKER:
            first.mark, second.mark = Kind.FILLER, marker
        if len(second.counts) == 1 and second.values[0] in AFTER_SPEAKER:
            first.mark, second.mark = Kind.MARKED_SPEAKER, Kind.FILLER
    return cut


def splits(cut: Cut) -> Iterator[Cut]:
    """Yield `cut` with a part of the name such as `seven03`, `1a`, `annseven` or `s2d5t0` divided."""
    for part in cut.name:
        if part.kind not in _UNSPLIT or part.prefix is not None:
            continue
        known = any_of(text for text in part.clues.spellings if len(text) > 1)
        runs = tuple("digits" * run.isdecimal() for run in re.findall(rf"\d+|{LETTER}+", part.values[0]))
        forms = {
            ("", "known"): f"(.+?)({known})",
            ("known", ""): f"({known})(.+)",
            ("", "known", "digits"): rf"(.+?)({known})(\d+)",
        }
        if 1 < len(runs) <= MAX_PARTS and part.kind is not Kind.CODES:
            forms[runs] = "".join(r"(\d+)" if shape else f"({LETTER}+)" for shape in runs)
        if are_first_letters(value[-1] for value in part.counts):
            forms["", "letter"] = "(.+)(.)"
        if widths := _widths(list(part.counts)):
            forms[tuple(map(str, widths))] = "".join(f"(.{{{width}}})" for width in widths)
        for shapes, form in forms.items():
            regex = re.compile(form, re.IGNORECASE)
            if regex.fullmatch(part.values[0]) and all(found := list(map(regex.fullmatch, part.values))):
                columns = zip(*(each.groups() for each in found if each), strict=True)
                new = [
                    PathPart(list(values), "", part.clues, shape=shape)
                    for values, shape in zip(columns, shapes, strict=True)
                ]
                new[0].before = part.before
                for piece in new:  # The F of `F1` is part of the name, where that of `ann_F` is not.
                    piece.mark = Kind.TEXT if {*map(str.lower, piece.counts)} == {"f", "m"} else None
                yield cut.replacing([part], new)


def _widths(values: list[str]) -> list[int]:
    """Return the widths of fields that vary independently in values of one length, or none."""
    if len(set(map(len, values))) > 1:
        return []
    starts = [0]
    for place in range(1, len(values[0])):
        field, letters = [value[starts[-1] : place] for value in values], [value[place] for value in values]
        is_code = len(field[0]) == 1 and field[0].isalpha() and letters[0].isdecimal()  # F1 and M1
        varies = len(set(field)) > 1 and len(set(letters)) > 1
        if varies and not is_code and dependence(field, letters) < 1 - MOSTLY:
            starts.append(place)
    spans = list(pairwise([*starts, len(values[0])]))
    combinations = prod(len({value[start:end] for value in values}) for start, end in spans)
    return [end - start for start, end in spans] if spans[1:] and combinations <= 2 * len(values) else []
