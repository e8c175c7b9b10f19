from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from recognizer.evaluation.settings import CORE, Settings
from speechlab.corpus import events
from speechlab.experiments import runs
from speechlab.jobs.models import Job
from tests.dashboards.reading import addresses
from tests.dashboards.staging import finish, planted, played, stage_run, stage_study, table, text_of, url


def results_page(study):
    return reverse("dashboards:study", args=[study.slug])


def automatic_run(study, settings=CORE):
    run = runs.start(study, settings)
    study.runs.filter(pk=run.pk).update(automatic=True)
    finish()
    return run


def test_the_first_page_shows_the_best_systems_confusions_and_speakers_and_what_to_do(curator, study):
    stage_run(study, planted, ["lpcc", "plp"])
    page = results_page(study)
    assert table(curator, page, "confusion")["0"]["9"] == "2"
    assert [(p.x, round(p.y)) for p in curator.get(page).context["by_speaker"].points[:3]] == [
        ("s1", 8),
        ("s3", 8),
        ("s0", 0),
    ]
    assert len(played(curator.get(addresses(curator, page, r"recordings/\?only=errors")[0]))) == 2
    assert all(part in text_of(curator.get(page)) for part in ("What to do next", "Leave one recording out"))


def test_no_ones_experiment_displaces_the_grid(curator, study):
    grid = automatic_run(study)
    stage_run(study, protocol="loso")
    stage_run(study, features=CORE.features, matchers=CORE.matchers, protocol="loo", channel="mirs")
    assert curator.get(results_page(study)).context["run"] == grid
    curator.post(url("keep_run", grid))
    assert curator.get(results_page(study)).context["run"] == grid


def test_an_automatic_run_stays_while_it_is_in_use_and_for_good_once_reported(db, admin_client, monkeypatch):
    monkeypatch.setattr("speechlab.dashboards.downloads.paper.sections", lambda run: [])
    study = stage_study({"s0": "0011"})
    unseen, opened, reported = (automatic_run(study, Settings()) for _ in range(3))
    admin_client.get(url("cell", opened, 0))
    admin_client.get(url("report", reported))
    for _ in range(3):
        automatic_run(study, Settings())
    assert [run in study.runs.all() for run in (unseen, opened, reported)] == [False, True, True]
    study.runs.update(opened=timezone.now() - timedelta(days=8))
    automatic_run(study, Settings())
    assert [run in study.runs.all() for run in (opened, reported)] == [False, True]


def test_the_study_says_when_its_results_are_old(curator, study):
    run = stage_run(study)
    events.changed(study, [])
    runs.start(study, Settings(), title="Newer")
    text = text_of(curator.get(results_page(study)))
    assert all(part in text for part in (str(run), "out of date", "Newer is under way"))


def test_the_home_page_shows_the_sample_until_there_is_another_study(db, admin_client):
    stage_run(stage_study({"s2": "0011"}, slug="sample"), planted)
    text = text_of(admin_client.get("/"))
    assert all(part in text for part in ("25.00%", "Record your own voice", "Import a corpus"))
    assert admin_client.get(addresses(admin_client, "/", "confusion.csv")[0]).text.count("\n") == 4
    stage_study({"a": "01"})
    assert "Nothing has been tested yet" in text_of(admin_client.get("/"))


def test_the_home_page_names_no_study_of_others(study, client, django_user_model):
    client.force_login(django_user_model.objects.create_user("outsider"))
    assert study.title not in text_of(client.get("/"))


def test_an_update_that_is_too_large_to_start_unasked_is_offered(curator, study, monkeypatch):
    monkeypatch.setattr(runs, "MOST_TAKES_UNASKED", 5)
    old = automatic_run(study)
    study.recordings.filter(take=0).update(transcript="1")
    events.changed(study, [])
    assert "Update the results" not in curator.get(results_page(study)).text
    Job.objects.all().delete()
    runs.evaluate_automatically(study_id=study.pk)
    assert "Update the results" in curator.get(results_page(study)).text
    curator.post(url("again_run", old))
    finish()
    assert not curator.get(results_page(study)).context["run"].out_of_date
