"""Who says what in each file of a corpus, by whichever layout it has."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from recognizer.corpora.readers.archives import archive_title, is_archive, open_archive
from recognizer.corpora.readers.clues import Clues
from recognizer.corpora.readers.encodings import FILE_NAMES
from recognizer.corpora.readers.files import Files, Folder
from recognizer.corpora.readers.inference import apply_pattern, infer_pattern, infer_speakers
from recognizer.corpora.readers.label_files import label_kind, list_by_label_files, pair_label_files
from recognizer.corpora.readers.labels import settle
from recognizer.corpora.readers.listing import (
    CROISSANT,
    NO_TAKE,
    WORD_LIST,
    Listing,
    UnclearLayoutError,
    looks_like_audio,
)
from recognizer.corpora.readers.manifests import KALDI_FILES
from recognizer.corpora.readers.matching import Reading
from recognizer.corpora.readers.names import list_by_names
from recognizer.corpora.readers.pattern import Pattern
from recognizer.corpora.readers.stated_splits import find_splits
from recognizer.corpora.readers.tables import Tables, find_tables, reader_for
from recognizer.corpora.readers.text import read_text
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import Word, read_word_list
from recognizer.errors import CorpusError
from recognizer.quantities import Words

NAMES_SHOWN = 8

# What corpora come with, and nobody expects to be imported.
_COMPANION = re.compile(
    r"(^|/)(_background_noise_/.*|(readme|licen[cs]e|copying|citation|sha256sums)(\.\w+)?"
    r"|(testing_list|validation_list|audiomnist_meta|vocabulary)\.txt|croissant\.json)$",
    re.IGNORECASE,
)


def read_layout(
    path: str | PathLike[str],
    pattern: str | None = None,
    words: Sequence[Word] = (),
    encoding: str | None = None,
) -> Listing:
    """List a folder, a zip or tar file, a table, or one recording with its label file.

    `pattern` describes the end of each path, where the layout is not clear without one. A spelling of one
    of `words` gets its label. `encoding` is that of text and names that are not Unicode, and is otherwise
    detected. Raise `UnclearLayoutError` with the candidate patterns rather than guess, and `CorpusError`
    if a table or label file cannot be read or nothing can be imported. A table of consent alone gives a
    listing without entries.
    """
    source = Path(path).expanduser()
    if source.is_dir():
        return list_files(Folder(source, encoding=encoding), pattern, words)
    if not source.is_file():
        raise CorpusError(f"There is no file or folder at {str(path)!r}.")
    if is_archive(source.name):
        return list_files(open_archive(source, archive_title(source.name), encoding), pattern, words)
    if looks_like_audio(source.name) or label_kind(source.name):
        namesakes = [each.name for each in source.parent.iterdir() if each.stem == source.stem]
        audio = [source.name] if looks_like_audio(source.name) else list(filter(looks_like_audio, namesakes))
        labels = list(filter(label_kind, namesakes)) if source.name in audio else [source.name]
        if audio:
            return list_files(Folder(source.parent, audio + labels, encoding), pattern, words)
    if not reader_for(source.name) and source.suffix.lower() not in (".txt", ".json"):
        raise CorpusError(
            f"{source.name!r} is not a folder, a zip or tar file, a table, or a recording or its labels."
        )
    if pattern and "word" in Pattern(pattern).fields:
        raise CorpusError(
            "A table names its own words: give a pattern with {word} only for a folder or an archive."
        )
    return _Layout(Folder(source.parent, encoding=encoding), pattern, words, source.name).listing()


def list_files(files: Files, pattern: str | None = None, words: Sequence[Word] = ()) -> Listing:
    """List `files` as `read_layout` does."""
    return _Layout(files, pattern, words).listing()


class _Layout:
    """Words come from a pattern with `{word}`, or else tables, or else label files, or else the names."""

    def __init__(
        self, files: Files, pattern: str | None, words: Sequence[Word], table: str | None = None
    ) -> None:
        self.files, self.table = files, table
        self.pattern = Pattern(pattern) if pattern else None
        self.words = words or _own_words(files)
        # A corpus's own words tell where its names divide, also when it joins a study that has others.
        self.clues = Clues([*_own_words(files), *words] if words else self.words)
        self.tables = Tables(files, self.clues.own)
        names = [name for name in files.names if not _COMPANION.search(name) and not reader_for(name)]
        self.others = [name for name in names if not label_kind(name) and not self._is_kaldi(name)]
        """The files that may be audio, whatever their names."""
        self.audio = list(filter(looks_like_audio, self.others))
        labels = [] if table else list(filter(label_kind, names))
        self.pairs = pair_label_files(files, self.audio, labels)
        paired = {label for each in self.pairs.values() for label in each}
        self.unpaired = [name for name in labels if name not in paired]

    def listing(self) -> Listing:
        files, pattern = self.files, self.pattern
        by_pattern = pattern is not None and "word" in pattern.fields
        texts = [name for name in self.unpaired if label_kind(name) == ".txt"]
        tables = [self.table] if self.table else find_tables(files, texts)
        listing = self.tables.read(tables, needed=not by_pattern)
        labels_files = self.tables.has_words or self.tables.without_words
        if self.tables.facts.names_speakers and (not self.others or (self.table and not labels_files)):
            listing.layout = listing.layout or f"Table of consent: {', '.join(tables)}"
            self.tables.facts.apply(listing)
            return listing
        if not self.others:
            problem = f" {files.refused[0].path}: {files.refused[0].reason}." if files.refused else ""
            raise CorpusError(f"There are no audio files in {files.title or 'the upload'}.{problem}")
        from_names = by_pattern or not (self.tables.has_words or self.pairs)
        if from_names:
            listing = list_by_names(files, self.others, self._reading(self.others, {}))
        else:
            listing = listing if self.tables.has_words else self._by_label_files()
            self._refuse_unlisted(listing)
        self._add_speakers(listing, from_names=from_names)
        listing.notes += [
            f"{name} is passed over, since it names no recording." for name in self.tables.passed_over
        ]
        if not self.table:
            listing.refused += files.refused
        if not self.tables.has_words:
            for name in sorted(set(self.unpaired) - set(tables)):
                listing.refuse(name, "it is not audio, and no recording has its name")
        settle(
            listing,
            self.words,
            from_names=from_names,
            transcribed=self.tables.has_transcripts or (not self.tables.has_words and not from_names),
        )
        if not listing.entries and not self.tables.facts.names_speakers:
            raise _nothing_usable(listing)
        self.tables.facts.apply(listing)
        find_splits(listing, self.tables.listed)
        _show_encodings(listing, self.clues, names_matter=not self.tables.has_words)
        listing.about = _about(files)
        return listing

    def _is_kaldi(self, name: str) -> bool:
        folder, base = posixpath.split(name)
        return base in KALDI_FILES and posixpath.join(folder, "wav.scp") in self.files

    def _reading(self, names: Sequence[str], said: dict[str, list[Words]]) -> Reading:
        if self.pattern is None:
            if self.tables.without_words:
                raise CorpusError(
                    f"{self.tables.without_words} lists the files, but has no column of words (word, label "
                    "or text). Name one so, or give a pattern if the words are in the names."
                )
            return infer_pattern(names, self.clues, self.files.title)
        text = self.pattern.text
        if "word" not in self.pattern.fields and not (self.tables.has_words or self.pairs):
            raise CorpusError(
                f"The pattern {text!r} has no {{word}}, and no table or label file gives the words."
            )
        return apply_pattern(text, names, self.clues, self.files.title, said)

    def _by_label_files(self) -> Listing:
        named = None
        if 2 * len(self.pairs) <= len(self.audio) and self.pattern is None:
            with suppress(UnclearLayoutError):
                named = infer_pattern(self.others, self.clues, self.files.title)
        if named:
            raise UnclearLayoutError(
                f"Only {len(self.pairs):,} of {len(self.audio):,} recordings have a label file, such as "
                f"{min(self.pairs.values())[0]!r}, and the names look like labels too.",
                [named.offer()],
            )
        return list_by_label_files(self.files, self.pairs, self.clues.own)

    def _refuse_unlisted(self, listing: Listing) -> None:
        listed = {entry.path for entry in listing.entries} | {refusal.path for refusal in listing.refused}
        for name in () if self.table else self.audio:
            if name not in listed and (self.tables.has_words or name not in self.pairs):
                listing.refuse(name, "no table lists it" if self.tables.has_words else "it has no label file")

    def _add_speakers(self, listing: Listing, *, from_names: bool) -> None:
        """A table of labels alone must not turn FSDD's six speakers into one, so the paths are asked."""
        stated = self.tables.speakers
        unnamed = ("", UNKNOWN_SPEAKER) if from_names else ("",)
        listing.entries = [
            replace(entry, speaker=stated[entry.path])
            if entry.speaker in unnamed and entry.path in stated
            else entry
            for entry in listing.entries
        ]
        said = defaultdict(list)
        for entry in listing.entries:
            if not entry.speaker or (self.pattern and not from_names):
                said[entry.path].append(entry.words)
        if not said:
            return
        reading = self._reading(list(said), said) if self.pattern else infer_speakers(said, self.clues)
        if reading and reading.pattern.fields:
            listing.layout += f", with {reading.pattern.text}"
        for index, entry in enumerate(listing.entries):
            if entry.path in said:
                found = reading.fields.get(entry.path, {}) if reading else {}
                listing.entries[index] = replace(
                    entry,
                    speaker=entry.speaker or found.get("speaker", UNKNOWN_SPEAKER),
                    sitting=entry.sitting or found.get("sitting", ""),
                    take=int(found.get("take", NO_TAKE))
                    if entry.take == NO_TAKE and not entry.segment
                    else entry.take,
                )


