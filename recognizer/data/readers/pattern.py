"""Patterns that describe the end of a path without its extension, such as `{word}/{speaker}_NO_{take}`."""

import re
import unicodedata

from recognizer.errors import CorpusError

FIELDS = ("word", "speaker", "take", "sitting")
MAX_PATTERN_LENGTH = 200
MAX_TAKE_DIGITS = 9

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_EXTENSION = re.compile(r"\.(?=\d*[a-z])[a-z0-9]{1,5}\Z", re.IGNORECASE)


def without_extension(path: str) -> str:
    return _EXTENSION.sub("", path)


class Pattern:
    """A field matches the shortest text that fits, `{take}` a number, and `{}` anything. None crosses a `/`.

    A field that is named twice must have the same text both times. Letter case is ignored.
    """

    def __init__(self, text: str) -> None:
        if len(text) > MAX_PATTERN_LENGTH:
            raise CorpusError(f"The pattern has {len(text)} characters; the limit is {MAX_PATTERN_LENGTH}.")
        self.text = text
        cleaned = unicodedata.normalize("NFC", text).strip().replace("\\", "/").removeprefix("./").strip("/")
        self._depth = cleaned.count("/") + 1
        self._regex = re.compile(self._translate(without_extension(cleaned)), re.IGNORECASE)

    def match(self, path: str) -> dict[str, str] | None:
        """The fields of `path`, or None if it does not fit."""
        end = "/".join(without_extension(path).split("/")[-self._depth :])
        found = self._regex.match(unicodedata.normalize("NFC", end))
        return found.groupdict() if found else None

    def _translate(self, text: str) -> str:
        # Each open-ended field forms an atomic group with the fixed text after it. A plain regular
        # expression would backtrack for a time exponential in the number of fields.
        groups, seen, open_ended = [""], set(), False
        for index, part in enumerate(_PLACEHOLDER.split(text)):
            name = part.strip().lower()
            if index % 2 == 0:
                if "{" in part or "}" in part:
                    raise self._error("has an unmatched brace")
                groups[-1] += re.escape(part)
                open_ended = open_ended and not part
            elif name and name not in FIELDS:
                raise self._error(f"has the unknown field {{{part}}}; use {{{'}, {'.join(FIELDS)}}} or {{}}")
            elif name in seen:
                groups[-1] += f"(?P={name})"
                open_ended = False
            elif name == "take":
                groups[-1] += rf"(?<!\d)(?P<take>\d{{1,{MAX_TAKE_DIGITS}}}+)(?!\d)"
                open_ended = False
            elif open_ended:
                raise self._error("has two fields with nothing between them")
            else:
                groups.append(f"(?P<{name}>[^/]+?)" if name else "[^/]*?")
                open_ended = True
            if index % 2 and name:
                seen.add(name)
        if "word" not in seen:
            raise self._error("has no {word}")
        groups[-1] += r"\Z"
        return "".join(f"(?>{group})" for group in groups)

    def _error(self, problem: str) -> CorpusError:
        return CorpusError(f"The pattern {self.text!r} {problem}.")
