import io
import tracemalloc

import numpy as np
import pytest
from scipy.io import wavfile

from recognizer import load_corpus
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from recognizer.corpora.readers.archives import open_archive
from recognizer.corpora.readers.layouts import list_files, read_layout
from recognizer.corpora.readers.listing import UnclearLayoutError
from recognizer.corpora.readers.reading import process_files, read_entry
from recognizer.errors import CorpusError
from tests.audio.sounds import encode
from tests.layouts.label_samples import AUDACITY, INTERVALS, LABELS, PIECES, elan, textgrid
from tests.support.corpora import MemoryFiles, make_folder, make_tar, make_zip

RATE = 16_000
SAMPLES = np.random.default_rng(0).normal(0, 0.1, 3 * RATE).astype(np.float32)
AUDIO = {"ann/long.wav": to_wav(SAMPLES, RATE)}


def cut(listing):
    refused = list(listing.refused)
    batches = list(process_files(listing, type, refused.append))
    return [(*entry.words, data) for batch in batches for entry, data, _ in batch], refused


def expected(pieces=PIECES):
    return [
        (word, to_wav(SAMPLES[round(start * RATE) : round(end * RATE)], RATE)) for start, end, word in pieces
    ]


@pytest.mark.parametrize("kind", LABELS)
def test_each_timed_label_is_a_take_with_exactly_its_samples(kind):
    assert cut(list_files(MemoryFiles(AUDIO | LABELS[kind]))) == (expected(), [])


@pytest.mark.parametrize("pack", [make_zip, lambda files: make_zip(files, 0), make_tar])
def test_pieces_are_cut_and_played_from_an_archive(pack):
    listing = list_files(open_archive(io.BytesIO(pack(AUDIO | LABELS["Audacity"]))))
    assert cut(listing) == (expected(), [])
    assert [read_entry(listing.files, entry) for entry in listing.entries] == [data for _, data in expected()]


@pytest.mark.parametrize(
    ("container", "codec"), [("flac", "flac"), ("mp3", "libmp3lame"), ("webm", "libopus"), ("ipod", "aac")]
)
def test_a_piece_of_a_compressed_file_is_where_its_times_say(container, codec):
    time = np.arange(8 * RATE) / RATE
    beep = np.sin(2 * np.pi * 440 * time) * np.where((time > 6.2) & (time < 6.4), 0.5, 0.01)
    listing = list_files(
        MemoryFiles({"a.m4a": encode(beep, RATE, container, codec), "a.txt": "6.0\t7.0\tyes"})
    )
    for data in (cut(listing)[0][0][1], read_entry(listing.files, listing.entries[0])):
        piece = decode(data)
        assert np.argmax(piece.samples[0] > 0.25) / piece.rate == pytest.approx(0.2, abs=0.015)


def test_overlapping_pieces_are_cut_and_impossible_ones_are_named():
    good = [(0.1, 2.0, "one"), (0.2, 0.4, "two"), (0.2, 3.05, "six")]
    rows = [*good, (2.5, 4.0, "ten"), (9.0, 9.5, "ten"), (1.0, 1.0, "ten"), (2.0, 1.0, "ten")]
    labels = "".join(f"{start}\t{end}\t{word}\n" for start, end, word in rows)
    pieces, refused = cut(list_files(MemoryFiles(AUDIO | {"ann/long.txt": labels})))
    assert pieces == expected(good)
    assert [("no length" in reason, "past the end" in reason) for _, reason in refused] == [(1, 0)] * 2 + [
        (0, 1)
    ] * 2


@pytest.mark.parametrize(
    "labels",
    [
        {
            "ann/long.TextGrid": textgrid(
                {"ida - words": PIECES[:1], "ida - phones": PIECES, "eve - words": PIECES[1:]}
            )
        },
        {"ann/long.eaf": elan({"A": ("ida", PIECES[:1]), "B": ("eve", PIECES[1:])})},
    ],
)
def test_tiers_name_their_speakers(labels):
    entries = list_files(MemoryFiles(AUDIO | labels)).entries
    assert [(entry.speaker, *entry.words) for entry in entries] == [("ida", "seven"), ("eve", "two")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("long.TextGrid", textgrid({"a": INTERVALS, "b": INTERVALS}), "which of the tiers"),
        ("long.TextGrid", textgrid({"phones": INTERVALS}), "which of the tiers"),
        ("long.TextGrid", textgrid({"words": INTERVALS}, short=True)[:-25], "cut short"),
        ("long.TextGrid", textgrid({"words": [(-0.5, 1, "one")]}), "before 0"),
        ("long.eaf", elan({"a": ("", PIECES)})[:-30], "damaged"),
        ("long.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT/>', "damaged"),
        ("long.txt", AUDACITY + "seven\n", "line 6 is not a start"),
        ("long.txt", "0.5,1.0,seven\n", "line 1 starts with a time"),
        ("long.txt", "0 46797 she had your dark suit\n", "not in seconds"),
    ],
    ids=lambda value: value[:14],
)
def test_a_label_file_that_cannot_be_read_stops_the_import(name, text, cause):
    with pytest.raises(CorpusError, match=f"ann/{name} cannot be read: .*{cause}"):
        list_files(MemoryFiles(AUDIO | {f"ann/{name}": text}))


