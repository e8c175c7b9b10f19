"""The text files of a corpus, and cells that a spreadsheet cannot take for formulas."""

import json
import re

from recognizer.data.readers.files import Files
from recognizer.errors import CorpusError

MAX_TEXT_BYTES = 128 << 20

_FORMULA = re.compile(r"""['"\s]*[=+\-@＝＋－＠]|'*[\t\r]""")


def read_text(files: Files, name: str) -> str:
    data = files.read(name, MAX_TEXT_BYTES)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CorpusError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text
