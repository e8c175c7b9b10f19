import json

import pytest
from django.urls import reverse

from speechlab.corpus import consent, files
from speechlab.corpus.models import Study
from speechlab.exchange import tasks
from tests.support.corpora import fsdd_names, make_folder, make_zip
from tests.support.studies import make_study, work

ABOUT = {"croissant.json": json.dumps({"license": "CC0-1.0", "creditText": "By a lab."})}


@pytest.fixture
def undo(owner):
    def post(record):
        text = owner.post(reverse("exchange:undo", args=[record.study.slug, record.pk]), follow=True).text
        work(automatic=False)
        return text

    return post


def state(study):
    stored = sorted(files.walk(files.study_path(study, "originals")))
    rows = (study.recordings, study.speakers, study.imports)
    about = Study.objects.values_list("words", "credit", "licence").get(pk=study.pk)
    return stored, about, [sorted(each.values_list("pk")) for each in rows]


def test_undoing_leaves_the_study_as_it_was_and_other_uploads_alone(
    manage, undo, upload, owner, tmp_path, monkeypatch
):
    before = state(study := make_study("s", speakers=["synth-a"], words="0", takes=1))
    names = dict.fromkeys(fsdd_names(["0", "yes"], ["synth-a", "bo"], 2)) | ABOUT
    options = ["--study", "s", "--add-words", "--pattern", "{word}_{speaker}_{take}"]
    manage("import_corpus", make_folder(tmp_path / "in", names), *options)
    waiting = upload(make_zip(fsdd_names()), study)
    assert "8 imported" in owner.get("/s/s/exchange/").text
    monkeypatch.setattr(tasks, "UNDONE_AT_ONCE", 7)
    assert ">being undone<" in undo(study.imports.get())
    assert state(study) == before
    assert "Import 18 files" in owner.get(waiting).text


def test_a_misread_first_import_is_undone_and_made_again(owner, upload, confirm, undo):
    data = make_zip(dict.fromkeys(fsdd_names(["yes", "no"])) | ABOUT)
    owner.post(page := upload(data), wrong := {"pattern": "{speaker}_{word}_{take}"})
    confirm(page, **wrong)
    study = Study.objects.get()
    assert (study.labels, study.licence) == (["ann", "bob"], "CC0-1.0")
    undo(study.imports.get())
    assert state(study) == ([], ([], "", ""), [[], [], []])
    owner.post(page := upload(data, study), right := {"pattern": "{word}_{speaker}_{take}"})
    assert "12 recordings imported" in confirm(page, **right)
    assert Study.objects.get().labels == ["no", "yes"]


def test_words_and_credit_stay_until_the_last_import_that_needs_them_is_undone(upload, confirm, undo):
    study = None
    for speaker in ("ann", "bob"):
        confirm(upload(make_zip(dict.fromkeys(fsdd_names(speakers=[speaker])) | ABOUT), study))
        study = Study.objects.get()
    undo(study.imports.earliest("pk"))
    assert (Study.objects.get().labels, Study.objects.get().credit) == (["0", "1", "2"], "By a lab.")
    undo(study.imports.get())
    assert state(study)[1][:2] == ([], "")


def test_a_refusal_outlasts_undoing_and_a_release_prevents_it(manage, upload, confirm, undo):
    confirm(upload(make_zip(fsdd_names())))
    study = Study.objects.get()
    consent.restrict(study.speakers.get(name="ann"), release=False)
    undo(study.imports.get())
    confirm(upload(make_zip(fsdd_names()), study))
    assert dict(study.speakers.values_list("name", "consent_release")) == {"ann": False, "bob": True}
    manage("release", "v1", "--study", study.slug)
    assert "a release never changes" in undo(study.imports.get())
    assert study.recordings.count() == 18
