"""The paths of a corpus as tables: a row for each file, and a field for each folder and part of its name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

from recognizer.corpora.readers.pattern import any_of, plain_path

MAX_SHAPES = 3
MIN_SHAPE_SHARE = 0.1
"""Paths of a rarer shape are read by a pattern that comes from the others."""
MAX_FIELDS = 30
MOSTLY = 0.8
"""The share of the files that decides what a field holds, so that a few misnamed ones do not."""

SEPARATORS = "_-. ,()[]+#@=~"
_PART = re.compile(f"[^{re.escape(SEPARATORS)}]+")
_SEPARATOR = re.compile(f"[{re.escape(SEPARATORS)}]")
_NUMBERED = re.compile(r"(\D*)(\d+)")
_STAMP = (
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # a UUID
    r"|20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:(?:[-_ T]| at )\d\d[-_.]?\d\d[-_.]?\d\d)?"  # a date and time
)
_IS_STAMP = re.compile(_STAMP, re.IGNORECASE)
# A separator inside a phrase is hidden as a private-use character while the name is split.
_HIDE = {ord(mark): 0xF0000 + ord(mark) for mark in SEPARATORS}
_SHOW = {hidden: mark for mark, hidden in _HIDE.items()}


@dataclass(eq=False)
class Field:
    """One folder level, or one part of the file names, over all the rows of a table."""

    values: list[str]
    before: str
    """The separator between the previous field and this one."""
    is_folder: bool = False

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    @cached_property
    def is_constant(self) -> bool:
        return len({value.casefold() for value in self.counts}) == 1

    @property
    def is_unique(self) -> bool:
        """Whether nearly every file has a value of its own."""
        return not self.is_constant and len(self.counts) >= 0.9 * len(self.values)

    @cached_property
    def prefix(self) -> str | None:
        """The text before the number in most values, as in `take_3`. It is None if they are not numbered."""
        prefixes: Counter[str] = Counter()
        for value, count in self.counts.items():
            if found := _NUMBERED.fullmatch(value):
                prefixes[found[1].casefold()] += count
        return next((text for text, count in prefixes.items() if count >= MOSTLY * len(self.values)), None)

    @cached_property
    def numerals(self) -> Counter[str]:
        """The numbers as they are written, apart from those that few files have."""
        found: Counter[str] = Counter()
        for value, count in self.counts.items():
            if (parts := _NUMBERED.fullmatch(value)) and parts[1].casefold() == self.prefix:
                found[parts[2]] += count
        most = max(found.values(), default=0)
        return Counter({text: count for text, count in found.items() if 3 * count >= most})

    @cached_property
    def numbers(self) -> set[int]:
        return set(map(int, self.numerals))

    @property
    def is_padded(self) -> bool:
        return any(len(text) > 1 and not int(text[0]) for text in self.numerals)

    @property
    def is_run(self) -> bool:
        return bool(self.numbers) and max(self.numbers) - min(self.numbers) + 1 == len(self.numbers)

    @property
    def counts_up(self) -> bool:
        """Whether the numbers run up from 0 or 1, as takes do."""
        return self.is_run and min(self.numbers) <= 1

    @property
    def is_stamp(self) -> bool:
        """Whether the values are dates or UUIDs. Eight digits alone may be a speaker's number too."""
        return (
            bool(_IS_STAMP.fullmatch(self.values[0]))
            and self.share(map(_IS_STAMP.fullmatch, self.counts)) == 1
        )

    @cached_property
    def has_digits(self) -> bool:
        return self.share(re.search(r"\d", value) for value in self.counts) > 0.5

    def share(self, tests: Iterable[object]) -> float:
        """Return the share of the files whose value passes, given a result for each key of `counts`."""
        passed = sum(count for count, test in zip(self.counts.values(), tests, strict=True) if test)
        return passed / len(self.values)

    def recurs_across(self, others: Sequence[object]) -> bool:
        """Return whether many files have a value that occurs with several of `others`, one for each row."""
        partners = Counter(value for value, _ in set(zip(self.values, others, strict=True)))
        return self.share(partners[value] > 1 for value in self.counts) >= 0.25

    def joined(self, following: "Field") -> "Field":
        values = [
            f"{first}{following.before}{second}"
            for first, second in zip(self.values, following.values, strict=True)
        ]
        return Field(values, self.before)


