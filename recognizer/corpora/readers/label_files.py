"""Layouts in which each recording has a file of labels: a transcript, or words with their times."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from math import isnan

from recognizer.corpora.readers import htk
from recognizer.corpora.readers.encodings import detect_encoding
from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.labels import keep_consistent
from recognizer.corpora.readers.listing import ListedTake, Listing, looks_like_audio, spoken
from recognizer.corpora.readers.pattern import without_extension
from recognizer.corpora.readers.tables import MAX_ROWS
from recognizer.corpora.readers.text import as_unicode, numbered_lines, read_text, share_encoding
from recognizer.corpora.readers.tiers import TimedLabel, read_elan, read_textgrid
from recognizer.corpora.readers.times import Gaps, to_seconds, to_segment
from recognizer.data.vocabulary import Vocabulary
from recognizer.errors import CorpusError

MAX_LABEL_FILE_BYTES = 16 << 20

KINDS = {
    ".textgrid": "Praat TextGrids",
    ".eaf": "ELAN files",
    ".mlf": "HTK master label files",
    ".lab": ".lab files",
    ".txt": ".txt files",
}
"""In the order in which they are preferred, where a recording has several."""
_SORTING_FOLDER = re.compile(
    r"(wav|audio|clip|flac|sound|recording|txt|text|lab|label|textgrid|eaf|annotation|transcript(ion)?)s?\d*"
)
_OF_PHONES = re.compile(r"phone|mono|tri|align", re.IGNORECASE)
_NUMBER = r"-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?"
_TIMED_LINE = re.compile(rf"({_NUMBER})\s+({_NUMBER})(?:\s+(.*))?")
_STARTS_WITH_TIME = re.compile(r"\W?[\d:]+[.,]\d+\W*[\s,;]\W*[\w:]")


def label_kind(name: str) -> str | None:
    """Return the suffix under which a label file is in `KINDS`, or None for any other file."""
    suffix = name[name.rfind(".") :].lower()
    return suffix if suffix in KINDS else None


def pair_label_files(files: Files, audio: Sequence[str], labels: Sequence[str]) -> dict[str, list[str]]:
    """Return the label files of each recording that has any, best first.

    They share its name, beside it or in a parallel folder such as `txt/`. A lone recording also takes
    the time labels beside it whatever their name, since Audacity names them after the track.
    """
    by_name, by_folder, pairs = defaultdict(list), defaultdict(list), defaultdict(list)
    for name in audio if labels else ():
        for key in {without_extension(name).casefold(), _without_sorting_folders(without_extension(name))}:
            by_name[key].append(name)
        by_folder[posixpath.dirname(name)].append(name)
    masters = [name for name in labels if label_kind(name) == ".mlf"]
    of_words = [name for name in masters if not _OF_PHONES.search(posixpath.basename(name))] or masters
    for label in sorted(labels, key=lambda name: list(KINDS).index(label_kind(name) or "")):
        if label_kind(label) == ".mlf":
            for name in _master(files, label, audio) if label in of_words else ():
                pairs[name].append(label)
            continue
        bare = label[: label.rfind(".")]
        bare = without_extension(bare) if looks_like_audio(bare) else bare
        beside = [
            name
            for name in by_name.get(bare.casefold(), [])
            if without_extension(name).casefold() == bare.casefold()
        ]
        parallel = by_name.get(_without_sorting_folders(bare), [])
        for name in beside or (parallel if len(parallel) == 1 else []):
            pairs[name].append(label)
    paired = {label for each in pairs.values() for label in each}
    spare = defaultdict(list)
    for label in labels:
        if (
            label not in paired
            and label_kind(label) != ".mlf"
            and len(by_folder.get(posixpath.dirname(label), ())) == 1
            and _has_times(files, label)
        ):
            spare[by_folder[posixpath.dirname(label)][0]].append(label)
    return {
        name: found for name, found in spare.items() if len(found) == 1 and _is_track_name(found[0])
    } | pairs


def _without_sorting_folders(bare: str) -> str:
    *folders, name = bare.casefold().split("/")
    return "/".join([*(folder for folder in folders if not _SORTING_FOLDER.fullmatch(folder)), name])


def _master(files: Files, label: str, audio: Sequence[str]) -> dict[str, list[str]]:
    with _naming(label):
        text = read_text(files, label, MAX_LABEL_FILE_BYTES)
        return htk.master_labels(text, audio, lambda path: _without_sorting_folders(path).split("/"))


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except CorpusError as error:
        raise CorpusError(f"{label} cannot be read: {error}. Mend it or remove it.") from None


def _is_track_name(label: str) -> bool:
    """`02.txt` beside `01.wav` belongs to a recording that is missing, but `Labels 1.txt` does not."""
    return bool(re.match(r"label|annotation|words", posixpath.basename(label), re.IGNORECASE))


def _has_times(files: Files, label: str) -> bool:
    try:
        return isinstance(_read(files, label), list)
    except CorpusError:
        return False


def list_by_label_files(files: Files, pairs: dict[str, list[str]], vocabulary: Vocabulary) -> Listing:
    """List the takes that the label files give. An entry's speaker is empty unless its tier names one."""
    texts = {label for labels in pairs.values() for label in labels if label_kind(label) != ".eaf"}
    masters = {label: _master(files, label, list(pairs)) for label in texts if label_kind(label) == ".mlf"}
    share_encoding(files, sorted(texts), MAX_LABEL_FILE_BYTES)
    listing, gaps, kinds = Listing(files, ""), Gaps(vocabulary), set()
    for path, labels in sorted(pairs.items()):
        label, found = _best_labels(
            files, labels, {name: own[path] for name, own in masters.items() if path in own}
        )
        kinds.add(KINDS[label_kind(label) or ""])
        listed = len(listing.entries) + len(listing.refused)
        if isinstance(found, str):
            if words := tuple(word for word in found.split() if not gaps.skip(word)):
                listing.entries.append(ListedTake(path, "", words))
        else:
            _add_pieces(listing, path, label, [each for each in found if not gaps.skip(each.text)])
        if len(listing.entries) + len(listing.refused) == listed:
            listing.refuse(path, f"{label} gives no word")
        if listed > MAX_ROWS:
            raise CorpusError(f"The label files have more than {MAX_ROWS:,} labels in all.")
    listing.layout = f"Labels in {', '.join(sorted(kinds))}"
    keep_consistent(listing)
    gaps.report(listing)
    return listing


