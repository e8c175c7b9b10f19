"""The test that tells a recogniser's users what they will get."""

import pytest

import recognizer
from recognizer.data.speakers import by_speaker
from recognizer.evaluation import held_out
from recognizer.evaluation.held_out_scores import NEVER, HeldOutScores
from recognizer.systems.pool import Pool
from recognizer.systems.system import System
from recognizer.systems.workspace import Workspace

DTW = System.parse("mfcc", "dtw")


def scores_of(corpus, system=DTW, *, strangers=False, listening=False):
    pool = Pool(by_speaker(corpus.recordings), Workspace(corpus))
    return held_out.held_out_test(system, pool, strangers=strangers, listening=listening)


def test_for_strangers_it_agrees_with_leaving_speakers_out(few):
    scores = scores_of(few, System.parse("linear17", "aligned"), strangers=True)
    [result] = recognizer.evaluate(few, "linear17", "aligned", protocol="loso").to_dict()["results"]
    assert result["errors"] and scores.verdicts("quiet", 0).wrong.value == result["errors"] / result["words"]
    assert (len(scores.said), scores.tests, len(scores.other_words)) == (4, 36, 12)
    assert "only 3 people" in scores.warnings[0]


@pytest.mark.parametrize(
    ("system", "listening"), [(DTW, True), (System.parse("mfcc", "hmm").for_strings(), False)]
)
def test_no_fit_holds_a_take_that_it_hears_or_a_word_that_it_must_refuse(few, monkeypatch, system, listening):
    learnt, heard, fit, streams = [], [], held_out.fit_pool, held_out.Streams
    monkeypatch.setattr(held_out, "fit_pool", lambda s, pool: learnt.append(pool.recordings) or fit(s, pool))
    monkeypatch.setattr(
        held_out,
        "Streams",
        lambda u, tests, w: heard.append([u.recordings[i] for i in tests]) or streams(u, tests, w),
    )
    own = few.select(lambda r: r.speaker == "synth-a")
    scores = scores_of(own, system, listening=listening)
    assert all(set(train).isdisjoint(tests) for train, tests in zip(learnt, heard, strict=True))
    for trials in (heard[:3], heard[3:]):
        assert sorted(r.id for tests in trials for r in tests) == sorted(r.id for r in own.recordings)
    for train, tests in zip(learnt[3:], heard[3:], strict=True):
        assert {r.words for r in train}.isdisjoint(r.words for r in tests)
    assert scores.tests == (12 if listening else 3) and scores.verdicts("quiet", 0.1).right.value > 0.5


def test_one_take_by_one_person_gives_reasons_and_no_figures(few):
    scores = scores_of(few.select(lambda r: r.speaker == "synth-a" and r.take == 0), strangers=True)
    assert not scores.said
    assert "no stranger could be tested" in scores.warnings[0] and "two takes of a word" in scores.warnings[1]


def test_a_wrong_report_beside_a_right_one_counts_until_the_threshold_passes_it():
    scores = HeldOutScores({"quiet": [(0.9, 0.4), (0.6, NEVER), (NEVER, 0.7), (NEVER, NEVER)]}, [0.5, NEVER])
    for threshold, counts, accepted in ((0, [1, 2, 1], 0.5), (0.5, [2, 1, 1], 0.5), (0.8, [1, 0, 3], 0)):
        assert [4 * share.value for share in scores.verdicts("quiet", threshold)] == counts
        assert scores.false_accepts(threshold).value == accepted
