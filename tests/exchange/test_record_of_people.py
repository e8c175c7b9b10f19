"""No curator's action changes a person's answer, and an erasure takes exactly what it named."""

import json
import shutil

import numpy as np
import pytest
from django.conf import settings
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from speechlab.corpus import consent, publication, record
from speechlab.corpus.models import Import, Recording, Speaker, Study
from speechlab.curation.models import Change
from tests.api.callers import audio_file, caller
from tests.studio.visitors import Visitor
from tests.support.corpora import make_folder, make_zip, sound

YES, NO_RELEASE, NEITHER = "yes,yes", "yes,no", "no,no"


class Scene:
    """One study, as its owner's pages and the commands reach it. A take is known by its file's name."""

    def __init__(self, manage, owner, folders):
        self.manage, self.owner, self.folders = manage, owner, folders

    def bring(self, speaker, *takes, answer=None):
        consents = (",consent_analysis,consent_release", f",{answer}") if answer else ("", "")
        rows = [
            f"file,word,speaker{consents[0]}",
            *(f"{take}.wav,one,{speaker}{consents[1]}" for take in takes),
        ]
        return self.bring_files({f"{take}.wav": None for take in takes} | {"list.csv": "\n".join(rows)})

    def bring_files(self, files):
        """Return how many recordings entered."""
        before = Recording.objects.count()
        try:
            self.manage("import_corpus", make_folder(self.folders.mktemp("in"), files), "--study", "s")
        except CommandError as error:
            assert "every file was refused" in str(error)
        return Recording.objects.count() - before

    def exported(self):
        out = self.folders.mktemp("out")
        try:
            self.manage("export_corpus", out, "--study", "s", "--format", "fsdd")
        except CommandError as error:
            assert "consent" in str(error) or "no recordings" in str(error)
        return len(list(out.rglob("*.wav")))

    def filed(self):
        return sorted(Recording.objects.values_list("speaker__name", flat=True))

    def post(self, page, form=None):
        return self.owner.post(f"/s/s/{page}", form, follow=True).text

    def page(self, name):
        return f"coverage/{Speaker.objects.get(name=name).pk}/"

    def rename(self, name, to):
        assert "Renamed" in self.post(self.page(name) + "rename", {"name": to})

    def merge(self, name, into):
        assert "Merged" in self.post(f"{self.page(name)}merge?into={Speaker.objects.get(name=into).pk}")

    def move(self, take, to):
        page = f"recordings/bulk?id={Recording.objects.get(source_path=f'{take}.wav').pk}"
        seen = self.owner.get(f"/s/s/{page}").context["seen"]
        assert "Moved" in self.post(
            page, {"action": "move", "to": Speaker.objects.get(name=to).pk, "seen": seen}
        )

    def undo_change(self):
        return self.post(f"changes/{Change.objects.filter(undone=None).latest('pk').pk}/undo")

    def undo_import(self, take):
        assert "was undone" in self.post(
            f"imports/{Import.objects.get(recordings__source_path=f'{take}.wav').pk}/undo/"
        )

    def withdraw(self, name):
        return self.manage("withdraw", name, "--study", "s", "--no-input")

    def yes_form(self, name):
        speaker = Speaker.objects.filter(name=name).first()
        seen = {"seen": consent.latest(speaker).pk} if speaker else {}
        return {
            "name": name,
            "licence": Study.objects.get().licence,
            "analysis": "on",
            "release": "on",
        } | seen

    def say_yes(self, name):
        assert "is recorded" in self.post("coverage/consent", self.yes_form(name))

    def back_up(self):
        self.backup = self.folders.mktemp("backup") / "backup.zip"
        self.manage("backup", self.backup)

    def restore(self):
        self.manage("flush", "--no-input")
        shutil.rmtree(settings.DATA / "files")
        self.manage("restore", self.backup)


@pytest.fixture
def scene(manage, owner, tmp_path_factory):
    return Scene(manage, owner, tmp_path_factory)


@pytest.fixture
def restorable(transactional_db, scene, monkeypatch):
    monkeypatch.setattr("os.sync", lambda: None)  # it would wait for every other test's files
    return scene


