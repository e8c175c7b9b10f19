"""HTK's label files, and its master label files, which hold those of many recordings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from math import inf, nan

from recognizer.corpora.readers.pattern import without_extension
from recognizer.corpora.readers.text import numbered_lines
from recognizer.corpora.readers.tiers import TimedLabel
from recognizer.errors import CorpusError

UNIT = 1e-7
MAX_COMPARISONS = 2_000_000
"""Of recordings with the patterns of a master label file."""

_STRING = re.compile(r""""(?:\\.|[^"\\])*+"(?!\S)|'(?:\\.|[^'\\])*+'(?!\S)|(?:\\.|\S)++""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_SCORE = re.compile(r"[-+]?\d++(?:\.\d*+)?(?:e[-+]?\d++)?", re.IGNORECASE)
_PAUSES = ("sil", "sp")


def unescaped(string: str, decode: Callable[[bytes], str]) -> str:
    """Return a name without its quotes and escapes. HTK writes each byte that is not ASCII as `\\304`."""
    if len(string) > 1 and string[0] == string[-1] in "\"'":
        string = string[1:-1]
    if "\\" not in string:
        return string
    return decode(_ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if m[1][1:] else m[1], string.encode()))


def read_labels(lines: Iterable[str], decode: Callable[[bytes], str]) -> str | list[TimedLabel]:
    """Read lines of `[start [end]] name [score] {name [score]}`, as a transcript if they have no times.

    Further names on a line start labels of higher levels, such as a word over its phones. The highest
    level counts, in the first of the alternatives that `///` divides.
    """
    rows: list[tuple[list[float], list[str]]] = []
    for line in lines:
        if line == "///":
            break
        strings, times, names = _STRING.findall(line[:1000].partition(" ;")[0]), list[float](), list[str]()
        while strings[1:] and len(times) < 2 and strings[0].isdecimal():
            times.append(int(strings.pop(0)[:20]) * UNIT)
        may_be_score = False
        for string in strings:
            may_be_score = not (may_be_score and _SCORE.fullmatch(string))
            names += [unescaped(string, decode)] if may_be_score else []
        rows.append((times, names))
    levels = max((len(names) for _, names in rows), default=0)
    if not any(times for times, _ in rows):
        return " ".join(names[-1] for _, names in rows if len(names) == levels)
    labels: list[TimedLabel] = []
    following = [*(times[0] if times else nan for times, _ in rows[1:]), inf]
    for (times, names), next_start in zip(rows, following, strict=True):
        start, end, *_ = (*times, next_start) if times else (nan, nan)
        if len(names) == levels:
            labels.append(TimedLabel(start, end, names[-1]))
        elif labels and names[-1] not in _PAUSES:
            labels[-1] = labels[-1]._replace(end=end)
    return labels


def master_labels(
    text: str, audio: Sequence[str], parts_of: Callable[[str], list[str]]
) -> dict[str, list[str]]:
    """Return the lines that a master label file has for each recording: those under the first pattern to fit.

    Patterns are compared from their ends, by the `parts_of` each path, so that a moved corpus still reads.
    """
    lines = (line for _, line in numbered_lines(text))
    if next(lines, "") != "#!MLF!#":
        raise CorpusError("it does not start with #!MLF!#")
    by_name: dict[str, list[tuple[int, list[str], list[str]]]] = defaultdict(list)
    for order, line in enumerate(lines):
        if "->" in line or "=>" in line:
            continue  # It points to a folder of label files, which are found by their names.
        own = []
        while (label := next(lines, None)) != ".":
            if label is None or label.endswith('.lab"'):
                raise CorpusError(f"the labels of {line[:60]} do not end with a line that has a full stop")
            own.append(label)
        pattern = unescaped(line[:1000], lambda data: data.decode(errors="replace"))
        if not pattern.endswith(".rec"):  # That is what a recogniser heard.
            parts = parts_of(without_extension(pattern.lstrip("*/") or "*"))
            by_name["*" if re.search(r"[*?]", parts[-1]) else parts[-1]].append((order, parts, own))
    found, allowance = {}, MAX_COMPARISONS
    for path in audio:
        parts = parts_of(without_extension(path))
        definitions = sorted([*by_name.get(parts[-1], ()), *by_name.get("*", ())])
        if (allowance := allowance - len(definitions)) < 0:
            raise CorpusError("too many of its patterns have wildcards or the same file name")
        for _, wanted, own in definitions:
            if all(map(_fits, reversed(parts), reversed(wanted))):
                found[path] = own
                break
    return found


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or (("*" in pattern or "?" in pattern) and fnmatchcase(name, pattern))
