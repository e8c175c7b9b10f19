"""What another recogniser heard in each recording: a table, JSON lines, Kaldi's `text` or sclite's `.trn`."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from recognizer.corpora.readers.columns import COLUMNS, MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, plain_heading
from recognizer.corpora.readers.spreadsheets import read_rows
from recognizer.corpora.readers.text import decoded, numbered_lines, unescape_cell
from recognizer.errors import CorpusError

MAX_BYTES = 64 << 20
MAX_TEXT_LENGTH = 10_000
MAX_TOTAL_LENGTH = 5_000_000
"""Of all the different transcripts, which is what scoring them costs."""

_KEYS = f"id uttid utteranceid utt utterance key recordingid {COLUMNS['file']} source sourcepath name".split()
_HEARD = [
    "hypothesis",
    "hyp",
    "predtext",
    "prediction",
    "predicted",
    "pred",
    "predictedtext",
    "heard",
    "recognised",
    "recognized",
    "output",
    "asr",
]
_ANY_TEXT = f"{COLUMNS['text']} {COLUMNS['word']}".split()
_SAID = {"reference", "ref", "said", "truth", "groundtruth", "target"}
_HARMLESS = {*_KEYS, *_SAID, "language", "lang", "split"} | {
    name for key, names in COLUMNS.items() if key not in ("text", "word") for name in names.split()
}
_SCORE = re.compile(r"-?[\d.]+")
_COMMENTS = (";;", "# ", "// ", "```")
_TABLES = (".csv", ".tsv", ".xlsx")


class Transcript(NamedTuple):
    key: str
    """The recording's id or path."""
    text: str


def read_transcripts(data: bytes, name: str = "") -> list[Transcript]:
    """Return the rows of a file, or raise `CorpusError` with the cause. Its `name` only hints at its kind."""
    try:
        if len(data) > MAX_BYTES:
            raise CorpusError(f"it is larger than {MAX_BYTES >> 20} MB")
        if not (rows := list(_rows(data, PurePath(name).suffix.lower()))):
            raise CorpusError("it has no rows")
        for key, text in rows:
            if len(text) > MAX_TEXT_LENGTH:
                raise CorpusError(f"the row of {key[:60]!r} may have at most {MAX_TEXT_LENGTH:,} characters")
            if "\0" in key + text:
                raise CorpusError(f"the row of {key[:60]!r} has a NUL character, so it is not text")
        if sum(map(len, {text for _, text in rows})) > MAX_TOTAL_LENGTH:
            raise CorpusError(f"its different transcripts have more than {MAX_TOTAL_LENGTH:,} characters")
    except CorpusError as error:
        raise CorpusError(f"{name or 'The file'} cannot be read: {error}.") from None
    return rows


def _rows(data: bytes, suffix: str) -> Iterator[Transcript]:
    text = "" if suffix == ".xlsx" else decoded(data)
    lines = [(number, line) for number, line in numbered_lines(text) if not line.startswith(_COMMENTS)]
    if lines and lines[0][1].startswith("{"):
        return _json_records((f"line {number}", _json(line, f"line {number}")) for number, line in lines)
    if re.match(r"\s*\[\s*{", text):
        return _json_records((f"item {number}", item) for number, item in enumerate(_json(text, "it"), 1))
    if suffix not in _TABLES and all(_trn_row(line) for _, line in lines):
        return (row for _, line in lines if (row := _trn_row(line)))
    if suffix == ".trn":
        number = next(number for number, line in lines if not _trn_row(line))
        raise CorpusError(f"line {number} does not end with an id in brackets")
    if suffix in _TABLES or any(
        _is_header(re.split(r"[,;|\t]", line, maxsplit=MAX_COLUMNS))
        for _, line in lines[:MAX_ROWS_ABOVE_HEADER]
    ):
        return _table(read_rows(data))
    return (Transcript(*[*line.split(maxsplit=1), ""][:2]) for _, line in lines)


def _trn_row(line: str) -> Transcript | None:
    """Read `words (id)`. PocketSphinx writes its score after the id."""
    text, opening, inside = line.removesuffix(")").rpartition("(")
    if not (opening and line.endswith(")") and inside.strip()) or ")" in inside:
        return None
    parts = inside.rsplit(maxsplit=1)
    key = parts[0] if parts[1:] and _SCORE.fullmatch(parts[1]) else inside
    return Transcript(key.strip(), text.strip())


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(plain_heading(cell) in _KEYS for cell in cells[:MAX_COLUMNS])


def _columns(headings: list[str], sample: list[str]) -> tuple[int, int]:
    """Return the places of the key and of what was heard, given the header and a row under it.

    A column called `text` is often the reference, which would score 0%. So it counts only if no other
    column could hold the transcript.
    """
    if len(headings) > MAX_COLUMNS:
        raise CorpusError(f"it has more than {MAX_COLUMNS} columns")
    plain = list(map(plain_heading, headings))
    if not (key := next((name for name in _KEYS if name in plain), None)):
        raise CorpusError("nothing is named id, path or audio_filepath")
    cells = dict(zip(plain, sample, strict=False))
    unknown = [
        name for name in plain if name not in _HARMLESS and re.search(r"[^\W\d]|^\d+$", cells.get(name, ""))
    ]
    heard = [name for name in plain if name in _HEARD] or list(
        dict.fromkeys([*(name for name in plain if name in _ANY_TEXT), *unknown])
    )
    if len(heard) != 1 or plain.count(heard[0]) > 1:
        rivals = " or ".join(repr(headings[plain.index(name)][:40]) for name in heard[:5])
        problem = f"the transcripts could be under {rivals}" if heard else "no column holds transcripts"
        raise CorpusError(f"{problem}; name exactly one column hypothesis")
    return plain.index(key), plain.index(heard[0])


def _table(rows: list[list[str]]) -> Iterator[Transcript]:
    rows = [[unescape_cell(cell.strip()) for cell in cells] for cells in rows]
    first = next((n for n, cells in enumerate(rows[:MAX_ROWS_ABOVE_HEADER]) if _is_header(cells)), None)
    headings = ["id", "hypothesis"] if first is None else rows[first]
    body = [cells for cells in rows[0 if first is None else first + 1 :] if cells != headings]
    key, heard = _columns(headings, body[0] if body else [])
    for cells in body:
        if cells[0].startswith(_COMMENTS) and not any(cells[1:]):
            continue
        if any(cells[len(headings) :]):
            remedy = (
                "add a header with id and hypothesis"
                if first is None
                else "put quotes around text with commas"
            )
            raise CorpusError(f"the row of {cells[0][:60]!r} has more than {len(headings)} cells; {remedy}")
        cells += [""] * (len(headings) - len(cells))
        yield Transcript(cells[key], cells[heard])


def _json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise CorpusError(f"{place} is not valid JSON") from None


def _json_records(records: Iterable[tuple[str, Any]]) -> Iterator[Transcript]:
    names: tuple[str, ...] = ()
    for place, given in records:
        if not isinstance(given, dict):
            raise CorpusError(f"{place} is not a JSON object")
        record = {name: _text(value) for name, value in given.items()}
        names = names or tuple(list(record)[n] for n in _columns(list(record), list(record.values())))
        if missing := [name for name in names if name not in record]:
            raise CorpusError(f"{place} has no {missing[0]}")
        yield Transcript(*(record[name] for name in names))


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return " ".join(value)
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair.
