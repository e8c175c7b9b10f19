from functools import partial

import pytest
from django.urls import reverse
from scipy import stats

from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Role
from speechlab.dashboards.downloads import paper
from speechlab.experiments import runs
from tests.dashboards.reading import LPCC, MFCC, PLP, cancelled_early, file_name
from tests.dashboards.staging import (
    ERRORS,
    finish,
    links,
    planted,
    stage_run,
    stage_study,
    table,
    text_of,
    url,
)
from tests.support.studies import member


def test_the_best_is_marked_and_so_is_what_is_too_close_to_call(curator, study):
    run = stage_run(study, planted, list(ERRORS))
    rows = table(curator, url("run", run), "leaderboard")
    assert [
        (name, r["Errors"], r["On these speakers"], r["For other people"]) for name, r in rows.items()
    ] == [
        (MFCC, "1", "best", ""),
        (PLP, "2", "too close to call", "too early to say"),
        (LPCC, "41", "clearly worse", "likely worse"),
    ]
    assert (
        f"On these speakers {MFCC} is best: 1 error in 72 words from 6 speakers, a word error rate (WER) of "
        f"1.39%. It is clearly better than {LPCC}. Its lead over {PLP} is small enough to be luck. "
        f"For other people It is likely to stay ahead of {LPCC}. For the rest, 6 speakers are too few"
    ) in text_of(curator.get(url("run", run)))


def test_a_gap_can_be_clear_on_these_speakers_and_unknown_for_others(curator, study):
    errors = {"mfcc": [0] * 6, "plp": [12, 0, 0, 0, 0, 0]}
    run = stage_run(study, partial(planted, errors=errors), list(errors))
    text = text_of(curator.get(url("run", run)))
    assert f"It is clearly better than {PLP}. For other people Too early to say" in text
    assert "≈" not in text


def test_results_are_ranked_and_starred_only_among_those_of_their_protocol(curator, study):
    errors = {"ar16": [1] * 6, "linear17": [5] * 6, "bark17": [4] * 6, "etsi-afe": [0] * 6}
    study = stage_study({f"s{n}": "01" * 5 for n in range(6)}, slug="five-takes")
    curator.force_login(member(study, Role.VIEWER))
    run = stage_run(study, partial(planted, errors=errors), ["system-a", "system-b", "system-c"], ())
    page = curator.get(url("run", run))
    assert "There is no overall winner" in text_of(page)
    boards = [[(e.result.features, e.best) for e in board.standings] for board in page.context["boards"]]
    assert boards == [[("ar16", False)], [("bark17", True), ("linear17", False)], [("etsi-afe", False)]]
    rows = table(curator, url("run", run), "leaderboard")
    assert [row["Features"] for row in rows.values()] == ["ar16", "bark17", "linear17", "etsi-afe"]
    assert all("4 takes of each word" in name for name, row in rows.items() if row["Protocol"] == "takes:4")


def test_a_partial_result_is_marked_everywhere_and_never_ranked(curator, study):
    errors = ERRORS | {"lpcc": [0, 0, 9, 9, 9, 9]}
    run = cancelled_early(stage_run(study, partial(planted, errors=errors), list(errors)), 2, ["s0", "s1"])
    rows = table(curator, url("run", run), "leaderboard")
    assert [(name, row["WER %"], row["On these speakers"]) for name, row in rows.items()][::2] == [
        (MFCC, "1.38889", "best"),
        (f"{LPCC} (2 of 6 speakers; partial: 24 recordings tested)", "0", "partial, not ranked"),
    ]
    assert [p.x for p in curator.get(url("run", run)).context["boards"][0].chart.points] == [MFCC, PLP]
    assert "1.39% WER" in text_of(curator.get(reverse("dashboards:runs", args=[study.slug])))
    matrix = curator.get(url("result", run, 2), {"figure": "confusion.tex"})
    assert "partial" in file_name(matrix)
    assert "partial: 24 recordings tested" in matrix.text
    stage_run(study, partial(planted, errors=errors), ["lpcc"])  # finishes the units that the two share
    assert table(curator, url("run", run), "leaderboard") == rows


def test_a_single_speaker_is_judged_by_mcnemar(db, client):
    study = stage_study({"s2": "012" * 4})
    run = stage_run(study, planted, ["mfcc", "lpcc"])
    client.force_login(member(study, Role.VIEWER))
    p = table(client, url("run", run), "leaderboard")[LPCC]["p on these speakers"]
    assert float(p) == pytest.approx(stats.binomtest(0, 7).pvalue, abs=0.001)


