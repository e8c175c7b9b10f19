"""What every registered front end promises. `benchmarks.accuracy` can run the real encoder."""

import numpy as np
import pytest

from recognizer.data.frames import Clip
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, whisper
from tests.audio.sounds import noise, silence, spoken, tone

WORD = spoken("7_synth-b_0")
CLIPS = {
    "word": Clip(WORD, 900, len(WORD) - 700),
    "one sample": Clip(WORD, 2000, 2001),
    "shorter than a frame": Clip(WORD[2000:2100], 0, 100),
    "digital silence": Clip(silence(0.3), 0, 2400),
    "pure tone at full scale": Clip(tone(1000, 0.3), 0, 2400),
    "long": Clip(noise(7, -30), 0, 56_000),
}


@pytest.fixture(params=FRONT_ENDS.parts)
def front_end(request, monkeypatch):
    # Any function of the audio around each frame can stand in for the network.
    monkeypatch.setattr(
        whisper, "_encoder", lambda model: lambda x: x[: len(x) // 160 * 160].reshape(-1, 160)
    )
    monkeypatch.setattr(whisper, "find_spec", lambda package: True)
    return FRONT_ENDS.parse(request.param)


@pytest.mark.parametrize("case", CLIPS)
def test_any_clip_gives_finite_named_frames_in_order(front_end, case):
    [statics] = front_end.extract([CLIPS[case]])
    for frames in statics, front_end.derive(statics).kept():
        assert frames.values.dtype == np.float32
        assert frames.values.shape == (len(frames.times), len(set(frames.names)))
        assert frames.energy.shape == frames.keep.shape == frames.times.shape
        assert frames.keep.any()
        assert np.isfinite(frames.values).all() and np.isfinite(frames.energy).all()
        assert (np.diff(frames.times) > 0).all()


def test_kept_frames_lie_in_the_speech(front_end):
    clip = CLIPS["word"]
    times = front_end.extract([clip])[0].kept().times * 8000
    assert clip.start <= times[0] < times[-1] <= clip.end
    assert times[-1] - times[0] > (clip.end - clip.start) / 2


def test_no_clip_affects_another_or_is_changed(front_end):
    clips, before = list(CLIPS.values()), WORD.copy()
    for clip, batched in zip(clips, front_end.extract(clips), strict=True):
        np.testing.assert_allclose(batched.values, front_end.extract([clip])[0].values, rtol=1e-4, atol=1e-4)
    assert np.array_equal(WORD, before)
    assert front_end.extract([]) == []


def test_the_encoder_s_frames_line_up_with_the_speech_across_pieces(monkeypatch):
    monkeypatch.setattr(whisper, "_encoder", lambda model: lambda x: x.reshape(-1, 160))
    monkeypatch.setattr(whisper, "find_spec", lambda package: True)
    samples = noise(31, -20)
    [frames] = whisper.Whisper().extract([Clip(samples, 100, 240_100)])
    speech = samples[100:240_100]
    np.testing.assert_allclose(frames.values.ravel(), 0.5 * speech / abs(speech).max(), rtol=1e-5)


def test_without_the_extra_the_pretrained_front_end_says_what_to_install(monkeypatch):
    monkeypatch.setattr(whisper, "find_spec", lambda package: None)
    with pytest.raises(SpecError, match=r"pip install .*\[pretrained\]"):
        FRONT_ENDS.parse("whisper").extract([CLIPS["word"]])
