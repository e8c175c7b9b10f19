import csv
import io
import uuid
from collections import Counter
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.studio.models import Contributor, Invitation
from speechlab.studio.participants import participants
from speechlab.studio.prompts import Progress
from tests.studio.visitors import Visitor, join_path
from tests.support.studies import clip, work

AGREED = {"version": 1, "analysis": "on"}


@pytest.fixture
def worker(invitation):
    Invitation.objects.update(
        id_parameter="workerId", completion_code="C0DE", return_url="https://a.test/{id}"
    )
    return Visitor(invitation, query="?workerId==W/1")


def outcome(study, worker):
    """Whether the worker is given their code, and what the owner is told."""
    work(automatic=False)
    [row] = participants(Study.objects.get(pk=study.pk))
    return "C0DE" in worker.standing(), row.status


def test_the_code_and_the_way_back_come_only_with_the_last_take(admin_client, study, worker):
    for word in worker.prompted()[:-1]:
        worker.upload(word)
    assert outcome(study, worker) == (False, "not finished")
    assert not any("C0DE" in worker.get(page).text for page in ("", "plan", "results/", "takes/"))
    worker.upload(worker.prompted()[0], flags="noisy")
    assert "C0DE" not in worker.standing()  # it may yet prove unusable
    assert outcome(study, worker) == (True, "finished")
    assert 'href="https://a.test/%3DW%2F1"' in worker.standing()

    Recording.objects.filter(pk=Recording.objects.earliest("pk").pk).update(status="rejected")
    Recording.objects.exclude(flags__contains="noisy").update(flags="")
    assert outcome(study, worker) == (False, "not finished")
    table = admin_client.get("/s/digits/collect/participants.csv").content.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(table))
    assert [row[name] for name in ("participant_id", "kept", "flagged", "rejected")] == [
        "'=W/1",
        "4",
        "1",
        "1",
    ]
    assert worker.speaker.pseudonym not in table + admin_client.get("/s/digits/collect/").text


@pytest.mark.parametrize("way_out", ["redo", "curator", "owner"])
def test_one_word_for_every_prompt_is_not_finishing(study, worker, way_out):
    for number, word in enumerate(sorted(worker.prompted())):
        worker.upload(word, audio=clip("7", "synth-a", number % 5) + bytes(number))
    assert outcome(study, worker) == (False, "one word for every prompt")
    assert participants(study)[0].flagged == 6
    if way_out == "redo":
        worker.record_all(redo="all")
    elif way_out == "curator":
        Recording.objects.update(status="accepted")
    else:
        Invitation.objects.update(checks_words=False)
    assert outcome(study, worker) == (
        True,
        "finished, words not checked" if way_out == "owner" else "finished",
    )


def test_an_id_joins_once_and_opens_nothing(invitation, worker):
    path = join_path(invitation)
    assert worker.client.get(path + "?workerId==W/1").url == worker.home
    stranger = Client()
    assert stranger.post(path + "?workerId==w/1", AGREED).status_code == 409
    assert stranger.get(worker.home).status_code == 403
    for query in ("", "?workerId=", "?workerId={{%25PROLIFIC_PID%25}}", "?workerId=" + "x" * 101):
        assert "lacks your participant id" in stranger.post(path + query, AGREED).text
    assert Speaker.objects.count() == 1


@pytest.mark.parametrize("address", ["javascript:alert(1)", "prolific.com/complete"])
def test_the_way_back_must_be_a_web_address(admin_client, study, address):
    assert "whole address" in admin_client.post("/s/digits/collect/", {"return_url": address}).text
    assert not Invitation.objects.exists()


def test_a_code_serves_one_person_and_can_be_added_later(admin_client, study, invitation):
    for names in ("Pupil A\n\n Pupil  B,\n", "Pupil B\nPupil C"):
        admin_client.post("/s/digits/collect/codes/", {"names": names})
    first, second, _ = study.personal_codes.order_by("pk")
    Visitor(invitation, code=f" {first.code[:3]}-{first.code[3:]} ".lower()).record_all()
    for code, cause in ((first.code, "already used"), ("WRONG", "no such code")):
        assert cause in Client().post(join_path(invitation), AGREED | {"code": code}).text
    late = Visitor(invitation, "synth-b")
    late.upload()
    assert "already used" in late.post("code/", {"code": first.code}, follow=True).text
    late.post("code/", {"code": second.code})
    work(automatic=False)
    assert [(row.name, row.status, row.done) for row in participants(study)] == [
        ("Pupil A", "finished", 6),
        ("Pupil B", "not finished", 1),
        ("Pupil C", "not joined", 0),
    ]


def test_withdrawing_takes_the_id_along(worker):
    worker.post("withdraw/")
    assert not Contributor.objects.exists()


def test_takes_that_two_devices_both_prompted_count_once(visitor):
    stale = visitor.prompted()
    visitor.record_all()
    for word in stale[:4]:
        assert visitor.upload(word).status_code == 201
    work(automatic=False)
    assert Counter(Recording.objects.accepted().values_list("transcript", flat=True)) == dict.fromkeys(
        "012", 2
    )
    assert (Recording.objects.count(), visitor.prompted()) == (10, [])


def test_deleting_a_redo_counts_the_original_again_and_the_redo_stays_deleted(visitor):
    visitor.upload("1", id=(first := uuid.uuid4()))
    redo = {"id": uuid.uuid4(), "replaces": first, "audio": clip("1", take=3)}
    visitor.upload("1", **redo)
    work(automatic=False)
    visitor.post(f"takes/{Recording.objects.latest('pk').pk}/delete/")
    assert visitor.upload("1", **redo).status_code == 410  # as another browser that still holds it would
    assert (Recording.objects.accepted().get().client_id, visitor.prompted().count("1")) == (first, 1)


def test_a_prompt_that_was_skipped_in_one_sitting_is_asked_for_in_the_next(study, visitor):
    Study.objects.update(sittings=2)
    *said, skipped = visitor.prompted()
    for word in said:
        visitor.upload(word)
    Recording.objects.update(created=timezone.now() - timedelta(days=1))
    assert Counter(visitor.prompted()) == Counter("001122" + skipped)


@given(st.lists(st.lists(st.sampled_from(["0", "1", "0 1"]), max_size=9), min_size=1, max_size=3))
def test_finishing_needs_every_take_and_none_said_in_advance(sittings):
    study = Study(words=[{"label": "0"}, {"label": "1"}], takes=2, strings=1, sittings=len(sittings))
    progress = Progress(study, {number: Counter(said) for number, said in enumerate(sittings, 1)}, None)
    enough = all(
        sum(said.count(transcript) for said in sittings[first:]) >= due * len(sittings[first:])
        for first in range(len(sittings))
        for transcript, due in (("0", 2), ("1", 2), ("0 1", 1))
    )
    assert (progress.total_done == 5 * len(sittings)) == enough
