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

from speechlab.corpus import consent
from speechlab.corpus.models import Recording, Speaker, Study, english_digits
from speechlab.studio.models import Contributor, Invitation
from speechlab.studio.participants import participants
from speechlab.studio.prompts import Progress
from tests.studio.visitors import Visitor, join_path
from tests.support.studies import clip, work

AGREED = {"version": 1, "analysis": "on"}


@pytest.fixture
def worker(invitation):
    Invitation.objects.update(id_parameter="pid", completion_code="C0DE", return_url="https://a.test/{id}")
    return Visitor(invitation, query="?pid==W/1")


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
    say_one_word(worker)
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
    assert "last recorded on this device" in worker.client.get(path + "?pid==W/1").text
    stranger = Client()
    assert stranger.post(path + "?pid==w/1", AGREED).status_code == 409
    assert stranger.get(path + "?pid==W/1").status_code == 409
    assert stranger.get(worker.home).status_code == 403
    for query in ("", "?pid=", "?pid={{%25PROLIFIC_PID%25}}", "?pid=" + "x" * 101):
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


def say_one_word(visitor, word="7", voice="synth-a"):
    for number, prompted in enumerate(sorted(visitor.prompted())):
        visitor.upload(prompted, audio=clip(word, voice, number % 5) + bytes(number))


def listed(admin_client):
    table = admin_client.get("/s/digits/collect/participants.csv").content.decode("utf-8-sig")
    return {row["participant_id"]: row for row in csv.DictReader(io.StringIO(table))}


def test_a_paid_invitation_states_the_check_and_makes_it_whatever_is_ticked(client, study, invitation):
    statement = "a program checks that you said the prompted words"
    assert statement not in client.get(join_path(invitation)).text
    Invitation.objects.update(id_parameter="pid", completion_code="C0DE")
    assert statement in client.get(join_path(invitation) + "?pid=1").text
    worker = Visitor(invitation, query="?pid=1", analysis="", release="on")
    assert statement in consent.words_read(consent.latest(worker.speaker))
    say_one_word(worker)
    assert outcome(study, worker) == (False, "one word for every prompt")


@pytest.mark.parametrize("told", [True, False])
def test_a_finding_outlasts_consent_to_analysis_and_a_deleted_take(admin_client, study, worker, told):
    Contributor.objects.update(told_of_check=told)
    say_one_word(worker)
    assert outcome(study, worker) == (False, "one word for every prompt")
    assert worker.post("consent/", {"version": 1, "release": "on"}).status_code == 302
    assert outcome(study, worker) == (False, "one word for every prompt")
    worker.post(f"takes/{Recording.objects.latest('pk').pk}/delete/")
    assert listed(admin_client)["'=W/1"]["kept"] == "0"


def test_too_few_takes_to_tell_alone_are_checked_once_others_have_recorded(admin_client, study, invitation):
    Study.objects.update(takes=1, words=english_digits()[:4])
    Invitation.objects.update(id_parameter="pid")
    say_one_word(Visitor(invitation, query="?pid=six"), "6", "synth-c")
    work(automatic=False)
    assert listed(admin_client)["six"]["status"] == "finished"
    for voice in ("synth-a", "synth-b"):
        Visitor(invitation, voice, query=f"?pid={voice}").record_all()
    work(automatic=False)
    statuses = [row["status"] for row in listed(admin_client).values()]
    assert statuses == ["one word for every prompt", "finished", "finished"]


def test_each_sitting_ends_with_its_code_and_the_id_opens_the_next_for_recording_alone(
    admin_client, study, invitation, worker
):
    Study.objects.update(sittings=2)
    Invitation.objects.update(completion_code="DAY1\r\nDAY2", return_url="https://a.test/?cc={code}", quota=1)
    worker.record_all()
    work(automatic=False)
    assert "?cc=DAY1" in (page := worker.standing()) and "DAY2" not in page and "another day" in page
    assert listed(admin_client)["'=W/1"]["sittings"] == "1"

    Recording.objects.update(created=timezone.now() - timedelta(days=1))
    worker.client = Client()
    assert worker.client.get(join_path(invitation) + "?pid==W/1").url == worker.home
    assert worker.get("takes/").status_code == 403 and "DAY" not in worker.standing()
    worker.ticket, worker.voice = worker.plan()["ticket"], "synth-b"
    worker.record_all()
    work(automatic=False)
    assert "?cc=DAY2" in worker.standing()
    assert listed(admin_client)["'=W/1"]["status"] == "finished"


def test_a_drop_out_leaves_room_and_whoever_finished_keeps_their_place_though_they_withdraw(
    admin_client, study, invitation, worker
):
    Invitation.objects.update(quota=1)
    replacement = Visitor(invitation, query="?pid=second")
    replacement.record_all()
    work(automatic=False)
    assert "C0DE" in replacement.standing()
    assert "keeps your participant id" in replacement.get("withdraw/").text
    assert "keeps your participant id" not in worker.get("withdraw/").text
    for each in (worker, replacement):
        each.post("withdraw/")
    assert not Contributor.objects.exists()
    assert {name: row["status"] for name, row in listed(admin_client).items()} == {
        "second": "finished, then withdrew"
    }
    assert [
        Client().post(join_path(invitation) + f"?pid={name}", AGREED).status_code
        for name in ("SECOND", "third")
    ] == [409, 410]
    admin_client.post("/s/digits/collect/codes/", {"remove": "all"})
    assert not listed(admin_client) and Invitation.objects.get().is_full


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
