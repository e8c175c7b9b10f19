import csv
import hashlib
import json
import random
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from recognizer.audio.decode import Decoded, decode
from recognizer.corpora.readers.layouts import read_layout
from recognizer.corpora.writers.dataset import AudioFile, ChosenRecording, Dataset
from recognizer.corpora.writers.export import export_files
from recognizer.corpora.writers.formats import FORMATS
from recognizer.corpora.writers.names import distinct_takes, fsdd_name
from recognizer.corpora.writers.output import write_folder, zip_chunks
from recognizer.corpora.writers.sound import converted, lossless_copy, mono_file
from recognizer.data.splits import SPLITS, split_speakers
from recognizer.data.vocabulary import Word
from recognizer.errors import CorpusError
from tests.support.corpora import sound

LABELS = ["7", "007x", "سبعة", "=1+1", "../up", "?", 'say_"a,b"', "#"]
SPEAKERS = ["s1", "s1b", "s10"]
ROWS = [(speaker, text) for speaker in SPEAKERS for text in [*LABELS, "7 ? 7"]]
TAKES = distinct_takes([(key, *row, 4) for key, row in enumerate(ROWS)])
CLIPS = [
    ChosenRecording(
        f"{speaker}-k{key}",
        speaker,
        text,
        4,
        TAKES[key],
        lambda key=key: AudioFile(sound(key), "wav", 0.4, 8000),
        "1",
        {"age": "27", "gender": "F"},
        reviewed=text == "7",
        split=SPLITS[SPEAKERS.index(speaker)],
    )
    for key, (speaker, text) in enumerate(ROWS)
]
WORDS = [Word(label, label) for label in LABELS]
DATASET = Dataset("Odd <words>", CLIPS, WORDS, date(2026, 1, 1), "As made.", "https://example.org/d", "A lab")


def table(path, delimiter=","):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture(params=FORMATS)
def exported(request, tmp_path):
    write_folder(export_files(DATASET, request.param, str(tmp_path / "out")), tmp_path / "out")
    return tmp_path / "out"


def heard(listing):
    return {
        listing.files.read(entry.path): (entry.speaker, entry.words, entry.split) for entry in listing.entries
    }


SAID = {clip.load().data: (clip.speaker, tuple(clip.text.split()), clip.split) for clip in CLIPS}


def test_an_export_reads_back_whole_after_it_is_moved(exported):
    listing = read_layout(exported.rename(exported.with_name("moved")))
    assert (listing.refused, listing.vocabulary) == ([], DATASET.vocabulary)
    assert heard(listing) == SAID
    assert {(entry.sitting, entry.details["age"]) for entry in listing.entries} == {("1", "27")}
    assert {entry.take for entry in listing.entries if entry.words == ("7",)} == {4}


@pytest.mark.parametrize("format", ["kaldi", "audiofolder", "nemo", "commonvoice"])
def test_a_zipped_format_reads_back_from_its_own_manifests(tmp_path, format):
    dataset = replace(DATASET, clips=[replace(clip, reviewed=True) for clip in CLIPS])
    files = ((name, data) for name, data in export_files(dataset, format) if name != "index.csv")
    (tmp_path / "out.zip").write_bytes(b"".join(zip_chunks(files)))
    assert heard(read_layout(tmp_path / "out.zip")) == SAID


def test_checksums_cover_every_file(exported):
    files = [path for path in exported.parent.rglob("*") if path.is_file() and path.name != "SHA256SUMS"]
    lines = {
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(exported)}" for path in files
    }
    assert set((exported / "SHA256SUMS").read_text().splitlines()) == lines


