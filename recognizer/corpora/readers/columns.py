"""The headings of a table, and its rows under the keys that they stand for."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

from recognizer.corpora.readers.text import unescape_cell
from recognizer.errors import CorpusError

MAX_ROWS_ABOVE_HEADER = 30
MAX_COLUMNS = 200

Row: TypeAlias = dict[str, str]
"""Cells under the keys of `COLUMNS`."""
Rows: TypeAlias = Iterator[tuple[str, Row]]
"""Rows with their places, such as "line 3"."""
Cells: TypeAlias = Iterator[tuple[str, list[str]]]
"""The rows that are not empty, with their places."""


def _timed(names: str, units: str) -> str:
    return " ".join(
        f"{name}{time}{unit}" for name in names.split() for time in ("", "time") for unit in units.split(",")
    )


_SECONDS, _MILLISECONDS = ",s,sec,secs,seconds,ins,inseconds,ssmsec,hhmmssms", "ms,msec,milliseconds"
_STARTS, _ENDS = "start begin onset from tmin xmin", "end stop to tmax xmax"
COLUMNS = {
    "file": "filename audiofilepath filepath path file wavfilename audiopath audiofile audiofilename wavpath "
    "wavfile relativepath fname wav audio clip recording",
    "text": "text sentence transcript transcription words",
    "word": "word label digit keyword command class",
    "speaker": "speaker speakerid clientid speakername spkid spk talker participant participantid subject",
    "take": "take takenumber takeno repetition rep",
    "sitting": "sitting session sessionid",
    "split": "split subset partition set",
    "start": _timed(_STARTS, _SECONDS),
    "start_ms": _timed(_STARTS, _MILLISECONDS),
    "end": _timed(_ENDS, _SECONDS),
    "end_ms": _timed(_ENDS, _MILLISECONDS),
    "offset": _timed("offset", _SECONDS),
    "offset_ms": _timed("offset", _MILLISECONDS),
    "duration": _timed("duration dur length", _SECONDS),
    "duration_ms": _timed("duration dur length", _MILLISECONDS),
    "age": "age",
    "gender": "gender sex",
    "accent": "accent accents",
    "consent": "consent consented consentgiven",
    "consent_analysis": "consentanalysis analysisconsent consenttoanalysis consentforanalysis",
    "consent_release": "consentrelease releaseconsent consenttorelease consentforrelease",
}
"""The headings that each key goes by, best first, in lower case without spaces or punctuation."""
NO_HEADER = "no row names a column of files (file or path) and one of words (word, label or text)"

_HEADINGS = {key: names.split() for key, names in COLUMNS.items()}
_KNOWN = {name for names in _HEADINGS.values() for name in names}
_SAMPLE_TIMES = re.compile(r"(start|begin|onset|offset|end|stop)(sample|frame)s?")
_ABOUT_CONSENT = re.compile(r"consent(?!.*(date|time|at$|on$|version|form|text|terms|note|id$))")


class ConsentError(CorpusError):
    """A table may hold a refusal that cannot be read. Nothing overrules this, not even a pattern."""


def plain_heading(heading: str) -> str:
    """Return a heading as `COLUMNS` spells them."""
    return re.sub(r"[\W_]", "", heading[:100].lower())


def find_columns(headings: list[str]) -> dict[str, int]:
    """Return the place of each key's column, if the headings are those of recordings or speakers."""
    plain = list(map(plain_heading, headings[:MAX_COLUMNS]))
    chosen = (
        {key: next((name for name in names if name in plain), "") for key, names in _HEADINGS.items()}
        if _KNOWN.intersection(plain)
        else {}
    )
    columns = {key: plain.index(name) for key, name in chosen.items() if name}
    if "name" in plain and not columns.keys() & {"file", "speaker", "word", "text"}:
        columns["speaker"] = plain.index("name")  # In a table of people, and in no other.
    if not names_recordings(columns) and not _names_speakers(columns, plain):
        _check_unattributed_consent(headings, columns)
        return {}
    for heading, name in zip(headings, plain, strict=False):
        if name in chosen.values() and name and plain.count(name) > 1:
            raise CorpusError(f"two columns are named {heading!r}")
        if _SAMPLE_TIMES.fullmatch(name) and not {"start", "start_ms"} & columns.keys():
            raise CorpusError(f"the column {heading!r} is not in seconds; give the columns start and end")
        if _ABOUT_CONSENT.search(name) and name not in chosen.values():
            raise ConsentError(
                f"it is not clear what the column {heading[:40]!r} allows; name it consent_analysis or "
                "consent_release, or leave the word out of its name"
            )
    return columns


def _check_unattributed_consent(headings: list[str], columns: dict[str, int]) -> None:
    """A title above the header has one cell, so it is not taken for a table of consent."""
    answers = [headings[place] for key, place in columns.items() if key.startswith("consent")]
    if answers and sum(map(bool, headings)) > 1:
        raise ConsentError(
            f"it has the column {answers[0][:40]!r}, but none that says whose answers they are; head the "
            "column of names speaker"
        )


def names_recordings(keys: Row | dict[str, int]) -> bool:
    return "file" in keys and ("text" in keys or "word" in keys)


def _names_speakers(columns: dict[str, int], plain: list[str]) -> bool:
    """A table without words may still say who speaks in each file, who they are, or what they agreed to."""
    about = {"age", "gender", "accent"} & columns.keys() or any(map(_ABOUT_CONSENT.search, plain))
    return ("speaker" in columns and "file" in columns) or bool(
        about and {"speaker", "file"} & columns.keys()
    )


def rows_under_header(cells: Cells) -> Rows | None:
    """Return the rows below the header, which may have a title above it, or None if there is no header."""
    for _, headings in islice(cells, MAX_ROWS_ABOVE_HEADER):
        if columns := find_columns(headings):
            return _body(cells, headings, columns)
    return None


def _body(rows: Cells, headings: list[str], columns: dict[str, int]) -> Rows:
    for place, cells in rows:
        if cells == headings or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        if any(cells[len(headings) :]):
            raise CorpusError(f"{place} has more cells than the header; put quotes around text with commas")
        row = {
            key: unescape_cell(cells[index]) if index < len(cells) else "" for key, index in columns.items()
        }
        if any("\n" in cell for cell in row.values()):
            raise CorpusError(
                f"a cell that ends on {place} runs over several lines; look for a quote left open"
            )
        yield place, row
