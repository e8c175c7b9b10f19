"""The text files of a corpus, and cells that a spreadsheet cannot take for formulas."""

import io
import json
import re
from collections.abc import Iterator, Sequence

from recognizer.corpora.readers.encodings import MAX_SAMPLE_BYTES, detect_encoding
from recognizer.corpora.readers.files import MAX_ENTRIES, Files
from recognizer.errors import CorpusError

MAX_TEXT_BYTES = 128 << 20
MAX_LINES = 2 * MAX_ENTRIES

_FORMULA = re.compile(r"""['"\s]*[=+\-@＝＋－＠]|'*[\t\r]""")


def read_text(files: Files, name: str, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a file's text. Its encoding, if that is not Unicode, is recorded in `files.encodings`."""
    data = files.read(name, limit)
    if (text := as_unicode(data)) is not None:
        return text
    encoding = files.encodings.get(name) or files.encoding or detect_encoding([data])
    files.encodings[name] = encoding
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise CorpusError(
            f"it is neither Unicode nor {encoding}; give its encoding, or save it as UTF-8"
        ) from None


def share_encoding(files: Files, names: Sequence[str], limit: int) -> None:
    """Choose one encoding for all of `names` that are not Unicode, since one word cannot show it."""
    legacy, sampled = {}, 0
    for name in names:
        try:
            if as_unicode(data := files.read(name, limit)) is None:
                legacy[name] = data if sampled < MAX_SAMPLE_BYTES else b""
                sampled += len(data)
        except CorpusError:
            continue  # Reading it for its text says why.
    if legacy:
        files.encodings |= dict.fromkeys(legacy, files.encoding or detect_encoding(legacy.values()))


def as_unicode(data: bytes) -> str | None:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        return None


def decoded(data: bytes) -> str:
    """Return the text of a lone file, in Unicode or else in its likeliest encoding."""
    text = as_unicode(data)
    return data.decode(detect_encoding([data]), "replace") if text is None else text


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, stripped and with their numbers."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        check_line_count(number)
        if stripped := line.strip():
            yield number, stripped


def check_line_count(count: int) -> None:
    if count > MAX_LINES:
        raise CorpusError(f"it has more than {MAX_LINES:,} lines")


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text