def test_files_that_a_table_refused_stay_out_without_it_until_an_owner_records_a_yes(scene, owner):
    assert scene.bring("ann", "a", answer=NEITHER) == scene.bring("Ann", "a") == 0
    form = {"speaker": "ann", "words": "one", "consent": "analysis", "file": audio_file(sound("a"))}
    scene.bring("bob", "b")
    admin = caller(owner.get("/").wsgi_request.user)
    assert admin.post("/api/studies/s/recordings", form).status_code == 409
    assert "1 person refused both" in owner.get("/s/s/coverage/").text
    assert "No answer is on record" in scene.post("coverage/consent", scene.yes_form("anne"))
    scene.say_yes("ann")
    assert (scene.bring("ann", "a"), scene.exported()) == (1, 2)


def test_a_table_can_be_uploaded_alone_and_holds_for_files_that_come_later(scene, owner, upload, confirm):
    scene.bring("ann", "a")
    table = b"Answers of May\n\nSpeaker;Consent release\nANN;no\nbob;\ncy;yes\n"
    text = owner.get(page := upload(table, Study.objects.get(), "answers.csv")).text
    assert "takes back a consent of <bdi>ann</bdi>" in text and "a refusal by <bdi>bob</bdi>" in text
    assert "that counts as no: bob." in text
    assert "recorded for 2 people" in confirm(page)
    corrected = {"b.wav": None, "list.csv": "file,word,speaker,consent\nb.wav,one,bob,yes"}
    text = owner.get(page := upload(make_zip(corrected), Study.objects.get())).text
    assert "says yes for <bdi>bob</bdi>" in text and "no release" in text
    confirm(page)
    assert (scene.filed(), scene.exported()) == (["ann", "bob"], 0)


def test_a_table_given_to_the_command_imports_none_of_the_audio_beside_it(scene, tmp_path):
    make_folder(tmp_path, {"one_ann_0.wav": None, "answers.csv": "speaker,consent_release\nann,no"})
    scene.manage("import_corpus", tmp_path / "answers.csv", "--study", "s")
    assert (scene.filed(), scene.bring("ann", "a"), scene.exported()) == ([], 1, 0)


def test_a_table_headed_name_is_told_which_heading_it_needs(owner, upload):
    assert "head the column of names speaker" in owner.get(upload(b"who,consent\nann,no", name="a.csv")).text


@pytest.mark.parametrize("name", ["ann", "anna"])
def test_a_refusal_and_the_right_to_withdraw_outlive_a_renaming_and_an_undone_import(scene, name):
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.rename("ann", "anna")
    scene.undo_import("a")
    assert (scene.bring(name, "a"), scene.exported()) == (1, 0)
    scene.undo_import("a")
    assert "with 0 recordings" in scene.withdraw(name)
    assert scene.bring("ann", "a") == scene.bring("anna", "b") == 0


def test_a_refusal_under_a_name_holds_for_whoever_is_given_it_and_after_that_is_undone(scene):
    scene.bring("s01", "a")
    scene.bring_files({"answers.csv": "speaker,consent_release\nann,no"})
    scene.rename("s01", "ann")
    assert scene.exported() == 0
    scene.undo_change()
    assert (scene.bring("ann", "b"), scene.exported(), scene.filed()) == (1, 0, ["ann", "s01"])


def test_two_speakers_who_swap_names_keep_their_own_answers(scene):
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.bring("bob", "b", "c")
    for name, to in (("ann", "spare"), ("bob", "ann"), ("spare", "bob")):
        scene.rename(name, to)
    scene.withdraw("bob")
    scene.undo_import("b")
    assert (scene.bring("ANN", "b"), scene.exported()) == (1, 1)


@pytest.mark.parametrize(
    "remove", [lambda scene: scene.withdraw("ann"), lambda scene: scene.undo_import("a")]
)
def test_a_merged_speaker_s_refusal_outlives_them_until_someone_says_yes(scene, remove):
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.bring("bob", "b")
    scene.merge("ann", "bob")
    remove(scene)
    assert (scene.filed(), scene.exported()) == (["bob"], 0)
    scene.say_yes("bob")
    assert scene.exported() == 1


def test_undoing_a_merge_says_whose_takes_may_now_leave(scene):
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.bring("bob", "b")
    scene.merge("ann", "bob")
    assert "Takes of bob may now be released" in scene.undo_change()
    assert scene.exported() == 1


def test_a_yes_on_a_page_that_was_opened_before_a_refusal_does_not_lift_it(scene):
    scene.bring("ann", "a")
    stale = scene.yes_form("ann")
    scene.bring_files({"answers.csv": "speaker,consent_release\nann,no"})
    assert "Nothing was recorded" in scene.post("coverage/consent", stale)
    assert "licence changed" in scene.post("coverage/consent", scene.yes_form("ann") | {"licence": "CC0-1.0"})
    assert scene.exported() == 0