@dataclass(eq=False)
class PathTable:
    """Files whose paths have one shape: the same depth, and the same separators in their names."""

    paths: list[str]
    fields: list[Field]
    share: float
    """The share of the corpus's files that the table has."""
    ending: str = ""
    """The separators after the last field."""
    is_opaque: bool = False
    """Whether the names have many shapes, so that each is kept whole as the last field."""

    @property
    def in_name(self) -> list[Field]:
        return [field for field in self.fields if not field.is_folder]

    def joining(self, first: Field) -> "PathTable":
        """Return the table with `first` and the field after it as one."""
        index = self.fields.index(first)
        fields = [*self.fields[:index], first.joined(self.fields[index + 1]), *self.fields[index + 2 :]]
        return replace(self, fields=fields)

    def neighbours(self) -> Iterator[tuple[Field, Field]]:
        return pairwise(self.in_name)


def parts_of(text: str) -> list[str]:
    return _PART.findall(text)


def has_parts(text: str) -> bool:
    return bool(_SEPARATOR.search(text))


def path_tables(paths: Sequence[str], phrases: Iterable[str]) -> list[PathTable]:
    """Return a table for each common shape of path, commonest first, and an opaque one if shapes differ.

    `phrases`, dates and the names of a file's folders each stay in one field, whatever they contain.
    """
    whole = "|".join(filter(None, (any_of(filter(has_parts, phrases)), _STAMP)))
    inside = re.compile(rf"(?<![^\W_])(?:{whole})(?![^\W_])", re.IGNORECASE)

    @cache
    def folders_of(folder: str) -> tuple[list[str], list[str]]:
        names = folder.split("/") if folder else []
        return names, sorted(filter(has_parts, names), key=len, reverse=True)

    shapes: dict[tuple[int, str], list[tuple[str, list[str]]]] = defaultdict(list)
    depths: dict[int, list[tuple[str, list[str]]]] = defaultdict(list)
    for path in paths:
        folder, _, name = unicodedata.normalize("NFC", plain_path(path)).rpartition("/")
        folders, compound = folders_of(folder)
        hidden = inside.sub(lambda found: found[0].translate(_HIDE), name)
        for text in compound:
            hidden = hidden.replace(text, text.translate(_HIDE))
        parts = _PART.findall(hidden)
        if hidden != name:
            parts = [part.translate(_SHOW) for part in parts]
        shapes[len(folders), _PART.sub("/", hidden)].append((path, folders + parts))
        depths[len(folders)].append((path, [*folders, name]))
    common = sorted(shapes.items(), key=lambda item: -len(item[1]))[:MAX_SHAPES]
    tables = [
        _table(rows, depth, shape.split("/"), len(paths))
        for (depth, shape), rows in common
        if len(rows) >= MIN_SHAPE_SHARE * len(paths) and 0 < shape.count("/") <= MAX_FIELDS
    ]
    depth, rows = max(depths.items(), key=lambda item: len(item[1]))
    if not tables or len(rows) > len(tables[0].paths):
        tables.append(_table(rows, depth, ["", ""], len(paths)))
        tables[-1].is_opaque = True
    return tables


def _table(rows: list[tuple[str, list[str]]], depth: int, separators: list[str], total: int) -> PathTable:
    befores = ["/"] * depth + [f"/{separators[0]}", *separators[1:-1]]
    columns = zip(*(values for _, values in rows), strict=True)
    fields = [
        Field(list(values), before, index < depth)
        for index, (values, before) in enumerate(zip(columns, befores, strict=True))
    ]
    return PathTable([path for path, _ in rows], fields, len(rows) / total, separators[-1])


def split_off_numbers(table: PathTable) -> PathTable:
    """Return `table` with a last field such as `seven03` or `ann1` as text and number."""
    last = table.fields[-1]
    if table.is_opaque or last.prefix is not None:
        return table
    found = {value: re.fullmatch(r"(\D{2,}|[^\x00-\x7f])(\d+)", value) for value in last.counts}
    parts = {value: each.groups() for value, each in found.items() if each}
    if len(parts) < len(found):
        return table
    texts, numbers = zip(*map(parts.__getitem__, last.values), strict=True)
    fields = [*table.fields[:-1], Field(list(texts), last.before), Field(list(numbers), "")]
    return replace(table, fields=fields)