def _best_labels(
    files: Files, labels: list[str], in_masters: dict[str, list[str]]
) -> tuple[str, str | list[TimedLabel]]:
    """Return the first file with times and its labels, or else the first transcript."""
    if len(set(map(tuple, in_masters.values()))) > 1:
        raise CorpusError(f"{' and '.join(in_masters)} give one recording different labels. Remove one.")
    transcripts = []
    for label in labels:
        with _naming(label):
            if label in in_masters:
                found = htk.read_labels(in_masters[label], partial(_decode, files, label))
            else:
                found = _read(files, label)
        if isinstance(found, list):
            return label, found
        transcripts.append((label, found))
    return transcripts[0]


def _add_pieces(listing: Listing, path: str, label: str, pieces: list[TimedLabel]) -> None:
    for start, end, text, speaker in pieces:
        try:
            if isnan(start + end):
                raise CorpusError("it has no times of its own")
            listing.entries.append(ListedTake(path, speaker, spoken(text), segment=to_segment(start, end)))
        except CorpusError as error:
            listing.refuse(path, f"{error} ({label}, the label {text.strip()[:30]!r})")


def _read(files: Files, label: str) -> str | list[TimedLabel]:
    if label_kind(label) == ".eaf":
        return read_elan(files.read(label, MAX_LABEL_FILE_BYTES))
    text = read_text(files, label, MAX_LABEL_FILE_BYTES)
    if "\0" in text and label_kind(label) != ".textgrid":
        raise CorpusError("it is not text")
    return read_textgrid(text) if label_kind(label) == ".textgrid" else _plain_labels(files, label, text)


def _decode(files: Files, label: str, escaped: bytes) -> str:
    """Return the text of bytes that HTK wrote as escapes, in one encoding for all the label files."""
    if (text := as_unicode(escaped)) is None:
        known = files.encoding or next(iter(files.encodings.values()), None)
        return escaped.decode(
            files.encodings.setdefault(label, known or detect_encoding([escaped])), "replace"
        )
    return text


def _plain_labels(files: Files, name: str, text: str) -> str | list[TimedLabel]:
    """Read a transcript, or lines of start, end and label as Audacity and HTK write them."""
    is_lab, decode = label_kind(name) == ".lab", partial(_decode, files, name)
    # Audacity puts a label's frequencies on a line of their own, after a backslash.
    lines = [(number, line) for number, line in numbered_lines(text) if not re.match(r"\\(\s|$)", line)]
    lines = list(takewhile(lambda each: each[1] != "///", lines))
    found = [_TIMED_LINE.fullmatch(line) for _, line in lines]
    if not any(map(_is_timed, found)):
        if odd := next((number for number, line in lines if _STARTS_WITH_TIME.match(line[:100])), None):
            raise CorpusError(f"line {odd} starts with a time, but is not a start, an end and a label")
        words = (word for _, line in lines for word in line.split())
        return " ".join(htk.unescaped(word, decode) if is_lab else word for word in words)
    if odd := next((number for (number, _), each in zip(lines, found, strict=True) if not each), None):
        raise CorpusError(f"line {odd} is not a start, an end and a label")
    rows = [each.groups("") for each in found if each]
    whole = all(start.isdecimal() and end.isdecimal() and len(end) < 20 for start, end, _ in rows)
    last = max(int(end) for _, end, _ in rows) if whole else 0
    if last >= 1000 and (is_lab or not any("\t" in line for _, line in lines)):
        if not is_lab or last * htk.UNIT < 0.1:
            raise CorpusError("its times are not in seconds")
        return htk.read_labels((" ".join(row) for row in rows if row[2]), decode)
    return [TimedLabel(to_seconds(start), to_seconds(end), label) for start, end, label in rows]


def _is_timed(found: re.Match[str] | None) -> bool:
    """`1 2 3` is a string of digits. Times have fractions, tabs between them, or a large end."""
    if not found:
        return False
    start, end, label = found.groups("")
    counted = len(end) > 3 and bool(label) and (start == "0" or not label[0].isdecimal())
    return not (start + end).isdecimal() or "\t" in found[0] or counted
