"""Layouts in which tables say who says what. A table can only name files of its own corpus."""

import csv
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from math import inf

from recognizer.corpora.readers.columns import ConsentError, Row, Rows, names_recordings
from recognizer.corpora.readers.consent import SpeakerFacts, details_of
from recognizer.corpora.readers.files import MAX_ENTRIES, MAX_PATH_LENGTH, Files
from recognizer.corpora.readers.labels import keep_consistent
from recognizer.corpora.readers.listing import (
    CROISSANT,
    INDEX,
    NO_TAKE,
    ListedTake,
    Listing,
    Segment,
    looks_like_audio,
    spoken,
)
from recognizer.corpora.readers.locating import Locator, why_missing
from recognizer.corpora.readers.manifests import (
    read_edge_impulse,
    read_json_lines,
    read_kaldi,
    read_table,
    rows_of_text,
)
from recognizer.corpora.readers.pattern import MAX_TAKE_DIGITS
from recognizer.corpora.readers.stated_splits import split_named
from recognizer.corpora.readers.text import numbered_lines, read_text
from recognizer.corpora.readers.times import Gaps, to_seconds, to_segment
from recognizer.corpora.readers.unrelated import is_unrelated
from recognizer.corpora.readers.workbooks import read_workbook
from recognizer.data.vocabulary import Vocabulary
from recognizer.errors import CorpusError

MAX_ROWS = 4 * MAX_ENTRIES
"""Of all the tables together."""

_TITLES: dict[Callable, str] = {
    read_kaldi: "Kaldi",
    read_edge_impulse: "Edge Impulse",
    read_json_lines: "JSON lines",
    read_workbook: "Workbook",
}
_WHOLE_NUMBER = re.compile(rf"(\d{{1,{MAX_TAKE_DIGITS}}})(?:[.,]0+)?")
_JSON_MANIFEST = re.compile(r"manifest|(?<![a-z])(train|dev|test|val|valid|validation|eval)(?![a-z])")
_COMMON_VOICE = re.compile(
    r"(invalidated|other|reported|train|dev|test|clip_durations|(un)?validated_sentences)\.tsv"
)


def reader_for(name: str) -> Callable[[Files, str], Rows] | None:
    """Return the function that reads a table of this name, or None if the name is not a table's."""
    base = name.rpartition("/")[2].lower()
    if base == "wav.scp":
        return read_kaldi
    if base == "info.labels":
        return read_edge_impulse
    if base.endswith(".jsonl") or (base.endswith(".json") and _JSON_MANIFEST.search(base)):
        return read_json_lines
    if base.endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        return read_workbook
    return read_table if base.endswith((".csv", ".tsv")) else None


def find_tables(files: Files, texts: Sequence[str]) -> list[str]:
    """Return the corpus's tables, which include those of the text files `texts` that label audio files."""
    names = [name for name in files.names if reader_for(name)] + [
        name for name in texts if _is_table(files, name)
    ]
    # Our index says all that the manifests beside it say. Common Voice's other tables repeat the
    # validated clips, or list the ones that its listeners turned down.
    exports = [
        name
        for name in names
        if posixpath.basename(name) == INDEX and name.removesuffix(INDEX) + CROISSANT in files
    ]
    covered = tuple(name.removesuffix(INDEX) for name in exports)
    repeats = {
        name
        for name in names
        if _COMMON_VOICE.fullmatch(posixpath.basename(name))
        and posixpath.join(posixpath.dirname(name), "validated.tsv") in files
    }
    return sorted(exports + [name for name in names if not name.startswith(covered) and name not in repeats])


def _is_table(files: Files, name: str) -> bool:
    """A text file is a table if it has a header, or if its lines have more than an audio file's name."""
    try:
        text = read_text(files, name)
        lines = [line for _, line in islice(numbered_lines(text), 100)]
        cells = [
            re.split(r"[\s,;|]+", line)
            for line in lines
            if not looks_like_audio(line) or re.search(r"[\t,;|]", line)
        ]
        labelled = sum(any(map(looks_like_audio, each)) for each in cells)
        if 2 * labelled > len(lines) or any(line.count("|") == 2 for line in lines[:1]) or rows_of_text(text):
            return True
    except ConsentError:
        return True
    except (CorpusError, csv.Error):
        return False
    files.encodings.pop(name, None)
    return False


