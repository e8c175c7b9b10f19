"""Pages say what a result really tested, and draw no conclusion that it cannot bear."""

import re
from functools import partial

import pytest
from django.db.models import F
from django.urls import reverse

from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Role, Study
from speechlab.experiments import runs
from speechlab.experiments.models import Run
from speechlab.experiments.outside import import_results
from tests.dashboards.reading import LPCC, MFCC, cancelled_early
from tests.dashboards.staging import ERRORS, finish, planted, stage_run, stage_study, table, text_of, url
from tests.dashboards.test_compare import page_for
from tests.support.studies import member

NOISY = {"noise": ["white"], "snr": [None, 10]}


def at(page, study, *more):
    return reverse(f"dashboards:{page}", args=[study.slug, *more])


def edit(study):
    study.recordings.filter(speaker__name="s5", take=11).update(status="rejected")
    Study.objects.filter(pk=study.pk).update(revision=study.revision + 1)
    study.refresh_from_db()


def test_a_cancelled_run_counts_the_speakers_that_it_tested(curator, study):
    run = cancelled_early(stage_run(study, planted, ["lpcc"], **NOISY), 0, ["s0", "s1"])
    noise_page = reverse("lab:run", args=[study.slug, run.pk])
    for page in (url("run", run), url("result", run, 1), url("speakers", run), at("runs", study), noise_page):
        text = text_of(curator.get(page))
        assert "2 of 6 speakers" in text and not re.search("(?i)all 6 speakers|nothing was tested", text), (
            page
        )
    assert "54.17%" in text_of(curator.get(noise_page))
    for page, name in ((url("run", run), "leaderboard"), (url("run", run), "noise"), (noise_page, "means")):
        [row] = table(curator, page, name).values()
        assert "2 of 6 speakers" in row["Measured on"], name


def test_speakers_whom_the_protocol_could_not_test_are_not_counted(db, client):
    study = stage_study({"a": "0011", "b": "0011", "c": "01"})
    client.force_login(member(study, Role.VIEWER))
    assert "2 of 3 speakers" in text_of(client.get(url("result", stage_run(study), 0)))


def test_a_run_that_stopped_at_once_is_not_blamed_on_the_recordings(curator, study):
    run = cancelled_early(stage_run(study), 0, [])
    text = text_of(curator.get(url("run", run)))
    assert "stopped before it had tested anything" in text and "second take" not in text


def test_compare_marks_whichever_side_is_out_of_date(curator, study):
    old = stage_run(study, planted).results.get()
    edit(study)
    new = stage_run(study, planted, ["lpcc"]).results.get()
    for sides, stale in (((old, new), "a"), ((new, old), "b")):
        page = page_for(curator, *sides).text
        blocks = dict(re.findall(r'(?s)<div id="side-(\w)">(.*?)</div>', page))
        assert [side for side, block in blocks.items() if "the recordings have changed since" in block] == [
            stale
        ]
        assert f"{MFCC} (out of date)" in page and "clearly better" not in page


@pytest.mark.parametrize(
    ("chosen", "condition"),
    [
        ({"protocol": "loso"}, "leave one speaker out"),
        ({"noise": ["white"], "snr": [0]}, "white noise at 0 dB"),
        ({"noise": ["room"]}, "in a room"),
        ({"channel": "g712"}, "G.712 telephone channel"),
        ({"training_noise": ["pink"]}, "trained in pink noise"),
    ],
)
def test_across_conditions_compare_names_no_better_system(curator, study, chosen, condition):
    easy = stage_run(study, planted).results.get()
    harder = partial(planted, errors=dict.fromkeys(ERRORS, ERRORS["lpcc"]))
    results = stage_run(study, harder, ["mfcc", "lpcc"], **chosen).results
    same, other = results.filter(noise__in=chosen.get("noise", [""]))
    one, two = (text_of(page_for(curator, easy, second)) for second in (same, other))
    assert all(f"56.94% for B ({condition})" in text and "clearly better" not in text for text in (one, two))
    assert "one system under two conditions" in one and "The gap is likely to hold" in one
    assert "does not rank the systems" in two and "likely to hold" not in two


def test_one_protocol_spelt_in_two_ways_is_one_condition(curator, study):
    first = stage_run(study, planted, protocol="takes:3").results.get()
    second = stage_run(study, planted, ["lpcc"], protocol="takes:k=3").results.get()
    assert f"{MFCC} is clearly better than {LPCC}" in text_of(page_for(curator, first, second))


