import re

import pytest
from django.urls import reverse

from speechlab.corpus import events
from speechlab.corpus.models import Role
from speechlab.dashboards.runs.questions import QUESTIONS, answered_by
from tests.dashboards.staging import finish, links, planted, stage_run, stage_study, text_of, url
from tests.dashboards.test_overview import automatic_run
from tests.support.studies import member


def at(name, study):
    return reverse(f"dashboards:{name}", args=[study.slug])


def ask(client, study, question, recipe="recommended"):
    return client.post(at("ask", study), {"question": question, "recipe": recipe})


def card(client, study, question):
    (found,) = re.findall(
        rf'(?s)<li class="card" id="{question}">(.*?)</li>', client.get(at("study", study)).text
    )
    return " ".join(re.sub("<[^>]+>", " ", found).split())


@pytest.mark.parametrize("key", QUESTIONS)
def test_each_question_fills_in_the_form_for_a_run_that_answers_it(curator, study, key):
    form = curator.get(at("new_run", study), {"question": key}).context["form"]
    curator.post(at("new_run", study), {field.name: field.value() for field in form if field.value()})
    run = study.runs.get()
    assert (answered_by(run).key, run.title.split(":")[0]) == (key, QUESTIONS[key].title)
    assert ask(curator, study, key).url == reverse(QUESTIONS[key].page, args=[study.slug, run.pk])


def test_results_gives_the_answer_for_a_stranger_and_then_offers_the_pretrained_recipe(curator, study):
    automatic_run(study)
    assert "Try the recommended recipe" in card(curator, study, "people")
    assert "Not tested yet" in card(curator, study, "stranger")
    ask(curator, study, "stranger")
    finish(lambda system, recording: "9" if recording.take < 3 else None)
    stage_run(study, protocol="loso")
    answer = card(curator, study, "stranger")
    assert "25.00%" in answer and "Try the pretrained recipe" in answer
    events.changed(study, [])
    assert "Update this answer" in card(curator, study, "stranger")


def test_with_one_take_of_each_word_methods_are_compared_on_strangers(db, admin_client):
    study = stage_study(dict.fromkeys("abc", "012"))
    ask(admin_client, study, "method")
    assert study.runs.get().settings.protocol == "loso"
    assert "needs two takes of a word by one speaker" in text_of(ask(admin_client, study, "people"))


def test_a_new_study_shows_the_step_that_it_has_reached(db, admin_client):
    def step(study):
        return re.findall(r'aria-current="step"><[^>]+>(\w+)', admin_client.get(at("study", study)).text)

    empty, recorded = stage_study({}, slug="empty"), stage_study({"a": "0011"})
    assert step(empty) == ["Invitation"]
    empty.invitations.create()
    assert (step(empty), step(recorded)) == (["Recordings"], ["Results"])
    stage_run(recorded, protocol="loso")  # One speaker: it tests nothing.
    assert step(recorded) == ["Results"]
    stage_run(recorded)
    assert step(recorded) == ["Recogniser"]
    recorded.recognisers.create(for_strangers=False, path="fitted.npz")
    assert step(recorded) == []


def test_every_role_is_led_from_a_result_and_the_leaderboard_to_its_recogniser(client, study):
    run = stage_run(study, planted, ["lpcc", "plp"])
    offers = [reverse("recognisers:offer", args=[study.slug, run.pk, position]) for position in (0, 1)]
    client.force_login(member(study, Role.VIEWER))
    assert set(links(client.get(url("run", run)), "/recogniser/")) == set(offers)
    assert set(links(client.get(url("result", run, 0)), "/recogniser/")) == {offers[0]}
