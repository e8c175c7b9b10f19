"""The train, dev and test splits that a corpus comes with."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recognizer.corpora.readers.files import Files
from recognizer.corpora.readers.listing import ListedTake, Listing
from recognizer.corpora.readers.text import numbered_lines, read_text
from recognizer.errors import CorpusError

_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_SPEECH_COMMANDS_LISTS = {"validation_list.txt": "dev", "testing_list.txt": "test"}
_COMMON_VOICE_TABLES = {"train.tsv": "train", "dev.tsv": "dev", "test.tsv": "test"}


def split_named(text: str) -> str:
    """Return the last split that a cell or a path such as `data/train_clean.csv` names, or nothing."""
    named = [_SPELLINGS[word] for word in re.findall(r"[^\W\d_]+", text.lower()) if word in _SPELLINGS]
    return named[-1] if named else ""


def find_splits(listing: Listing, tables: Mapping[str, Sequence[ListedTake]]) -> None:
    """Give the entries their splits, unless a column has. `tables` has the entries of each table by its name.

    Names of tables and folders count only if they tell two splits apart: `test/` alone is just a folder.
    """
    entries = listing.entries
    if any(entry.split for entry in entries):
        return
    listed, top = _in_lists(listing), posixpath.commonpath(listing.files.names)
    of_table = {
        entry.name: split
        for name, own in tables.items()
        if (split := split_named(name.removeprefix(top)))
        for entry in own
    }
    for splits in (
        [listed.get(entry.path, "") for entry in entries],
        [of_table.get(entry.name, "") for entry in entries],
        [_of_folder(entry, top) for entry in entries],
    ):
        if len(set(splits) - {""}) > 1:
            listing.entries = [replace(e, split=split) for e, split in zip(entries, splits, strict=True)]
            return


def _of_folder(entry: ListedTake, top: str) -> str:
    """A folder may be called `train` or `Val` after the word or the speaker."""
    own = {" ".join(entry.words).lower(), entry.speaker.lower()}
    folders = entry.path.removeprefix(top).lower().split("/")[:-1]
    return split_named("/".join(name for name in folders if name not in own))


def _in_lists(listing: Listing) -> dict[str, str]:
    """Return the split of each file that the lists of Speech Commands or Common Voice decide."""
    files, found = listing.files, dict[str, str]()
    for name in (name for name in files.names if name.endswith((".txt", ".tsv"))):
        folder, base = posixpath.split(name)
        if base in _SPEECH_COMMANDS_LISTS:
            found = {e.path: "train" for e in listing.entries if e.path.startswith(folder)} | found
            for line in _lines(files, name):
                found[posixpath.join(folder, line)] = _SPEECH_COMMANDS_LISTS[base]
        elif base in _COMMON_VOICE_TABLES and posixpath.join(folder, "validated.tsv") in files:
            for line in _lines(files, name):
                clip = "".join(line.split("\t")[1:2])
                found[posixpath.join(folder, "clips", clip)] = _COMMON_VOICE_TABLES[base]
    return found


def _lines(files: Files, name: str) -> list[str]:
    try:
        return [line.strip() for _, line in numbered_lines(read_text(files, name))]
    except CorpusError as error:
        raise CorpusError(f"{name} gives a split, but {error}. Mend it or remove it.") from None
