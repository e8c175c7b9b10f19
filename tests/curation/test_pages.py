from datetime import UTC, datetime

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from speechlab.common.tokens import new_token
from speechlab.corpus import word_requests
from speechlab.corpus.access import study_for
from speechlab.corpus.models import Recording, Role, Study
from speechlab.curation import edits
from speechlab.curation.models import Change, Suspicion
from speechlab.curation.views.workbench import digit_labels
from speechlab.studio import contributors
from tests.support.studies import add_speaker, make_study, member

LIST = "/s/digits/recordings/"
JSON = {"Accept": "application/json"}


def test_each_filter_selects_what_it_names(browse, study, take, curator):
    Recording.objects.update(flags="")
    Recording.objects.filter(pk=take.pk).update(flags="cut-off", created=datetime(2024, 3, 5, 23, tzinfo=UTC))
    edits.reject(take, curator, "Door slams", version=0)
    expected = {
        f"speaker={take.speaker_id}": 9,
        f"sitting={take.sitting_id}&word=One": 3,
        "status=rejected": 1,
        "status=kept": 17,
        "flag=cut-off": 1,
        "flag=any": 1,
        "flag=none": 17,
        "flag=duplicate": 0,
        "since=2024-03-05&until=2024-03-05": 1,
        "since=2024-03-06": 17,
        "since=0001-01-01&until=9999-12-31": 18,
        "q=SYNTH-B+two": 3,
        "q=1": 6,
        "q=door": 1,
        "q=a_2.flac": 3,
        "q=%25": 0,
    }
    assert {query: len(browse.get(f"{LIST}?{query}").context["rows"]) for query in expected} == expected


@pytest.mark.parametrize("query", ["speaker=x", f"speaker={10**30}", "since=soon", "status=odd"])
def test_an_unreadable_filter_is_named_and_selects_nothing(browse, query):
    page = browse.get(f"{LIST}?{query}")
    assert page.context["rows"] == [] and "errorlist" in page.text
    assert browse.get(f"{LIST}bulk?{query}").context["total"] == 0


@pytest.mark.parametrize("page", ["recordings/", "review/", "coverage/", "changes/"])
def test_queries_do_not_grow_with_the_study(browse, study, curator, page):
    def queries():
        for each in study.recordings.filter(suspicion=None):
            like = study.recordings.first()
            Suspicion.objects.create(recording=each, study=study, score=0.5, kinds="duplicate", like=like)
            edits.crop(each, curator, (0, 900), version=0)
        with CaptureQueriesContext(connection) as made:
            assert browse.get(f"/s/digits/{page}").status_code == 200
        return len(made)

    few = queries()
    add_speaker(study, "synth-c", "01234")
    assert queries() == few


def test_a_bulk_change_covers_the_filter_and_nothing_else(browse, study, take):
    make_study("other")
    url = f"{LIST}bulk?sitting={take.sitting_id}"
    posted = {"action": "reject", "reason": "<b>Hum</b>", "seen": browse.get(url).context["seen"]}
    assert "Rejected 9 recordings: &lt;b&gt;Hum" in browse.post(url, posted, follow=True).text
    assert set(Recording.objects.filter(status="rejected")) == set(take.sitting.recordings.all())
    assert browse.post(url, posted | {"action": "accept"}).status_code == 409
    browse.post(f"/s/digits/changes/{Change.objects.get().pk}/undo")
    assert not Recording.objects.filter(status="rejected").exists()


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/s/digits/runs/?page=2", "/s/digits/runs/?page=2")]
    + [
        (url, "/s/digits/changes/") for url in ("//example.org/", "https://example.org", "/\\example.org", "")
    ],
)
def test_a_form_returns_only_to_this_site(browse, take, wanted, reached):
    assert (
        browse.post(f"{LIST}{take.pk}/edit", {"action": "accept", "version": 0, "next": wanted}).url
        == reached
    )


