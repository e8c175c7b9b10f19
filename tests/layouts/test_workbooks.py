import io
import zipfile

import openpyxl
import pytest

from recognizer.corpora.readers import workbooks
from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.spreadsheets import read_rows
from recognizer.errors import CorpusError
from tests.layouts.label_samples import workbook
from tests.support.corpora import MemoryFiles, make_zip, understood

ROWS = [["File", "Speaker", "Word", "Take"], ["a.wav", "Zoë", 7, 2.0], ["b.wav", 12, " thank\nyou ", 0]]
SHEET = "xl/worksheets/sheet2.xml"


def listed(data):
    return understood(list_files(MemoryFiles({"a.wav": None, "b.wav": None, "list.xlsx": data})))


def edited(part, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert old in parts[part]
    return make_zip(parts | {part: parts[part].replace(old, new, 1)})


@pytest.mark.parametrize(
    "data",
    [
        workbook(ROWS),
        workbook([["My corpus"], [], *([None, *row] for row in ROWS)]),
        workbook([["Notes"]], ROWS[:2], ROWS[::2]),
        edited(SHEET, b'ref="A1:D3"', b'ref="A1"'),
    ],
    ids=["plain", "title", "sheets", "wrong size"],
)
def test_a_workbook_reads_like_a_table(data):
    assert listed(data) == {"a.wav": ("Zoë", "7", 2), "b.wav": ("12", "thank_you", 0)}


def test_a_number_keeps_the_zeros_that_excel_shows():
    book, file = openpyxl.load_workbook(io.BytesIO(workbook(ROWS))), io.BytesIO()
    book.worksheets[1]["B3"].number_format = book.worksheets[1]["C2"].number_format = "000"
    book.save(file)
    assert [said[:2] for said in listed(file.getvalue()).values()] == [("Zoë", "0 0 7"), ("012", "thank_you")]


@pytest.mark.parametrize(
    ("part", "old", "new", "cause"),
    [
        (SHEET, b"</row>", b"<c/>" * 2000 + b"</row>", "too many cells"),
        ("xl/styles.xml", b"</fonts>", b"<font/>" * 2000 + b"</fonts>", "too many cells or styles"),
        (SHEET, b"</sheetData>", b" " * 200_000 + b"</sheetData>", "unpacks to over"),
        (SHEET, b'<row r="3"', b'<row r="99999999"', "too many rows"),
        (SHEET, b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "damaged"),
    ],
    ids=["row", "styles", "size", "rows", "entities"],
)
def test_a_workbook_past_a_limit_is_refused(monkeypatch, part, old, new, cause):
    for limit, value in {"MAX_TREE_TAGS": 1000, "MAX_UNPACKED_BYTES": 100_000, "MAX_SHEET_ROWS": 100}.items():
        monkeypatch.setattr(workbooks, limit, value)
    with pytest.raises(CorpusError, match=f"list.xlsx cannot be read: .*{cause}"):
        listed(edited(part, old, new))


def test_any_table_gives_the_same_rows_however_it_was_saved():
    rows = [["key", "text"], ["a, b", "Théo;\nZoë"]]
    text = 'key;text\r\n\r\na, b;"Théo;\nZoë"\r\n'
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    for data in (
        file.getvalue(),
        text.encode("cp1252"),
        text.replace("y;", "y\t").replace("b;", "b\t").encode("utf-16"),
    ):
        assert read_rows(data) == rows
