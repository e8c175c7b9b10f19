import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.corpora.readers.layouts import list_files, read_layout
from recognizer.corpora.readers.text import escape_cell, unescape_cell
from recognizer.data.vocabulary import PRESETS
from recognizer.errors import CorpusError
from tests.layouts.label_samples import workbook
from tests.support.corpora import MemoryFiles, fsdd_names, make_folder, understood

AUDIO = {"clips/a.wav": None, "clips/é b.wav": None}
CLEAN = "file,speaker,text,take\nclips/a.wav,ann,7,2\nclips/é b.wav,Zoë,one two,0\n"
MEANT = {"clips/a.wav": ("ann", "7", 2), "clips/é b.wav": ("Zoë", "one two", 0)}


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        "My corpus, 2026\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("file,speaker,text", "File Name, Speaker ID ,Transcript"),
        CLEAN.replace("clips/", ".\\clips\\").replace(",7,2", ",07,2.0"),
        CLEAN.replace("clips/", "").replace(".wav", "").replace("é", "e\u0301"),
        CLEAN.replace("clips/", "C:\\moved\\clips\\").replace("one two", '"one, two."'),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, table):
    make_folder(tmp_path, AUDIO | {"list.csv": table})
    for path in (tmp_path, tmp_path / "list.csv"):
        listing = read_layout(path)
        assert (understood(listing), listing.refused) == (MEANT, [])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("../private.wav,ann,7,0", "outside the corpus"),
        ("{outside},ann,7,0", "outside the corpus"),
        ("missing.wav,ann,7,0", "no such file"),
        ("c.wav,,7,0", "no speaker"),
        ("c.wav,ann,,0", "no word"),
        ("c.wav,ann,7,first", "not a whole number"),
        ("c.wav,ann,7,0\nc.wav,ann,8,0", "more than once"),
        ("", "no table lists it"),
    ],
)
def test_a_bad_row_is_refused_and_the_others_go_in(tmp_path, row, cause):
    make_folder(tmp_path, ["private.wav"])
    table = CLEAN + row.format(outside=tmp_path / "private.wav")
    listing = read_layout(make_folder(tmp_path / "corpus", AUDIO | {"c.wav": None, "list.csv": table}))
    assert understood(listing) == MEANT
    assert any(cause in refusal.reason for refusal in listing.refused)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (CLEAN.split("\n", 1)[1], "no row names a column"),
        (CLEAN.replace("one two", "one, two"), "line 3 has more cells"),
        (CLEAN.replace(",ann", ',"ann'), "quote left open"),
    ],
)
def test_an_unreadable_table_stops_the_import_though_the_names_could_be_read(table, cause):
    files = MemoryFiles(dict.fromkeys(fsdd_names()) | {"list.csv": table})
    with pytest.raises(CorpusError, match=f"list.csv cannot be read: .*{cause}"):
        list_files(files)
    assert len(list_files(files, "{word}_{speaker}_{take}").entries) == 18


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "0_ann_0.wav one\n"),
        ("list.xls", b"\xd0\xcf\x11\xe0"),
        ("list.jsonl", "{"),
        ("t.csv", "file,speaker,Wort\n0_ann_0.wav,a,eins"),
    ],
)
def test_no_other_kind_of_list_is_passed_over(name, content):
    with pytest.raises(CorpusError, match=name):
        list_files(MemoryFiles(dict.fromkeys(fsdd_names()) | {name: content}))


def listed(files, *arguments, **options):
    return understood(list_files(MemoryFiles(files, **options), *arguments))


