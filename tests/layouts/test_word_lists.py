import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.data.vocabulary import PRESETS, Vocabulary, Word, read_word_list, write_word_list
from recognizer.errors import CorpusError


@pytest.mark.parametrize(
    "text",
    [
        "yes\nno\nstop",
        "yes no  stop",
        "yes, no, stop,",
        "\ufeffyes;no;stop\r\n\r\n",
        "Commands:\n- yes\n- no\n- stop",
        "1. yes\n2) no\n3. stop\n",
        "word\nyes\n\n# not this\nno\nstop\nyes",
        "yes، no، stop",
        "yes, no,\nstop",
        "yes، no،\nstop",
        "yes, no; stop",
        "Command\nyes\nno\nstop",
        "yes = yes; no = no; stop = stop",
        "Words\n-----\nyes\nno\nstop",
        "| label | prompt |\n|:--|---|\n| yes | yes |\n| no | no |\n| stop | stop |",
        "label,prompt\n-,-\nyes,yes\nno,\nstop",
    ],
)
def test_plain_lists_as_people_type_them(text):
    assert read_word_list(text) == [Word(word, word) for word in ("yes", "no", "stop")]


@pytest.mark.parametrize(
    "text",
    [
        "0, zero, oh, nought\n1, one",
        "0\tzero\toh, nought\n1\tone\t",
        "0 = zero, oh, nought\n01: one",
        "0 zero | oh | nought\n1 one",
        'Digits\n\nPrompt;Label;Aliases\nzero;0;"oh/nought"\n;;\none;1;',
    ],
)
def test_labels_with_prompts_and_aliases(text):
    assert read_word_list(text) == [Word("0", "zero", ("oh", "nought")), Word("1", "one")]


@pytest.mark.parametrize("text", ["0-3", "0 1\n2 3", "00, 01, 02\n03"])
def test_numbers_alone_are_each_a_word(text):
    assert [word.label for word in read_word_list(text)] == list("0123")


def test_commas_that_may_part_words_or_prompts_are_queried():
    with pytest.raises(CorpusError, match="'yes, no' could be several words"):
        read_word_list("yes, no\nup, down")
    for text in (
        "yes, نعم\nno, لا",
        "yes = ie\nno = na",
        "label, prompt\nyes, ie\nno, na",
        "yes\tie\nno\tna",
    ):
        assert [word.label for word in read_word_list(text)] == ["yes", "no"]


@pytest.mark.parametrize("mark", [",", ";", "،", "؛", "，", "、", "\t", " | "])
@pytest.mark.parametrize(
    "words",
    [
        "yes no stop go up down",
        "نعم لا قف اذهب فوق تحت",
        "はい 上 いいえ 下 右 ストップ",
        "yes no stop 1 2 3",
    ],
)
def test_several_words_on_each_of_several_lines_never_become_prompts(mark, words):
    each = words.split()
    assert [word.label for word in read_word_list(mark.join(each))] == each
    with pytest.raises(CorpusError, match="could be several words"):
        read_word_list(f"{mark.join(each[:3])}\n{mark.join(each[3:])}")


@pytest.mark.parametrize("header", ["digit,name", "Number;Word", "label\tprompt", "digit,word"])
def test_a_header_is_no_word(header):
    mark = next(mark for mark in ",;\t" if mark in header)
    assert read_word_list(f"{header}\n0{mark}zero\n1{mark}one") == [Word("0", "zero"), Word("1", "one")]


@pytest.mark.parametrize("text", ["Ziffer,Wort\n0,null\n1,eins", "الرقم،الاسم\n0،صفر\n1،واحد"])
def test_what_may_be_a_header_in_another_language_is_queried(text):
    with pytest.raises(CorpusError, match="could be a header"):
        read_word_list(text)


def test_a_long_number_is_a_string_among_digits_only():
    assert Vocabulary(PRESETS["en"].words).transcribe(("007", "one")) == ("0", "0", "7", "1")
    assert Vocabulary(read_word_list("0-200")).transcribe(("007", "112")) == ("7", "112")


def test_a_sign_can_be_a_word():
    assert read_word_list("+, plus\n-, minus") == [Word("+", "plus"), Word("-", "minus")]


def test_a_phrase_is_one_word():
    vocabulary = Vocabulary(read_word_list("thank you\nyes"))
    assert vocabulary.transcribe(("Thank", "you")) == ("thank_you",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("0, zero, oh\n1, one, OH", "'OH' is in the list twice"),
        ("a" * 65, "too long"),
        ("\n".join(f"w{number}" for number in range(1001)), "limit is 1,000"),
        ("a " * 200_000, "longer than"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_list_says_why(text, cause):
    with pytest.raises(CorpusError, match=cause):
        read_word_list(text)


@pytest.mark.parametrize(
    ("language", "text", "label"),
    [
        ("en", " OH ", "0"),
        ("en", "007", "7"),
        ("ar", "٧", "7"),
        ("de", "FU\u0308NF", "5"),
        ("en", "ten", None),
    ],
)
def test_spellings_resolve_to_labels(language, text, label):
    assert Vocabulary(PRESETS[language].words).resolve(text) == label


@pytest.mark.parametrize("language", PRESETS)
def test_presets_are_ten_distinct_digits(language):
    words = read_word_list(write_word_list(PRESETS[language].words))
    assert words == list(PRESETS[language].words)
    assert [word.label for word in words] == list("0123456789")


@settings(max_examples=300)
@given(st.text('ab07 ,;\t\n"=:#-.é\u200f\0', max_size=25))
def test_any_text_is_refused_or_gives_words_that_can_be_written_back(text):
    try:
        words = read_word_list(text)
    except CorpusError:
        return
    assert all(word.label.split() == [word.label] for word in words)
    assert read_word_list(write_word_list(words)) == words