def test_a_blank_licence_covers_no_later_one(scene):
    scene.bring("ann", "a")
    for licence in ("CC-BY-NC-4.0", "CC0-1.0"):
        study = Study.objects.get()
        study.licence = licence
        study.save()
        assert scene.exported() == 0
        scene.post("coverage/confirm-licence", {"licence": licence})
        assert scene.exported() == 1


@pytest.mark.parametrize(("answer", "exported"), [(YES, 2), (NO_RELEASE, 1)])
def test_a_misnamed_take_stays_with_its_real_speaker_and_keeps_any_refusal(scene, owner, answer, exported):
    scene.bring("ann", "ann-0", "ann-1", answer=answer)
    scene.bring("bob", "b")
    scene.move("ann-1", "bob")
    scene.withdraw("ann")
    assert (scene.filed(), scene.exported()) == (["bob", "bob"], exported)
    assert "ann" not in str(list(Recording.objects.values_list("source_path")))
    assert ("came from another speaker" in owner.get(f"/s/s/{scene.page('bob')}").text) == (answer != YES)
    scene.say_yes("bob")
    assert scene.exported() == 2
    scene.withdraw("bob")
    assert scene.filed() == []


def test_a_take_that_was_moved_to_someone_goes_with_them_after_they_are_merged(scene):
    for name in ("ann", "bob", "cy"):
        scene.bring(name, name)
    scene.move("cy", "ann")
    scene.merge("ann", "bob")
    scene.withdraw("ann")
    assert scene.filed() == ["bob"]


@pytest.mark.parametrize(
    "mistake", [lambda scene: scene.merge("ann", "bob"), lambda scene: scene.move("a", "bob")]
)
def test_a_restore_does_not_erase_someone_for_a_mistake_that_was_undone(restorable, mistake):
    scene = restorable
    scene.bring("ann", "a")
    scene.bring("bob", "b")
    mistake(scene)
    scene.back_up()
    scene.undo_change()
    scene.withdraw("bob")
    scene.restore()
    assert (scene.filed(), scene.bring("ann", "c"), scene.exported()) == (["ann"], 1, 2)


def test_a_restore_erases_the_listed_takes_under_whichever_name_the_backup_has_them(restorable):
    scene = restorable
    scene.bring("ann", "a")
    scene.back_up()
    scene.undo_import("a")
    scene.bring("bob", "a")
    scene.withdraw("bob")
    scene.restore()
    assert (scene.filed(), scene.bring("ann", "c")) == ([], 1)


def test_a_restore_does_not_erase_someone_for_a_name_that_they_gave_up(restorable):
    scene = restorable
    scene.bring("ann", "a")
    scene.rename("ann", "bob")
    scene.back_up()
    scene.undo_change()
    scene.bring("bob", "b")
    scene.withdraw("bob")
    scene.restore()
    assert (len(scene.filed()), scene.bring("bob", "c"), scene.bring("ann", "d")) == (1, 0, 1)
    assert Speaker.objects.count() == 1


def test_a_restore_erases_one_upload_and_not_another_with_the_same_bytes(restorable):
    invitation = Study.objects.create(slug="s").invitations.create()
    first, second = (Visitor(invitation, own_device="on") for _ in range(2))
    for visitor in (first, first, second):
        assert visitor.upload("3", sound("same")).status_code == 201
    restorable.back_up()
    erased, *kept = Recording.objects.order_by("pk")
    first.post(f"takes/{erased.pk}/delete/")
    restorable.restore()
    assert list(Recording.objects.order_by("pk")) == kept


def test_a_withdrawal_of_version_1_still_takes_along_whoever_was_merged_in(restorable):
    scene = restorable
    for name in ("ann", "bob", "cy"):
        scene.bring(name, name)
    scene.merge("ann", "bob")
    scene.back_up()
    bob = Speaker.objects.get(name="bob")
    line = {
        "study_folder": bob.study.folder,
        "pseudonym": bob.pseudonym,
        "sha256": "",
        "when": timezone.now(),
    }
    record.log_path().write_text(json.dumps(line, default=str) + "\n")
    scene.restore()
    assert (scene.filed(), scene.bring("ann", "a")) == (["cy"], 0)


def long_recording(seed, speakers, shift=0.0):
    """A burst every 0.4 seconds, each by one of the speakers."""
    samples = np.concatenate(
        [decode(sound((seed, number))).samples[0] for number in range(len(speakers) + 1)]
    )
    rows = [
        f"long.wav,one,{who},{0.4 * n + shift:.2f},{0.4 * n + 0.4 + shift:.2f}"
        for n, who in enumerate(speakers)
    ]
    return {"long.wav": to_wav(samples), "list.csv": "\n".join(["file,word,speaker,start,end", *rows])}


