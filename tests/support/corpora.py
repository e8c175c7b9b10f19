"""Small corpora for tests of import and export."""

import io
import json
import tarfile
import zipfile
import zlib

import numpy as np

from recognizer.audio.telephone import to_wav
from recognizer.corpora.readers.files import Files


def sound(seed):
    """A WAV file of a noise burst between silences, different for each seed."""
    noise = np.random.default_rng(zlib.crc32(str(seed).encode())).normal(size=3200)
    return to_wav((noise * np.repeat([0.001, 0.1, 0.1, 0.001], 800)).astype(np.float32))


def contents(files):
    """`files` is names, which get a sound each, or maps names to bytes, text, or None for a sound."""
    named = files if isinstance(files, dict) else dict.fromkeys(files)
    return {
        name: sound(name) if data is None else data.encode() if isinstance(data, str) else data
        for name, data in named.items()
    }


def make_folder(folder, files):
    for name, data in contents(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def make_zip(files, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, data in contents(files).items():
            archive.writestr(name, data)
    return packed.getvalue()


def make_tar(files, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, data in contents(files).items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


class MemoryFiles(Files):
    """A corpus that is never written, for tests of listing alone. A file given as None is empty."""

    def __init__(self, files, title="corpus", encoding=None):
        named = files if isinstance(files, dict) else dict.fromkeys(files)
        self._contents = contents({name: data or b"" for name, data in named.items()})
        super().__init__(title, named, encoding)

    def _size(self, name):
        return len(self._contents[name])

    def _open(self, name):
        return io.BytesIO(self._contents[name])


def fsdd_names(words="012", speakers=("ann", "bob"), takes=3):
    return [f"{word}_{speaker}_{take}.wav" for word in words for speaker in speakers for take in range(takes)]


def understood(listing):
    return {entry.name: (entry.speaker, " ".join(entry.words), entry.take) for entry in listing.entries}


def shared_corpora(shared):
    """Map each small corpus of the shared folder to the speaker, transcript and seconds of its recordings."""
    return {
        folder / name: sorted((speaker or "unknown", words, seconds) for speaker, words, seconds in rows)
        for folder in (shared / "layouts", shared / "cases/import")
        for name, rows in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
    }


ASKED_ABOUT = {"long-files-named-by-speaker"}
"""The shared corpora that stop, and that the first pattern on offer reads."""
