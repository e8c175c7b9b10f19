import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.corpora.readers.pattern import Pattern
from recognizer.errors import CorpusError


@pytest.mark.parametrize(
    ("pattern", "path", "fields"),
    [
        (
            "{word}/{speaker}_NO_{take}",
            "a/b/one/07_NO_10.FLAC",
            {"word": "one", "speaker": "07", "take": "10"},
        ),
        (
            "{word}_{speaker}_{take}",
            "7_mary_2_ann_3.wav",
            {"word": "7", "speaker": "mary_2_ann", "take": "3"},
        ),
        ("{speaker}/{word}_{speaker}_{take}", "01/3_01_9.wav", {"speaker": "01", "word": "3", "take": "9"}),
        ("{speaker}/{word}_{speaker}_{take}", "01/3_02_9.wav", None),
        (
            "{speaker}\\{word}{take}.wav",
            "Zoë K/سبعة12.mp3",
            {"speaker": "Zoë K", "word": "سبعة", "take": "12"},
        ),
        ("{} ({word}){}", "Memo 4 (yes).m4a", {"word": "yes"}),
        ("{speaker}.{word}.{take}", "ann.7.12", {"speaker": "ann", "word": "7", "take": "12"}),
        ("{word}_{take}", "7_3 copy.wav", None),
        ("{word}_{speaker}", "7_ann (2).wav", {"word": "7", "speaker": "ann"}),
        ("{word} ({take})", "7 (2).wav", {"word": "7", "take": "2"}),
        ("{word+}_{speaker}_{take}", "a_b_ann_1.wav", {"word": "a_b", "speaker": "ann", "take": "1"}),
        ("{speaker+}_{word}_{take}", "a_b_yes_1.wav", {"speaker": "a_b", "word": "yes", "take": "1"}),
        ("{speaker}/{word}", "7.wav", None),
        ("{speaker:5}{:3}{take}", "LU2M1SEV10.WAV", {"speaker": "LU2M1", "take": "10"}),
        ("{speaker:2}{word:1}{take}", "07312.wav", {"speaker": "07", "word": "3", "take": "12"}),
        ("{speaker}{word:1}{take:2}", "ann7301.wav", {"speaker": "ann7", "word": "3", "take": "01"}),
        ("{speaker}{word:digits}", "ann12.wav", {"speaker": "ann", "word": "12"}),
        ("{word:letters}{speaker}", "दो12b.wav", {"word": "दो", "speaker": "12b"}),
        ("{words}{take:letter}", "1z9B.wav", {"word": "1 z 9", "take": "1"}),
        ("{speaker}_{words:_}_{take}", "ann_0_1_1_2.wav", {"speaker": "ann", "word": "0 1 1", "take": "2"}),
        ("{words+: }-{speaker}", "one two-ann.wav", {"word": "one two", "speaker": "ann"}),
    ],
)
def test_a_pattern_describes_the_end_of_a_path(pattern, path, fields):
    assert Pattern(pattern).match(path) == fields


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{word+}_{speaker+}", "more than one field with +"),
        ("{word}_{name}", "unknown field {name}"),
        ("{word:wide}", "unknown shape 'wide'"),
        ("{take:letters}", "neither up to 9 digits nor a letter"),
        ("{word}_{take", "unmatched brace"),
        ("{word}{speaker}", "nothing between"),
        ("{word}" + "x" * 200, "limit is 200"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(CorpusError, match=re.escape(cause)):
        Pattern(pattern)


@pytest.mark.timeout(10)
def test_many_open_fields_do_not_make_matching_explode():
    assert Pattern("{}_" * 60 + "{word}!").match("_" * 400) is None


PIECES = st.sampled_from(
    [
        *"{}/\\_.(*[1aé\n\0",
        "{word}",
        "{speaker}",
        "{take}",
        "{sitting}",
        "{}",
        "{x}",
        "{word:2}",
        "{take:letter}",
        "{words}",
        ":",
    ]
)


@settings(max_examples=200)
@given(st.lists(PIECES | st.text(max_size=2), max_size=10).map("".join), st.text("ab1_/.é", max_size=20))
def test_any_text_is_a_pattern_or_is_refused(text, path):
    try:
        fields = Pattern(text).match(path)
    except CorpusError:
        return
    assert fields is None or (all(fields.values()) and "/" not in "".join(fields.values()))


@settings(max_examples=200)
@given(
    st.permutations(["{word}", "{speaker}", "{take}", "{}"]),
    st.lists(st.sampled_from(["_", "-", "_a"]), min_size=3, max_size=3),
    st.lists(st.text("a1_-", max_size=3) | st.just("12"), min_size=4, max_size=4),
)
def test_matching_agrees_with_a_backtracking_regular_expression(fields, joints, values):
    def joined(parts):
        return "".join(part + joint for part, joint in zip(parts, [*joints, ""], strict=True))

    regexes = {"{take}": r"(?P<take>\d+)", "{}": ".*?"}
    expected = re.fullmatch(joined([regexes.get(f, f"(?P<{f[1:-1]}>.+?)") for f in fields]), joined(values))
    assert Pattern(joined(fields)).match(joined(values)) == (expected and expected.groupdict())
