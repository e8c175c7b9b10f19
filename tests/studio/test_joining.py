import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from speechlab.corpus import consent
from speechlab.corpus.models import Recording, Speaker
from speechlab.studio import joining
from speechlab.studio.models import Contributor, Invitation
from tests.studio.visitors import Tab, Visitor, join_path

TICKED = re.compile(r"<input[^>]*\bchecked")
AGREED = {"version": 1, "analysis": "on"}


def test_joining_stores_each_consent_with_its_version_and_time_and_only_details_asked_for(study, invitation):
    study.details_asked, study.consent_version = ["gender", "age"], 3
    study.save()
    speaker = Visitor(invitation, gender="female", age="", accent="not asked").speaker
    decision = consent.history(speaker).get()
    assert (speaker.name, speaker.details) == (speaker.pseudonym, {"gender": "female"})
    assert (speaker.consent_analysis, speaker.consent_release) == (True, False)
    assert (decision.analysis, decision.release, decision.version) == (True, False, 3)
    assert timezone.now() - decision.when < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"version": 1}, "at least one"),
        (AGREED | {"version": 0}, "changed"),
        (AGREED | {"wording": "of other words"}, "changed"),
    ],
)
def test_nobody_joins_without_consent_to_the_present_words(client, invitation, answers, message):
    page = client.post(join_path(invitation), answers).text
    assert message in page and not TICKED.search(page)
    assert not Speaker.objects.exists()


@pytest.mark.parametrize("end", [{"revoked": True}, {"expires": timezone.now()}, {"quota": 1}])
def test_a_closed_or_full_invitation_stops_newcomers_but_not_contributors(client, invitation, visitor, end):
    Invitation.objects.update(**end)
    assert client.post(join_path(invitation), AGREED).status_code == 410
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


def test_after_a_change_of_terms_no_take_is_stored_until_they_are_answered_afresh(study, invitation):
    visitor = Visitor(invitation, release="on")
    assert len(TICKED.findall(visitor.get("consent/").text)) == 2
    study.licence = "CC0-1.0"
    study.save()
    assert (visitor.upload().status_code, visitor.get("plan").status_code) == (428, 428)
    assert not Recording.objects.exists()
    assert visitor.get().url == visitor.home + "consent/"
    assert not TICKED.search(visitor.get("consent/").text)
    visitor.post("consent/", {"version": 2, "analysis": "on"})
    assert visitor.upload().status_code == 201
    history = consent.history(visitor.speaker).values_list("version", "licence", "release")
    assert list(history) == [(1, "", True), (2, "CC0-1.0", False)]


def test_no_administration_page_links_a_code_or_an_id_to_a_pseudonym(admin_client, study, invitation):
    Invitation.objects.update(id_parameter="worker")
    code = study.personal_codes.create(name="Pupil A")
    visitor = Visitor(invitation, query="?worker=W123", code=code.code)
    listing = reverse("admin:studio_contributor_changelist")
    for address in (listing, f"{listing}{visitor.contributor.pk}/change/"):
        page = admin_client.get(address).text
        assert visitor.speaker.pseudonym in page
        assert not re.search(f"Pupil A|W123|{code.code}|personalcode/{code.pk}|field-code", page)
    for query in ({"code": code.pk}, {"participant_id": "W123"}):
        assert admin_client.get(listing, query).status_code == 400


def test_joins_from_one_address_are_limited(monkeypatch, client, invitation):
    monkeypatch.setattr(joining, "JOINS_PER_ADDRESS", 1)
    monkeypatch.setattr(joining, "JOIN_WINDOW_SECONDS", 10**9)
    assert [client.post(join_path(invitation), AGREED).status_code for _ in range(2)] == [302, 429]


def test_a_full_study_says_so_in_its_heading(client, invitation, visitor):
    Invitation.objects.update(quota=1)
    page = client.get(join_path(invitation)).text
    assert "<h1>This study is full" in page and "does not work" not in page


def test_a_stale_consent_page_does_not_tick_again_what_was_taken_back(invitation):
    visitor = Visitor(invitation, release="on")
    stale, fresh = (Tab(visitor.client, visitor.home + "consent/") for _ in range(2))
    assert [fresh.save(release=[]).status_code, stale.save().status_code] == [302, 302]
    assert not Speaker.objects.get().consent_release
