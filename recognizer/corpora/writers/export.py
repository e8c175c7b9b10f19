"""Turns a dataset into the files of an export."""

import json
from collections.abc import Iterator
from hashlib import sha256

from recognizer.corpora.readers.listing import CROISSANT, INDEX, WORD_LIST
from recognizer.corpora.writers.card import dataset_card
from recognizer.corpora.writers.croissant import croissant
from recognizer.corpora.writers.dataset import Dataset, ExportedClip
from recognizer.corpora.writers.formats import FORMATS, RECORDS, Format, index, records
from recognizer.corpora.writers.names import fsdd_name
from recognizer.corpora.writers.output import NamedFiles
from recognizer.data.vocabulary import write_word_list
from recognizer.errors import CorpusError


def export_files(dataset: Dataset, format: str, root: str = "") -> Iterator[tuple[str, bytes]]:
    """Yield each file's relative path and content, with only one recording in memory at a time.

    `format` is a key of `FORMATS`. `root` is the folder that the files will be in, where that is known.
    """
    if format not in FORMATS:
        raise CorpusError(f"There is no format {format!r}; choose from {', '.join(FORMATS)}.")
    if not dataset.clips:
        raise CorpusError("There are no recordings to export.")
    return _with_checksums(_files(dataset, FORMATS[format], root))


def _files(dataset: Dataset, layout: Format, root: str) -> Iterator[tuple[str, bytes]]:
    rows = []
    for clip in sorted(dataset.clips, key=lambda clip: (clip.speaker, clip.text, clip.take)):
        audio = clip.load()
        take = clip.fsdd_take if layout.take_in_name else clip.take
        name = fsdd_name(clip.text, clip.speaker, take) if layout.take_in_name else clip.id
        path = f"{layout.folder.format(speaker=clip.speaker, split=clip.split)}/{name}.{audio.extension}"
        rows.append(ExportedClip(clip, take, path, audio.duration, audio.rate))
        yield path, audio.data
    for name, text in layout.manifests(rows, dataset, root):
        yield name, text.encode()
    yield INDEX, index(rows).encode()
    listed = json.dumps(records(rows), ensure_ascii=False).encode()
    yield RECORDS, listed
    yield WORD_LIST, write_word_list(dataset.vocabulary).encode()
    yield "README.md", dataset_card(dataset, rows, layout).encode()
    yield CROISSANT, croissant(dataset, rows, sha256(listed).hexdigest()).encode()


def _with_checksums(files: NamedFiles) -> Iterator[tuple[str, bytes]]:
    lines = []
    for name, data in files:
        lines.append(f"{sha256(data).hexdigest()}  {name}\n")
        yield name, data
    yield "SHA256SUMS", "".join(lines).encode()
