import platform

import pytest
from django.urls import reverse

from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES
from speechlab.corpus.models import Role
from speechlab.dashboards.runs.form import RunForm, initial_like
from speechlab.experiments import runs
from speechlab.experiments.models import Milestone
from tests.dashboards.reading import MFCC
from tests.dashboards.staging import finish, stage_run, table, text_of, url
from tests.support.studies import member

OWN = {"recipe": "own", "features": ["mfcc"], "matchers": ["dtw"], "protocol": "loo"}


def page(name, study):
    return reverse(f"dashboards:{name}", args=[study.slug])


def planned(study, **fields):
    form = RunForm(study, OWN | fields)
    assert form.is_valid(), form.problems()
    return [run.settings for run in form.planned]


def test_the_recommended_recipe_comes_first_and_every_registered_part_is_offered(curator, study):
    shown = curator.get(page("new_run", study))
    first = shown.context["form"].choices()["recipe"][0]
    assert (first.value, first.chosen) == ("recommended", True)
    for kind, registry in {
        "features": FRONT_ENDS,
        "stages": STAGES,
        "matchers": MATCHERS,
        "protocol": PROTOCOLS,
    }.items():
        for name, part in registry.parts.items():
            assert f'name="{kind}" value="{name}"' in shown.text
            assert all(f'name="{kind}.{name}.{option.name}"' in shown.text for option in part.options())


@pytest.mark.parametrize("typed", ["1 2 3", "1,2,3", " 1; 2 ;3 ", "1..3", "1-3", "1 .. 2, 3, 3"])
def test_a_sweep_reads_the_same_however_it_is_typed(study, typed):
    (settings,) = planned(study, **{"matchers.dtw-basic.relax": typed, "matchers": ["dtw-basic"]})
    assert settings.matchers == tuple(f"dtw-basic:relax={n}" for n in (1, 2, 3))


def test_stages_in_one_place_are_alternatives_and_places_follow_each_other(study):
    (settings,) = planned(study, stages=["vq", "pca", "lda"], unstaged="on", **{"stages.vq.place": 2})
    assert settings.features == ("mfcc", "mfcc+pca+vq", "mfcc+lda+vq")


def test_the_size_is_shown_and_is_what_the_run_then_tests(curator, study):
    choice = OWN | {"features": ["mfcc", "plp"], "protocol": "takes", "protocol.takes.k": "2"}
    text = text_of(curator.post(page("run_size", study), choice))
    assert all(part in text for part in ("Systems 2", "144 predictions", "54 tested; 18 untested (left over"))
    assert not study.runs.exists()
    curator.post(page("new_run", study), choice)
    finish()
    assert set(study.runs.get().results.values_list("tested", "untested")) == {(54, 18)}


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"protocol": "cross-sitting"}, "needs a speaker who has said a word in two sittings"),
        ({"protocol": "takes", "protocol.takes.k": "2 9"}, "nothing would be tested under takes:9"),
        ({"protocol": "pooled", "stages": ["cmvn"]}, "would give the answer away"),
        ({"features": []}, "at least one feature"),
        ({"matchers.dtw.band": "wide"}, "matcher dtw: band must be a whole number"),
        ({"matchers.dtw.band": "1..99999999"}, "at most 100 values"),
        ({"matchers.dtw.band": "1..90", "matchers.dtw.k": "1..90"}, "at most 500 combinations"),
        ({"matchers": ["hmm"], "matchers.hmm.penalty": "0,5"}, "write 0.5 or 0 5"),
        ({"more_features": "mfc"}, "did you mean mfcc"),
        ({"stages": ["pca"], "stages.pca.dims": "30"}, "pca cannot keep 30 dimensions"),
        ({"more_features": "ar16+drop:c12"}, "there is no coefficient 'c12'"),
        ({"snr": "10"}, "an SNR needs a noise"),
        ({"speakers": [10**6]}, "not one of the available choices"),
    ],
)
def test_an_impossible_choice_is_explained_and_starts_nothing(curator, study, choice, reason):
    assert reason in text_of(curator.post(page("run_size", study), OWN | choice))
    assert reason in text_of(curator.post(page("new_run", study), OWN | choice))
    assert not study.runs.exists()


@pytest.mark.parametrize(
    "chosen",
    [
        Settings(preset="recommended", protocol="takes:2"),
        Settings(preset="system-a"),
        Settings(
            ["plp", "mfcc+pca:dims=4"], ["dtw:k=2"], "loso:folds=2", "none", ["pink"], [None, 5], seed=3
        ),
    ],
)
def test_edit_and_run_starts_from_the_same_settings(study, chosen):
    initial = initial_like(runs.start(study, chosen))
    form = RunForm(study, initial)
    assert form.is_valid(), form.problems()
    assert form.planned[0].settings == chosen


def test_how_much_data_is_one_action_and_gives_a_curve(curator, study):
    assert curator.get(page("growth", study)).context["counts"] == [1, 2, 3]
    curator.post(page("new_run", study), {"recipe": "core", "protocol": "takes", "protocol.takes.k": "1 2 3"})
    finish(lambda system, recording: "9" if recording.take == 0 else None, only_under="takes:k=1")
    for size in (10, 20):
        Milestone.objects.create(study=study, recordings=size, speakers=1, totals=[["mfcc", "dtw", size, 1]])
    shown = curator.get(page("growth", study)).context
    curve = next(iter(shown["sweep_figures"][0].series.values()))
    assert [(point.x, round(point.y, 1)) for point in curve] == [(1, 8.3), (2, 0), (3, 0)]
    assert shown["verdict"].startswith("2 takes of each word are enough.")
    assert [(point.x, point.y) for point in shown["growth"][0].series[MFCC]] == [(10, 10), (20, 5)]
    assert len(table(curator, page("growth", study), "sweep")) == 36


def test_curators_cancel_repeat_keep_and_delete_and_viewers_cannot(client, study):
    run = runs.start(study, Settings())
    study.runs.update(automatic=True)
    actions = [url(f"{action}_run", run) for action in ("cancel", "again", "keep", "reproduce", "delete")]
    client.force_login(member(study, Role.VIEWER))
    assert {client.post(action).status_code for action in [*actions, page("new_run", study)]} == {403}
    client.force_login(member(study, Role.CURATOR))
    for action in actions[:3]:
        client.post(action)
    assert list(study.runs.order_by("pk").values_list("status", "automatic")) == [
        ("cancelled", False),
        ("queued", False),
    ]
    client.post(actions[-1])
    assert client.get(url("run", run)).status_code == 404


def test_a_reproduced_run_says_whether_it_agrees_and_what_made_it(curator, study):
    run = stage_run(study)
    for hear, verdict in ((None, "all 72 predictions agree with"), ("0", "48 of 72 predictions differ from")):
        address = curator.post(url("reproduce_run", run)).url
        finish(lambda system, recording, hear=hear: hear)
        text = text_of(curator.get(address))
        assert f"{verdict} run {run.pk}" in text
        assert f"Python {platform.python_version()}" in text


def test_folds_are_offered_when_one_speaker_at_a_time_would_take_long(curator, study, monkeypatch):
    def offered(**choice):
        return "Use 10 folds" in curator.post(page("run_size", study), OWN | choice).text

    assert not offered(protocol="loso")
    monkeypatch.setattr("speechlab.dashboards.runs.folds.MANY_SPEAKERS", 6)
    assert offered(protocol="loso")
    assert not offered(protocol="loo")
    assert not offered(protocol="loso", **{"protocol.loso.folds": "3"})
