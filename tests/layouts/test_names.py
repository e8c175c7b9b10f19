import json
from pathlib import Path

import numpy as np
import pytest

import speechlab
from recognizer import load_corpus
from recognizer.audio.telephone import to_wav
from recognizer.corpora.readers.layouts import read_layout
from recognizer.data.vocabulary import PRESETS
from recognizer.errors import CorpusError
from tests.support.corpora import fsdd_names, make_folder, sound, understood


@pytest.mark.parametrize(
    ("corpus", "files", "speakers", "words"),
    [
        ("fsdd", 3000, 6, 10),
        ("arabic", 1500, 15, 10),
        ("speech-commands", 671, 60, 10),
        ("an4-digits", 204, 84, 11),
    ],
)
def test_public_corpora_need_no_pattern(shared, corpus, files, speakers, words):
    listing = read_layout(shared / "corpora" / corpus)
    found = len(listing.entries), len({entry.speaker for entry in listing.entries}), len(listing.vocabulary)
    assert found == (files, speakers, words)
    assert listing.refused == listing.notes == []


def test_the_packaged_sample_needs_no_pattern():
    listing = read_layout(Path(speechlab.__file__).parent / "sample")
    assert (listing.layout, listing.refused) == ("{word}_{speaker}_{take}", [])
    assert all(entry.speaker.startswith("synth-") for entry in listing.entries)


def test_audiomnist_comes_with_its_speakers_details(tmp_path):
    about = json.dumps({"01": {"accent": "german", "age": 30, "gender": "male", "origin": "Europe"}})
    listing = read_layout(
        make_folder(tmp_path, {"data/01/7_01_4.wav": None, "data/audioMNIST_meta.txt": about})
    )
    assert understood(listing) == {"data/01/7_01_4.wav": ("01", "7", 4)}
    assert listing.entries[0].details == {"accent": "german", "age": "30", "gender": "male"}
    assert listing.refused == []


def test_only_a_speakers_own_folder_must_agree_with_its_names(tmp_path):
    listing = read_layout(make_folder(tmp_path, ["a/0_a_0.wav", "a/1_a_0.wav", "a/1_b_1.wav"]))
    assert [refusal.path for refusal in listing.refused] == ["a/1_b_1.wav"]
    listing = read_layout(make_folder(tmp_path, ["a/0_a_1.wav", "a/1_a_1.wav", "later/1_b_0.wav"]))
    assert understood(listing)["later/1_b_0.wav"] == ("b", "1", 0)


def test_untidy_names_mean_what_tidy_ones_do(tmp_path):
    untidy = {
        "my files/02_ann_7.WAV": ("ann", "2", 7),
        "1_Bob_8.mp3": ("bob", "1", 8),
        "0_ann.wav": ("ann", "0", 3),
    }
    litter = [".DS_Store", "__MACOSX/._0_ann_0.wav", "._1_ann_0.wav", "Thumbs.db", "README.md"]
    listing = read_layout(make_folder(tmp_path, [*fsdd_names(), *untidy, *litter]))
    assert untidy.items() <= understood(listing).items()
    assert (len(listing.entries), listing.refused) == (21, [])


@pytest.mark.parametrize(
    "name", ["ann_1_0.wav", "sevn_ann_0.wav", "11_ann_0.wav", "1_ann_0 old.wav", "x.wav"]
)
def test_a_misnamed_file_is_reported_and_makes_no_new_word(tmp_path, name):
    listing = read_layout(make_folder(tmp_path, [*fsdd_names(), name]))
    assert [refusal.path for refusal in listing.refused] == [name]
    assert [word.label for word in listing.vocabulary] == ["0", "1", "2"]


def test_a_rare_word_goes_in_when_the_vocabulary_has_it(tmp_path):
    listing = read_layout(
        make_folder(tmp_path, [*fsdd_names(), "Seven_ann_0.wav"]), words=PRESETS["en"].words
    )
    assert understood(listing)["Seven_ann_0.wav"] == ("ann", "7", 0)


