import io
import json
import uuid
import zipfile

import numpy as np
import pytest
from django.conf import settings

from recognizer.audio.telephone import to_wav
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.studio.confusions import confusions
from speechlab.studio.feedback import feedback_for
from tests.studio.streams import read
from tests.studio.visitors import Visitor
from tests.support.studies import SAMPLE, clip, work

OWN_PAGES = (
    "",
    "plan",
    "standing",
    "results/",
    "results/scores",
    "live/",
    "takes/",
    "takes/all.zip",
    "consent/",
    "withdraw/",
)


def stored_files():
    return [path for path in (settings.DATA / "files").rglob("*") if path.is_file()]


def test_results_wait_for_preprocessing_and_need_no_evaluation_job(visitor):
    visitor.record_all()
    assert "being checked" in visitor.get("results/scores").text
    work(automatic=False)
    shown = visitor.get("results/scores").context
    assert shown["found"].tally.confusion == {word: {word: 2} for word in "012"}


def test_a_mistaken_take_is_offered_for_a_redo_which_does_not_flatter_the_first_score(study, visitor):
    Study.objects.update(takes=4)
    for word in "000111222":
        visitor.upload(word)
    visitor.upload("1", audio=clip("2", take=4))
    work(automatic=False)
    slip = Recording.objects.latest("pk")
    assert f'name="redo" value="{slip.pk}"' in visitor.get("results/scores").text
    before = feedback_for(visitor.contributor).tally
    [redo] = visitor.plan(redo=slip.pk)["prompts"]
    visitor.upload(redo["transcript"], replaces=redo["replaces"], after_feedback=redo["after_feedback"])
    work(automatic=False)
    after = feedback_for(visitor.contributor)
    assert (after.tally.words, after.tally.errors) == (10, 0)
    assert after.as_collected.errors == before.errors > 0


def test_live_recognition_names_the_word_and_its_runners_up_and_stores_nothing(visitor):
    def recognise(data):
        return visitor.post("live/recognise", data, content_type="audio/wav")

    Study.objects.update(takes=3)
    assert recognise(clip("2")).status_code == 409
    for word in "000111222":
        visitor.upload(word)
    work(automatic=False)
    answer = recognise(clip("2", take=4)).json()
    assert (answer["word"], len(answer["candidates"])) == ("two", 3)
    assert recognise(clip("6")).json()["word"] is None
    assert recognise(b"not audio").status_code == 400
    assert Recording.objects.count() == 9


@pytest.mark.parametrize("cause", ["study", "consent"])
def test_there_are_no_results_if_the_study_or_the_consent_rules_them_out(study, invitation, cause):
    study.feedback = cause != "study"
    study.save()
    visitor = Visitor(invitation, analysis="on" * (cause != "consent"), release="on")
    answers = [visitor.get("results/scores"), visitor.get("live/"), visitor.post("live/recognise")]
    assert {answer.status_code for answer in answers} == {404}


def test_takes_are_served_in_ranges_and_downloaded_as_recorded(visitor):
    visitor.upload("1")
    part = visitor.get(f"takes/{Recording.objects.get().pk}.wav", headers={"Range": "bytes=0-1"})
    assert (part.status_code, part.content) == (206, clip("1")[:2])
    archive = zipfile.ZipFile(io.BytesIO(visitor.get("takes/all.zip").getvalue()))
    about = json.loads(archive.read("about.json"))
    assert archive.read(about["takes"][0]["file"]) == clip("1")
    assert about["consents"][0]["version"] == 1


def test_nobody_reaches_another_speakers_data_even_after_a_merge(invitation, visitor):
    other = Visitor(invitation, "synth-b")
    other.upload()
    theirs = Recording.objects.get().pk
    Recording.objects.update(speaker=visitor.speaker)
    Speaker.objects.filter(pk=other.speaker.pk).update(merged_into=visitor.speaker)
    assert {visitor.client.get(other.home + page).status_code for page in OWN_PAGES} == {403}
    assert visitor.client.post(other.home + "withdraw/").status_code == 403
    assert visitor.get(f"takes/{theirs}.wav").status_code == 404
    assert visitor.post(f"takes/{theirs}/delete/").status_code == 404
    assert visitor.plan(redo=theirs)["prompts"] == visitor.plan()["stored"] == []
    assert all("no-store" in visitor.get(page)["Cache-Control"] for page in OWN_PAGES)


def test_deleting_a_take_and_withdrawing_leave_no_file(visitor, django_capture_on_commit_callbacks):
    visitor.record_all()
    work(automatic=False)
    with django_capture_on_commit_callbacks(execute=True):
        visitor.post(f"takes/{Recording.objects.first().pk}/delete/")
    assert (len(stored_files()), len(visitor.prompted())) == (2 * 5, 1)
    visitor.post("live/recognise", clip("2"), content_type="audio/wav")
    with django_capture_on_commit_callbacks(execute=True):
        visitor.post("withdraw/")
    assert (stored_files(), Speaker.objects.count(), visitor.get().status_code) == ([], 0, 403)


@pytest.mark.parametrize("singles", ["001122", ""])
def test_strings_are_scored_word_by_word_or_said_to_be_untested(visitor, singles):
    for word in singles:
        visitor.upload(word)
    for words in ("012", "210", "120"):
        joined = np.concatenate([read(SAMPLE / f"{word}_synth-a_4.flac", 8000) for word in words])
        visitor.upload(" ".join(words), audio=to_wav(joined))
    work(automatic=False)
    tally = visitor.get("results/scores").context["found"].tally
    assert tally.words + 3 * tally.untested == len(singles) + 9
    assert not singles or (tally.words, tally.errors) == (15, 0)


@pytest.mark.parametrize("size", [12, 100])
def test_confusions_are_shown_in_prompts_as_a_matrix_or_as_a_list(size):
    study = Study(words=[{"label": f"w{n}", "prompt": f"word {n}"} for n in range(size)])
    counts = {label: {label: 2} for label in study.labels} | {"w1": {"w1": 1, "w7": 1}}
    shown = confusions(study, counts)
    if size == 12:
        assert shown["heard"] == [said for said, _ in shown["rows"]] == [f"word {n}" for n in range(12)]
        assert shown["rows"][1][1][7] == (1, False)
    else:
        assert shown == {"mistakes": [("word 1", "word 7", 1)]}


def test_your_data_and_withdrawing_count_the_same_takes(visitor):
    visitor.upload("1", id=(first := uuid.uuid4()))
    visitor.upload("1", replaces=first)
    work(automatic=False)
    assert all("2 takes" in visitor.get(page).text for page in ("takes/", "withdraw/"))


def test_nobody_is_told_to_say_each_word_twice_if_the_study_asks_for_it_once(visitor):
    Study.objects.update(takes=1)
    assert "twice" not in visitor.get("live/").text
    visitor.record_all()
    work(automatic=False)
    assert "too few takes" in (page := visitor.get("results/scores").text) and "twice" not in page
