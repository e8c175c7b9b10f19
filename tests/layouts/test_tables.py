import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.data.readers.layouts import read_layout
from recognizer.data.readers.text import escape_cell, unescape_cell
from recognizer.errors import CorpusError
from tests.support.corpora import make_folder, understood

AUDIO = {"clips/a.wav": None, "clips/é b.wav": None}
CLEAN = "file,speaker,text,take\nclips/a.wav,ann,7,2\nclips/é b.wav,Zoë,one two,0\n"
MEANT = {"clips/a.wav": ("ann", "7", 2), "clips/é b.wav": ("Zoë", "one two", 0)}


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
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
def test_an_unreadable_table_says_why(tmp_path, table, cause):
    with pytest.raises(CorpusError, match=cause):
        read_layout(make_folder(tmp_path, AUDIO | {"list.csv": table}))


def test_a_table_without_speakers_takes_them_from_known_names(tmp_path):
    listing = read_layout(make_folder(tmp_path, {"7_ann_0.wav": None, "t.csv": "file,label\n7_ann_0.wav,1"}))
    assert understood(listing) == {"7_ann_0.wav": ("ann", "1", 0)}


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
