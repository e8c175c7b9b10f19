import numpy as np
import pytest
from scipy.linalg import solve_toeplitz

from recognizer.features.linear_prediction import CRITICAL_BANDS, Plp, all_pole_cepstra


@pytest.mark.parametrize("order", [4, 12, 16])
def test_cepstra_are_those_of_the_models_spectrum(order):
    x = np.convolve(np.random.default_rng(0).normal(size=400), [1, 0.8, 0.3])
    lags = np.correlate(x, x, "full")[len(x) - 1 :][: order + 1]
    a = np.r_[1, -solve_toeplitz(lags[:-1], lags[1:])]
    expected = np.fft.irfft(np.log(a @ lags / np.abs(np.fft.rfft(a, 4096)) ** 2))[:13]
    assert all_pole_cepstra(lags[None])[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("hertz", [500, 1000, 2500])
def test_plp_puts_a_tone_in_its_bark_band(hertz):
    tone = np.sin(2 * np.pi * hertz / 8000 * np.arange(200, dtype=np.float32))
    lags = Plp(16).lags(tone[None])[0]
    loudness = np.fft.rfft(np.r_[lags, lags[-2:0:-1]]).real
    assert CRITICAL_BANDS.shape == (129, 17)
    assert loudness.argmax() == round(16 * np.arcsinh(hertz / 600) / np.arcsinh(4000 / 600))
