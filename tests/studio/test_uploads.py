import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from speechlab.corpus import erasure
from speechlab.corpus.models import Recording, Sitting
from speechlab.studio import uploads
from tests.studio.visitors import Visitor
from tests.support.studies import clip, work


def test_a_take_that_is_sent_twice_is_stored_once(visitor):
    take_id = uuid.uuid4()
    answers = [visitor.upload(audio=clip("1"), id=take_id) for _ in range(2)]
    assert [(a.status_code, a.json()["stored"]) for a in answers] == [
        (201, str(take_id)),
        (200, str(take_id)),
    ]
    assert Recording.objects.count() == 1


def test_each_set_up_gets_a_sitting_with_what_the_browser_reported(visitor):
    for rate in (48_000, 48_000, 16_000):
        visitor.upload(device="Headset", capture=json.dumps({"sampleRate": rate}))
    rows = Sitting.objects.order_by("pk").values_list("name", "device", "capture")
    assert list(rows) == [("1", "Headset", {"sampleRate": rate}) for rate in (48_000, 16_000)]


def test_the_studios_flag_survives_preprocessing(visitor):
    visitor.upload(flags="noisy")
    work(automatic=False)
    assert "noisy" in Recording.objects.accepted().get().flag_list


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"transcript": "7"}, "'7' is not one of"),
        ({"transcript": " ".join("1" * 13)}, "12 words"),
        ({"id": "seven"}, "id:"),
        ({"flags": "fine"}, "flags:"),
        *(({"capture": text}, "JSON") for text in ("[", "[" * 3000, '{"a": NaN}', r'{"a": "\u0000"}', "3")),
    ],
)
def test_a_bad_take_is_refused_with_the_cause(visitor, fields, cause):
    answer = visitor.upload(**fields)
    assert (answer.status_code, cause in answer.json()["error"]) == (400, True)
    assert not Recording.objects.exists()


def test_a_redo_cannot_replace_someone_elses_take(invitation, visitor):
    visitor.upload(id=(theirs := uuid.uuid4()))
    other = Visitor(invitation, "synth-b")
    assert other.upload(id=theirs).status_code == 400
    other.upload(replaces=theirs)
    work(automatic=False)
    assert Recording.objects.accepted().count() == 2


def test_only_a_logged_erasure_tells_the_browser_to_drop_its_takes(study, invitation, visitor):
    stranger, last = Visitor(invitation), Visitor(invitation)
    for ticket in ("", "a.b.c", stranger.ticket[:-4]):
        stranger.ticket = ticket
        assert stranger.upload().status_code == 403
    erasure.withdraw(visitor.speaker)
    assert (visitor.upload().status_code, last.upload().status_code) == (410, 201)
    erasure.delete_study(study)
    assert last.upload().status_code == 410


@pytest.mark.parametrize(
    "limits", [{"SPARE_TAKES": 1}, {"SPARE_TAKES": 2, "MEAN_TAKE_BYTES": len(clip()) - 1}]
)
def test_what_one_contributor_stores_is_bounded_but_a_retry_is_still_answered(monkeypatch, visitor, limits):
    for name, value in {"TAKES_PER_PROMPT": 0, **limits}.items():
        monkeypatch.setattr(uploads, name, value)
    first, second = uuid.uuid4(), uuid.uuid4()
    answers = [visitor.upload(audio=clip(), id=each).status_code for each in (first, second, first)]
    assert answers == [201, 409, 200]


def test_an_upload_needs_few_queries(visitor, django_assert_max_num_queries):
    visitor.upload()
    with django_assert_max_num_queries(18):
        visitor.upload()


def test_a_body_that_is_cut_short_stores_no_shortened_take(visitor, client, rf):
    fields = {"id": uuid.uuid4(), "transcript": "1", "audio": SimpleUploadedFile("take.wav", bytes(1000))}
    whole, ticket = rf.post("/", fields), {"Authorization": f"Bearer {visitor.ticket}"}
    answer = client.generic(
        "POST", "/studio/upload", whole.body[:-100], whole.META["CONTENT_TYPE"], headers=ticket
    )
    assert (answer.status_code, visitor.contributor.recordings.count()) == (400, 0)
