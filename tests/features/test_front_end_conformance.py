"""What every registered front end promises. `whisper` runs the real model, and may download it."""

import numpy as np
import pytest
import soxr

from recognizer.data.frames import Clip
from recognizer.features import FRONT_ENDS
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
def front_end(request):
    return FRONT_ENDS.parse(request.param)


@pytest.fixture
def clips(front_end):
    rate, ratio = front_end.rate, front_end.rate // 8000
    return {
        case: Clip(soxr.resample(clip.samples, 8000, rate), ratio * clip.start, ratio * clip.end, rate)
        for case, clip in CLIPS.items()
    }


@pytest.mark.parametrize("case", CLIPS)
def test_any_clip_gives_finite_named_frames_in_order(front_end, clips, case):
    [statics] = front_end.extract([clips[case]])
    for frames in statics, front_end.derive(statics).kept():
        assert frames.values.dtype == np.float32
        assert frames.values.shape == (len(frames.times), len(set(frames.names)))
        assert frames.energy.shape == frames.keep.shape == frames.times.shape
        assert frames.keep.any()
        assert np.isfinite(frames.values).all() and np.isfinite(frames.energy).all()
        assert (np.diff(frames.times) > 0).all()


def test_kept_frames_lie_in_the_speech(front_end, clips):
    clip = clips["word"]
    times = front_end.extract([clip])[0].kept().times * clip.rate
    assert clip.start <= times[0] < times[-1] <= clip.end
    assert times[-1] - times[0] > (clip.end - clip.start) / 2


def test_no_clip_affects_another_or_is_changed(front_end, clips):
    clips = list(clips.values())
    before = clips[0].samples.copy()
    for clip, batched in zip(clips, front_end.extract(clips), strict=True):
        np.testing.assert_allclose(batched.values, front_end.extract([clip])[0].values, rtol=1e-4, atol=1e-4)
    assert np.array_equal(clips[0].samples, before)
    assert front_end.extract([]) == []
