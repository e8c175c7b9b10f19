import jiwer
from hypothesis import given
from hypothesis import strategies as st

from recognizer.data.scoring import NONE, Prediction, Tally, align, tally_speakers

words = st.lists(st.sampled_from("abcd"), max_size=6).map(tuple)
pairs = st.lists(st.tuples(st.sampled_from("pq"), words.filter(len), words), min_size=1, max_size=8)


@given(pairs)
def test_counts_equal_jiwers(rows):
    total = Tally.total(tally_speakers(Prediction("", *row) for row in rows).values())
    counts = Tally.from_dict(total.to_dict()).to_dict()
    expected = jiwer.process_words([" ".join(row[1]) for row in rows], [" ".join(row[2]) for row in rows])
    for name in ("substitutions", "deletions", "insertions", "wer"):
        assert counts[name] == getattr(expected, name)


@given(words, words)
def test_an_alignment_holds_both_sides_in_order(said, heard):
    aligned = align(said, heard)
    assert tuple(word for word, _ in aligned if word != NONE) == said
    assert tuple(word for _, word in aligned if word != NONE) == heard


def test_an_unaligned_recording_is_an_error_and_an_untested_one_is_no_word():
    predictions = [Prediction("1", "p", ("7",), ()), Prediction("2", "p", ("7",), (), untested="why")]
    counts = tally_speakers(predictions)["p"].to_dict()
    assert (counts["words"], counts["errors"], counts["untested"]) == (1, 1, 1)
    assert counts["confusion"] == {"7": {"<none>": 1}}