def test_the_controls_offer_the_present_crop_and_only_to_curators(browse, rf, study, take, curator):
    def controls(user):
        context = {"study": study_for(user, "digits", Role.VIEWER), "recording": take, "prompted": True}
        return render_to_string("curation/controls.html", context, rf.get("/why/?a=1"))

    assert 'name="next" value="/why/?a=1"' in controls(curator)
    assert f'value="{take.end / 8000:.3f}"' in controls(curator)
    assert "<form" not in controls(member(study, Role.VIEWER))
    posted = {"action": "crop", "version": 0, "prompted": 1, "start": 0.1, "end": take.duration + 0.0005}
    browse.post(f"{LIST}{take.pk}/edit", posted)
    assert Recording.objects.get(pk=take.pk).crop == (800, take.length) and Change.objects.get().prompted


@pytest.mark.parametrize(
    ("posted", "status"),
    [
        ({"action": "accept", "version": 7}, 409),
        ({"action": "accept"}, 400),
        ({"action": "crop", "version": 0, "start": "nan", "end": 1}, 400),
        ({"action": "crop", "version": 0}, 400),
        ({"action": "delete", "version": 0}, 400),
    ],
)
def test_the_script_is_told_why_a_decision_failed(browse, take, posted, status):
    answer = browse.post(f"{LIST}{take.pk}/edit", posted, headers=JSON)
    assert answer.status_code == status and answer.json()["message"] and not Change.objects.exists()


def test_viewers_only_look_and_curators_stay_in_their_study(client, study, take, curator):
    foreign = make_study("other").recordings.first()
    accept = {"action": "accept", "version": 0}
    client.force_login(member(study, Role.VIEWER))
    assert "Relabel" not in client.get(f"{LIST}{take.pk}/").text
    assert client.post(f"{LIST}{take.pk}/edit", accept).status_code == 403
    client.force_login(curator)
    assert client.post(f"{LIST}{foreign.pk}/edit", accept).status_code == 404
    assert client.get(f"{LIST}{foreign.pk}/clip").status_code == 404
    assert (
        client.post(f"/s/digits/coverage/{take.speaker_id}/merge?into={foreign.speaker_id}").status_code
        == 404
    )


def test_a_recording_without_usable_audio_shows_its_cause(browse, take):
    Recording.objects.filter(pk=take.pk).update(
        state="unusable", problem="It is silent.", level=None, snr=None
    )
    assert "It is silent." in browse.get(LIST).text
    assert browse.get(f"{LIST}{take.pk}/clip").json()["audio"] is None
    assert (
        browse.post(f"{LIST}{take.pk}/edit", {"action": "accept", "version": 0}, headers=JSON).status_code
        == 400
    )


def test_coverage_counts_kept_takes_against_the_target(browse, study, take, curator):
    study.words, study.takes = study.words[:3], 3
    study.save()
    edits.reject(take, curator, "A cough", version=0)
    page = browse.get("/s/digits/coverage/?incomplete")
    assert "1 of 2 speakers is complete" in page.text
    assert [(row["name"], row["cells"]) for row in page.context["rows"]] == [
        ("synth-a", [("0", 2), ("1", 3), ("2", 3)])
    ]


def test_a_contributor_can_be_asked_for_words_again_and_an_imported_speaker_cannot(browse, study, take):
    pk = contributors.enrol(study, new_token(), analysis=True, release=True, details={}).speaker_id
    assert 'name="takes-7" value="5"' in browse.get(f"/s/digits/coverage/{pk}/").text
    for speaker, takes in ((pk, "2"), (pk, "many"), (take.speaker_id, "1")):
        browse.post(f"/s/digits/coverage/{speaker}/ask", {"takes-7": takes})
    assert word_requests.open_requests([pk, take.speaker_id]) == {pk: {"7": 2}}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0 1 2", {"0": "0", "1": "1", "2": "2"}),
        ("zero one nine stop", {"0": "zero", "1": "one", "9": "nine"}),
        ("un deux six", {"1": "un", "2": "deux", "6": "six"}),
        ("yes no", {}),
    ],
)
def test_digit_keys_stand_for_the_words_that_spell_them(labels, expected):
    words = [{"label": label, "prompt": label, "aliases": []} for label in labels.split()]
    assert digit_labels(Study(words=words)) == expected
