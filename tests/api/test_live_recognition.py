import pytest
from cachetools import LRUCache

from recognizer.errors import AudioError
from speechlab.corpus import erasure
from speechlab.corpus.models import Recording
from speechlab.experiments import live
from tests.support.studies import add_speaker, clip, make_study


@pytest.fixture
def speaker(db):
    return make_study(speakers=["synth-a"]).speakers.get()


def test_a_new_take_is_recognised(speaker):
    assert [live.recognise(speaker, clip(word, take=4)).word for word in "012"] == ["0", "1", "2"]


def test_a_change_to_another_speaker_rebuilds_nothing(speaker):
    before = live.template_set(speaker)
    other = add_speaker(speaker.study, "synth-b")
    erasure.withdraw(other)
    assert live.template_set(speaker) is before
    other = live.template_set(speaker, "recommended")
    assert other is not before
    assert (live.template_set(speaker), live.template_set(speaker, "Recommended")) == (before, other)


@pytest.mark.parametrize(
    "change",
    [{"status": "rejected"}, {"superseded": True}, {"transcript": "9"}],
    ids=lambda change: next(iter(change)),
)
def test_a_change_made_by_another_process_shows_at_once(speaker, change):
    live.template_set(speaker)
    speaker.recordings.filter(transcript="1").update(**change)  # sends no signal
    assert "1" not in live.template_set(speaker).words


def test_a_crop_changes_the_template(speaker):
    before = len(live.template_set(speaker).chains[0].model.examples[0].frames)
    speaker.recordings.update(crop_start=0, crop_end=500)
    assert len(live.template_set(speaker).chains[0].model.examples[0].frames) < before


def test_an_erased_take_is_no_template(speaker):
    gone = live.template_set(speaker).ids[0]
    erasure.erase_takes(speaker.study, Recording.objects.filter(pk=gone))
    assert speaker.pk not in live._kept
    assert gone not in live.template_set(speaker).ids


def test_without_consent_to_analysis_there_are_no_templates(speaker):
    live.template_set(speaker)
    speaker.study.speakers.update(consent_analysis=False)
    with pytest.raises(live.NoTemplates, match="synth-a has no accepted recording"):
        live.recognise(speaker, clip())


def test_a_merged_speaker_meets_the_templates_of_the_one_they_became(speaker):
    merged = speaker.study.speakers.create(name="again", merged_into=speaker)
    assert live.template_set(merged) is live.template_set(speaker)


def test_only_the_latest_speakers_are_kept(speaker, monkeypatch):
    monkeypatch.setattr(live, "_kept", LRUCache(1))
    live.template_set(speaker)
    live.template_set(other := add_speaker(speaker.study, "synth-b"))
    assert list(live._kept) == [other.pk]


def test_what_is_not_audio_is_refused(speaker):
    with pytest.raises(AudioError):
        live.recognise(speaker, b"words")


def test_warming_up_needs_no_database():
    live.warm_up()  # without the db fixture, a query raises


def test_a_preset_replaces_the_default_system(speaker):
    assert live.recognise(speaker, clip("1", take=4), "pretrained").word == "1"
    assert live.template_set(speaker, "pretrained").features.startswith("whisper")
