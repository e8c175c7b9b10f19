"""Read exports back with the programs that people will use: lhotse, datasets and mlcroissant.

    pip install -e . lhotse "datasets<4" soundfile mlcroissant
    python scripts/check_exports.py CORPUS

CORPUS is anything that `load_corpus` reads. Each reader must find the same audio, words and speakers.
"""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from recognizer.audio.telephone import fingerprint, to_wav
from recognizer.data.corpus import Corpus, load_corpus
from recognizer.data.recording import Recording
from recognizer.data.writers import FORMATS, Clip, Dataset, Sound, export_files, write_folder
from recognizer.quantities import RATE

Heard = Iterator[tuple[str, str, np.ndarray]]
"""Speaker, text and samples."""


def with_lhotse(folder: Path) -> Heard:
    from lhotse import validate_recordings_and_supervisions
    from lhotse.kaldi import load_kaldi_data_dir

    recordings, supervisions, _ = load_kaldi_data_dir(folder, sampling_rate=RATE)
    validate_recordings_and_supervisions(recordings, supervisions)
    for supervision in supervisions:
        yield supervision.speaker, supervision.text, recordings[supervision.recording_id].load_audio()[0]


def with_datasets(folder: Path) -> Heard:
    from datasets import load_dataset

    for split in load_dataset(str(folder), cache_dir=str(folder.parent / "cache")).values():
        for row in split:
            yield row["speaker"], row["text"], row["audio"]["array"]


def with_mlcroissant(folder: Path) -> Heard:
    """It cannot decode WAV itself, so the files that its records name are read with soundfile."""
    import mlcroissant
    import soundfile

    for row in mlcroissant.Dataset(folder / "croissant.json").records("recordings"):
        name, speaker, text = (row[f"recordings/{key}"].decode() for key in ("file_name", "speaker", "text"))
        yield speaker, text, soundfile.read(folder / name)[0]


def as_dataset(corpus: Corpus) -> Dataset:
    def sound(recording: Recording) -> Sound:
        [samples] = corpus.audio([recording])
        return Sound(to_wav(samples), "wav", len(samples) / RATE)

    clips = [Clip(each.speaker, each.words, each.take, partial(sound, each)) for each in corpus]
    return Dataset("Check", clips, [], date.today(), "8 kHz WAV.", language="en", licence="CC BY 4.0")


def main(path: str) -> int:
    os.environ["HF_HUB_OFFLINE"] = "1"
    corpus = load_corpus(path)
    expected = Counter((each.speaker, " ".join(each.words), each.content) for each in corpus)
    checks = [
        ("kaldi", with_lhotse),
        ("audiofolder", with_datasets),
        *((name, with_mlcroissant) for name in FORMATS),
    ]
    failures = 0
    for name, reader in checks:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "export")
            write_folder(export_files(as_dataset(corpus), name, str(folder)), folder)
            found = Counter(
                (speaker, text, fingerprint(samples)) for speaker, text, samples in reader(folder)
            )
        print(f"{name} {reader.__name__}: {(found & expected).total()} of {len(corpus)} recordings the same")
        if found != expected:
            failures += 1
            print(f"  missing {list(expected - found)[:1]}, unexpected {list(found - expected)[:1]}")
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
