import pytest
from django.contrib.auth.models import User

from recognizer import TemplateSet
from speechlab.api.root import MAX_BODY_BYTES
from speechlab.corpus import consent, erasure
from speechlab.corpus.models import Role, Sitting
from tests.api.callers import audio_file, caller
from tests.support.studies import clip, make_study, member

STUDY = "/api/studies/digits"


@pytest.fixture
def study(db):
    return make_study(speakers=["synth-a"])


@pytest.fixture
def curator(study):
    return caller(member(study, Role.CURATOR))


def upload(client, data=None, **fields):
    form = {"speaker": "new", "words": "Three", "consent": "analysis"} | fields
    given = {name: value for name, value in form.items() if value is not None}
    return client.post(f"{STUDY}/recordings", given | {"file": audio_file(clip() if data is None else data)})


def test_an_upload_is_ready_at_once_and_can_be_listed_and_played(study, curator):
    answer = upload(curator)
    made = answer.json()
    assert (answer.status_code, made["words"], made["take"], made["state"]) == (201, ["3"], 0, "ready")
    assert upload(curator, clip(take=1)).json()["take"] == 1
    assert not study.speakers.get(name="new").consent_release
    assert curator.get(f"{STUDY}/recordings?speaker=new&words=three&limit=1").json() == {
        "count": 2,
        "items": [made],
    }
    assert curator.get(f"{STUDY}/recordings/{made['id']}/audio").content[:4] == b"RIFF"
    speakers = curator.get(f"{STUDY}/speakers").json()["items"]
    assert [(speaker["name"], speaker["accepted"]) for speaker in speakers] == [("new", 2), ("synth-a", 9)]


def test_a_name_is_one_speaker_in_any_case_and_unicode_form(study, curator):
    for take, name in enumerate(["Zo\u00eb", "Zoe\u0308", "zo\u00eb"]):
        assert upload(curator, clip(take=take), speaker=name).json()["speaker"] == "Zo\u00eb"
    assert curator.get(f"{STUDY}/recordings", {"speaker": "ZOE\u0308"}).json()["count"] == 3


def test_neither_a_withdrawn_speaker_nor_their_takes_can_be_uploaded(study, curator):
    erasure.withdraw(study.speakers.get())
    assert upload(curator, speaker="Synth-A").status_code == upload(curator, clip("0")).status_code == 410
    assert not study.speakers.exists()


def test_sending_a_file_again_stores_nothing(study, curator):
    first, again = upload(curator), upload(curator, sitting="2")
    assert (again.status_code, again.json()) == (200, first.json())
    assert (study.recordings.count(), Sitting.objects.count()) == (10, 2)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"consent": None}, 422, "consent: Field required"),
        ({"consent": "yes"}, 422, "consent: Input should be 'analysis' or 'release'"),
        ({"speaker": "synth-a"}, 409, "consent on record for synth-a is 'release'"),
        ({"speaker": "a\0b"}, 422, "control character"),
        ({"speaker": " "}, 422, "speaker: "),
        ({"words": "eleven"}, 422, "'eleven' is not made of this study's words"),
        ({"take": "-1"}, 422, "take: "),
        ({"data": b"not audio"}, 422, "the file is"),
        ({"data": b""}, 422, "empty"),
        ({"data": clip("0")}, 409, "synth-a saying '0'"),
        ({"data": bytes(MAX_BODY_BYTES)}, 413, "the limit here is 25.0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_names_its_cause_and_leaves_nothing(study, curator, fields, status, cause):
    answer = upload(curator, **fields)
    assert answer.status_code == status
    assert cause in answer.json()["error"]
    assert (study.recordings.count(), study.speakers.count()) == (9, 1)


def test_a_viewer_recognises_but_takes_no_voice_in_or_out(study):
    viewer = caller(member(study, Role.VIEWER))
    heard = viewer.post(f"{STUDY}/recognise", {"speaker": "synth-a", "file": audio_file(clip("2", take=4))})
    assert heard.json()["word"] == heard.json()["candidates"][0]["word"] == "2"
    assert upload(viewer).json() == {"error": "This needs the role of curator in Digits."}
    assert viewer.get(f"{STUDY}/template-set?speaker=synth-a").status_code == 403


def test_a_template_set_needs_consent_to_release(study, curator):
    address = f"{STUDY}/template-set?speaker=synth-a"
    assert TemplateSet.from_bytes(curator.get(address).content).words == ["0", "1", "2"]
    consent.restrict(study.speakers.get(), release=False)
    assert "has not agreed to release" in curator.get(address).json()["error"]


def test_another_studys_recording_is_not_found(study, curator):
    foreign = make_study("other", speakers=["synth-b"], takes=1).recordings.first()
    assert curator.get(f"{STUDY}/recordings/{foreign.pk}/audio").status_code == 404


def test_only_an_administrator_creates_a_study(curator):
    def create(client, **fields):
        return client.post("/api/studies", {"slug": "yes-no", **fields}, content_type="application/json")

    admin = caller(User.objects.create_superuser("admin"))
    assert create(curator).status_code == 403
    assert "twice" in create(admin, words=["yes", "YES"]).json()["error"]
    assert [w["label"] for w in create(admin, words=["نعم", "not now"]).json()["words"]] == ["نعم", "not_now"]
    assert create(admin).status_code == 409
