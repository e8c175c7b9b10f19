"""Tells a table that only lies among the recordings, such as a list of things to do, from a faulty one."""

import re

from recognizer.corpora.readers.clues import PART
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.listing import looks_like_audio
from recognizer.corpora.readers.pattern import without_extension
from recognizer.corpora.readers.spreadsheets import read_rows
from recognizer.corpora.readers.workbooks import sheets
from recognizer.errors import CorpusError

MAX_BYTES = 1 << 20
"""A larger table is hardly there by chance."""

_NO = {"no", "n", "false", "nein", "non", "não", "nee", "нет", "لا", "否", "いいえ"}


def is_unrelated(files: Files, name: str) -> bool:
    """Return whether a table surely neither labels the recordings nor holds a speaker's refusal."""
    audio = [without_extension(path).casefold() for path in files.names if looks_like_audio(path)]
    if (
        not audio
        or "consent" in name.lower()
        or not name.lower().endswith((".csv", ".tsv", ".xlsx", ".json"))
    ):
        return False
    try:
        data = files.read(name, MAX_BYTES)
        cells = (
            [row for sheet in sheets(data) for _, row in sheet] if data.startswith(b"PK") else read_rows(data)
        )
    except CorpusError:
        return False
    rows = [{cell.strip().casefold() for cell in row} for row in cells]
    stems = {path.rpartition("/")[2] for path in audio}
    names = {part for path in audio for each in path.split("/") for part in (each, *PART.findall(each))} - _NO

    def is_recording(cell: str) -> bool:
        pieces = re.split(r"""[\s"',{}\[\]]+""", cell)
        return any(map(looks_like_audio, pieces)) or re.split(r"[/\\]", cell)[-1] in stems

    labelling = sum(any(map(is_recording, row)) for row in rows)
    # One line of a JSON file may hold all of its rows, and one row may take many lines.
    if labelling and (name.lower().endswith(".json") or 2 * labelling >= len(rows) - 1):
        return False
    # An empty file may be a table that failed to save.
    return bool(rows) and not any(row & _NO and row & names for row in rows)
