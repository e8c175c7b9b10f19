import numpy as np
import pytest

from recognizer.matchers import MATCHERS
from recognizer.matchers.dtw import SKIP_COST
from tests.matchers.toy_speech import as_frames

WORD = np.repeat(np.eye(4)[:3], 4, axis=0)
STRAY = np.tile(np.eye(4)[3], (3, 1))


def test_stray_sound_at_an_end_is_left_out_at_its_price():
    matcher, test, template = MATCHERS.parse("dtw"), as_frames(np.r_[STRAY, 5 * WORD]), as_frames(WORD)
    warping = matcher.alignment(test, template)
    assert warping.cost == matcher.distances([test], [template])[0, 0]
    assert warping.cost == pytest.approx(3 * SKIP_COST / (17 + 14))
    assert warping.path[[0, -1]].tolist() == [[3, 0], [14, 11]]
    assert warping.local[:, 0] == pytest.approx([1] * 3 + [0] * 4 + [1] * 8, abs=1e-6)


def test_stray_sound_inside_a_word_is_paid_in_full():
    test = as_frames(np.r_[WORD[:6], STRAY, WORD[6:]])
    assert MATCHERS.parse("dtw").distances([test], [as_frames(WORD)]) == pytest.approx(3 / (17 + 14))