def test_transcripts_beside_clips_give_words_and_their_folders_speakers():
    said = {"ann/a": "1 2 3", "ann/b": "sil\nдва\nsil", "bob/a": "4", "bob/b": "один"}
    files = {f"wav/{name}.wav": None for name in [*said, "bob/c"]} | {
        f"txt/{name}.lab": text.encode("cp1251") for name, text in said.items()
    }
    listing = list_files(MemoryFiles(files | {"txt/eve/c.lab": "5"}))
    assert [(entry.speaker, " ".join(entry.words)) for entry in listing.entries] == [
        ("ann", "1 2 3"),
        ("ann", "два"),
        ("bob", "4"),
        ("bob", "один"),
    ]
    assert [path for path, _ in listing.refused] == ["txt/eve/c.lab", "wav/bob/c.wav"]


@pytest.mark.parametrize("name", ["long.wav", "long.txt"])
def test_one_recording_is_read_with_the_labels_beside_it(tmp_path, name):
    corpus = load_corpus(make_folder(tmp_path, AUDIO | LABELS["Audacity"]) / "ann" / name, "{speaker}/{}")
    assert [(r.speaker, *r.words) for r in corpus] == [("ann", "seven"), ("ann", "two")]
    wideband = corpus.wideband(corpus.recordings)[0]
    np.testing.assert_allclose(wideband, SAMPLES[8000:16_000] - SAMPLES[8000:16_000].mean(), atol=1e-4)


def test_an_hour_is_cut_in_the_memory_of_a_few_pieces(tmp_path):
    minute = to_wav(np.random.default_rng(0).normal(0, 0.1, 60 * 8000).astype(np.float32))
    with (tmp_path / "hour.wav").open("wb") as file:  # The header still says one minute, as a recorder's may.
        file.writelines([minute, *[minute[44:]] * 59])
    (tmp_path / "hour.txt").write_text(
        "".join(f"{start}.0\t{start}.5\tseven\n" for start in range(59, 3600, 60))
    )
    listing = read_layout(tmp_path)
    tracemalloc.start()
    try:
        pieces, refused = cut(listing)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(pieces), len(set(pieces)), refused) == (60, 1, [])
    assert peak < 10 << 20  # The hour's samples are 115 MB.


def test_kaldis_fifth_field_chooses_the_channel():
    both = io.BytesIO()
    wavfile.write(both, RATE, np.stack([np.zeros_like(SAMPLES), SAMPLES], axis=1))
    kaldi = {"wav.scp": "r a.wav", "segments": "u r 0.5 1.0 1\nv r 1.5 2 2", "text": "u seven\nv two"}
    pieces, [refusal] = cut(list_files(MemoryFiles({"a.wav": both.getvalue()} | kaldi)))
    assert pieces == expected(PIECES[:1])
    assert "no channel 2" in refusal.reason


@pytest.mark.parametrize(
    ("names", "offered"),
    [
        (["ann", "bob"], "{speaker}"),
        (["digits_ann", "digits_bob"], "digits_{speaker}"),
        (["Ida Lund", "bob"], "{speaker}"),
        (["F1", "M1"], "{speaker}"),
        (["01", "02"], None),
        (["session1", "session2"], None),
    ],
)
def test_long_recordings_with_names_of_their_own_ask_who_speaks(names, offered):
    files = MemoryFiles(
        {f"{name}.{end}": text for name in names for end, text in (("wav", ""), ("txt", AUDACITY))}
    )
    if offered:
        with pytest.raises(UnclearLayoutError, match="named after their speakers") as stop:
            list_files(files)
        assert [offer.pattern for offer in stop.value.candidates] == [offered, "{}"]
        assert len({entry.speaker for entry in list_files(files, offered).entries}) == 2
    assert {entry.speaker for entry in list_files(files, offered and "{}").entries} == {"unknown"}