@pytest.mark.parametrize(
    ("names", "speakers"),
    [
        (["7_ann_0", "8_ann_0"], ["ann", "ann"]),
        (["ann/1", "ann/2", "bob/1", "bob/2"], ["ann", "ann", "bob", "bob"]),
        (["fold1/1", "fold1/2", "fold2/1", "fold2/2"], ["unknown"] * 4),
        (["LJ001-0001", "LJ001-0002", "LJ002-0001", "LJ002-0002"], ["unknown"] * 4),
        (["1_coch_0", "1_glas_0", "2_coch_0", "2_glas_0"], ["unknown"] * 4),
    ],
)
def test_a_table_without_speakers_takes_them_from_paths_that_clearly_name_them(names, speakers):
    table = "file,label\n" + "".join(
        f"{name}.wav,{['coch', 'glas'][i % 2]}\n" for i, name in enumerate(names)
    )
    found = listed({f"{name}.wav": None for name in names} | {"t.csv": table})
    assert [speaker for speaker, _, _ in found.values()] == speakers


def test_a_pattern_without_a_word_adds_speakers_to_a_table():
    files = {"x-ann.wav": None, "t.csv": "file,label\nx-ann.wav,yes"}
    assert listed(files, "{}-{speaker}") == {"x-ann.wav": ("ann", "yes", 0)}
    with pytest.raises(CorpusError, match=r"has no \{word\}"):
        listed(["x-ann.wav"], "{}-{speaker}")


@pytest.mark.parametrize(
    ("table", "audio", "title"),
    [
        ("list.csv", ["ann/1.wav", "ann/2.wav"], "corpus"),
        ("ann/list.csv", ["ann/1.wav", "ann/2.wav"], "corpus"),
        ("list.csv", ["1.wav", "2.wav"], "ann"),
    ],
)
@pytest.mark.parametrize("start", ["/data/", "D:\\data\\"])
def test_a_missing_file_does_not_bind_to_its_namesake(table, audio, title, start):
    rows = f"file,speaker,word\n{start}bob/1.wav,bob,7\n{start}ann/2.wav,ann,8\n"
    assert listed(dict.fromkeys(audio) | {table: rows}, title=title) == {audio[1]: ("ann", "8", 0)}


def test_bare_names_bind_only_beside_their_table():
    files = {"1.wav": None, "bob/2.wav": None, "bob/list.csv": "file,speaker,word\n1.wav,bob,7\n2.wav,bob,8"}
    assert listed(files) == {"bob/2.wav": ("bob", "8", 0)}


@pytest.mark.parametrize(
    ("cells", "known", "transcripts"),
    [
        ("text 007", "en", ["0 0 7"]),
        ("word 007 42 5", "en", ["0 0 7", "4 2", "5"]),
        ("text 407 7", "en", ["4 0 7", "7"]),
        ("text 007 123", "", ["0 0 7", "1 2 3"]),
        ("text 07 10", "en", ["7", "10"]),
        ("word 007 008 009", "en", ["7", "8", "9"]),
        ("word 100 1000", "en", ["100", "1000"]),
    ],
)
def test_a_number_is_a_string_of_digits_only_where_the_corpus_shows_it(cells, known, transcripts):
    heading, *labels = cells.split()
    table = f"file,{heading}\n" + "".join(f"{i}.wav,{label}\n" for i, label in enumerate(labels))
    files = {f"{i}.wav": None for i in range(len(labels))} | {"t.csv": table}
    found = listed(files, None, PRESETS[known].words if known else ())
    assert [words for _, words, _ in found.values()] == transcripts


def test_ljspeech_is_read_but_a_speaker_in_its_place_is_not():
    audio = {"wavs/a.wav": None, "wavs/b.wav": None}
    found = listed(audio | {"metadata.csv": 'a|7|seven\nb|"Yes, sir|"Yes, sir\n'})
    assert [words for _, words, _ in found.values()] == ["seven", "Yes sir"]
    with pytest.raises(CorpusError, match="no row names a column"):
        listed(audio | {"metadata.csv": "a|ann|seven\nb|bob|six\n"})


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "Фёдор"), ("cp1256", "فاطمة"), ("cp1252", "Søren")]
)
def test_a_windows_table_shows_its_names_as_they_were_read(encoding, name):
    files = {"a.wav": None, "t.csv": f"file;speaker;word\r\na.wav;{name};7\r\n".encode(encoding)}
    listing = list_files(MemoryFiles(files, encoding=encoding))
    assert (listing.entries[0].speaker, listing.encodings) == (name, {"t.csv": encoding})
    assert name in listing.notes[-1]
    detected = list_files(MemoryFiles(files))
    assert detected.entries[0].speaker in detected.notes[-1]


