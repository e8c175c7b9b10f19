import pytest

from recognizer.suspects.screen import Screen
from speechlab.corpus import erasure, events, ingest, preprocessing
from speechlab.corpus.models import Recording, Speaker
from speechlab.curation import edits, screening
from speechlab.curation.models import Change, Suspicion
from speechlab.experiments.models import FeatureSet
from speechlab.jobs.models import Job
from tests.support.studies import add_speaker, clip


def screen(study):
    while Job.objects.filter(task__endswith="screen_study").delete()[0]:
        screening.screen_study(study_id=study.pk)


@pytest.fixture
def wrong(study, take):
    Recording.objects.filter(pk=take.pk).update(transcript="2")
    screen(study)
    return Recording.objects.get(pk=take.pk)


@pytest.fixture
def checked(monkeypatch):
    names, check = [], Screen.check
    monkeypatch.setattr(Screen, "check", lambda self, s, twins: names.append(s.name) or check(self, s, twins))
    return names


def test_the_queue_gives_reasons_worst_first_and_removes_nothing(browse, study, wrong):
    flagged = study.recordings.filter(speaker__name="synth-b").first()
    Recording.objects.filter(pk=flagged.pk).update(flags="clipped narrow-band", bandwidth=2100)
    events.changed(study, [flagged.speaker_id])
    screen(study)
    page = browse.get("/s/digits/review/")
    assert page.context["rows"][0] == wrong and flagged in page.context["rows"]
    assert "Probably another word: it sounds like “0”" in page.text
    assert "Clipped" in page.text and "little sound above 2,100 Hz" in page.text
    assert study.recordings.accepted().count() == 18


def test_a_decision_takes_it_off_the_queue_and_undo_puts_it_back(browse, study, wrong, curator):
    browse.post(f"/s/digits/recordings/{wrong.pk}/edit", {"action": "reject", "reason": "No", "version": 0})
    screen(study)
    assert wrong not in browse.get("/s/digits/review/").context["rows"]
    assert Change.objects.get().prompted
    edits.undo(Change.objects.get(), curator)
    assert wrong in browse.get("/s/digits/review/").context["rows"]


def test_only_the_speaker_who_changed_is_checked_again(study, wrong, curator, checked):
    built = list(FeatureSet.objects.values_list("pk", flat=True))
    edits.relabel(wrong, curator, ["0"], version=0)
    assert screening.waiting(study).count() == 1
    screen(study)
    assert {each.speaker for each in FeatureSet.objects.exclude(pk__in=built)} == {wrong.speaker}
    assert checked == ["synth-a"] and not screening.waiting(study).exists()
    assert not Suspicion.objects.filter(kinds__contains="another-word").exists()


def test_early_speakers_are_checked_again_once_the_cohort_has_doubled(study, wrong, checked, monkeypatch):
    monkeypatch.setattr(screening, "RECORDINGS_PER_JOB", 10)
    add_speaker(study, "synth-c")
    screen(study)
    add_speaker(study, "synth-d")
    screen(study)
    assert sorted(checked) == ["synth-a", "synth-b", "synth-c", "synth-d"]


def test_a_change_during_the_check_is_not_lost(study, take, curator, monkeypatch):
    check = Screen.check

    def interrupted(self, speaker, twins):
        edits.relabel(take, curator, ["2"], version=take.version)
        return check(self, speaker, twins)

    monkeypatch.setattr(Screen, "check", interrupted)
    screen(study)
    assert Suspicion.objects.get(pk=take.pk).word == "0"


def test_no_recogniser_hears_a_speaker_without_consent_to_analysis(study, take, checked):
    Speaker.objects.filter(name="synth-a").update(consent_analysis=False)
    Recording.objects.filter(pk=take.pk).update(transcript="2", flags="noisy")
    screen(study)
    assert checked == ["synth-b"] and Suspicion.objects.get(pk=take.pk).kinds == "noisy"
    assert not take.speaker.feature_sets.exists()


def test_a_duplicate_stops_being_one_when_the_other_speaker_is_erased(browse, study, take):
    copy, _ = ingest.receive(study.speakers.get(name="synth-b").sittings.get(), clip("0"), ("0",))
    preprocessing.preprocess_upload(recording_id=copy.pk)
    screen(study)
    assert "Duplicate of “0”, take 0 by synth-a" in browse.get("/s/digits/review/").text
    erasure.withdraw(take.speaker)
    assert "synth-a" not in browse.get("/s/digits/review/").text
    screen(study)
    assert not Suspicion.objects.filter(kinds__contains="duplicate").exists()


def test_the_good_take_is_never_a_doubted_one_and_a_confirmed_one_is_preferred(browse, study, wrong, curator):
    first, _, last = study.recordings.filter(speaker=wrong.speaker, original_transcript="2").order_by("take")
    url = f"/s/digits/recordings/{first.pk}/clip"
    assert f"/{wrong.pk}.wav" not in browse.get(url).json()["goodAudio"]
    edits.accept(last, curator, version=0)
    assert f"/{last.pk}.wav" in browse.get(url).json()["goodAudio"]
