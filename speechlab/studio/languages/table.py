"""A translation as a table, for someone who would rather work in a spreadsheet."""

import re

from recognizer.corpora.readers.spreadsheets import read_rows
from recognizer.corpora.readers.text import unescape_cell
from recognizer.errors import CorpusError
from speechlab.common.figures.table_files import csv_text
from speechlab.studio.languages.editing import TranslatedText

KEY, TRANSLATION = "key", "translation"


def write_table(entries: list[TranslatedText]) -> str:
    rows = [(entry.key, entry.section, entry.numbers, entry.english, entry.text) for entry in entries]
    return csv_text([(KEY, "page", "for the numbers", "english", TRANSLATION), *rows])


def _has_lost_letters(text: str, entry: TranslatedText) -> bool:
    """Return whether a new translation has a question mark that its English does not account for.

    A spreadsheet puts one in the place of each letter that the file's encoding lacks.
    """
    surplus = text.count("?") > entry.english.count("?") or re.search(r"\?[a-z]", text)
    return bool(surplus) and text.strip() != entry.text


def read_table(data: bytes, entries: list[TranslatedText]) -> dict[str, str]:
    """Return the translations by key. Raise `CorpusError` with the cause if the table cannot be read."""
    rows = read_rows(data)
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    if not {KEY, TRANSLATION} <= set(header):
        raise CorpusError(f"its first row must name the columns {KEY} and {TRANSLATION}")
    texts, known = dict[str, str](), {entry.key: entry for entry in entries}
    for number, cells in enumerate(rows[1:], 2):
        row = dict(zip(header, cells, strict=False))
        key, text = row.get(KEY, "").strip(), unescape_cell(row.get(TRANSLATION, ""))
        if any(cell.strip() for cell in cells[len(header) :]):
            raise CorpusError(f"row {number} has more cells than the first row; put its text in quotes")
        if key in known and _has_lost_letters(text, known[key]):
            raise CorpusError(
                f"letters of row {number} seem to have been saved as question marks. Write them again, and "
                "save it as .xlsx or CSV UTF-8. If a question mark is meant, type that text on this page"
            )
        if key and texts.setdefault(key, text) != text:
            raise CorpusError(f"row {number} gives {key} a second translation")
    return texts
