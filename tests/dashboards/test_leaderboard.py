import pytest
from django.urls import reverse
from scipy import stats

from recognizer.evaluation.settings import Settings
from speechlab.corpus import events
from speechlab.corpus.models import Role
from speechlab.dashboards import paper
from speechlab.experiments import runs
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


def test_the_best_is_marked_and_so_is_what_cannot_be_told_from_it(curator, study):
    run = stage_run(study, planted, list(ERRORS))
    rows = table(curator, url("run", run), "leaderboard")
    assert [(name, row["Errors"], row["Notes"]) for name, row in rows.items()] == [
        ("mfcc × dtw", "1", "best"),
        ("plp × dtw", "2", "not told from the best"),
        ("lpcc × dtw", "41", ""),
    ]
    assert "plp × dtw cannot be told from it with 6 speakers" in text_of(curator.get(url("run", run)))


def test_a_single_speaker_is_judged_by_mcnemar(db, client):
    study = stage_study({"s2": "012" * 4})
    run = stage_run(study, planted, ["mfcc", "lpcc"])
    client.force_login(member(study, Role.VIEWER))
    p = table(client, url("run", run), "leaderboard")["lpcc × dtw"]["p against best"]
    assert float(p) == pytest.approx(stats.binomtest(0, 7).pvalue, abs=0.001)


def test_rejecting_hard_takes_does_not_go_unnoticed(curator, study):
    study.recordings.filter(take__lt=2).update(status="rejected")
    run = stage_run(study, lambda system, recording: "9" if recording.take < 2 else None)
    row = table(curator, url("run", run), "leaderboard")["mfcc × dtw"]
    assert (float(row["WER %"]), row["Tested"], row["Excluded"]) == (0, "60", "12")
    assert float(row["As collected %"]) == pytest.approx(100 * 12 / 72, abs=0.01)
    assert "16.67% as collected" in text_of(curator.get(url("run", run)))
    assert "as collected, before any" in text_of(curator.get(url("result", run.twin, 0)))


def test_normalising_by_the_test_speaker_is_marked(curator, study):
    rows = table(curator, url("run", stage_run(study, features=["mfcc", "mfcc+cmvn"])), "leaderboard")
    assert ["speaker-normalised" in row["Notes"] for row in rows.values()] == [False, True]


def test_a_result_that_tested_fewer_recordings_does_not_win(db, client):
    study = stage_study({name: ["0", "1", "0 1", "1 1 0"] for name in "abc"})
    run = stage_run(
        study, lambda s, r: "0" if r.take == 3 else None, matchers=["aligned", "hmm"], protocol="loso"
    )
    client.force_login(member(study, Role.VIEWER))
    text = text_of(client.get(url("run", run)))
    assert "mfcc × hmm has a word error rate of 28.57%" in text
    assert "★" not in text


def test_noise_conditions_get_a_table_and_a_leaderboard_each(curator, study):
    run = stage_run(study, planted, ["mfcc", "lpcc"], noise=["white", "pink"], snr=[None, 10, 0, -5])
    row = table(curator, url("run", run), "noise")["lpcc × dtw"]
    assert list(row) == ["System", "Noise", "Clean", "At 10 dB", "At 0 dB", "At -5 dB", "Mean, 0–10 dB"]
    assert float(row["Mean, 0–10 dB"]) == pytest.approx(100 * 41 / 72, abs=0.01)
    page = curator.get(url("run", run), {"condition": 2})
    assert [cell.result.snr for _, cells in page.context["grid"].rows for cell, _ in cells] == [0, 0]
    assert links(page, "/lab/runs/")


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
    run.results.update(words=0, errors=0, counts={}, speakers={})
    study.units.filter(scores__name="s0").update(finished=None)
    run.results.get().scores.filter(name="s0").delete()
    text = text_of(curator.get(url("run", run)))
    assert "5 of 6 units" in text
    assert "58.33%" in text
    assert "35 errors in 60 words" in text_of(curator.get(url("result", run, 0)))


def test_the_study_shows_its_latest_finished_run_and_says_when_it_is_old(curator, study):
    run = stage_run(study)
    events.changed(study, [])
    runs.start(study, Settings(), title="Newer")
    text = text_of(curator.get(reverse("dashboards:study", args=[study.slug])))
    assert all(part in text for part in (str(run), "out of date", "Newer is under way"))


def test_the_first_page_shows_the_sample_until_there_is_another_study(db, admin_client):
    stage_run(stage_study({"s2": "0011"}, slug="sample"), planted)
    text = text_of(admin_client.get("/"))
    assert all(part in text for part in ("25.00%", "Record your own voice", "Import a corpus"))
    stage_study({"a": "01"})
    assert "Nothing has been tested yet" in text_of(admin_client.get("/"))


def test_the_first_page_names_no_study_of_others(study, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("outsider"))
    assert study.title not in text_of(client.get("/"))


def test_the_paper_has_the_pages_verdict_and_a_matrix_for_each_system(curator, study):
    run = stage_run(study, planted, list(ERRORS))
    (_, sentences, _), *others = paper.sections(run)
    assert sentences[0] in text_of(curator.get(url("run", run)))
    assert sum(heading.startswith("Confusions") for heading, *_ in others) == 3
