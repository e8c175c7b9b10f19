import random
from collections import Counter
from functools import partial

import pytest
from django.urls import reverse
from scipy import stats

from speechlab.dashboards.comparison import Comparison
from speechlab.experiments.ranking import rank
from tests.dashboards.staging import ERRORS, planted, played, stage_run, text_of


def compare(client, first, second, **query):
    keys = {side: f"{r.run_id}.{r.position}" for side, r in zip("ab", (first, second), strict=True)}
    return client.get(reverse("dashboards:compare", args=[first.run.study.slug]), keys | query)


def test_the_verdict_is_a_plain_sentence(curator, study):
    mfcc, plp, lpcc = stage_run(study, planted, list(ERRORS)).results.all()
    assert (
        "mfcc × dtw is better than lpcc × dtw: 1.39% against 56.94% WER on 72 shared recordings from "
        "6 speakers (p < 0.001 after Holm's correction for 2 comparisons)."
    ) in text_of(compare(curator, lpcc, mfcc))
    assert "but that could be chance" in text_of(compare(curator, mfcc, plp))
    assert "are level" in text_of(compare(curator, mfcc, mfcc))


def test_p_is_scipys_and_the_leaderboards_either_way_round(study):
    errors = ERRORS | {"plp": [9, 1, 3, 8, 2, 5]}
    run = stage_run(study, partial(planted, errors=errors), list(errors))
    best, *others = results = list(run.results.all())
    assert Comparison(best, others[0]).p == pytest.approx(
        stats.ttest_rel(errors["mfcc"], errors["plp"]).pvalue
    )
    for row in rank(run, results)[1:]:
        assert Comparison(best, row.result).corrected == Comparison(row.result, best).corrected == row.p


def test_fixed_and_broken_recordings_play(curator, study):
    mfcc, plp, _ = stage_run(study, planted, list(ERRORS)).results.all()
    first_takes = dict(study.recordings.filter(take=0).values_list("speaker__name", "pk"))
    assert played(compare(curator, mfcc, plp, show="fixed")) == [first_takes["s2"]]
    assert played(compare(curator, mfcc, plp, show="broken")) == [first_takes["s1"], first_takes["s3"]]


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

    found = Comparison(first, second)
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
    assert "share no tested recording" in text_of(compare(curator, first, second))


def test_with_no_choice_it_offers_the_best_against_the_runner_up(curator, study):
    page = reverse("dashboards:compare", args=[study.slug])
    assert "takes two finished results" in text_of(curator.get(page))
    run = stage_run(study, planted, list(ERRORS))
    assert curator.get(page).url == f"{page}?a={run.pk}.1&b={run.pk}.0"
    assert curator.get(page, {"a": "first"}).status_code == 404
