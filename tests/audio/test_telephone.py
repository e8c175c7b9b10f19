import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import signal

from recognizer.audio.decode import Decoded, decode
from recognizer.audio.telephone import from_pcm, to_pcm, to_telephone, to_wav
from tests.audio.sounds import noise, tone, vowel


def converted(samples, rate=8000):
    return to_telephone(Decoded(np.atleast_2d(np.float32(samples)), rate, "wav", "pcm"))


def response(hertz, rate):
    hum = 0.001 * tone(100, 0.5, rate)
    samples = converted(0.5 * tone(hertz, 0.5, rate) + hum, rate) - converted(hum, rate)
    return samples[400:-400].std() / (0.5 * 0.5**0.5)


@pytest.mark.parametrize("rate", [11_025, 16_000, 44_100, 96_000])
@pytest.mark.parametrize("hertz", [300, 2000, 3200, 3600])
def test_the_band_is_a_fifth_order_butterworth_at_3600_hertz(rate, hertz):
    expected = abs(signal.freqs(*signal.butter(5, 3600, analog=True), [hertz])[1][0])
    assert response(hertz, rate) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("hertz", [4100, 5000, 15_000])
def test_nothing_folds_down_from_above_the_band(hertz):
    assert response(hertz, 48_000) < 1e-3


@pytest.mark.parametrize("rate", [8000, 48_000])
def test_an_offset_leaves_no_trace(rate):
    word = vowel(0.3, rate=rate)
    np.testing.assert_allclose(converted(word + 0.08, rate), converted(word, rate), atol=1e-4)


@pytest.mark.parametrize("other", [1, 0, -1], ids=["same", "dead", "inverted"])
def test_a_second_channel_does_no_harm(other):
    word = vowel(0.3)
    np.testing.assert_allclose(converted([word, other * word + 0.2]), converted(word), atol=1e-4)
    np.testing.assert_allclose(
        abs(converted([other * word + noise(0.3, -80), word])), abs(converted(word)), atol=1e-3
    )


def test_floats_on_the_integer_scale_are_turned_down_and_not_clipped():
    word = vowel(0.3)
    assert np.corrcoef(converted(word * 32_768), word)[0, 1] > 0.99999


@given(arrays(np.float32, st.integers(80, 200), elements=st.floats(-2, 2, width=32)))
def test_storing_exporting_and_importing_again_change_nothing(values):
    assume(np.ptp(values) > 0.001)
    samples = converted(values)
    assert np.array_equal(from_pcm(to_pcm(samples)), samples)
    assert to_pcm(to_telephone(decode(to_wav(samples)))) == to_pcm(samples)
