"""The core front ends against SciPy and librosa."""

import numpy as np
import pytest
from librosa import filters
from scipy import fft, linalg, signal

from recognizer.data.frames import Clip
from recognizer.features import FRONT_ENDS
from recognizer.stages import STAGES, Training
from tests.audio.sounds import spoken, tone

WORD = spoken("7_synth-b_0")
BARK = [0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700]


def extract(spec, samples=WORD):
    return FRONT_ENDS.parse(spec).extract([Clip(samples, 0, len(samples))])[0]


def frames(length):
    return np.array([WORD[i : i + length] for i in range(0, len(WORD) - length + 1, 80)], float)


def test_ar16_is_the_all_pole_response_of_twenty_frames_from_end_to_end():
    [found] = FRONT_ENDS.parse("ar16").evenly_spaced(20).extract([Clip(WORD, 1000, 3820)])
    starts = 1000 + 140 * np.arange(20)
    assert found.times == pytest.approx((starts + 80) / 8000)
    for start, values in zip(starts, found.values, strict=True):
        windowed = WORD[start : start + 160] * np.hamming(160)
        lags = np.correlate(windowed, windowed, "full")[159:176]
        a = np.r_[1, -linalg.solve_toeplitz(lags[:-1], lags[1:])]
        response = signal.freqz(1, a, 125 * np.arange(32), fs=8000)[1]
        assert values == pytest.approx(20 * np.log10(abs(response)), abs=0.01)


@pytest.mark.parametrize(("spec", "edges"), [("bark17", BARK), ("linear17", np.linspace(0, 4000, 18))])
def test_band_energies_are_shares_of_the_whole_word(spec, edges):
    power = abs(fft.rfft(frames(160) * np.hamming(160), 256)) ** 2
    bands = np.array([np.histogram(np.arange(129) * 31.25, edges, weights=row)[0] for row in power])
    np.testing.assert_allclose(extract(spec).values, bands / bands.sum(), rtol=1e-3)


def test_folding_samples_the_spectrum_at_the_bins_of_a_33_point_dft():
    waves = np.exp(-2j * np.pi * np.outer(np.arange(160), np.arange(17)) / 33)
    power = abs(frames(160) * np.hamming(160) @ waves) ** 2
    np.testing.assert_allclose(extract("linear17:fold=true").values, power / power.sum(), atol=1e-7)


def test_mfcc_is_the_liftered_cosine_transform_of_log_mel_energies():
    emphasised = signal.lfilter([1, -0.9], 1, frames(200))[:, 1:]
    bank = filters.mel(sr=8000, n_fft=256, n_mels=23, fmin=120, fmax=3900, htk=True, norm=None)
    mel = abs(fft.rfft(emphasised * np.hamming(199), 256)) ** 2 @ bank.T
    cepstra = (
        fft.dct(np.log(mel + 1e-6 * mel.max()))[:, :12] / 46 * (1 + 7 * np.sin(np.pi * np.arange(12) / 14))
    )
    expected = cepstra - np.r_[1, [0.5] * 11] * cepstra.mean(axis=0)
    np.testing.assert_allclose(extract("mfcc").values, expected, atol=1e-3)


def test_mfcc_velocities_are_slopes_of_fitted_lines():
    statics = extract("mfcc")
    derived = FRONT_ENDS.parse("mfcc:derivatives=2").derive(statics)
    slopes = signal.savgol_filter(statics.values, 7, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(derived.values[:, 12:24], 5 * slopes, atol=1e-4)
    assert derived.names[1::12] == ("c1", "dc1", "ddc1")


@pytest.mark.parametrize("spec", ["ar16", "linear17", "bark17", "mfcc"])
def test_the_level_of_a_recording_does_not_matter(spec):
    np.testing.assert_allclose(extract(spec, WORD / 64).values, extract(spec).values, atol=1e-3)


def test_cmvn_standardises_a_speaker_and_keeps_the_differences_between_recordings():
    recordings = [extract("bark17", tone(hertz, 0.2)) for hertz in (250, 1000)]
    low, high = (f.values for f in STAGES.parse("cmvn").fit(Training((), None, None)).apply(recordings))
    assert low[:, 2] == pytest.approx(1, abs=0.01)
    assert high[:, 2] == pytest.approx(-1, abs=0.01)
