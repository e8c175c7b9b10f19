"""Each reader gives a listing or a refusal that names the cause, whatever has happened to its input."""

import io
import random
import zipfile
from collections import Counter

import pytest

from recognizer.corpora.readers.archives import open_archive
from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.reading import process_files
from recognizer.errors import CorpusError
from tests.layouts.label_samples import LABELS
from tests.support.corpora import MemoryFiles, contents, make_tar, make_zip, sound

SAMPLES = LABELS | {
    "transcript": {"ann/long.lab": "seven 007 two"},
    "LJSpeech": {"metadata.csv": "ann/long|7|seven\nann/gone|two|two\n"},
    "consent": {
        "t.csv": "file,speaker,word,take,consent\nann/long.wav,ann,7,1,yes\n/x/ann/b.wav,bob,8,2,no\n"
    },
    "word list": {"vocabulary.txt": "label,prompt\n7,seven\nroom one,Room 1\n", "ann/long.lab": "seven"},
    "AudioMNIST": {"ann/7_ann_0.wav": "", "audioMNIST_meta.txt": '{"ann": {"age": 30}}'},
    "Croissant": {"ann/long.lab": "7", "croissant.json": '{"license": "CC0"}'},
}
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;|.-:<>{}[]/\\9\xff"),
    b"1e999",
    b"nan",
    b"9" * 5000,
    b"\\ud800",
    b"\xff\xfe",
    "²٣".encode(),
]


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = min(len(data), start + rng.choice([0, 1, 1, 5, 40, len(data)]))
        data = (
            data[:start]
            + rng.choice([b"", rng.choice(SPLINTERS), rng.choice(SPLINTERS), data[start:end] * 2])
            + data[end:]
        )
    return data


def damaged_part(data, rng):
    """Most damage to a zip's own bytes only fails its checksum, so a workbook is damaged inside."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    name = rng.choice([*parts, *["xl/worksheets/sheet3.xml"] * 10])
    return make_zip(parts | {name: damaged(parts[name], rng)})


def outcome(open_files):
    try:
        listing = list_files(open_files())
        for entry in listing.entries:
            "".join((entry.name, entry.speaker, *entry.words)).encode()
        list(process_files(listing, type, listing.refused.append))
        "".join(map("".join, listing.refused)).encode()
    except CorpusError as error:
        assert len(str(error).encode()) > 20
        return "refused"
    return "read"


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_table_or_label_file(kind, rounds=60):
    rng, whole = random.Random(kind), contents(SAMPLES[kind])
    outcomes = Counter()
    for _ in range(rounds):
        name = rng.choice(list(whole))
        data = (damaged_part if name.endswith(".xlsx") else damaged)(whole[name], rng)
        files = whole | {"ann/long.wav": sound(0), name: data}
        outcomes[outcome(lambda files=files: MemoryFiles(files))] += 1
    assert outcomes["refused"], outcomes


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz", "zip"])
def test_a_damaged_archive(compression, rounds=100):
    files = {"é/7_ann_0.wav": b"RIFF", "é/7_ann_0.txt": "0.1\t0.2\tseven"}
    whole = make_zip(files) if compression == "zip" else make_tar(files, compression)[:6000]
    rng = random.Random(compression)
    assert "refused" in {
        outcome(lambda: open_archive(io.BytesIO(damaged(whole, rng)))) for _ in range(rounds)
    }


def test_arbitrary_file_names(rounds=400):
    parts = [
        *"__-. /()+{}",
        "7",
        "0",
        "01",
        "seven",
        "no",
        "NO",
        "nohash",
        "ann",
        "take",
        "speaker",
        "s1",
        "٣",
        "²",
        "ß",
        "İ",
        "20260101",
        "9" * 12,
    ]
    rng, outcomes = random.Random(0), Counter()
    for _ in range(rounds):
        slots = [rng.sample(parts, rng.choice([1, 1, 2, 4])) for _ in range(rng.randint(1, 7))]
        names = {"".join(map(rng.choice, slots)) + ".wav" for _ in range(rng.choice([1, 3, 30]))}
        outcomes[outcome(lambda names=names: MemoryFiles(names))] += 1
    assert outcomes["read"] and outcomes["refused"]
