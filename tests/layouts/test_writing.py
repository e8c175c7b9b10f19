import csv
import hashlib
from dataclasses import replace
from datetime import date

import pytest

from recognizer.data.readers import read_layout
from recognizer.data.vocabulary import Word
from recognizer.data.writers import FORMATS, Clip, Dataset, Sound, export_files, write_folder, zip_chunks
from recognizer.data.writers.splits import split_speakers
from recognizer.errors import CorpusError
from tests.support.corpora import sound

LABELS = ["7", "007x", "سبعة", "=1+1", "../up", "?", 'say_"a,b"', "#"]
SPEAKERS = ["s1", "s1 b", "s1-b", "s10", "@Zoë/.."]
CLIPS = [
    Clip(
        speaker, words, 4, lambda seed=(speaker, words): Sound(sound(seed), "wav", 0.4), "1", {"age": "20-29"}
    )
    for speaker in SPEAKERS
    for words in [*zip(LABELS), ("7", "?", "7")]
]
DATASET = Dataset(
    "Odd <words>", CLIPS, [Word(label, label) for label in LABELS], date(2026, 1, 1), "As made."
)


def table(path, delimiter=","):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.fixture(params=FORMATS)
def exported(request, tmp_path):
    write_folder(export_files(DATASET, request.param, str(tmp_path / "out")), tmp_path / "out")
    return tmp_path / "out"


def heard(listing):
    return {listing.files.read(entry.path): (entry.speaker, entry.words) for entry in listing.entries}


SAID = {clip.load().data: (clip.speaker, clip.words) for clip in CLIPS}


def test_an_export_reads_back_whole_after_it_is_moved(exported):
    listing = read_layout(exported.rename(exported.with_name("moved")))
    assert (listing.refused, listing.vocabulary) == ([], DATASET.vocabulary)
    assert heard(listing) == SAID
    assert {(entry.take, entry.sitting, entry.details["age"]) for entry in listing.entries} == {
        (4, "1", "20-29")
    }


@pytest.mark.parametrize("format", ["kaldi", "audiofolder", "nemo", "commonvoice"])
def test_a_zipped_format_reads_back_from_its_own_manifests(tmp_path, format):
    dataset = replace(DATASET, clips=[clip for clip in CLIPS if clip.speaker in ("s1", "s10")])
    files = ((name, data) for name, data in export_files(dataset, format) if name != "index.csv")
    (tmp_path / "out.zip").write_bytes(b"".join(zip_chunks(files)))
    assert heard(read_layout(tmp_path / "out.zip")) == {
        data: said for data, said in SAID.items() if said[0] in ("s1", "s10")
    }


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
    clip = replace(CLIPS[0], load=lambda: Sound(b"", "wav", 3201 / 8000))
    assert dict(export_files(replace(DATASET, clips=[clip]), "kaldi"))["reco2dur"] == b"s1-000001 0.400125\n"


def test_takes_that_share_a_number_get_a_file_each():
    names = [name for name, _ in export_files(replace(DATASET, clips=[CLIPS[0]] * 2), "fsdd")]
    assert names[:2] == ["recordings/7_s1_4.wav", "recordings/7_s1_5.wav"]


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
