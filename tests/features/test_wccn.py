import numpy as np
import pytest

from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES, Training
from tests.matchers.toy_speech import as_frames


def takes_through_different_microphones():
    """Six words of five takes. Each take has its own large offset, always along the same direction."""
    random = np.random.default_rng(0)
    words = np.repeat(random.normal(size=(6, 4, 6)), 3, axis=1)
    return [
        as_frames(word + random.normal(0, 1) + random.normal(0, 0.05, word.shape))
        for word in words
        for _ in range(5)
    ]


def normalised(spec, recordings):
    return STAGES.parse(spec).fit(Training((), None, None)).apply(recordings)


def spread_within_words(recordings):
    distances = MATCHERS.parse("dtw").distances(recordings, recordings)
    same = np.kron(np.eye(6), np.ones((5, 5))) > 0
    return distances[same].mean() / distances[~same].mean()


def test_takes_of_a_word_come_closer_together_than_under_cmvn():
    takes = takes_through_different_microphones()
    assert spread_within_words(normalised("wccn", takes)) < 0.7 * spread_within_words(
        normalised("cmvn", takes)
    )


def test_the_order_of_the_recordings_does_not_matter():
    takes = takes_through_different_microphones()
    assert normalised("wccn", takes[::-1])[-1].values == pytest.approx(
        normalised("wccn", takes)[0].values, abs=1e-4
    )


@pytest.mark.parametrize("values", [np.ones((1, 3)), np.zeros((9, 3)), np.eye(3)])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_speaker_with_next_to_no_audio_gets_finite_frames(values, copies):
    for frames in normalised("wccn", [as_frames(values) for _ in range(copies)]):
        assert frames.values.shape == values.shape
        assert np.isfinite(frames.values).all()
