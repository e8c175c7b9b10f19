import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from speechlab.corpus.models import Role, Speaker
from speechlab.studio import joining
from speechlab.studio.models import Contributor, Invitation
from tests.studio.visitors import Visitor, join_path
from tests.support.studies import member


def test_joining_stores_each_consent_with_its_version_and_time_and_only_details_asked_for(study, invitation):
    study.details_asked, study.consent_version = ["gender", "age"], 3
    study.save()
    visitor = Visitor(invitation, gender="female", age="", accent="not asked")
    speaker, consent = visitor.speaker, visitor.contributor.consents.get()
    assert (speaker.name, speaker.details) == (speaker.pseudonym, {"gender": "female"})
    assert (speaker.consent_analysis, speaker.consent_release) == (True, False)
    assert (consent.analysis, consent.release, consent.version) == (True, False, 3)
    assert timezone.now() - consent.when < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("answers", "message"), [({"version": 1}, "at least one"), ({"version": 0, "analysis": "on"}, "changed")]
)
def test_nobody_joins_without_consent_to_the_present_terms(client, invitation, answers, message):
    assert message in client.post(join_path(invitation), answers).text
    assert not Speaker.objects.exists()


@pytest.mark.parametrize("end", [{"revoked": True}, {"expires": timezone.now()}])
def test_a_closed_invitation_stops_newcomers_but_not_contributors(client, invitation, visitor, end):
    Invitation.objects.update(**end)
    assert client.post(join_path(invitation), {"version": 1, "analysis": "on"}).status_code == 410
    assert visitor.upload().status_code == 201
    assert Speaker.objects.count() == 1


def test_the_private_link_resumes_on_another_device_and_no_token_is_stored(invitation, visitor):
    link = re.search(r"/t/resume/([\w-]+)", visitor.get("takes/").text)
    phone = Client()
    assert phone.get(visitor.home).status_code == 403
    assert phone.get(link[0], follow=True).redirect_chain == [(visitor.home, 302)]
    rows = str([*Contributor.objects.values(), *Invitation.objects.values()])
    assert not any(secret in rows for secret in (link[1], invitation.token, visitor.ticket.split(".")[-1]))


def test_a_link_outlives_the_secret_key(client, settings, invitation):
    path, settings.SECRET_KEY = join_path(invitation), "another key"
    assert invitation.token is None
    assert client.get(path).status_code == 200


def test_the_invitation_offers_to_continue_unless_it_is_for_shared_computers(invitation, visitor):
    assert visitor.speaker.pseudonym in visitor.client.get(join_path(invitation)).text
    Invitation.objects.update(shared=True)
    assert visitor.speaker.pseudonym not in visitor.client.get(join_path(invitation)).text
    assert visitor.get("takes/").status_code == 403


def test_changed_terms_are_asked_for_before_more_recording_but_waiting_takes_arrive(study, visitor):
    study.consent_version = 2
    study.save()
    assert visitor.get().url == visitor.home + "consent/"
    assert visitor.upload().status_code == 201
    visitor.post("consent/", {"version": 2, "analysis": "on", "release": "on"})
    assert visitor.get().status_code == 200
    history = visitor.contributor.consents.order_by("pk").values_list("version", "release")
    assert list(history) == [(1, False), (2, True)]
    assert Speaker.objects.get().consent_release


def test_personal_codes_show_who_has_finished_and_no_pseudonym(client, study, invitation):
    client.force_login(member(study, Role.OWNER))
    for names in ("Pupil A\n\n Pupil  B,\n", "Pupil B\nPupil C"):
        client.post("/s/digits/collect/codes/", {"names": names})
    first, second, _ = study.personal_codes.order_by("pk")
    done = Visitor(invitation, code=f" {first.code[:3]}-{first.code[3:]} ".lower())
    done.record_all()
    Visitor(invitation, code=second.code).upload()
    page = client.get("/s/digits/collect/")
    progress = [(code.name, takes) for code, takes in page.context["codes"]]
    assert progress == [("Pupil A", 6), ("Pupil B", 1), ("Pupil C", None)]
    assert done.speaker.pseudonym not in page.text
    assert "no such code" in client.post(join_path(invitation), {"version": 1, "code": "WRONG"}).text


def test_joins_from_one_address_are_limited(monkeypatch, client, invitation):
    monkeypatch.setattr(joining, "JOINS_PER_ADDRESS", 1)
    monkeypatch.setattr(joining, "JOIN_WINDOW_SECONDS", 10**9)
    answers = {"version": 1, "analysis": "on"}
    assert [client.post(join_path(invitation), answers).status_code for _ in range(2)] == [302, 429]
