import io
import json

import pytest
from django.core.management import call_command

from speechlab.corpus.models import Role
from tests.api.callers import caller
from tests.support.studies import make_study, member, work

RUNS = "/api/studies/digits/runs"


@pytest.fixture
def study(db):
    made = make_study()
    made.recordings.filter(pk=made.recordings.order_by("pk")[0].pk).update(transcript="1")
    return made


@pytest.fixture
def curator(study):
    return caller(member(study, Role.CURATOR))


def start(client, body):
    return client.post(RUNS, body, content_type="application/json")


def test_results_are_what_the_command_prints(curator):
    answer = start(curator, {"features": ["mfcc", "ar16"], "matchers": ["dtw"], "protocol": "pooled"})
    address = f"{RUNS}/{answer.json()['id']}"
    assert (answer.status_code, answer.json()["progress"]) == (202, 0)
    assert curator.get(f"{address}/results").json() == {
        "error": "There are no results: the run is still queued."
    }
    work(automatic=False)
    assert [curator.get(address).json()[name] for name in ("status", "progress")] == ["done", 1]
    arguments = "--study digits --features mfcc ar16 --matchers dtw --protocol pooled --json".split()  # noqa: SIM905
    call_command("evaluate", *arguments, stdout=(printed := io.StringIO()), stderr=io.StringIO())
    assert curator.get(f"{address}/results").json() == json.loads(printed.getvalue())


def test_predictions_come_in_pages_and_add_up_to_the_result(study, curator):
    address = f"{RUNS}/{start(curator, {}).json()['id']}/results"
    work(automatic=False)
    pages = [curator.get(f"{address}/0/predictions?limit=7&offset={n}").json() for n in (0, 7, 14)]
    listed = [item for page in pages for item in page["items"]]
    assert sorted(item["recording"] for item in listed) == sorted(r.pk for r in study.recordings.all())
    wrong = curator.get(f"{address}/0/predictions?errors_only=true").json()
    assert wrong["items"] == [item for item in listed if item["words"] != item["reference"]]
    assert wrong["count"] == curator.get(address).json()["results"][0]["errors"] > 0
    assert curator.get(f"{address}?as_collected=true").json()["results"][0]["errors"] == 0
    assert curator.get(f"{address}/0/predictions?speaker=synth-b").json()["count"] == 9


def test_a_curator_cancels_and_a_viewer_only_looks(study, curator):
    viewer, number = caller(member(study, Role.VIEWER)), start(curator, {}).json()["id"]
    assert start(viewer, {}).status_code == viewer.post(f"{RUNS}/{number}/cancel").status_code == 403
    assert curator.post(f"{RUNS}/{number}/cancel").json()["status"] == "cancelled"
    assert [run["status"] for run in viewer.get(RUNS).json()["items"]] == ["cancelled"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"features": ["mfc"]}, "did you mean mfcc"),
        ({"matcher": "dtw"}, "matcher: Extra inputs are not permitted"),
        ({"features": "mfcc"}, "features: Input should be a valid list"),
        ({"features": ["mfcc+cmvn"], "protocol": "pooled"}, "give the answer away"),
        ({"speakers": ["nobody"]}, "no speaker 'nobody'"),
        ({"release": "v1"}, "no release 'v1'"),
        ({"noise": ["cafe.ogg"]}, "no noise called 'cafe.ogg'"),
        ({"snr": [10]}, "an SNR needs a noise"),
        ('{"noise": ["white"], "snr": [NaN]}', "an SNR must be"),
        ('{"title": "\\ud800"}', "title: "),
        ("{features}", "Cannot parse request body: Expecting property name"),
        ("[" * 100_000, "Cannot parse request body"),
        (" " * 3_000_000, "exceeded"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_impossible_run_is_refused_before_it_starts(study, curator, body, cause):
    answer = start(curator, body)
    assert answer.status_code in (400, 413, 422)
    assert cause in answer.json()["error"]
    assert not study.runs.exists()
