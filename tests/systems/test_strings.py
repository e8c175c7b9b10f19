"""Strings of words, from a recogniser that was taught single words."""

import json

import numpy as np
import pytest
from django.core.management import call_command

import recognizer
from recognizer import RecognizerError
from recognizer.audio.telephone import to_wav
from tests.audio.sounds import noise

RATE = 8000


@pytest.fixture(scope="module")
def model(few):
    return recognizer.Recogniser.from_bytes(recognizer.fit(few, strings=True).to_bytes())


@pytest.fixture(scope="module")
def say(sample):
    """Join the speech of held-out takes, with short pauses between the words."""

    def joined(words):
        takes = [next(r for r in sample if r.id == f"{word}_synth-a_4.flac") for word in words]
        parts = [np.pad(s[slice(*r.speech)], 400) for r, s in zip(takes, sample.audio(takes), strict=True)]
        samples = np.pad(np.concatenate(parts), 1600)
        return samples + noise(len(samples) / RATE, -65)

    return joined


@pytest.mark.parametrize("said", ["7", "15", "9971", "517957195179571951"])
def test_a_string_is_heard_whether_or_not_its_length_is_given(model, say, said):
    for length in (None, len(said), (1, 20)):
        assert model.recognise(say(said), rate=RATE, length=length).word == " ".join(said)


@pytest.mark.parametrize(
    ("said", "length", "found"),
    [("1579", 3, 3), ("1579", 5, 5), ("1579", (1, 2), 2), ("1579", (6, 9), 6), ("1579" * 5, 19, 19)],
)
def test_the_best_guess_has_the_nearest_length_that_is_allowed(model, say, said, length, found):
    words = "".join(model.recognise(say(said), rate=RATE, length=length).words)
    assert len(words) == found
    shorter, longer = sorted([words, said], key=len)
    remaining = iter(longer)
    assert all(word in remaining for word in shorter)


def test_a_matcher_that_cannot_count_is_not_sure_of_another_length(few, say):
    model = recognizer.fit(few, "mfcc", "one-pass", strings=True)
    assert [model.recognise(say("795"), rate=RATE, length=n).word for n in (3, 4)] == ["7 9 5", None]


@pytest.mark.parametrize("length", [0, 41, (5, 3), (1, 2, 3), 2.5, "4"])
def test_a_length_that_makes_no_sense_is_refused(model, say, length):
    with pytest.raises(RecognizerError, match="from 1 to 40"):
        model.recognise(say("1"), rate=RATE, length=length)


def test_a_system_of_single_words_refuses_strings_and_lengths(few, say):
    with pytest.raises(RecognizerError, match="dtw takes single words only"):
        recognizer.fit(few, "mfcc", "dtw", strings=True)
    with pytest.raises(RecognizerError, match="fit one for strings"):
        recognizer.fit(few, "mfcc").recognise(say("15"), rate=RATE, length=2)


def test_the_commands_take_a_length(model, say, tmp_path, capsys):
    model.save(path := tmp_path / "model.npz")
    (sound := tmp_path / "pin.wav").write_bytes(to_wav(say("9157")))
    call_command("recognise", path, sound, "--length", "2-3", "--json")
    assert len(json.loads(capsys.readouterr().out)[0]["words"]) == 3
    call_command("listen", path, sound, "--length", "4", "--json")
    assert json.loads(capsys.readouterr().out)["word"] == "9 1 5 7"


def test_other_speech_and_noise_are_not_taken_for_a_string(model, say):
    for samples in (say("2368"), say("04"), noise(2, -20)):
        heard = model.recognise(samples, rate=RATE)
        assert heard.words
        assert (heard.word, heard.score < 0.5) == (None, True)