def test_no_cell_is_a_formula(exported):
    rows = [row for path in exported.rglob("*.[ct]sv") for row in table(path, ",\t"[path.suffix == ".tsv"])]
    cells = {cell for row in rows for cell in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_kaldi_files_sort_alike_by_utterance_and_by_speaker():
    lines = dict(export_files(DATASET, "kaldi"))["utt2spk"].splitlines()
    pairs = [line.split() for line in lines]
    assert lines == sorted(lines)
    assert pairs == sorted(pairs, key=lambda pair: pair[::-1])
    assert len({speaker for _, speaker in pairs}) == len(SPEAKERS)


def test_kaldi_durations_are_exact_to_the_sample():
    clip = replace(CLIPS[0], load=lambda: AudioFile(b"", "wav", 3201 / 8000, 8000))
    assert dict(export_files(replace(DATASET, clips=[clip]), "kaldi"))["reco2dur"] == b"s1-k0 0.400125\n"


@pytest.mark.parametrize("seed", range(5))
def test_fsdd_names_are_distinct_and_the_first_to_have_a_number_keeps_it(seed):
    draw = random.Random(seed).choice
    rows = [(key, draw("ab"), draw(["x y", "X_Y", "?", "#", "z"]), draw(range(9))) for key in range(60)]
    takes, claimed = distinct_takes(rows), set()
    assert len({fsdd_name(text, who, takes[key]).lower() for key, who, text, _ in rows}) == len(rows)
    for key, who, text, take in rows:
        name = fsdd_name(text, who, take).lower()
        assert (takes[key] == take) == (name not in claimed)
        claimed.add(name)


def test_common_voice_has_its_columns_and_values_and_validates_only_what_was_reviewed():
    files = dict(export_files(DATASET, "commonvoice"))
    validated, other = (
        list(csv.DictReader(files[name].decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
        for name in ("validated.tsv", "other.tsv")
    )
    assert " ".join(other[0]) == (
        "client_id path sentence_id sentence sentence_domain up_votes down_votes age gender accents variant "
        "locale segment"
    )
    assert ([row["sentence"] for row in validated], len(other)) == (["7"] * 3, len(CLIPS) - 3)
    assert {(row["age"], row["gender"]) for row in other} == {("twenties", "female_feminine")}


def test_croissant_says_who_made_the_dataset_and_where_it_is():
    stated = json.loads(dict(export_files(DATASET, "nemo"))["croissant.json"])
    assert (stated["url"], stated["creator"]["name"]) == ("https://example.org/d", "A lab")


@pytest.mark.parametrize("codec", ["wav", "flac"])
def test_a_crop_at_another_rate_keeps_its_times_and_its_high_frequencies(codec):
    def chirp(rate):
        times = np.arange(rate) / rate
        return (0.5 * np.sin(2 * np.pi * 3500 * times**2)).astype(np.float32)

    samples = converted(Decoded(np.stack([chirp(48000)] * 2), 48000, "wav", ""), 16000, (2000, 7000))
    heard = decode(mono_file(samples, 16000, codec).data)
    assert (heard.rate, heard.container) == (16000, codec)
    np.testing.assert_allclose(heard.samples, [chirp(16000)[4000:14000]], atol=1e-3)


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize(
    ("bits", "source", "kept"),
    [
        (16, "pcm", "pcm_s16le"),
        (24, "pcm", "pcm_s24le"),
        (16, "flac", "flac"),
        (24, "flac", "flac"),
        (30, "aac", "pcm_f32le"),
    ],
)
def test_a_lossless_copy_keeps_every_sample(channels, bits, source, kept):
    steps = np.random.default_rng(0).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (channels, 5001))
    samples = (steps / 2 ** (bits - 1)).astype(np.float32)
    copy = decode(lossless_copy(Decoded(samples, 44100, "", source)).data)
    assert (copy.codec, copy.rate) == (kept, 44100)
    np.testing.assert_array_equal(copy.samples, samples)


@pytest.mark.parametrize(
    ("speakers", "sizes"), [(1, [1, 0, 0]), (2, [1, 0, 1]), (6, [4, 1, 1]), (60, [48, 6, 6])]
)
def test_splits_hold_out_a_tenth_of_the_speakers(speakers, sizes):
    splits = list(split_speakers(map(str, range(speakers))).values())
    assert [splits.count(split) for split in ("train", "dev", "test")] == sizes


def test_a_folder_in_use_is_left_alone_and_a_failed_export_leaves_nothing(tmp_path):
    def failing():
        yield "a/b.wav", b"audio"
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_folder(failing(), tmp_path)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "mine").touch()
    with pytest.raises(CorpusError, match="empty folder"):
        write_folder(failing(), tmp_path)
    assert (tmp_path / "mine").exists()