@pytest.mark.parametrize("name", ["ann_{}_0.wav", "ann/{}_0.wav", "clip{}.wav"])
def test_an_unclear_layout_asks_for_a_pattern(tmp_path, name):
    with pytest.raises(CorpusError, match="Give a pattern"):
        read_layout(make_folder(tmp_path, [name.format(digit) for digit in range(3)]))


def test_takes_without_a_number_are_counted_in_natural_order(tmp_path):
    listing = read_layout(
        make_folder(tmp_path / "ann", ["yes/clip10.wav", "yes/clip9.wav"]), "{speaker}/{word}/{}"
    )
    assert understood(listing) == {"yes/clip9.wav": ("ann", "yes", 0), "yes/clip10.wav": ("ann", "yes", 1)}


def test_a_corpus_keeps_good_files_once_and_names_the_bad_ones(tmp_path):
    odd = {"0_ann_7.wav": b"", "0_ann_8.wav": b"just text", "0_ann_9.wav": sound("0_ann_0.wav")}
    corpus = load_corpus(make_folder(tmp_path, dict.fromkeys(fsdd_names()) | odd))
    assert (len(corpus), corpus.duplicates) == (18, 1)
    assert [path for path, _ in corpus.refused] == ["0_ann_7.wav", "0_ann_8.wav"]
    ann = corpus.select(lambda recording: recording.speaker == "ann")
    assert [len(samples) for samples in ann.audio(ann.recordings)] == [3200] * 9


@pytest.mark.parametrize("copy", ["0_bob_9.wav", "2_ann_9.wav"])
def test_a_misnamed_copy_never_wins_over_its_twin(tmp_path, copy):
    files = dict.fromkeys(fsdd_names()) | {
        copy: sound("1_bob_0.wav"),
        "1_ann_0 (2).wav": sound("1_ann_0.wav"),
    }
    corpus = load_corpus(make_folder(tmp_path, files))
    reasons = dict(corpus.refused)
    assert reasons.keys() == {copy, "1_bob_0.wav"}
    assert "1_bob_0.wav" in reasons[copy] and copy in reasons["1_bob_0.wav"]
    assert (len(corpus), corpus.twins) == (17, {"1_ann_0 (2).wav": "1_ann_0.wav"})


def test_one_words_folder_can_be_imported_alone(tmp_path):
    listing = read_layout(make_folder(tmp_path / "seven", ["ab12cd34_nohash_0.wav", "ab12cd34_nohash_1.wav"]))
    assert set(understood(listing).values()) == {("ab12cd34", "seven", 0), ("ab12cd34", "seven", 1)}


def test_wideband_audio_comes_from_the_original_while_that_is_unchanged(tmp_path):
    high = (0.5 * np.sin(np.arange(8000) * 2 * np.pi * 6000 / 16_000) + np.linspace(0, 0.1, 8000)).astype(
        np.float32
    )
    corpus = load_corpus(make_folder(tmp_path, {"7_ann_0.wav": to_wav(high, 16_000)}))
    np.testing.assert_allclose(corpus.wideband(corpus.recordings)[0], high - high.mean(), atol=1e-4)
    make_folder(tmp_path, ["7_ann_0.wav"])
    with pytest.raises(CorpusError, match=r"7_ann_0\.wav has changed"):
        corpus.wideband(corpus.recordings)


@pytest.mark.parametrize(
    "copy",
    [
        "one copy/{}",
        "one copy 2/{}",
        "one - Copy (2)/{}",
        "one (1)/{}",
        "one - копия/{}",
        "one_backup/{}",
        "one/Copy of Copy of {}",
        "one/Kopie von {}",
        "one/{} (another copy)",
        "one/{}のコピー",
    ],
)
def test_a_copy_is_a_duplicate_and_its_original_stays(tmp_path, copy):
    names = [f"{speaker}_{take}" for speaker in ("ann", "bob") for take in range(2)]
    files = {f"{word}/{name}.wav": None for word in ("one", "two", "six") for name in names}
    twins = {f"{copy.format(name)}.wav": f"one/{name}.wav" for name in names}
    corpus = load_corpus(make_folder(tmp_path, files | {name: sound(twin) for name, twin in twins.items()}))
    assert ({r.path for r in corpus}, corpus.twins, corpus.refused) == (files.keys(), twins, [])