class Tables:
    """The rows of a corpus's tables. An entry's speaker is empty where its table has no such column."""

    def __init__(self, files: Files, vocabulary: Vocabulary) -> None:
        self.listing = Listing(files, "")
        self.facts = SpeakerFacts()
        self.speakers: dict[str, str] = {}
        """By file, from tables that have no words."""
        self.without_words = ""
        """The name of such a table."""
        self.listed: dict[str, list[ListedTake]] = {}
        """The entries of each table."""
        self.passed_over: list[str] = []
        """The tables that are about something else."""
        self.has_words = self.has_transcripts = False
        self._files, self._gaps, self._rows, self._titles = files, Gaps(vocabulary), 0, list[str]()

    def read(self, names: Sequence[str], *, needed: bool = True) -> Listing:
        """Read the tables and return their entries. One that cannot be read stops the import, unless it is
        about something else.

        Where a pattern gives the words the tables are not `needed`, and only consent is never passed over.
        """
        for name in names:
            try:
                self._read(name)
            except CorpusError as error:
                must_stop = isinstance(error, ConsentError) or self._mentions_consent(name)
                if not must_stop and is_unrelated(self._files, name):
                    self.passed_over.append(name)
                elif needed or must_stop:
                    remedy = (
                        "Mend it or remove it."
                        if isinstance(error, ConsentError)
                        else "Mend it, remove it, or give a pattern."
                    )
                    raise CorpusError(f"{name} cannot be read: {str(error).rstrip('.')}. {remedy}") from None
        more = f" and {len(self._titles) - 3} more" if len(self._titles) > 3 else ""
        self.listing.layout = ", ".join(self._titles[:3]) + more
        keep_consistent(self.listing)
        self._gaps.report(self.listing)
        return self.listing

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._files)

    def _mentions_consent(self, name: str) -> bool:
        try:
            if reader_for(name) is read_workbook:
                return any(
                    key.startswith("consent")
                    for _, row in islice(read_workbook(self._files, name), 1)
                    for key in row
                )
            return "consent" in read_text(self._files, name)[:10_000].lower()
        except CorpusError:
            return False

    def _read(self, name: str) -> None:
        reader, folder = reader_for(name) or read_table, posixpath.dirname(name)
        rows = list(islice(reader(self._files, name), MAX_ROWS - self._rows + 1))
        self._rows += len(rows)
        if self._rows > MAX_ROWS:
            raise CorpusError(f"the tables have more than {MAX_ROWS:,} rows in all")
        paths = self._locator.locate(dict.fromkeys(row["file"] for _, row in rows if "file" in row), folder)
        if not paths and any("file" in row for _, row in rows) and is_unrelated(self._files, name):
            raise CorpusError("it lists none of the recordings")
        cut = {
            row["file"] for _, row in rows if "file" in row and (row.get("offset") or row.get("offset_ms"))
        }
        first = len(self.listing.entries)
        for place, row in rows:
            path = paths.get(row.get("file", ""))
            self.facts.add(row, path, place)
            if not names_recordings(row):
                if path and (speaker := row.get("speaker")):
                    self.speakers[path], self.without_words = speaker, name
                continue
            try:
                if not path:
                    raise CorpusError(why_missing(row["file"], folder))
                self._add(path, row, is_cut=row["file"] in cut)
            except CorpusError as error:
                shown = path or " ".join(row["file"][:MAX_PATH_LENGTH].split()) or name
                self.listing.refuse(shown, f"{error} ({name}, {place})")
        self.listed[name] = self.listing.entries[first:]
        if not rows or any(names_recordings(row) for _, row in rows):
            self.has_words = True
            self._titles.append(f"{_TITLES.get(reader, 'Table')}: {name}")

    def _add(self, path: str, row: Row, *, is_cut: bool) -> None:
        if "problem" in row:
            raise CorpusError(row["problem"])
        text, word = row.get("text", ""), row.get("word", "")
        if (segment := _segment(row, is_cut=is_cut)) and self._gaps.skip(text or word):
            return
        if not text and not word:
            raise CorpusError("the row gives no word")
        if row.get("speaker") == "":
            raise CorpusError("the row gives no speaker")
        take = _WHOLE_NUMBER.fullmatch(row.get("take", ""))
        if row.get("take") and not take:
            raise CorpusError(f"the take {row['take'][:20]!r} is not a whole number")
        self.has_transcripts |= bool(text)
        words, number = tuple(text.split()) or spoken(word), int(take[1]) if take else NO_TAKE
        speaker, sitting, split = row.get("speaker", ""), row.get("sitting", ""), row.get("split", "")
        self.listing.entries.append(
            ListedTake(path, speaker, words, number, sitting, details_of(row), segment, split_named(split))
        )


def _segment(row: Row, *, is_cut: bool) -> Segment | None:
    """Return the piece that a row means. Where other rows of its file have an offset, none means 0."""

    def seconds(key: str) -> float | None:
        if row.get(key):
            return to_seconds(row[key])
        return to_seconds(row[f"{key}_ms"], 0.001) if row.get(f"{key}_ms") else None

    start, end, offset = seconds("start"), seconds("end"), seconds("offset")
    if start is not None:
        end = offset if end is None else end  # Beside an onset, the offset is where the sound ends.
    elif offset is not None or is_cut:
        start, end = offset or 0.0, inf if end is None and seconds("duration") is None else end
    elif end is not None:
        raise CorpusError("the row has an end but no start")
    else:
        return None
    if end is None:
        if (duration := seconds("duration")) is None:
            raise CorpusError("the row has a start but no end")
        end = start + duration
    if channel := row.get("channel"):  # Only Kaldi's segments have one.
        if not re.fullmatch("[0-9]{1,2}", channel):
            raise CorpusError(f"the channel {channel[:20]!r} is not a number such as 0 or 1")
        return to_segment(start, end)._replace(channel=int(channel))
    return None if (start, end) == (0, inf) else to_segment(start, end)
