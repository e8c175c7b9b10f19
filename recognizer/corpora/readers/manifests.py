"""Text files that list recordings: CSV and TSV tables, LJSpeech, JSON, and Kaldi's data directories."""

import csv
import io
import json
import posixpath
import re
from functools import lru_cache

from recognizer.corpora.readers.columns import (
    NO_HEADER,
    Cells,
    Rows,
    find_columns,
    names_recordings,
    rows_under_header,
)
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.listing import DETAILS
from recognizer.corpora.readers.text import check_line_count, numbered_lines, read_text
from recognizer.data.vocabulary import digit_vocabularies
from recognizer.errors import CorpusError

DELIMITERS = ",\t;|"
KALDI_FILES = frozenset(("text", "segments", "utt2spk", "spk2utt", "spk2gender", "utt2dur", "reco2dur"))


def read_table(files: Files, name: str) -> Rows:
    text = read_text(files, name)
    try:
        rows = rows_of_text(text) or _ljspeech(text)
        if rows is None:
            raise CorpusError(NO_HEADER)
        yield from rows
    except csv.Error as error:
        raise CorpusError(f"it is not a table: {error}") from None


def rows_of_text(text: str) -> Rows | None:
    """Return the rows of a table with any of the usual separators, or None if it has no header."""
    return next(filter(None, (rows_under_header(_cells(text, delimiter)) for delimiter in DELIMITERS)), None)


def read_json_lines(files: Files, name: str) -> Rows:
    columns_of = lru_cache(100)(lambda keys: find_columns(list(keys)))
    for number, line in numbered_lines(read_text(files, name)):
        try:
            record = json.loads(line)
            values = [("" if value is None else str(value)).strip() for value in record.values()]
        except (ValueError, AttributeError, RecursionError):
            raise CorpusError(f"line {number} is not a JSON object") from None
        if not names_recordings(columns := columns_of(tuple(record))):
            raise CorpusError(f"line {number} has no audio_filepath or no text")
        yield f"line {number}", {key: values[index] for key, index in columns.items()}


def read_edge_impulse(files: Files, name: str) -> Rows:
    """Read `info.labels`, in which a file has one label, several with their times, or none."""
    rows = []
    try:
        for number, item in enumerate(json.loads(read_text(files, name))["files"], 1):
            label, about = item.get("label") or {}, item.get("metadata") or {}
            row = {"file": item["path"], "split": item.get("category", "")}
            row |= {key: value for key, value in about.items() if key in ("speaker", *DETAILS)}
            pieces = [
                {"word": each["label"], "start_ms": each["startIndex"], "end_ms": each["endIndex"]}
                for each in label.get("labels") or ()
            ]
            for piece in pieces or [{"word": label.get("label") or ""}]:
                rows.append((f"item {number}", {key: str(cell) for key, cell in (row | piece).items()}))
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise CorpusError("it is not Edge Impulse's JSON, with a path and a label for each file") from None
    return iter(rows)


def read_kaldi(files: Files, name: str) -> Rows:
    def mapping(base: str) -> dict[str, str]:
        path, found = posixpath.join(posixpath.dirname(name), base), dict[str, str]()
        try:
            for number, line in numbered_lines(read_text(files, path)) if path in files else ():
                key, *rest = line.split(maxsplit=1)
                if found.setdefault(key, "".join(rest)) != "".join(rest):
                    raise CorpusError(f"line {number} lists {key[:50]!r} again")
        except CorpusError as error:
            raise CorpusError(f"in {base}, {error}") from None
        return found

    recordings, segments = mapping(posixpath.basename(name)), mapping("segments")
    texts, speakers, genders = mapping("text"), mapping("utt2spk"), mapping("spk2gender")
    if not texts:
        raise CorpusError("there is no file named text beside it")
    if speakers and all(utterance == speaker for utterance, speaker in speakers.items()):
        speakers = {}  # That is how Kaldi says that the speakers are not known.
    for utterance in segments or recordings:
        row = {"text": texts.get(utterance, "")}
        if segments:
            recording, *times = segments[utterance].split() or [""]
            if len(times) not in (2, 3) or recording not in recordings:
                raise CorpusError(
                    f"in segments, {utterance[:50]!r} needs a recording of wav.scp, a start and an end"
                )
            row |= {"file": recordings[recording], "offset": times[0], "channel": "".join(times[2:])}
            if not re.fullmatch(r"-1(\.0*)?", times[1]):  # -1 is the end of the recording.
                row |= {"start": row.pop("offset"), "end": times[1]}
        else:
            row["file"] = recordings[utterance]
        if utterance not in texts:
            row["problem"] = "the file named text does not list it"
        if speakers:
            row["speaker"] = speakers.get(utterance, "")
            row["gender"] = {"f": "female", "m": "male"}.get(genders.get(row["speaker"], ""), "")
        yield f"utterance {utterance[:50]}", row


def _cells(text: str, delimiter: str) -> Cells:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    if delimiter == "\t" and text.startswith("client_id\t"):  # Common Voice does not quote its cells.
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, quoting=csv.QUOTE_NONE)
    for cells in reader:
        check_line_count(reader.line_num)
        if any(stripped := [cell.strip() for cell in cells]):
            yield f"line {reader.line_num}", stripped


def _ljspeech(text: str) -> Rows | None:
    """Read `id|text` or `id|text|normalised text`, which have no header and no quoting.

    Other corpora put a speaker in one of three cells, so the two texts must mostly say the same.
    """
    rows = []
    for number, line in numbered_lines(text):
        if line.count("|") not in (1, 2):
            return None
        rows.append((number, [cell.strip() for cell in line.split("|")]))
    pairs = [cells[1:] for _, cells in rows if len(cells) == 3 and cells[2]]
    if not rows or 2 * sum(_say_the_same(*pair) for pair in pairs) <= len(pairs) > 0:
        return None
    return ((f"line {number}", {"file": cells[0], "text": cells[-1] or cells[1]}) for number, cells in rows)


def _say_the_same(written: str, normalised: str) -> bool:
    one, other = (re.findall(r"\d|[^\W\d]+", text.casefold()) for text in (written, normalised))
    return one == other or any(
        (labels := digits.transcribe(tuple(one))) and labels == digits.transcribe(tuple(other))
        for digits in digit_vocabularies()
    )
