"""Read exports back with the programs that people will use: Lhotse, datasets and mlcroissant.

    python -m venv /tmp/readers && /tmp/readers/bin/pip install lhotse "datasets<4" librosa mlcroissant
    /tmp/readers/bin/python scripts/check_exports.py .venv/bin/python CORPUS

The first argument is a Python that has SpeechLab's requirements. CORPUS is imported into a temporary instance
and exported at 16 kHz. Each reader must find the audio, words and speakers that the export's index lists.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

RATE = 16000
MANAGE = Path(__file__).parent.parent / "manage.py"

Heard = Iterator[tuple[str, str, np.ndarray]]
"""Each recording's speaker, text and samples."""


def with_lhotse_kaldi(folder: Path) -> Heard:
    from lhotse.kaldi import load_kaldi_data_dir

    recordings, supervisions, _ = load_kaldi_data_dir(folder, sampling_rate=RATE)
    yield from _supervised(recordings, supervisions)


def with_lhotse_recipe(folder: Path) -> Heard:
    from lhotse.recipes import prepare_commonvoice

    splits = prepare_commonvoice(folder.parent, folder.parent / "manifests", folder.name)[folder.name]
    for split in splits.values():
        yield from _supervised(split["recordings"], split["supervisions"])


def _supervised(recordings: Any, supervisions: Any) -> Heard:
    from lhotse import validate_recordings_and_supervisions

    validate_recordings_and_supervisions(recordings, supervisions)
    by_id = {recording.id: recording for recording in recordings}
    for supervision in supervisions:
        yield supervision.speaker, supervision.text, by_id[supervision.recording_id].load_audio()[0]


def with_datasets(folder: Path) -> Heard:
    from datasets import load_dataset

    for split in load_dataset(str(folder), cache_dir=str(folder.parent / "cache")).values():
        for row in split:
            yield row["speaker"], row["text"], row["audio"]["array"]


def with_mlcroissant(folder: Path) -> Heard:
    """It cannot decode WAV itself, so the files that its records name are read with soundfile."""
    import mlcroissant

    for row in mlcroissant.Dataset(folder / "croissant.json").records("recordings"):
        name, speaker, text = (row[f"recordings/{key}"].decode() for key in ("file_name", "speaker", "text"))
        yield speaker, text, soundfile.read(folder / name)[0]


def with_index(folder: Path) -> Heard:
    for row in json.loads((folder / "index.json").read_text(encoding="utf-8")):
        yield row["speaker"], row["text"], soundfile.read(folder / row["file_name"])[0]


def tally(heard: Heard) -> Counter:
    return Counter(
        (speaker, text, sha256(samples.astype(np.float32).tobytes()).hexdigest())
        for speaker, text, samples in heard
    )


CHECKS = [
    ("kaldi", "wav", with_lhotse_kaldi),
    ("commonvoice", "wav", with_lhotse_recipe),
    ("commonvoice", "flac", with_lhotse_recipe),
    ("audiofolder", "flac", with_datasets),
    ("fsdd", "wav", with_mlcroissant),
    ("nemo", "wav", with_mlcroissant),
]


def main(python: str, corpus: str) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HF_HUB_OFFLINE="1", SPEECHLAB_DATA=f"{scratch}/data")

        def manage(*arguments: Any) -> None:
            subprocess.run([python, MANAGE, *arguments, "--study", "check"], check=True)

        manage("import_corpus", corpus)
        for name, codec, reader in CHECKS:
            folder = Path(scratch, f"{name}-{codec}", "en")
            manage("export_corpus", folder, "--format", name, "--rate", str(RATE), "--codec", codec)
            expected, found = tally(with_index(folder)), tally(reader(folder))
            same = (found & expected).total()
            print(f"{name} {codec} {reader.__name__}: {same} of {expected.total()} recordings the same")
            if found != expected:
                failures += 1
                print(f"  missing {list(expected - found)[:1]}, unexpected {list(found - expected)[:1]}")
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
