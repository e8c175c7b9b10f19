"""A dataset as the files of an export format, one at a time, into a folder or a zip."""

import json
import shutil
import time
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from recognizer.data.readers.listing import CROISSANT, INDEX, WORD_LIST
from recognizer.data.vocabulary import write_word_list
from recognizer.data.writers.card import croissant, dataset_card
from recognizer.data.writers.dataset import Clip, Dataset, Sound, Written
from recognizer.data.writers.formats import FORMATS, RECORDS, Format, index, records
from recognizer.data.writers.splits import split_speakers
from recognizer.errors import CorpusError

__all__ = ["FORMATS", "Clip", "Dataset", "Sound", "export_files", "write_folder", "write_zip", "zip_chunks"]

MAX_NAME_BYTES = 100
"""Of a word or a speaker in a file name. File systems allow 255 for the whole name."""

NamedFiles: TypeAlias = Iterable[tuple[str, bytes]]


def export_files(dataset: Dataset, format: str, root: str = "") -> Iterator[tuple[str, bytes]]:
    """Each file's relative path and content. `root` is the folder they will be in, where that is known."""
    if format not in FORMATS:
        raise CorpusError(f"There is no format {format!r}; choose from {', '.join(FORMATS)}.")
    if not dataset.clips:
        raise CorpusError("There are no recordings to export.")
    return _with_checksums(_files(dataset, FORMATS[format], root))


def write_folder(files: NamedFiles, folder: Path) -> None:
    """Fill a new or empty folder. If that fails, nothing is left in it that could pass for an export."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CorpusError(f"{str(folder)!r} is in the way: export to a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name, data in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except BaseException:
        for child in folder.iterdir():
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        raise


def write_zip(files: NamedFiles, path: Path) -> None:
    if path.exists():
        raise CorpusError(f"{str(path)!r} is in the way: export to a new name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        try:
            file.writelines(zip_chunks(files))
        except BaseException:
            path.unlink()
            raise


def zip_chunks(files: NamedFiles) -> Iterator[bytes]:
    """A zip, in pieces of about one file."""
    pending = _Pending()
    with zipfile.ZipFile(pending, "w") as archive:  # type: ignore[call-overload]
        for name, data in files:
            member = zipfile.ZipInfo(name, time.localtime()[:6])
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data)
            yield pending.take()
    yield pending.take()


class _Pending(bytearray):
    """A file that cannot seek, which makes `ZipFile` write strictly forwards."""

    def write(self, data: bytes) -> int:
        self.extend(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        data = bytes(self)
        self.clear()
        return data

    def __bool__(self) -> bool:  # `ZipFile` takes a false file for a closed one.
        return True


def _files(dataset: Dataset, layout: Format, root: str) -> Iterator[tuple[str, bytes]]:
    clips = sorted(dataset.clips, key=lambda clip: (clip.speaker, clip.words, clip.take))
    # With nothing in a speaker's name that sorts before "-", Kaldi's ids sort as its speakers do.
    speakers = _safe_names(
        (clip.speaker for clip in clips), joint="." if "{id}" in layout.audio_path else "-"
    )
    words = _safe_names((" ".join(clip.words) for clip in clips), joint="-")
    splits = split_speakers(speakers)
    numbers: Counter[str] = Counter()
    next_take: Counter[tuple] = Counter()
    rows = []
    for clip in clips:
        speaker, split, sound = speakers[clip.speaker], splits[clip.speaker], clip.load()
        numbers[speaker] += 1
        name = f"{speaker}-{numbers[speaker]:06d}"
        # Two sittings, or two merged speakers, may have used the same take number.
        take = max(clip.take, next_take[speaker, clip.words])
        next_take[speaker, clip.words] = take + 1
        word = words[" ".join(clip.words)]
        path = layout.audio_path.format(id=name, word=word, speaker=speaker, take=take, split=split)
        rows.append(Written(clip, name, speaker, split, f"{path}.{sound.extension}", sound.duration))
        yield rows[-1].path, sound.data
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


def _safe_names(texts: Iterable[str], joint: str) -> dict[str, str]:
    """A name for each text, of letters and digits, that stays distinct even where case is ignored."""
    names: dict[str, str] = {}
    used = set()
    for text in dict.fromkeys(texts):
        letters = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in text)
        name = joint.join(letters.encode()[:MAX_NAME_BYTES].decode(errors="ignore").split())
        if not name or name.casefold() in used:
            name += sha256(text.encode()).hexdigest()[:8]
        used.add(name.casefold())
        names[text] = name
    return names