def test_rejecting_hard_takes_does_not_go_unnoticed(curator, study):
    study.recordings.filter(take__lt=2).update(status="rejected")
    run = stage_run(study, lambda system, recording: "9" if recording.take < 2 else None)
    row = table(curator, url("run", run), "leaderboard")[MFCC]
    assert (float(row["WER %"]), row["Tested"], row["Excluded"]) == (0, "60", "12")
    assert float(row["As collected %"]) == pytest.approx(100 * 12 / 72, abs=0.01)
    assert "16.67% as collected" in text_of(curator.get(url("run", run)))
    assert "as collected, before any" in text_of(curator.get(url("result", run.uncurated, 0)))


def test_an_adapted_figure_has_the_unadapted_one_beside_it(curator, study):
    def hear(system, recording):
        return "9" if recording.take < (1 if system.adapts else 3) else None

    run = stage_run(study, hear, ["adapted"], (), protocol="loso")
    adapted = run.results.get(adapted=True).position
    row = next(iter(table(curator, url("run", run), "leaderboard").values()))
    assert (row["WER %"], row["Unadapted %"]) == ("8.33333", "25")
    pages = [
        reverse("dashboards:home"),
        *(reverse(f"dashboards:{n}", args=[study.slug]) for n in ("study", "runs")),
    ]
    pages += [
        url("result", run, adapted),
        url("speakers", run),
        url("speaker", run, study.speakers.first().pk),
    ]
    for page in pages:
        assert "WER unadapted: 25.00%" in text_of(curator.get(page)), page
    assert "without that, its WER is 25.00%" in text_of(curator.get(url("run", run)))


def test_a_result_that_tested_fewer_recordings_does_not_win(db, client):
    study = stage_study({name: ["0", "1", "0 1", "1 1 0"] for name in "abc"})
    run = stage_run(
        study, lambda s, r: "0" if r.take == 3 else None, matchers=["aligned", "hmm"], protocol="loso"
    )
    client.force_login(member(study, Role.VIEWER))
    text = text_of(client.get(url("run", run)))
    assert "hidden Markov models makes 6 errors in 21 words from 3 speakers" in text
    assert "★" not in text


def test_noise_conditions_get_a_table_and_a_leaderboard_each(curator, study):
    run = stage_run(study, planted, ["mfcc", "lpcc"], noise=["white", "pink"], snr=[None, 10, 0, -5])
    row = table(curator, url("run", run), "noise")[LPCC]
    assert list(row) == [
        "System",
        "Noise",
        "Clean",
        "At 10 dB",
        "At 0 dB",
        "At -5 dB",
        "Mean of 10, 0 dB",
        "Measured on",
    ]
    assert float(row["Mean of 10, 0 dB"]) == pytest.approx(100 * 41 / 72, abs=0.01)
    page = curator.get(url("run", run), {"condition": 2})
    assert [entry.result.snr for entry in page.context["boards"][0].standings] == [0, 0]
    assert links(page, "/lab/runs/")


def test_a_single_noise_level_has_no_mean(curator, study):
    run = stage_run(study, planted, ["mfcc", "lpcc"], noise=["pink"], snr=[None, 10])
    columns = table(curator, url("run", run), "noise")[LPCC]
    assert list(columns) == ["System", "Noise", "Clean", "At 10 dB", "Measured on"]


def test_progress_is_polled_until_the_run_ends(curator, study):
    run = runs.start(study, Settings())
    assert "Waiting for a worker" in text_of(curator.get(url("progress", run)))
    live = reverse("dashboards:live", args=[study.slug]) + "?seen=none"
    assert "is under way" in text_of(curator.get(live))
    finish()
    assert curator.get(url("progress", run))["HX-Refresh"] == curator.get(live)["HX-Refresh"] == "true"


def test_an_unfinished_run_shows_what_it_has(curator, study):
    run = stage_run(study, planted, ["lpcc"])
    study.runs.update(status="running")
    run.results.update(words=0, errors=0, counts={}, by_speaker={})
    study.units.filter(scores__name="s0").update(finished=None)
    run.results.get().scores.filter(name="s0").delete()
    text = text_of(curator.get(url("run", run)))
    assert "60 of 72 recordings" in text
    assert "58.33%" in text
    assert "35 errors in 60 words" in text_of(curator.get(url("result", run, 0)))


def test_the_paper_has_the_pages_answers_and_a_matrix_for_each_system(curator, study):
    run = stage_run(study, planted, list(ERRORS))
    first, *others = paper.sections(run)
    assert all(answer.text in text_of(curator.get(url("run", run))) for answer in first.answers)
    assert len(first.answers) == 2
    assert sum(section.heading.startswith("Confusions") for section in others) == 3
