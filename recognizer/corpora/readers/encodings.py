"""The encoding of text and names that are not Unicode."""

import codecs
import re
from collections.abc import Iterable

from recognizer.errors import CorpusError

FILE_NAMES = "file names"
"""The key of an archive's names in `Files.encodings`."""
MAX_SAMPLE_BYTES = 100_000

_BETWEEN_WORDS = re.compile(rb"[\x00-\x2f:-?]+")
"""No code page uses these bytes inside a letter."""


def check_encoding(name: str | None) -> str | None:
    """Return `name`, or None if it is blank. Raise `CorpusError` unless it names a text encoding."""
    if not name or not name.strip():
        return None
    try:
        b"a\0\0\0".decode(name.strip(), "replace")
    except (LookupError, ValueError):
        raise CorpusError(
            f"{name[:40]!r} is not an encoding. Some are cp1252, cp866 and shift_jis."
        ) from None
    return name.strip()


def detect_encoding(texts: Iterable[bytes], *, file_names: bool = False) -> str:
    """Return the likeliest encoding of `texts`. Only `file_names` may be in a code page of DOS.

    It is judged by the words that are not ASCII, since the rest of a table would drown them.
    """
    import chardet

    lines = (line for text in texts for line in text.splitlines() if not line.isascii())
    words = dict.fromkeys(word for line in lines for word in _BETWEEN_WORDS.split(line) if not word.isascii())
    sample = b" ".join([word for word in words if len(word) > 1] or words)[:MAX_SAMPLE_BYTES]
    era = chardet.EncodingEra.ALL if file_names else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)
    return codecs.lookup(found["encoding"] or "utf-8").name
