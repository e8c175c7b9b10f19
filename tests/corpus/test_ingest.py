from uuid import uuid4

import numpy as np
import pytest
from django.core.files.storage import default_storage

from recognizer import load_corpus
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_telephone, to_wav
from recognizer.errors import AudioError
from speechlab.corpus import erasure, files, ingest, preprocessing
from speechlab.corpus.models import Sitting
from speechlab.jobs.models import Job
from tests.support.studies import add_speaker, clip, make_study, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def sitting():
    make_study(takes=0)
    return Sitting.objects.earliest("pk")


def upload(sitting, take, **options):
    recording, _ = ingest.receive(sitting, clip(take=take), ("3",), **options)
    work(automatic=False)
    recording.refresh_from_db()
    return recording


def test_an_upload_is_kept_as_it_came_and_preprocessed_in_a_job(sitting):
    recording, new = ingest.receive(sitting, clip(), ("3",))
    assert (new, recording.state) == (True, "pending")
    assert files.read_original(recording.study, recording.sha256) == clip()
    work(automatic=False)
    recording.refresh_from_db()
    assert recording.state == "ready"
    assert 0 <= recording.start < recording.end <= recording.length


def test_sending_a_take_again_stores_it_once_and_only_for_its_speaker(sitting):
    first = upload(sitting, 0, client_id=(client_id := uuid4()))
    assert ingest.receive(sitting, clip(), ("3",), client_id=client_id) == (first, False)
    assert upload(sitting, 1).take == 1
    with pytest.raises(AudioError, match="already in use"):
        ingest.receive(Sitting.objects.latest("pk"), clip(), ("3",), client_id=client_id)


@pytest.mark.parametrize("prompted", [False, True])
def test_a_redo_supersedes_and_counts_as_collected_unless_recognition_prompted_it(sitting, prompted):
    first = upload(sitting, 0)
    redo = upload(sitting, 1, replaces=first, prompted_by_recognition=prompted)
    assert (redo.take, list(redo.study.recordings.accepted())) == (first.take, [redo])
    assert list(redo.study.recordings.collected()) == [first if prompted else redo]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("chained", [False, True])
def test_of_two_redos_the_later_counts_whichever_is_preprocessed_first(sitting, order, chained):
    first = upload(sitting, 0)
    second, _ = ingest.receive(sitting, clip(take=1), ("3",), replaces=first)
    third, _ = ingest.receive(sitting, clip(take=2), ("3",), replaces=second if chained else first)
    for index in order:
        preprocessing.preprocess_upload(recording_id=(second, third)[index].pk)
    assert list(first.study.recordings.accepted()) == list(first.study.recordings.collected()) == [third]


def test_a_silent_redo_says_why_and_leaves_the_first_take(sitting):
    first = upload(sitting, 0)
    redo, _ = ingest.receive(sitting, to_wav(np.zeros(4000, np.float32)), ("3",), replaces=first)
    work(automatic=False)
    redo.refresh_from_db()
    assert (redo.state, "silent" in redo.problem) == ("unusable", True)
    assert list(first.study.recordings.accepted()) == [first]


@pytest.mark.parametrize("harm", ["deleted", "cut"])
def test_lost_or_damaged_derived_audio_is_made_again(sitting, harm):
    recording = upload(sitting, 0)
    whole = files.read_telephone(recording.study, recording.fingerprint)
    path = files.telephone_path(recording.study, recording.fingerprint)
    files.write(path, b"\0\0") if harm == "cut" else default_storage.delete(path)
    assert np.array_equal(files.read_telephone(recording.study, recording.fingerprint), whole)


def test_audio_that_now_decodes_otherwise_is_never_served_under_its_old_fingerprint(sitting):
    recording = upload(sitting, 0)
    sitting.recordings.update(fingerprint=(old := "0" * 64))
    with pytest.raises(AudioError, match="decoder gives other"):
        files.read_telephone(recording.study, old)
    work(automatic=False)
    assert sitting.recordings.values_list("state", "fingerprint").get() == ("ready", recording.fingerprint)


