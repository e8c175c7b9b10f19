import io
import json
import re

import numpy as np
import pytest
from django.conf import settings
from django.test import Client
from PIL import Image

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from speechlab.corpus import erasure, inventory
from speechlab.corpus.models import Recording, Study
from speechlab.studio.languages import editing
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.models import PromptFile
from tests.studio.streams import read
from tests.studio.visitors import Tab, join_path
from tests.support.studies import SAMPLE, clip, work

ORIENTATION, MAKER = 0x0112, 0x010F


def send(client, slot, data=None):
    fields = {"remove": "yes"} if data is None else {"file": io.BytesIO(data)}
    return client.post("/s/digits/collect/prompts/change", {"slot": slot} | fields)


def word_files(visitor):
    return json.loads(re.search(r'id="prompt-files"[^>]*>(.*?)</script>', visitor.get().text)[1])


def photo():
    tags = Image.Exif()
    tags.update({ORIENTATION: 6, MAKER: "A telling phone"})
    Image.new("RGB", (2000, 1000)).save(data := io.BytesIO(), "JPEG", exif=tags)
    return data.getvalue()


def test_a_photo_is_served_upright_small_and_without_its_tags(admin_client, visitor):
    send(admin_client, "picture 1", photo())
    served = Client().get(word_files(visitor)["1"]["picture"]).content
    assert Image.open(io.BytesIO(served)).size == (320, 640)
    assert b"telling" not in served


def test_a_spoken_prompt_loses_its_silence_and_gains_level(admin_client, visitor):
    word = read(SAMPLE / "1_synth-b_0.flac", 16_000)
    padded = np.pad(0.05 * word / abs(word).max(), 32_000)
    send(
        admin_client,
        "speech 1",
        to_wav(padded + np.random.default_rng(0).normal(0, 2e-4, len(padded)), 16_000),
    )
    served = decode(Client().get(word_files(visitor)["1"]["speech"]).content)
    assert 0.2 < served.samples.shape[1] / served.rate < len(word) / 16_000 + 0.2
    assert abs(served.samples).max() > 0.7


@pytest.mark.parametrize(
    ("slot", "data", "cause"),
    [
        ("picture 1", b"<svg onload='x()'/>", "not a whole JPEG"),
        ("picture 1", photo()[:3000], "not a whole JPEG"),
        ("speech 1", photo(), "cannot be used"),
        ("speech 1", to_wav(np.sin(np.arange(8000 * 20)) / 2), "limit is 15 s"),
        ("speech 9", clip(), "no such word"),
    ],
    ids=["svg", "cut short", "not audio", "too long", "unknown word"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(admin_client, study, slot, data, cause):
    assert cause in send(admin_client, slot, data).json()["error"]
    assert not PromptFile.objects.exists()


def test_a_recording_of_other_terms_or_another_word_is_given_to_nobody(
    admin_client, study, invitation, visitor
):
    for slot in ("reading release", "reading terms", "speech 1"):
        send(admin_client, slot, clip())
    assert Client().get(join_path(invitation)).text.count("data-play") == 2
    Study.objects.update(words=[word | {"prompt": "un"} for word in study.words])
    assert word_files(visitor) == {}
    Study.objects.update(licence="CC0-1.0")
    assert Client().get(join_path(invitation)).text.count("data-play") == 1
    assert admin_client.get("/s/digits/collect/prompts/").text.count("out of date") == 2


def test_the_files_are_known_to_the_audit_and_leave_with_their_rows(
    admin_client, study, django_capture_on_commit_callbacks
):
    def on_disk():
        root = settings.DATA / "files"
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}

    for slot, data, count in (
        ("speech 0", clip("0"), 1),
        ("speech 1", clip("0"), 1),
        ("speech 0", clip("1"), 2),
        ("speech 1", None, 1),
    ):
        with django_capture_on_commit_callbacks(execute=True):
            send(admin_client, slot, data)
        listed = {path for listing in inventory.listings(study) for path in listing.checksums}
        assert on_disk() == listed and len(listed) == count
    with django_capture_on_commit_callbacks(execute=True):
        erasure.delete_study(study)
    assert on_disk() == set()


def test_a_take_records_how_it_was_prompted(visitor):
    visitor.upload("1", prompted_by="speech text")
    visitor.upload("2")  # from a page of the last release
    assert visitor.upload("0", prompted_by="mime").status_code == 400
    rows = Recording.objects.order_by("pk").values_list("prompt", "prompted_by")
    assert list(rows) == [("one", "text speech"), ("two", "text")]


def png(picture):
    picture.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.mark.parametrize("size", [(1, 100_000), (100_000, 1)])
def test_a_very_thin_picture_is_refused_from_its_header(admin_client, study, size):
    header = png(Image.new("1", size))[:60]
    assert "on a side" in send(admin_client, "picture 1", header).json()["error"]


def test_a_picture_with_16_bits_of_grey_keeps_its_shades(admin_client, visitor):
    ramp = np.tile(np.linspace(0, 65535, 256).astype(np.uint16), (8, 1))
    send(admin_client, "picture 1", png(Image.fromarray(ramp)))
    served = Image.open(io.BytesIO(Client().get(word_files(visitor)["1"]["picture"]).content))
    assert np.abs(np.asarray(served.convert("L")) - np.arange(256)).max() < 6


@pytest.mark.parametrize(("english", "slot"), [("We store your", "terms"), ("In a dataset", "release")])
def test_a_spoken_consent_stops_once_its_translation_is_rewritten(
    admin_client, study, invitation, english, slot
):
    def rewrite(english):
        [key] = [e.key for e in editing.entries(study, Catalogue("fr")) if e.english.startswith(english)]
        Tab(admin_client, "/s/digits/collect/languages/fr/").save(**{key: "Autre chose."})

    Study.objects.update(language="fr")
    send(admin_client, f"reading {slot}", clip())
    overview = admin_client.get("/s/digits/collect/prompts/").text
    rewrite("Agree and")
    assert "data-play" in Client().get(join_path(invitation)).text
    rewrite(english)
    assert "data-play" not in Client().get(join_path(invitation)).text

    source = re.search(rf'"reading {slot}" data-source="(\w+)"', overview)[1]
    stale = {"slot": f"reading {slot}", "source": source, "file": io.BytesIO(clip())}
    assert admin_client.post("/s/digits/collect/prompts/change", stale).status_code == 409


def test_the_private_link_the_hints_and_the_end_can_be_heard(admin_client, visitor):
    for name, word in (("private_link", "0"), ("clipped", "1"), ("finished", "2")):
        send(admin_client, f"reading {name}", clip(word))
    files, recorder = dict(PromptFile.objects.values_list("subject", "sha256")), visitor.get().text
    assert f'data-play="/studio/digits/prompts/{files["private_link"]}' in recorder
    assert f'"clipped": "/studio/digits/prompts/{files["clipped"]}' in recorder
    visitor.record_all()
    work(automatic=False)
    assert f'{files["finished"]}.bin" data-at-once' in visitor.get("standing?finished").text
