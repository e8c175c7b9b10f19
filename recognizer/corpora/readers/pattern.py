"""Patterns that describe the end of a path without its extension, such as `{word}/{speaker}_NO_{take}`."""

import re
import unicodedata
from collections.abc import Iterable

from recognizer.errors import CorpusError

FIELDS = ("word", "speaker", "take", "sitting")
MAX_PATTERN_LENGTH = 200
MAX_TAKE_DIGITS = 9

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_EXTENSION = re.compile(r"\.(?=\d*[a-z])[a-z0-9]{1,5}\Z", re.IGNORECASE)
_COPY_NUMBER = re.compile(r"(?<=[^/ ]) ?\(\d{1,4}\)\Z")


def without_extension(path: str) -> str:
    return _EXTENSION.sub("", path)


def plain_path(path: str) -> str:
    """Return `path` without its extension, or the ` (2)` that systems add to a name that is taken."""
    bare = without_extension(path)
    return _COPY_NUMBER.sub("", bare) if bare.endswith(")") else bare


def any_of(spellings: Iterable[str]) -> str:
    """Return a regular expression for the longest of `spellings`, with a space, `_` or `-` between parts."""
    ordered = sorted(set(spellings), key=lambda text: (-len(text), text))
    return "|".join("[ _-]".join(map(re.escape, re.split("[ _-]", text))) for text in ordered)


class Pattern:
    """A field matches the shortest text that fits, `{take}` a number, and `{}` anything. None crosses a `/`.

    One field may end in `+`, and then matches the longest text. A field that is named twice must have the
    same text both times. Letter case is ignored. With `spellings`, `{word}` matches only one of those.
    """

    def __init__(self, text: str, spellings: Iterable[str] = ()) -> None:
        if len(text) > MAX_PATTERN_LENGTH:
            raise CorpusError(f"The pattern has {len(text)} characters; the limit is {MAX_PATTERN_LENGTH}.")
        self.text = text
        self.fields: set[str] = set()
        cleaned = unicodedata.normalize("NFC", text).strip().replace("\\", "/").removeprefix("./").strip("/")
        self._depth = cleaned.count("/") + 1
        self._reads_copy_number = without_extension(cleaned).endswith(")")
        self._regex = re.compile(
            self._translate(without_extension(cleaned), any_of(spellings)), re.IGNORECASE
        )

    def match(self, path: str) -> dict[str, str] | None:
        """Return the fields of `path`, or None if it does not fit."""
        bare = without_extension(path) if self._reads_copy_number else plain_path(path)
        found = self._regex.match(unicodedata.normalize("NFC", "/".join(bare.split("/")[-self._depth :])))
        return found.groupdict() if found else None

    def _translate(self, text: str, spellings: str) -> str:
        # Each open-ended field forms an atomic group with the fixed text after it. A plain regular
        # expression would backtrack for a time exponential in the number of fields.
        groups, longest, open_ended = [""], None, False
        for index, part in enumerate(_PLACEHOLDER.split(text)):
            name = part.strip().lower().removesuffix("+")
            if index % 2 == 0:
                if "{" in part or "}" in part:
                    raise self._error("has an unmatched brace")
                groups[-1] += re.escape(part)
                open_ended = open_ended and not part
            elif name and name not in FIELDS:
                raise self._error(f"has the unknown field {{{part}}}; use {{{'}, {'.join(FIELDS)}}} or {{}}")
            elif name in self.fields:
                groups[-1] += f"(?P={name})"
                open_ended = False
            elif name == "take":
                groups[-1] += rf"(?<!\d)(?P<take>\d{{1,{MAX_TAKE_DIGITS}}}+)(?!\d)"
                open_ended = False
            elif open_ended:
                raise self._error("has two fields with nothing between them")
            elif name == "word" and spellings:
                groups[-1] += f"(?P<word>{spellings})"
                open_ended = True
            else:
                repeat = "" if part.strip().endswith("+") else "?"
                if not repeat and longest is not None:
                    raise self._error("has more than one field with +")
                longest = longest if repeat else len(groups)
                groups.append(f"(?P<{name}>[^/]+{repeat})" if name else f"[^/]*{repeat}")
                open_ended = True
            if index % 2 and name:
                self.fields.add(name)
        groups[-1] += r"\Z"
        return "".join(group if index == longest else f"(?>{group})" for index, group in enumerate(groups))

    def _error(self, problem: str) -> CorpusError:
        return CorpusError(f"The pattern {self.text!r} {problem}.")
