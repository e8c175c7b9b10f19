"""An import neither revives what was erased nor overrides a refusal."""

import json

import pytest
from django.core.management import CommandError

from recognizer.audio.decode import decode
from recognizer.corpora.writers.formats import FORMATS
from recognizer.corpora.writers.sound import mono_file
from speechlab.corpus import consent
from speechlab.corpus.erasure import erase_takes, withdraw
from speechlab.corpus.models import Study
from speechlab.exchange.models import Upload
from tests.support.corpora import fsdd_names, make_folder, make_zip, sound

NAMES = fsdd_names(["one", "two"], ["ann", "theo"], 2)


@pytest.fixture
def study(manage, tmp_path):
    manage("import_corpus", make_folder(tmp_path / "in", NAMES), "--study", "s")
    return Study.objects.get()


@pytest.fixture
def bring(manage, tmp_path_factory):
    def run(files):
        return manage(
            "import_corpus", make_folder(tmp_path_factory.mktemp("more"), files), "--study", "s", "--json"
        )

    return run


@pytest.fixture
def exported(manage, tmp_path_factory):
    """Export the study, and return the names of the speakers who left with it."""

    def run():
        manage("export_corpus", out := tmp_path_factory.mktemp("out"), "--study", "s", "--format", "nemo")
        pseudonyms = {row["speaker"] for row in json.loads((out / "index.json").read_text())}
        return {speaker.name for speaker in Study.objects.get().speakers.filter(pseudonym__in=pseudonyms)}

    return run


def test_another_spelling_of_a_name_is_the_same_person_with_the_same_refusal(study, bring, exported):
    consent.restrict(study.speakers.get(name="theo"), release=False)
    assert bring(["one_Theo_9.wav"])["imported"] == 1
    assert (study.speakers.count(), exported()) == (2, {"ann"})


def test_a_table_s_no_holds_for_new_speakers_and_for_those_whose_files_are_all_here(study, bring, exported):
    rows = [
        "one_theo_0.wav,one,theo,no,yes",
        "b.wav,one,bo,no,yes",
        "c.wav,one,cy,yes,yes",
        "d.wav,one,di,no,no",
    ]
    table = "\n".join(["file,word,speaker,consent_release,consent_analysis", *rows])
    result = bring(dict.fromkeys(row.split(",")[0] for row in rows) | {"list.csv": table})
    assert (result["imported"], [file["path"] for file in result["refused"]]) == (2, ["d.wav"])
    assert exported() == {"ann", "cy"}


def test_the_page_records_a_table_s_no_when_no_file_is_new(study, owner, upload, confirm, exported):
    table = "file,word,speaker,consent_release\none_theo_0.wav,one,Theo,no"
    page = upload(make_zip({"one_theo_0.wav": None, "list.csv": table}), study)
    assert "takes back a consent of <bdi>theo</bdi>" in owner.get(page).text
    confirm(page)
    assert exported() == {"ann"}


def test_takes_leave_only_under_the_licence_that_they_came_in_with(manage, tmp_path, exported):
    study = Study.objects.create(slug="s", title="S", licence="CC BY-NC 4.0")
    manage("import_corpus", make_folder(tmp_path / "in", NAMES), "--study", "s")
    manage("release", "v1", "--study", "s")
    assert exported() == {"ann", "theo"}
    study.licence = "CC0-1.0"
    study.save()
    for version in ([], ["--release", "v1"]):
        with pytest.raises(CommandError, match="present terms"):
            manage("export_corpus", tmp_path / "out", "--study", "s", "--format", "fsdd", *version)


def test_what_was_erased_stays_out_under_any_name_or_format(study, bring):
    withdraw(study.speakers.get(name="theo"))
    erase_takes(study, study.recordings.filter(source_path="one_ann_0.wav"))
    as_flac = mono_file(decode(sound("two_theo_1.wav")).samples[0], 8000, "flac").data
    result = bring(dict.fromkeys([*NAMES, "one_THEO_7.wav"]) | {"two_tom_0.flac": as_flac})
    reasons = {file["path"]: file["reason"] for file in result["refused"]}
    assert (result["imported"], result["duplicates"], len(reasons)) == (0, 3, 7)
    assert all("has withdrawn" in reasons[name] for name in reasons if "theo" in name.lower())
    assert all("was erased" in reasons[name] for name in ("one_ann_0.wav", "two_tom_0.flac"))
    assert [speaker.name for speaker in study.speakers.all()] == ["ann"]


def test_the_page_says_why_they_stay_out_and_then_forgets_their_names(study, owner, upload, confirm):
    withdraw(study.speakers.get(name="theo"))
    page = upload(make_zip(dict.fromkeys([*NAMES, "one_bo_0.wav"]) | {"theo's notes.wav": b""}), study)
    assert "has withdrawn" in owner.get(page).text
    assert "5 files stayed out because the speaker has withdrawn" in confirm(page)
    assert "theo" not in str(list(Upload.objects.values()))


@pytest.mark.parametrize("format", FORMATS)
def test_the_study_s_own_cropped_export_is_no_new_person(study, manage, tmp_path, format):
    study.recordings.update(crop_start=400, crop_end=2800)
    out = tmp_path / "out.zip"
    manage("export_corpus", out, "--study", "s", "--format", format, "--rate", "16000")
    assert manage("import_corpus", out, "--study", "s", "--json")["duplicates"] == len(NAMES)
    withdraw(study.speakers.get(name="theo"))
    erase_takes(study, study.recordings.filter(source_path="one_ann_0.wav"))
    result = manage("import_corpus", out, "--study", "s", "--json")
    assert (result["imported"], result["duplicates"], len(result["refused"])) == (0, 3, 5)
    assert [twin["difference"] for twin in result["twins"]] == [""] * 3


def test_recordings_with_no_known_speaker_stay_so_through_an_export(manage, tmp_path):
    names = [f"{word}/{take}.wav" for word in ("one", "two") for take in "01"]
    manage("import_corpus", make_folder(tmp_path / "in", names), "--study", "s")
    manage("export_corpus", tmp_path / "out", "--study", "s", "--format", "fsdd", "--rate", "16000")
    assert manage("import_corpus", tmp_path / "out", "--study", "s", "--json")["imported"] == 0
    manage("import_corpus", tmp_path / "out", "--study", "copy")
    assert Study.objects.get(slug="copy").speakers.get().name == "unknown"
