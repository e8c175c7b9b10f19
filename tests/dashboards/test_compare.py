import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from recognizer import Report
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.ranking import rank, weigh
from speechlab.dashboards.compare.figures import compare
from tests.dashboards.reading import LPCC, MFCC
from tests.dashboards.staging import ERRORS, planted, played, stage_run, text_of


def page_for(client, first, second, **query):
    keys = {side: f"{r.run_id}.{r.position}" for side, r in zip("ab", (first, second), strict=True)}
    return client.get(reverse("dashboards:compare", args=[first.run.study.slug]), keys | query)


def test_both_questions_are_answered_in_plain_words(curator, study):
    mfcc, plp, lpcc = stage_run(study, planted, list(ERRORS)).results.all()
    assert (
        f"On these speakers {MFCC} is clearly better than {LPCC}, with a word error rate (WER) of 1.39% "
        "against 56.94% on 72 recordings from 6 speakers (p < 0.001). For other people The lead is likely to "
        "hold. It leads for 6 of the 6 speakers and trails for none (p < 0.001)."
    ) in text_of(page_for(curator, lpcc, mfcc))
    assert "but that could be luck" in text_of(page_for(curator, mfcc, plp))
    assert "are level" in text_of(page_for(curator, mfcc, mfcc))


def test_p_is_scipys_and_the_page_the_ranking_and_the_library_agree_either_way_round(study):
    errors = ERRORS | {"plp": [9, 1, 3, 8, 2, 5]}
    run = stage_run(study, partial(planted, errors=errors), list(errors))
    results = list(run.results.all())
    in_memory = [MemoryResult(Outcome(list(result.predictions)), *result.setup) for result in results]
    report = Report.of(in_memory, run.setups)
    raw = compare(*results[:2]).family[0]
    assert raw.other_people == pytest.approx(stats.ttest_rel(errors["mfcc"], errors["plp"]).pvalue)
    assert raw.these_speakers == pytest.approx(stats.binomtest(0, 27).pvalue)
    for standing in rank(results).groups[0][1:]:
        stored = compare(results[0], standing.result)
        direct = report.compare(0, standing.result.position)
        assert (
            stored.evidence
            == compare(standing.result, results[0]).evidence
            == standing.evidence
            == direct.evidence
        )
        assert (stored.interval, len(stored.broken)) == (direct.interval, len(direct.broken))


@given(st.lists(st.lists(st.integers(-3, 3), min_size=1, max_size=12), min_size=1, max_size=8))
def test_nothing_holds_for_other_people_that_is_not_clear_on_these_speakers(differences):
    by_recording, by_speaker = np.concatenate(differences), np.array(list(map(sum, differences)))
    evidence = weigh(by_recording, by_speaker)
    assert evidence == weigh(-by_recording, -by_speaker)
    assert 0 < evidence.these_speakers <= evidence.other_people <= 1
    assert by_recording.sum() or not evidence.clear


def test_fixed_and_broken_recordings_play(curator, study):
    mfcc, plp, _ = stage_run(study, planted, list(ERRORS)).results.all()
    first_takes = dict(study.recordings.filter(take=0).values_list("speaker__name", "pk"))
    assert played(page_for(curator, mfcc, plp, show="fixed")) == [first_takes["s2"]]
    assert played(page_for(curator, mfcc, plp, show="broken")) == [first_takes["s1"], first_takes["s3"]]


@pytest.mark.parametrize("protocol", ["loo", "takes:2", "split:1", "loso"])
def test_only_shared_recordings_count_whatever_happened_between_the_runs(study, protocol):
    def careless(system, recording):
        chance = random.Random(system.features + recording.content)
        return chance.choice("012") if chance.random() < 0.4 else None

    first = stage_run(study, careless).results.get()
    study.recordings.filter(speaker__name="s0", take=1).update(status="rejected")
    study.recordings.filter(speaker__name="s1", take=0).update(transcript="2")
    study.recordings.filter(speaker__name="s2").update(speaker=study.speakers.get(name="s3"))
    second = stage_run(study, careless, ["plp"], protocol=protocol).results.get()
    a, b = ({p.recording: p for s in r.scores for p in s.read() if not p.untested} for r in (first, second))
    shared = [pk for pk in a.keys() & b.keys() if a[pk].reference == b[pk].reference]
    change = Counter((b[pk].reference[0], b[pk].words[0]) for pk in shared)
    change.subtract((a[pk].reference[0], a[pk].words[0]) for pk in shared)

    found = compare(first, second)
    assert (found.shared.recordings, found.shared.relabelled) == (
        len(shared),
        len(a.keys() & b.keys()) - len(shared),
    )
    assert {m.recording for m in found.fixed} == {pk for pk in shared if b[pk].errors < a[pk].errors}
    assert {m.recording for m in found.broken} == {pk for pk in shared if b[pk].errors > a[pk].errors}
    assert found.errors.sum(axis=1).tolist() == [sum(side[pk].errors for pk in shared) for side in (a, b)]
    assert Counter({(s, h): n for s, row in found.shared.change.items() for h, n in row.items()}) == change


def test_results_that_share_nothing_say_so(curator, study):
    first = stage_run(study).results.get()
    second = stage_run(study, protocol="cross-sitting").results.get()
    assert "share no tested recording" in text_of(page_for(curator, first, second))


def test_with_no_choice_it_offers_the_best_against_the_runner_up(curator, study):
    page = reverse("dashboards:compare", args=[study.slug])
    assert "takes two finished results" in text_of(curator.get(page))
    run = stage_run(study, planted, list(ERRORS))
    assert curator.get(page).url == f"{page}?a={run.pk}.1&b={run.pk}.0"
    assert curator.get(page, {"a": "first"}).status_code == 404
