import pytest
from django.urls import reverse

from speechlab.corpus.models import Recording, Role, Study, english_digits
from speechlab.corpus.terms import DEFAULT_CONSENT
from speechlab.curation import edits
from speechlab.studio.models import Invitation
from tests.studio.visitors import Tab
from tests.support.studies import make_study, member

FIELDS = {"title": "Digits", "preset": "en", "takes": 5, "sittings": 1, "strings": 0, "string_length": 4}


def save(client, **fields):
    return client.post("/s/digits/settings/", FIELDS | {"consent_text": DEFAULT_CONSENT} | fields)


def test_a_new_study_takes_a_pasted_right_to_left_list_and_comes_with_an_invitation(admin_client):
    fields = FIELDS | {"title": "نعم أو لا", "preset": "own", "word_list": "نعم\r\n\r\nلا", "language": "ar"}
    pages = [admin_client.post("/studies/new/", fields, follow=True) for _ in range(2)]
    study = Study.objects.get(slug="study-2")
    assert (study.labels, study.language) == (["نعم", "لا"], "ar")
    assert f"/t/join/{study.invitations.get().token}" in pages[1].text
    assert "make run ARGS=--https" in pages[1].text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"preset": "own", "word_list": ""}, "list is empty"), ({"takes": 0}, "nothing to record")],
)
def test_a_study_with_nothing_to_say_is_refused(admin_client, fields, cause):
    assert cause in admin_client.post("/studies/new/", FIELDS | fields).text
    assert not Study.objects.exists()


def test_digits_that_lack_a_later_alias_are_still_the_preset_and_stay_as_they_are(admin_client, study):
    study.words = english_digits()
    study.words[0]["aliases"].remove("o")
    study.save()
    assert '<option value="en" selected>' in admin_client.get("/s/digits/settings/").text
    assert save(admin_client).status_code == 302
    assert Study.objects.get().words == study.words


def test_invitations_without_a_name_can_be_told_apart(admin_client, study):
    for _ in range(2):
        page = admin_client.post(reverse("studio:invitations", args=["digits"]), {"label": ""}, follow=True)
    assert "Link 1, made" in page.text and "Link 2, made" in page.text


def test_only_a_change_of_terms_raises_their_version(admin_client, study):
    same_text = DEFAULT_CONSENT.replace("\n", "\r\n")
    changes = [{"takes": 3, "consent_text": same_text}, {"consent_text": "New."}]
    versions = []
    for fields in (*changes, {"consent_text": "New.", "licence": "CC0-1.0"}):
        assert save(admin_client, **fields).status_code == 302
        versions.append(Study.objects.get().consent_version)
    assert versions == [1, 2, 3]


def test_a_word_can_be_removed_once_its_takes_are_relabelled(admin_client, admin_user):
    takes = make_study().recordings.filter(transcript="2")
    *_, change = (edits.relabel(take, admin_user, ["1"], version=take.version) for take in takes)
    assert save(admin_client, preset="own", word_list="0\n1").status_code == 302
    assert Study.objects.get().labels == ["0", "1"]
    with pytest.raises(edits.Conflict, match="2 is no longer one of the study's words"):
        edits.undo(change, admin_user)


def test_a_word_with_recordings_cannot_be_removed(admin_client, study, visitor):
    visitor.upload("0 2")
    assert "cannot be removed: 2." in save(admin_client, preset="own", word_list="0\n1").text
    assert Study.objects.get().labels == ["0", "1", "2"]
    save(admin_client, preset="own", word_list="0\n2")
    assert Study.objects.get().labels == ["0", "2"]


def test_english_takes_do_not_become_french_ones_unless_the_owner_says_that_they_always_were(
    admin_client, study, visitor
):
    visitor.upload("1", prompt="one")
    assert "one would become un" in save(admin_client, preset="fr").text
    assert Study.objects.get().words[1]["prompt"] == "one"
    assert save(admin_client, preset="fr", correction="on").status_code == 302
    assert Recording.objects.get().prompt == "one"
    assert "words have changed" in visitor.upload("2", prompt="two").json()["error"]  # from an open recorder


def test_the_form_shows_how_a_word_list_is_read(admin_client):
    def shown(text):
        return admin_client.post("/studies/word-list", {"word_list": text}).text

    assert "2 words" in (page := shown("0 = zero, oh\n1 = <one>")) and "&lt;one&gt;" in page and "oh" in page
    assert "twice" in shown("0 = zero\n0 = nought")


def test_only_an_owner_who_types_its_name_deletes_a_study(client, study):
    for role, typed, left in ((Role.CURATOR, "digits", 1), (Role.OWNER, "", 1), (Role.OWNER, "Digits ", 0)):
        client.force_login(member(study, role, f"{role}{left}"))
        client.post("/s/digits/delete/", {"confirm": typed})
        assert Study.objects.count() == left


def test_recording_your_own_voice_always_leads_to_one_speaker_outside_the_sample(admin_client):
    make_study("sample", speakers=(), synthetic=True)
    first, second = (admin_client.post("/studies/own-voice/").url for _ in range(2))
    speaker = Study.objects.get(synthetic=False).speakers.get()
    assert first == second == f"/studio/voice-of-admin/{speaker.pseudonym}/"
    assert admin_client.get(first).status_code == 200
    assert not speaker.consent_release


@pytest.mark.parametrize(
    "change",
    [
        {"licence": "CC-BY-NC-4.0"},
        {"consent_text": "New.\r\n\r\nTerms."},
        {"feedback": []},
        {"details_asked": ["age", "gender"]},
        {"preset": "own", "word_list": "yes\r\nno"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_stale_tab_saves_only_what_was_changed_in_it(admin_client, study, change):
    stale, fresh = (Tab(admin_client, "/s/digits/settings/") for _ in range(2))
    before = Study.objects.values().get()
    assert fresh.save(**change).status_code == 302
    assert (saved := Study.objects.values().get()) != before
    assert stale.save(title="Renamed").status_code == 302
    assert Study.objects.values().get() == saved | {"title": "Renamed"}


def test_a_field_that_two_tabs_changed_is_put_to_the_second_again(admin_client, study):
    first, second = (Tab(admin_client, "/s/digits/settings/") for _ in range(2))
    first.save(licence="CC-BY-NC-4.0", takes=7)
    assert "changed after you opened" in second.save(licence="CC0-1.0").text
    assert Study.objects.get().licence == "CC-BY-NC-4.0"
    second.save()
    assert Study.objects.values_list("licence", "takes").get() == ("CC0-1.0", 7)


def test_a_stale_tab_of_an_invitation_keeps_its_new_quota(admin_client, invitation):
    stale, fresh = (Tab(admin_client, f"/s/digits/collect/{invitation.pk}/edit/") for _ in range(2))
    fresh.save(quota=9, unchecked="on")
    stale.save(label="Class")
    assert Invitation.objects.values_list("quota", "checks_words", "label").get() == (9, False, "Class")