def _show_encodings(listing: Listing, clues: Clues, *, names_matter: bool) -> None:
    """Note how names that are not Unicode were read, or stop if they may be garbage.

    A few file names say too little of their code page, unless they spell a known word in its script.
    """
    if not listing.encodings:
        return
    labels = dict.fromkeys(
        text for entry in listing.entries for text in (entry.speaker, *entry.words, entry.sitting)
    )
    foreign = [text for text in labels if not text.isascii()]
    shown = ", ".join(foreign[:NAMES_SHOWN])
    if (code_page := listing.encodings.get(FILE_NAMES)) and names_matter and not listing.files.encoding:
        paths = "\n".join(name for name in listing.files.names if not name.isascii())
        borne_out = any(clues.meaning(text) and min(text) > "\u036f" for text in foreign)
        if not borne_out and any(text in paths or text.replace("_", " ") in paths for text in foreign):
            raise CorpusError(
                f"The archive's file names are not Unicode, and it does not say which code page they are in. "
                f"As {code_page} they read: {shown}. If that is right, give the encoding {code_page}. "
                "Otherwise try another, such as cp850, cp866 or shift_jis, or pack the files as UTF-8."
            )
    by_encoding = defaultdict(list)
    for name, encoding in listing.encodings.items():
        by_encoding[encoding].append("the file names" if name == FILE_NAMES else name)
    for encoding, names in by_encoding.items():
        what = names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")
        result = f" That gives: {shown}. If those are wrong, give another encoding." if shown else ""
        listing.notes.append(f"The encoding of {what} is taken to be {encoding}.{result}")


