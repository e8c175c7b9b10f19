"""Excel workbooks that list recordings. Every sheet with a header is read."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import time, timedelta
from typing import Any

from recognizer.corpora.readers.archives import open_archive
from recognizer.corpora.readers.columns import MAX_COLUMNS, NO_HEADER, Cells, Rows, rows_under_header
from recognizer.corpora.readers.files import Files
from recognizer.errors import CorpusError

MAX_WORKBOOK_BYTES = 32 << 20
MAX_UNPACKED_BYTES = 96 << 20
MAX_PARTS = 1000
MAX_SHEET_ROWS = 1_500_000
"""Of all sheets, with empty rows. A formatted column can make a sheet a million rows long."""
MAX_TAGS = 6_000_000
"""Of the XML in all parts, where a cell takes four."""
MAX_TREE_TAGS = 200_000
"""Of the XML that is in memory at once: a row, a string, or a whole part such as the styles."""

_END_OF_ITEM = re.compile(rb"</(?:\w+:)?(?:row|si)>|<(?:\w+:)?row [^<>]*/>")
_STREAMED = re.compile(r"xl/(worksheets/[^/]+|sharedStrings\.xml)")


def read_workbook(files: Files, name: str) -> Rows:
    found = False
    for cells in sheets(files.read(name, MAX_WORKBOOK_BYTES)):
        if rows := rows_under_header(
            (place, [" ".join(cell.split()) for cell in row]) for place, row in cells
        ):
            found = True
            yield from rows
    if not found:
        raise CorpusError(NO_HEADER)


def sheets(data: bytes) -> Iterator[Cells]:
    """Yield the cells of each sheet of a workbook, as text."""
    import openpyxl

    if not data.startswith(b"PK"):
        raise CorpusError("it is not an .xlsx workbook, or it has a password; save it as .xlsx or CSV")
    _check_size(data)
    # openpyxl warns of each feature that it would lose on saving.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except Exception as error:  # It has no exception of its own for a damaged part.
        raise _damaged(error) from None
    allowance = iter(range(MAX_SHEET_ROWS))
    for sheet in book.worksheets:
        yield _cells(sheet, allowance)


def _check_size(data: bytes) -> None:
    with open_archive(io.BytesIO(data)) as parts:
        if len(parts.names) > MAX_PARTS or sum(map(parts.size, parts.names)) > MAX_UNPACKED_BYTES:
            raise CorpusError(
                f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MB or {MAX_PARTS:,} parts; save it as CSV"
            )
        total = 0
        for name in parts.names:
            xml = parts.read(name)
            if name.startswith("xl/media/") or name == "xl/calcChain.xml":  # These are never parsed.
                continue
            total += xml.count(b"<")
            if (
                total > MAX_TAGS
                or _largest_tree(xml, streamed=bool(_STREAMED.fullmatch(name))) > MAX_TREE_TAGS
            ):
                raise CorpusError("it has too many cells or styles; save it as CSV")


def _largest_tree(xml: bytes, *, streamed: bool) -> int:
    largest = start = 0
    for found in _END_OF_ITEM.finditer(xml) if streamed else ():
        largest, start = max(largest, xml.count(b"<", start, found.end())), found.end()
    return max(largest, xml.count(b"<", start))


def _cells(sheet: Any, allowance: Iterator[int]) -> Cells:
    """`allowance` bounds the rows of all sheets, since a few bytes can stand for a million empty ones."""
    try:
        sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
        for number, row in enumerate(sheet.iter_rows(), 1):
            if next(allowance, None) is None or len(row) > 50 * MAX_COLUMNS:
                raise CorpusError("it has too many rows or columns; save it as CSV")
            if any(cells := [_shown(cell) for cell in row[:MAX_COLUMNS]]):
                yield f"row {number} of {sheet.title[:31]}", cells
    except CorpusError:
        raise
    except Exception as error:
        raise _damaged(error) from None


def _shown(cell: Any) -> str:
    """Return a cell as Excel shows it, where that matters: `007` is stored as 7 with the format `000`."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        zeros = re.fullmatch("0{1,64}", cell.number_format or "")
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return str(value).strip()


def _damaged(error: Exception) -> CorpusError:
    cause = " ".join(str(error.__cause__ or error).split())[:100]
    return CorpusError(f"the workbook is damaged ({cause}); save it again as .xlsx or CSV")
