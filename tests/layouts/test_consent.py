import pytest

from recognizer import load_corpus
from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.listing import Consent
from recognizer.errors import CorpusError
from tests.support.corpora import MemoryFiles, fsdd_names, make_folder

AUDIO = dict.fromkeys(fsdd_names("01", takes=1))
PATTERN = "{word}_{speaker}_{take}"
TABLE = "file,speaker,word,consent_release\n0_ann_0.wav,ann,0,yes\n0_bob_0.wav,bob,0,yes\n"


def consent(table, pattern=None):
    return list_files(MemoryFiles(AUDIO | {"list.csv": table}), pattern).consent


@pytest.mark.parametrize("pattern", [None, PATTERN])
@pytest.mark.parametrize(
    "table",
    [
        TABLE + "1_bob_0.wav,bob,1,no",
        TABLE + "1_bob_0.wav,bob,1,",
        TABLE + "1_bob_0.wav,BOB,1,FALSE",
        TABLE + "missing.wav,bob,1,No",
        "file,word,Consent to release\n0_ann_0.wav,0,1\n1_ann_0.wav,1,1\n0_bob_0.wav,0,0\n1_bob_0.wav,1,1",
        "speaker,consent_release\nann,yes\nbob,no",
        "speaker,consent_release\nann,yes",
    ],
)
def test_one_refusal_holds_for_the_speaker_wherever_it_stands(table, pattern):
    assert consent(table, pattern) == {"ann": Consent(release=True), "bob": Consent(release=False)}


@pytest.mark.parametrize("last", ["Total,", "TOTAL:,2", "Grand total,0"])
def test_a_row_of_sums_is_nobodys_answer(last):
    table = "speaker,consent_release\nann,yes\nbob,yes\n"
    assert consent(table + last) == consent(table)
    assert consent(table + "Total,no")["Total"] == Consent(release=False)


@pytest.mark.parametrize("pattern", [None, PATTERN])
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE + "1_bob_0.wav,bob,1,nein", "line 4 has 'nein'"),
        (TABLE + "1_bob_0.wav,bob,1,no,really", "more cells"),
        (TABLE.replace("consent_release", "consent_publish"), "what the column 'consent_publish' allows"),
        ("who,consent_release\nbob,no", "head the column of names speaker"),
        ("speaker,consent_release\nRobert,no", "'Robert' refused consent"),
    ],
)
def test_consent_that_cannot_be_read_stops_the_import(table, pattern, cause):
    with pytest.raises(CorpusError, match=cause):
        consent(table, pattern)


def test_a_refusal_is_not_lost_with_its_row():
    with pytest.raises(CorpusError, match="whose speaker is not known"):
        consent(TABLE + "1_bob_0.wav,,1,no")


def test_the_library_leaves_out_speakers_who_refused_analysis(tmp_path):
    table = "speaker,consent_analysis,age\nann,yes,30\nbob,no,40"
    corpus = load_corpus(make_folder(tmp_path, AUDIO | {"speakers.csv": table}))
    assert {recording.speaker for recording in corpus} == {"ann"}
    assert [path for path, _ in corpus.refused] == ["0_bob_0.wav", "1_bob_0.wav"]


def test_a_table_of_speakers_gives_their_details():
    listing = list_files(MemoryFiles(AUDIO | {"speakers.csv": "speaker;sex\nAnn;female"}))
    assert [entry.details for entry in listing.entries] == [{"gender": "female"}, {}] * 2
    assert listing.consent == {}
