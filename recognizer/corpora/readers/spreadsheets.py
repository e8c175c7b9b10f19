"""The cells of one uploaded table that is not a corpus's, however a spreadsheet saved it."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from recognizer.corpora.readers.columns import MAX_ROWS_ABOVE_HEADER
from recognizer.corpora.readers.manifests import DELIMITERS
from recognizer.corpora.readers.text import decoded
from recognizer.corpora.readers.workbooks import sheets
from recognizer.errors import CorpusError


def read_rows(data: bytes) -> list[list[str]]:
    """Return the rows that are not empty, of a workbook's first sheet or of text with any usual separator.

    Raise `CorpusError` with a clause that gives the cause.
    """
    if data.startswith(b"PK\x03\x04"):
        return [cells for sheet in islice(sheets(data), 1) for _, cells in sheet]
    text = decoded(data)

    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)

    def divided(delimiter: str) -> int:
        return sum(len(cells) > 1 for cells in islice(rows(delimiter), MAX_ROWS_ABOVE_HEADER))

    try:
        return [cells for cells in rows(max(reversed(DELIMITERS), key=divided)) if "".join(cells).strip()]
    except csv.Error as error:
        raise CorpusError(f"it is not a table: {error}") from None
