"""Patterns that describe the end of a path without its extension, such as `{word}/{speaker}_NO_{take}`."""

import re
import unicodedata
from collections.abc import Iterable

from recognizer.errors import CorpusError

FIELDS = ("word", "speaker", "take", "sitting")
MAX_PATTERN_LENGTH = 200
MAX_TAKE_DIGITS = 9

SEPARATORS = "_-. ,()[]+#@=~"
LETTER = rf"[^\d/{re.escape(SEPARATORS)}]"
SHAPES = {"digits": r"\d++", "letters": f"{LETTER}++", "letter": "[a-z]"}
"""What may follow a field's `:`, beside a width and `known`."""

_FIELD = re.compile(r"\s*+(?P<name>\w*+)(?P<longest>\+?)\s*+(?::(?P<shape>.*))?", re.DOTALL)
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

    A shape narrows a field: a width as in `{speaker:5}`, one of `SHAPES`, or `known` for one of `spellings`.
    `{words:_}` is a string of words with `_` between them, and in `{words}` each character is one. One field
    may end in `+`, and then matches the longest text. A field that is named twice must have the same text
    both times. Letter case is ignored.
    """

    def __init__(self, text: str, spellings: Iterable[str] = ()) -> None:
        if len(text) > MAX_PATTERN_LENGTH:
            raise CorpusError(f"The pattern has {len(text)} characters; the limit is {MAX_PATTERN_LENGTH}.")
        self.text, self._spellings = text, spellings
        self.fields: set[str] = set()
        self.word_separator: str | None = None
        """What divides the words, if the pattern has a string of them."""
        cleaned = unicodedata.normalize("NFC", text).strip().replace("\\", "/").removeprefix("./").strip("/")
        self._depth = cleaned.count("/") + 1
        self._reads_copy_number = without_extension(cleaned).endswith(")")
        self._regex = re.compile(self._translate(without_extension(cleaned)), re.IGNORECASE)

    def match(self, path: str) -> dict[str, str] | None:
        """Return the fields of `path`, or None if it does not fit.

        A string comes back as `word`, with spaces, and a take's letter as its number from 0.
        """
        bare = without_extension(path) if self._reads_copy_number else plain_path(path)
        found = self._regex.match(unicodedata.normalize("NFC", "/".join(bare.split("/")[-self._depth :])))
        if not found:
            return None
        fields = found.groupdict()
        if (separator := self.word_separator) is not None:
            fields["word"] = " ".join(fields["word"].split(separator) if separator else fields["word"])
        if not fields.get("take", "0").isdecimal():
            fields["take"] = str(ord(fields["take"].upper()[0]) - ord("A"))
        return fields

    def _translate(self, text: str) -> str:
        # Each open-ended field forms an atomic group with the fixed text after it. A plain regular
        # expression would backtrack for a time exponential in the number of fields.
        groups, longest, open_ended = [""], None, False
        for index, part in enumerate(_PLACEHOLDER.split(text)):
            if index % 2 == 0:
                if "{" in part or "}" in part:
                    raise self._error("has an unmatched brace")
                groups[-1] += re.escape(part)
                open_ended = open_ended and not part
                continue
            name, shape, is_longest = self._parse(part)
            opening = f"(?P<{name}>" if name else "(?:"
            if name in self.fields:
                groups[-1] += f"(?P={name})"
            elif shape or name == "take":
                # Text of any length leaves a number whole.
                whole = r"(?<!\d)" if open_ended and shape in ("", "digits") else ""
                groups[-1] += f"{whole}{opening}{self._shape(name, shape)})"
            elif open_ended:
                raise self._error(
                    "has two fields with nothing between them; give one a width, as in {word:3}"
                )
            elif is_longest and longest is not None:
                raise self._error("has more than one field with +")
            else:
                longest = len(groups) if is_longest else longest
                groups.append(f"{opening}[^/]{'+' if name else '*'}{'' if is_longest else '?'})")
            open_ended = not (shape or name == "take" or name in self.fields)
            self.fields |= {name} - {""}
        groups[-1] += r"\Z"
        return "".join(group if index == longest else f"(?>{group})" for index, group in enumerate(groups))

    def _parse(self, part: str) -> tuple[str, str, bool]:
        """Return a field's name and shape, and whether it has a `+`."""
        found = _FIELD.fullmatch(part)
        if not found or (name := found["name"].lower()) not in ("", "words", *FIELDS):
            raise self._error(f"has the unknown field {{{part}}}; use {{{'}, {'.join(FIELDS)}}} or {{}}")
        shape = found["shape"] or ""
        if name == "words":
            name, shape, self.word_separator = "word", "", shape
        return name, shape.strip().lower(), bool(found["longest"])

    def _shape(self, name: str, shape: str) -> str:
        if re.fullmatch("[1-9][0-9]?", shape) and (name != "take" or int(shape) <= MAX_TAKE_DIGITS):
            return (r"\d" if name == "take" else "[^/]") + f"{{{shape}}}"
        if name == "take" and shape in ("", "digits"):
            return rf"\d{{1,{MAX_TAKE_DIGITS}}}+(?!\d)"
        if name == "take" and shape != "letter":
            raise self._error(f"has a take that is neither up to {MAX_TAKE_DIGITS} digits nor a letter")
        if (name, shape) == ("word", "known"):
            return any_of(self._spellings) or "(?!)"
        if shape not in SHAPES:
            raise self._error(f"has the unknown shape {shape!r}; use a width or {', '.join(SHAPES)}")
        return SHAPES[shape]

    def _error(self, problem: str) -> CorpusError:
        return CorpusError(f"The pattern {self.text!r} {problem}.")
