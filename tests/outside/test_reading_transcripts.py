"""Files of transcripts, and the spelling of what was heard."""

import json
import random
import re
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from recognizer.corpora.readers.transcripts import MAX_TEXT_LENGTH, read_transcripts
from recognizer.data.normalising import Normaliser
from recognizer.data.vocabulary import PRESETS, Vocabulary, Word
from recognizer.errors import CorpusError

ROWS = [("a-1", "Seven, eight."), ("a-2", ""), ("b-1", "007")]
FILES = {
    "text": "a-1 Seven, eight.\na-2\n\nb-1\t007\n",
    "hyp.trn": ";; a comment\nSeven, eight. (a-1)\n (a-2)\n007 (b-1 -4711)\n",
    "plain.csv": 'id,hypothesis\na-1,"Seven, eight."\na-2,\nb-1,007\n',
    "excel.csv": "\ufeffMy results;;\r\n;;\r\nText;Speaker;File name\r\n"
    "Seven, eight.;a;a-1\r\n;a;a-2\r\n007;b;b-1\r\n",
    "bare.tsv": "a-1\tSeven, eight.\na-2\t\nb-1\t007\n",
    "both.txt": "path\ttext\tPrediction\na-1\tx\tSeven, eight.\na-2\tx\t\nb-1\tx\t007\n",
    "own.csv": "id,reference,whisper,confidence\n"
    'a-1,7 8,"Seven, eight.",0.9\na-2,1,,0.1\nb-1,0 0 7,007,0.5\n',
    "array.json": json.dumps([{"id": key, "text": text} for key, text in ROWS], indent=1),
    "nemo.json": "".join(
        f'{{"audio_filepath": "{key}", "duration": 1.5, "text": "x", "pred_text": "{text}"}}\n'
        for key, text in ROWS
    ),
}
ENGLISH = Vocabulary(PRESETS["en"].words)