def test_compare_chooses_a_fair_pair_if_there_is_one(curator, study):
    page = at("compare", study)
    grid = stage_run(study, planted, ["mfcc", "plp"])
    strangers = stage_run(study, partial(planted, errors={"plp": [9] * 6}), ["plp"], protocol="loso")
    assert curator.get(page).url == f"{page}?a={grid.pk}.1&b={grid.pk}.0"
    chosen = curator.get(page, {"b": f"{strangers.pk}.0"}, follow=True)
    assert "one system under two conditions" in text_of(chosen)


def test_nothing_is_promised_of_an_outside_system_for_other_people(curator, study):
    for recording in (recordings := list(study.recordings.all())):
        study.recordings.filter(pk=recording.pk).update(source_path=f"{recording.pk}.wav")
    perfect = "".join(f"{recording.pk}.wav {recording.transcript}\n" for recording in recordings)
    theirs = import_results(study, perfect.encode(), "text", "Theirs").run
    assert not study.units.exists() and theirs.results.get().system is None
    ours = stage_run(study, planted, ["lpcc"]).results.get()
    for page in (curator.get(url("run", theirs)), page_for(curator, ours, theirs.results.get())):
        text = text_of(page)
        assert "Unknown: Theirs (outside) may have been trained on these speakers" in text
        assert "likely to hold" not in text and "clearly better" not in text


def test_tests_of_equal_number_are_not_taken_for_the_same_tests(curator, study):
    first_takes = stage_run(study, protocol="split:2").results.get()
    later_takes = stage_run(study, protocol="open-set:takes=2").results.get()
    assert first_takes.tested == later_takes.tested
    assert "share no tested recording" in text_of(page_for(curator, first_takes, later_takes))


def test_a_badge_drawn_before_the_run_starts_stays_true(curator, study):
    run = runs.start(study, Settings(noise=["white"]))
    study.sweeps.create(title="Sweep").runs.add(run)
    pages = [url("run", run), at("runs", study), at("sweep", study, run.sweeps.get().pk)]
    for page in [*pages, reverse("lab:index", args=[study.slug])]:
        text = text_of(curator.get(page))
        assert "under way" in text and "queued" not in text, page


def test_a_list_gives_the_count_of_the_link_that_leads_to_it(db, client):
    study = stage_study({name: ["0", "1", "0 1", "1 1 0"] for name in "abc"})
    run = stage_run(study, lambda s, r: "0" if r.take == 3 else None, matchers=["hmm"], protocol="loso")
    client.force_login(member(study, Role.VIEWER))
    assert "Listen to the 6 errors" in text_of(client.get(at("study", study)))
    assert "6 errors in 3 recordings" in text_of(client.get(url("cell", run, 0), {"only": "errors"}))
    assert "21 words in 12 recordings" in text_of(client.get(url("cell", run, 0), {"only": "tested"}))


def test_a_sweep_shows_its_noisy_results_and_can_be_cancelled(curator, study, client):
    form = {"recipe": "own", "features": "mfcc", "matchers": "dtw", "protocol": "takes"}
    form |= {"protocol.takes.k": "1 3", "noise": "white", "snr": "clean 10"}
    page = curator.post(at("new_run", study), form).url
    finish(planted)
    assert [row["At 10 dB"] for row in table(curator, page, "noise").values()] == ["1.38889"] * 2
    assert {result.snr for result in curator.get(page, {"condition": 1}).context["results"]} == {10}
    page = curator.post(at("new_run", study), form | {"features": "plp"}).url
    assert "Cancel the sweep" in text_of(curator.get(page))
    client.force_login(member(study, Role.STUDENT))
    assert client.post(f"{page}cancel/").status_code == 403
    client.force_login(Run.objects.latest("pk").author)
    assert text_of(client.post(f"{page}cancel/", follow=True)).count("(cancelled)") == 2


def test_two_automatic_runs_of_one_size_give_two_points(curator, study):
    for label in "01":
        study.recordings.filter(speaker__name="s0", take=0).update(transcript=label)
        Study.objects.update(revision=F("revision") + 1)
        runs.evaluate_automatically(study_id=study.pk)
        finish()
    chart, rows = curator.get(at("growth", study)).context["growth"]
    assert {len(points) for points in chart.series.values()} == {len(rows.rows)} == {2}