def test_an_unknown_encoding_is_refused():
    for name in ("klingon", "zlib", "rot13"):
        with pytest.raises(CorpusError, match="not an encoding"):
            MemoryFiles([], encoding=name)


def test_names_that_differ_only_in_normalisation_are_one_speaker():
    files = {"a.wav": None, "b.wav": None, "t.csv": "file,speaker,word\na.wav,Zoe\u0308,7\nb.wav,Zo\xeb,8"}
    assert {speaker for speaker, _, _ in listed(files).values()} == {"Zo\xeb"}


def test_kaldi_commands_are_refused_and_never_run(tmp_path):
    kaldi = {
        "data/wav.scp": f"u1 clips/a.wav\nu2 touch {tmp_path}/ran |\n",
        "data/text": "u1 one two\nu2 three\n",
        "data/utt2spk": "u1 ann\nu2 ann\n",
    }
    listing = read_layout(make_folder(tmp_path, {"clips/a.wav": None} | kaldi))
    assert understood(listing) == {"clips/a.wav": ("ann", "one two", 0)}
    assert "never run" in listing.refused[0].reason
    assert not (tmp_path / "ran").exists()


def test_common_voice_clips_that_were_voted_down_stay_out(tmp_path):
    header = "client_id\tpath\tsentence\n"
    tables = {
        "validated.tsv": header + 'c1\ta.wav\t"Seven.\n',
        "invalidated.tsv": header + "c1\té b.wav\tsix\n",
    }
    assert understood(read_layout(make_folder(tmp_path, AUDIO | tables))) == {
        "clips/a.wav": ("c1", "Seven", 0)
    }


@given(st.text("'=+-@ \ta", max_size=4))
def test_escaped_cells_are_no_formulas_and_read_back(text):
    assert not escape_cell(text).lstrip(" ").startswith(tuple("=+-@\t"))
    assert unescape_cell(escape_cell(text)) == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("todo.csv", "task,who\nbuy a microphone,ann\nredo 0_ann_0.wav,bob\nrest,\ntidy,\n"),
        ("pictures.csv", "file,label\ncat.png,cat\n"),
        ("train_config.json", '{\n "epochs": 3\n}'),
        ("costs.xlsx", workbook([["item", "price"], ["cable", 3]])),
    ],
    ids=lambda value: value[:8],
)
def test_an_unrelated_table_is_named_and_passed_over(name, content):
    listing = list_files(MemoryFiles(dict.fromkeys(fsdd_names()) | {name: content}))
    assert (len(listing.entries), listing.refused) == (18, [])
    assert listing.notes == [f"{name} is passed over, since it names no recording."]


@pytest.mark.parametrize("table", ["Datei;Wort\n0_ann_0;eins\n", "Person;Einwilligung\nann;nein\n", ""])
def test_a_table_that_may_hold_labels_or_a_refusal_is_not(table):
    with pytest.raises(CorpusError, match=r"t\.csv cannot be read"):
        list_files(MemoryFiles(dict.fromkeys(fsdd_names()) | {"t.csv": table}))


def test_a_table_of_speakers_may_be_headed_name():
    listing = list_files(MemoryFiles(dict.fromkeys(fsdd_names()) | {"t.csv": "Name,Age\nAnn,30\n"}))
    assert {entry.speaker: entry.details for entry in listing.entries} == {"ann": {"age": "30"}, "bob": {}}
