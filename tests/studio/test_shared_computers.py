"""What the next person at a borrowed device gets. `tests/browser` has the closed tab and Back."""

import re
from datetime import timedelta

import pytest

from speechlab.corpus.models import Recording, Speaker
from speechlab.studio import devices
from speechlab.studio.models import Invitation
from tests.studio.visitors import Visitor, join_path
from tests.support.studies import work

QUESTION, WHO = "Are you the person who last recorded", "/studio/digits/who/"


def private_link(visitor):
    return re.search(r"/t/resume/[\w-]+", visitor.get("takes/").text)[0]


@pytest.mark.parametrize(
    ("shared", "answer", "remembered"), [(False, "", False), (False, "on", True), (True, "on", False)]
)
def test_only_a_device_that_someone_called_their_own_asks_nothing(invitation, shared, answer, remembered):
    Invitation.objects.update(shared=shared)
    last = Visitor(invitation, own_device=answer)
    assert bool(last.client.cookies["contributor-digits"]["max-age"]) == remembered
    assert remembered or "/t/resume/" in last.get().text  # they are shown the way back before they record
    assert (QUESTION not in last.client.get(join_path(invitation)).text) == remembered
    assert last.get("takes/").status_code == (200 if remembered else 403)


@pytest.mark.parametrize("absence", ["closed tab", "invitation", "idle"])
def test_after_an_absence_the_same_person_may_record_and_nothing_else(
    monkeypatch, invitation, visitor, absence
):
    visitor.upload(visitor.prompted()[0])
    link, take = private_link(visitor), Recording.objects.get().pk
    with monkeypatch.context() as patch:
        if absence == "closed tab":
            del visitor.client.cookies["present-digits"]
        if absence == "idle":
            patch.setattr(devices, "LONGEST_IDLE", timedelta(seconds=-1))
        asked = visitor.client.get(join_path(invitation) if absence == "invitation" else visitor.home)
    assert QUESTION in asked.text and visitor.speaker.pseudonym not in asked.text
    assert link.rpartition("/")[2] not in asked.text + visitor.client.cookies.output()
    assert visitor.get("plan").status_code == 403

    recorder = visitor.client.post(WHO, {"same": ""}, follow=True)
    assert "record.js" in recorder.text and "/t/resume/" not in recorder.text
    for page in ("takes/", "takes/all.zip", f"takes/{take}.wav", "results/scores", "live/", "consent/"):
        assert visitor.get(page).status_code == 403, page
    for page in (f"takes/{take}/delete/", "withdraw/", "consent/"):
        assert visitor.post(page, {"version": 1, "release": "on"}).status_code == 403, page
    visitor.ticket = visitor.plan()["ticket"]
    visitor.record_all()
    work(automatic=False)
    assert visitor.contributor.recordings.count() == 6 and not Speaker.objects.get().consent_release
    assert visitor.get("done/").status_code == 200
    assert re.search(r'class="wide primary">.*Finish and sign out', visitor.standing())

    visitor.client.post("/studio/digits/link/", {"link": f" https://a.test{link}?lang=en "})
    assert visitor.get(f"takes/{take}.wav").status_code == 200


def test_someone_new_gets_the_invitation_that_they_opened_and_nothing_of_the_last_person(study, visitor):
    other = join_path(Invitation.objects.create(study=study)) + "?lang=fr"
    assert f'name="invitation" value="{other}"' in visitor.client.get(other).text
    assert visitor.client.post(WHO, {"new": "", "invitation": other}).url == other
    assert visitor.client.post(WHO, {"same": "", "invitation": "//a.test/"}).url == "/studio/digits/left/"
    assert "does not remember you" in visitor.get().text


def test_a_ticket_that_needs_no_token_cannot_be_made_from_the_database(visitor):
    stored = visitor.contributor
    for secret in (stored.token_digest, stored.ticket_digest, ""):
        visitor.ticket = f"{visitor.ticket.rpartition('.')[0]}.{secret}"
        assert visitor.upload().status_code == 403


def test_a_borrowed_device_forgets_after_some_hours(monkeypatch, visitor):
    monkeypatch.setattr(devices, "ON_BORROWED_DEVICE", timedelta(seconds=-1))
    assert "does not remember you" in visitor.get("takes/").text


def test_an_administrator_in_their_own_studio_is_asked_only_once_they_have_signed_out(admin_client):
    home = admin_client.post("/studies/own-voice/").url
    del admin_client.cookies["present-voice-of-admin"]
    assert admin_client.get(home + "takes/").status_code == 200
    del admin_client.cookies["sessionid"]
    assert QUESTION in admin_client.get(home + "takes/").text
