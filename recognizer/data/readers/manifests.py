"""Files that list recordings: CSV and TSV tables, JSON lines, and Kaldi's data directories."""

import csv
import io
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeAlias

from recognizer.data.readers.files import MAX_ENTRIES, Files
from recognizer.data.readers.text import read_text, unescape_cell
from recognizer.errors import CorpusError

MAX_ROWS_ABOVE_HEADER = 30
MAX_COLUMNS = 200

Row: TypeAlias = dict[str, str]
"""Cells under the keys of `COLUMNS`."""
Rows: TypeAlias = Iterator[tuple[int, Row]]
"""Rows with their line numbers."""

COLUMNS = {
    "file": "filename audiofilepath filepath path file wavfilename audiopath audiofile wavpath wavfile "
    "relativepath fname wav audio clip recording",
    "text": "text sentence transcript transcription words",
    "word": "word label digit keyword command class",
    "speaker": "speaker speakerid clientid speakername spkid spk talker participant participantid subject",
    "take": "take takenumber takeno repetition rep",
    "sitting": "sitting session sessionid",
    "offset": "offset",
    "age": "age",
    "gender": "gender sex",
    "accent": "accent accents",
}
"""The headings that each key goes by, best first, in lower case without spaces or punctuation."""

_NO_HEADER = "no row names a column of files (file or path) and one of words (word, label or text)"


def reader_for(name: str) -> Callable[[Files, str], Rows] | None:
    base = posixpath.basename(name).lower()
    if base == "wav.scp":
        return read_kaldi
    if base.endswith(".jsonl") or (base.endswith(".json") and re.search("manifest|train|dev|test|val", base)):
        return read_json_lines
    return read_table if base.endswith((".csv", ".tsv")) else None


def read_table(files: Files, name: str) -> Rows:
    text = read_text(files, name)
    try:
        for delimiter in ",\t;|":
            rows = _cells(text, delimiter)
            for _, headings in islice(rows, MAX_ROWS_ABOVE_HEADER):
                columns = _columns(headings[:MAX_COLUMNS])
                if _names_recordings(columns):
                    yield from _body(rows, headings, columns)
                    return
    except csv.Error as error:
        raise CorpusError(f"it is not a table: {error}") from None
    raise CorpusError(_NO_HEADER)


def read_json_lines(files: Files, name: str) -> Rows:
    for number, line in _lines(files, name):
        try:
            record = json.loads(line)
            values = [("" if value is None else str(value)).strip() for value in record.values()]
        except (ValueError, AttributeError, RecursionError):
            raise CorpusError(f"line {number} is not a JSON object") from None
        columns = _columns(list(record))
        if not _names_recordings(columns):
            raise CorpusError(f"line {number} has no audio_filepath or no text")
        yield number, {key: values[index] for key, index in columns.items()}


def read_kaldi(files: Files, name: str) -> Rows:
    def mapping(base: str) -> dict[str, str]:
        if (path := posixpath.join(posixpath.dirname(name), base)) not in files:
            return {}
        return dict(_key_and_rest(line) for _, line in _lines(files, path))

    if mapping("segments"):
        raise CorpusError("it has a segments file, and only whole recordings can be imported")
    texts, speakers, genders = mapping("text"), mapping("utt2spk"), mapping("spk2gender")
    if not texts:
        raise CorpusError("there is no file named text beside it")
    for number, line in _lines(files, name):
        utterance, location = _key_and_rest(line)
        row = {"file": location, "text": texts.get(utterance, "")}
        if speakers:
            row["speaker"] = speakers.get(utterance, "")
            row["gender"] = {"f": "female", "m": "male"}.get(genders.get(row["speaker"], ""), "")
        yield number, row


def _cells(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    if delimiter == "\t" and text.startswith("client_id\t"):  # Common Voice does not quote its cells.
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, quoting=csv.QUOTE_NONE)
    for cells in reader:
        _check_length(reader.line_num)
        if any(cell.strip() for cell in cells):
            yield reader.line_num, [cell.strip() for cell in cells]


def _body(rows: Iterator[tuple[int, list[str]]], headings: list[str], columns: dict[str, int]) -> Rows:
    for number, cells in rows:
        if cells == headings or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        if any(cells[len(headings) :]):
            raise CorpusError(
                f"line {number} has more cells than the header; put quotes around text with commas"
            )
        row = {
            key: unescape_cell(cells[index]) if index < len(cells) else "" for key, index in columns.items()
        }
        if any("\n" in cell for cell in row.values()):
            raise CorpusError(
                f"a cell that ends on line {number} runs over several lines; look for a quote left open"
            )
        yield number, row


def _columns(headings: list[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    columns = {}
    for key, names in COLUMNS.items():
        if name := next((name for name in names.split() if name in plain), None):
            if plain.count(name) > 1:
                raise CorpusError(f"two columns are named {headings[plain.index(name)]!r}")
            columns[key] = plain.index(name)
    return columns


def _names_recordings(columns: dict[str, int]) -> bool:
    return "file" in columns and ("text" in columns or "word" in columns)


def _lines(files: Files, name: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(read_text(files, name), newline=None), 1):
        _check_length(number)
        if line.strip():
            yield number, line.strip()


def _key_and_rest(line: str) -> tuple[str, str]:
    key, *rest = line.split(maxsplit=1)
    return key, "".join(rest)


def _check_length(line: int) -> None:
    if line > 2 * MAX_ENTRIES:
        raise CorpusError(f"it has more than {2 * MAX_ENTRIES:,} lines")
