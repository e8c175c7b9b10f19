import pytest
from django.urls import reverse

from speechlab.corpus import events
from speechlab.corpus.models import Role
from tests.dashboards.staging import finish, stage_study, text_of
from tests.support.studies import member


def click(client, study):
    client.force_login(member(study, Role.STUDENT))
    return client.post(reverse("dashboards:compare_published", args=[study.slug]), follow=True)


@pytest.mark.parametrize(
    ("spoken", "protocol"),
    [
        ({"a": "0101"}, "loo"),
        (dict.fromkeys("ab", "0101"), "loo"),
        ({"a": "0101", "b": "01", "c": "01"}, "loso"),
        (dict.fromkeys("abcdef", "01"), "loso:folds=5"),
    ],
)
def test_one_click_ranks_the_three_systems_under_a_protocol_that_the_data_allows(
    db, client, spoken, protocol
):
    study = stage_study(spoken)
    address = click(client, study).request["PATH_INFO"]
    finish()
    (board,) = client.get(address).context["boards"]
    assert {(str(standing.result.protocol), standing.result.tested) for standing in board.standings} == {
        (protocol, study.recordings.count())
    }
    assert {standing.label[:8] for standing in board.standings} == {"System A", "System B", "System C"}


def test_a_class_shares_one_run_until_the_recordings_change(client, study):
    address = reverse("dashboards:compare_published", args=[study.slug])
    first = click(client, study).context["run"]
    finish()
    assert client.post(address, follow=True).context["run"] == first
    events.changed(study, [])
    assert client.post(address, follow=True).context["run"] != first


@pytest.mark.parametrize(
    ("spoken", "missing"),
    [
        ({}, "no accepted recordings"),
        ({"a": "01"}, "add a second take of each word, or a second speaker"),
        (dict.fromkeys("ab", ("0 1", "0 1")), "recognise single words"),
    ],
)
def test_otherwise_it_says_what_is_missing(db, client, spoken, missing):
    study = stage_study(spoken)
    assert missing in text_of(click(client, study))
    assert not study.runs.exists()
