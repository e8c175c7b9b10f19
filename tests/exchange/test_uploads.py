import gzip
import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from recognizer.corpora.readers import reading
from speechlab.corpus import files, ingest
from speechlab.corpus.erasure import erase_takes, withdraw
from speechlab.corpus.models import Role
from speechlab.exchange import staging
from speechlab.exchange.models import Upload
from tests.support.corpora import fsdd_names, make_zip, sound
from tests.support.studies import make_study, member, work


@pytest.fixture
def study(db, client):
    study = make_study(speakers=["synth-a"], words="0", takes=1)
    client.force_login(member(study, Role.CURATOR))
    return study


def send(client, study, data, name="corpus.zip"):
    return client.post(
        reverse("exchange:receive", args=[study.slug]), {"files": SimpleUploadedFile(name, data)}
    )


def staged(study):
    work(automatic=False)
    return list(files.walk(files.study_path(study, "uploads")))


def test_only_what_was_previewed_is_imported_and_then_the_upload_is_deleted(client, study):
    page = send(client, study, make_zip(["<b>/1-0.wav", "<b>/2-0.wav", "<b>/yes-0.wav"])).url
    answers = {"pattern": "{speaker}/{word}-{take}", "start": "", "add_words": "on"}
    shown = client.post(page, answers).text
    assert ("Import 2 files" in shown, "&lt;b&gt;" in shown, "<b>" in shown) == (True, True, False)
    assert (len(staged(study)), study.recordings.count()) == (1, 1)
    client.post(page, answers)
    assert (staged(study), study.recordings.filter(speaker__name="<b>").count()) == ([], 2)
    assert "is not one of the study" in client.get(page).text


def test_loose_files_need_no_script(client, study):
    page = send(client, study, sound(0), "7_ann_0.wav").url
    client.post(page, {"start": ""})
    work(automatic=False)
    assert study.recordings.get(speaker__name="ann").transcript == "7"


def test_a_damaged_tar_file_is_named_in_its_preview(client, study):
    page = send(client, study, gzip.compress(bytes(range(256)) * 99)[:-30], "corpus.tar.gz").url
    assert "tar file is damaged" in client.get(page).text


def test_a_broken_zip_or_one_upload_too_many_is_refused_and_not_stored(client, study, monkeypatch):
    response = send(client, study, make_zip(fsdd_names())[:-30])
    assert (response.status_code, "damaged" in response.json()["error"]) == (400, True)
    monkeypatch.setattr(staging, "MAX_STAGED", 0)
    assert "already waiting" in send(client, study, make_zip(fsdd_names())).json()["error"]
    assert (staged(study), Upload.objects.count()) == ([], 0)


def test_an_upload_needs_the_csrf_token(study):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(member(study, Role.OWNER))
    assert send(strict, study, make_zip(fsdd_names())).status_code == 403


@pytest.mark.parametrize(
    "end",
    [
        lambda study: withdraw(study.speakers.get()),
        lambda study: erase_takes(study, study.recordings.all()),
        lambda study: staging.discard(study.uploads.get()),
        lambda study: study.uploads.update(created=timezone.now() - staging.KEPT_WAITING),
    ],
    ids=["withdrawal", "erasure", "discarding", "age"],
)
def test_a_waiting_upload_is_deleted_on(client, study, end):
    send(client, study, make_zip(fsdd_names()))
    assert default_storage.exists(study.uploads.get().path)
    end(study)
    assert staged(study) == []


def test_a_withdrawal_during_an_import_is_not_undone_by_the_rest_of_it(client, study, monkeypatch):
    def add_then_withdraw(*arguments, add=ingest.add_batch):
        added = add(*arguments)
        withdraw(study.speakers.get(name="ann"))
        return added

    monkeypatch.setattr(reading, "BATCH_FILES", (2, 2))
    monkeypatch.setattr(ingest, "add_batch", add_then_withdraw)
    page = send(client, study, make_zip(fsdd_names(speakers=["ann"]))).url
    client.post(page, {"start": ""})
    assert staged(study) == []
    assert [speaker.name for speaker in study.speakers.all()] == ["synth-a"]
    assert len(list(files.walk(files.study_path(study, "originals")))) == 1
    assert "were erased" in client.get(page).text


def test_a_release_is_made_and_downloaded(client, study):
    client.post(reverse("exchange:release", args=[study.slug]), {"name": "v1"})
    query = {"format": "nemo", "audio": "original", "release": study.releases.get().pk}
    response = client.get(reverse("exchange:export", args=[study.slug]), query)
    assert "digits-v1-nemo.zip" in response["Content-Disposition"]
    names = zipfile.ZipFile(io.BytesIO(response.getvalue())).namelist()
    assert ("manifest.json" in names, names[0].endswith(".flac")) == (True, True)
    query["release"] = make_study("other", speakers=()).releases.create(name="v1").pk
    assert client.get(reverse("exchange:export", args=[study.slug]), query).status_code == 400