def _at_top(files: Files, base: str) -> str | None:
    """An archive often has one folder around everything."""
    return next((name for name in files.names if name.split("/", 1)[-1] == base), None)


def _own_words(files: Files) -> list[Word]:
    try:
        return read_word_list(read_text(files, name)) if (name := _at_top(files, WORD_LIST)) else []
    except CorpusError as error:
        raise CorpusError(f"{WORD_LIST}: {error}") from None


def _about(files: Files) -> dict[str, str]:
    keys = {"licence": "license", "credit": "creditText", "language": "inLanguage"}
    try:
        stated = json.loads(read_text(files, name)) if (name := _at_top(files, CROISSANT)) else {}
        texts = {key: stated[term] for key, term in keys.items() if isinstance(stated.get(term), str)}
    except (ValueError, AttributeError, RecursionError):
        raise CorpusError(f"{CROISSANT} is not a JSON object.") from None
    return {key: "".join(filter(str.isprintable, " ".join(text.split()))) for key, text in texts.items()}


def _nothing_usable(listing: Listing) -> CorpusError:
    if not listing.refused:
        return CorpusError("The table lists no recordings.")
    path, reason = listing.refused[0]
    more = f" Others refused: {len(listing.refused) - 1:,}." if len(listing.refused) > 1 else ""
    return CorpusError(f"Nothing can be imported. {path}: {reason}.{more}")