@pytest.mark.parametrize("prompted", [False, True])
def test_erasing_redos_lets_the_newest_remaining_take_count_again(sitting, prompted):
    study, first = sitting.speaker.study, upload(sitting, 0)
    second = upload(sitting, 1, replaces=first, prompted_by_recognition=prompted)
    third = upload(sitting, 2, replaces=second)
    for gone, counted, collected in ((second, third, first if prompted else third), (third, first, first)):
        erasure.erase_takes(study, study.recordings.filter(pk=gone.pk))
        assert (*study.recordings.accepted(), *study.recordings.collected()) == (counted, collected)


def test_an_upload_keeps_its_file_when_a_withdrawal_sweeps_just_before_its_row(sitting, monkeypatch):
    def save_and_be_swept(study, originals, real=files.save_originals):
        real(study, originals)
        monkeypatch.undo()
        erasure.withdraw(study.speakers.get(name="synth-b"))
        work(automatic=False)
        assert not list(files.walk(files.STUDIES))

    monkeypatch.setattr(files, "save_originals", save_and_be_swept)
    assert upload(sitting, 0).state == "ready"


@pytest.mark.parametrize("left", [b"", clip(take=0)[:100], bytes(len(clip(take=0)))], ids=len)
def test_what_a_crash_left_of_a_file_gives_way_to_the_whole(sitting, left):
    study, digest = sitting.speaker.study, files.sha256(clip(take=0))
    files.write(files.original_path(study, digest), left)
    assert upload(sitting, 0).state == "ready"
    assert files.read_original(study, digest) == clip(take=0)


def test_a_deletion_that_was_held_up_spares_a_file_that_has_come_again(sitting):
    study = upload(sitting, 0).study
    erasure.discard(study, study.recordings.all())
    again = add_speaker(study, "synth-a", words="3", takes=1).recordings.get()
    work(automatic=False)
    assert files.read_original(study, again.sha256) == clip()


def test_uploads_share_a_job_and_a_file_that_breaks_it_fails_alone(sitting, monkeypatch):
    def preprocess(data, real=preprocessing.preprocess):
        if data == clip(take=1):
            raise RuntimeError("a fault in the decoder")
        return real(data)

    monkeypatch.setattr(preprocessing, "preprocess", preprocess)
    monkeypatch.setattr(preprocessing, "BATCH", 10**9)  # whatever ids the database has reached
    for take in range(3):
        ingest.receive(sitting, clip(take=take), ("3",))
    assert Job.objects.filter(queue="uploads").count() == 1
    work(automatic=False, allow_errors=True)
    assert [r.state for r in sitting.recordings.order_by("take")] == ["ready", "unusable", "ready"]


def test_flags_from_the_recorder_stay_and_a_string_may_have_several_words(sitting):
    word = to_telephone(decode(clip()))
    twice = to_wav(np.concatenate([word, np.zeros(4000, np.float32), word]))
    for words in (("3",), ("3", "3")):
        ingest.receive(sitting, twice, words, flags=["noisy"])
    work(automatic=False)
    flags = [{"noisy", "several-words"} & set(r.flag_list) for r in sitting.recordings.order_by("pk")]
    assert flags == [{"noisy", "several-words"}, {"noisy"}]


def test_minutes_of_audio_are_no_take_in_the_app_or_the_library(sitting, tmp_path):
    (tmp_path / "3_ann_0.flac").write_bytes(clip())
    (tmp_path / "3_ann_1.wav").write_bytes(
        long := to_wav(np.resize(to_telephone(decode(clip())), 121 * 8000))
    )
    ingest.receive(sitting, long, ("3",))
    work(automatic=False)
    ((_, reason),) = load_corpus(tmp_path).refused
    assert sitting.recordings.get().problem == reason
    assert reason.startswith("it lasts 121 s")