def plain(*labels):
    return Vocabulary(Word(label, label) for label in labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows(name, encoding):
    assert (
        read_transcripts(FILES[name].removeprefix("\ufeff" * (encoding != "utf-8")).encode(encoding), name)
        == ROWS
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,text,whisper\na,seven,Seven.\n", "could be under 'text' or 'whisper'"),
        ("a.csv", "id,speaker\na,ann\n", "no column holds transcripts"),
        ("a.csv", "a,7,8\n", "add a header"),
        ("a.csv", "id,hyp\na,Seven, eight\n", "put quotes around"),
        ("a.trn", "seven (a)\neight\n", "line 2 does not end with an id"),
        ("a.jsonl", '{"id": "a", "hyp": "7"}\n{"id": "b"}', "line 2 has no hyp"),
        ("a.jsonl", '{"id": "a", "hyp": "7"}\n[1]', "line 2 is not a JSON object"),
        ("text", "a " + "7 " * 6000, "at most 10,000 characters"),
        ("text", "\n", "no rows"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unclear_file_is_refused_with_the_cause(name, text, cause):
    with pytest.raises(CorpusError, match=f"{name} cannot be read: .*{cause}"):
        read_transcripts(text.encode(), name)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_rows_or_a_refusal(name):
    chance, normaliser = random.Random(0), Normaliser(ENGLISH)
    for _ in range(150):
        data = bytearray(FILES[name].encode())
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(len(data))
            data[place : place + chance.randint(0, 4)] = chance.choice(
                [b"", *(bytes([b]) for b in b'\0"\n,({\\\xff')]
            )
        with suppress(CorpusError):
            for _, text in read_transcripts(bytes(data), name):
                assert all(word.split() == [word] for word in normaliser.words(text))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("name", FILES)
def test_a_long_run_of_anything_costs_no_more_than_its_length(name):
    """Work that grows with the square of a run this long would take minutes."""
    chance, normaliser = random.Random(name), Normaliser(ENGLISH)
    for run in [*' \t\n,;"()[]{<*.7一\u0301', "( ", "1.", '{"a":', "a,"]:
        place = chance.randrange(len(FILES[name]))
        for length in (1000, 300_000 if run != "\n" else 30_000):
            data = (FILES[name][:place] + run * length + FILES[name][place:]).encode()
            with suppress(CorpusError):
                for _, text in read_transcripts(data, name):
                    assert len(normaliser.words(text)) <= len(text) <= MAX_TEXT_LENGTH


@pytest.mark.parametrize("name", FILES)
def test_memory_grows_no_faster_than_the_file(name):
    chance = random.Random(name)
    for run in ' \n,"[':
        place = chance.randrange(len(FILES[name]))
        data = (FILES[name][:place] + run * 20_000 + FILES[name][place:]).encode()
        tracemalloc.start()
        try:
            with suppress(CorpusError):
                read_transcripts(data, name)
            assert tracemalloc.get_traced_memory()[1] < 100 * len(data)
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize(
    ("vocabulary", "language", "text", "labels"),
    [
        (ENGLISH, "", "Seven. 7 seven ７ SEVEN!", "7 7 7 7 7"),
        (ENGLISH, "", "407, 4-0-7 or 07", "4 0 7 4 0 7 or 0 7"),
        (ENGLISH, "", "<s> oh zero(2) <sil> </s>", "0 0"),
        (ENGLISH, "", "Heaven, it's sieben <unk>", "heaven itʼs sieben unk"),
        (plain("seven", "zero", "oh"), "", "70 Oh", "seven zero oh"),
        (plain(*"0123456789"), "de", "Sieben seven", "7 seven"),
        (plain(*"0123456789"), "", "Seven", "7"),
        (Vocabulary(PRESETS["zh"].words), "zh", "四零七。", "4 0 7"),
        (Vocabulary(PRESETS["ar"].words), "ar", "سبعة، ٤٠", "7 4 0"),
        (plain("turn_on", "on", "c++", "10", "1"), "", "Turn on, on C++ 10 11", "turn_on on c++ 10 1 1"),
        (ENGLISH, "", "[00:00.000 --> 00:02.000] <|en|> *sighs* One（笑）♪ [two] (3)", "1 2 3"),
        (ENGLISH, "", "['one', 'heaven'] [unk]", "1 heaven unk"),
        (ENGLISH, "", "407.0", "4 0 7"),
        (plain("noise", "2.5", "?"), "", "[noise] [music] 2.5. ?", "noise 2.5 ?"),
        (plain("goodbye", "no", "one", "noone"), "", "Good-bye, no one", "goodbye no one"),
        (plain("ma", "má", "bà"), "vi", "Má ma mà ba", "má ma mà bà"),
        (plain("kır", "kir", "iki"), "tr", "KIR KİR IKI", "kır kir iki"),
        (plain("ёлка", "straße", "søn", "οδός"), "", "Елка STRASSE son ΟΔΟΣ", "ёлка straße søn οδός"),
        (plain("صفر", "على", "أمل", "امل", "پر"), "", "صـفْر سفر علي أَمَل ثر", "صفر سفر على أمل ثر"),
        (plain("می\u200cروم", "خانه"), "fa", "مي روم خانة", "می\u200cروم خانه"),
        (plain("שלום", "כן"), "he", "שָׁלוֹם כֵּן", "שלום כן"),
        (plain("हाँ", "ज़रा", "दो"), "hi", "हां जरा दे", "हाँ ज़रा दे"),
        (plain("开灯", "四", "十"), "zh", "開燈 是 四 十四", "开灯 是 四 十 四"),
        (plain("开灯", "关灯"), "", "打开灯。关 门", "打 开灯 关门"),
        (Vocabulary(PRESETS["ja"].words), "", "ｾﾞﾛ七ヨン、こんにちは", "0 7 4 こんにちは"),
        (plain("かき", "ご"), "", "カキ カギ", "かき カギ"),
        (plain("เปิดไฟ", "불_켜"), "", "เปิด ไฟ 불켜", "เปิดไฟ 불_켜"),
    ],
)
def test_spelling_is_no_error_and_other_words_stay_as_heard(vocabulary, language, text, labels):
    assert Normaliser(vocabulary, language).words(text) == tuple(labels.split())


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.sampled_from(" .,-?"), st.booleans())))
def test_any_spelling_of_a_digit_string_gives_its_digits(spoken):
    texts = [
        (ENGLISH.words[digit].prompt if named else str(digit)) + mark for digit, named, mark, _ in spoken
    ]
    text = "".join(each.upper() if loud else each for each, (*_, loud) in zip(texts, spoken, strict=True))
    assume(not re.fullmatch(r"\d\.0 ", text))  # That is a whole number, as a table library writes it.
    assert Normaliser(ENGLISH).words(text) == tuple(str(digit) for digit, *_ in spoken)


def test_the_shared_transcripts_have_their_known_errors(shared):
    for case in json.loads((shared / "cases/transcripts.json").read_text(encoding="utf-8")):
        normaliser = Normaliser(plain(*(said for said, _ in case["rows"])))
        wrong = [heard for said, heard in case["rows"] if normaliser.words(heard) != (said,)]
        assert wrong == [case["rows"][-1][1]] * case["errors"], case["case"]