def test_erased_pieces_stay_out_when_their_labels_move_and_their_neighbours_do_not(scene):
    assert scene.bring_files(long_recording(0, ["ann", "bob", "ann"])) == 3
    scene.withdraw("ann")
    assert scene.bring_files(moved := long_recording(0, ["unknown"] * 3, shift=0.02)) == 1
    assert Recording.objects.get(speaker__name="unknown").source_start == pytest.approx(0.42)
    assert scene.bring_files(moved | {"list.csv": "file,word,speaker\nlong.wav,one,cy"}) == 0


def test_erasing_the_unnamed_speaker_bars_their_takes_and_nobody_else(scene):
    scene.bring("unknown", "a")
    scene.withdraw("unknown")
    assert (scene.bring("unknown", "a"), scene.bring("unknown", "b"), scene.exported()) == (0, 1, 1)
    scene.rename("unknown", "bob")
    assert (scene.bring("unknown", "c"), scene.filed()) == (1, ["bob", "unknown"])


def test_imports_keep_their_names_after_an_erasure_unless_those_name_the_person(
    scene, owner, upload, confirm
):
    scene.bring("di", "d")
    for title, names in (("may.zip", "ann bob"), ("june.zip", "cy"), ("Ann and Eve.zip", "ann eve")):
        files = {f"{title[0]}{name}.wav": name for name in names.split()}
        table = "\n".join(["file,speaker,word", *(f"{file},{name},one" for file, name in files.items())])
        confirm(upload(make_zip(dict.fromkeys(files) | {"list.csv": table}), Study.objects.get(), title))
    scene.rename("ann", "s01")
    scene.withdraw("s01")
    text = owner.get("/s/s/exchange/").text
    assert all(f"the import of {name}" in text for name in ("may.zip", "june.zip", "<bdi>eve", "<bdi>di"))
    assert "Ann" not in text


def never_saved(request):
    with transaction.atomic():
        request()
        transaction.set_rollback(True)


def test_a_refusal_that_was_logged_and_never_saved_is_completed_before_a_page_exports(scene, owner):
    scene.bring("ann", "a")
    never_saved(lambda: scene.bring_files({"answers.csv": "speaker,consent_release\nann,no\nbob,no"}))
    assert publication.publishable(Recording.objects.all()).exists()
    assert "0 recordings can be exported" in owner.get("/s/s/exchange/").text
    assert (scene.bring("bob", "b"), scene.exported()) == (1, 0)


def test_a_yes_that_was_logged_and_never_saved_is_not_carried_out_by_a_restore(restorable):
    scene = restorable
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.back_up()
    never_saved(lambda: scene.owner.post("/s/s/coverage/consent", scene.yes_form("ann")))
    assert scene.exported() == 0
    scene.restore()
    assert (scene.exported(), consent.history(Speaker.objects.get()).filter(release=True).count()) == (0, 0)


def test_a_log_beside_an_empty_database_is_left_as_it_is_for_the_restore(restorable):
    scene = restorable
    scene.bring("ann", "a", answer=NO_RELEASE)
    scene.back_up()
    scene.say_yes("ann")
    scene.manage("flush", "--no-input")
    logged = record.log_path().read_bytes()
    with pytest.raises(CommandError, match="no study"):
        scene.manage("audit")
    assert record.log_path().read_bytes() == logged
    scene.restore()
    assert scene.exported() == 1


def test_a_withdrawal_that_is_killed_before_its_commit_is_completed_at_the_next_start(instance, tmp_path):
    folder = make_folder(tmp_path / "in", ["one_ann_0.wav", "one_bob_0.wav"])
    killed = f"""
import os
from django.core.management import call_command
from speechlab.corpus import erasure
call_command("import_corpus", {str(folder)!r}, "--study", "s", "--pattern", "{{word}}_{{speaker}}_{{take}}")
erasure._erase = lambda *arguments, **options: os.kill(os.getpid(), 9)
call_command("withdraw", "ann", "--study", "s", "--no-input")
"""
    assert instance.manage("shell", "--command", killed, check=False).returncode == -9
    assert len(instance.query("SELECT name FROM corpus_speaker")) == 2
    assert "Checked 2 files" in instance.manage("audit").stdout
    assert instance.query("SELECT name FROM corpus_speaker") == [("bob",)]
