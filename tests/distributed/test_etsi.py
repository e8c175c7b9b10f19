import numpy as np
import pytest
from scipy.signal import lfilter

from recognizer.audio.level import rms_level
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, etsi_afe, etsi_basic
from recognizer.features.kernels import equaliser, waveform, wiener
from recognizer.features.steps import etsi_cepstrum
from recognizer.features.steps.lead_in import with_lead_in
from recognizer.quantities import LEAD_IN


def white(length, deviation, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, length)


def vowel(length):
    pulses = np.arange(length) % 64 == 0
    return lfilter([1], [1, -1.6, 0.9], 4000.0 * pulses)


def test_mel_channels_have_the_published_weights():
    sums = [3, 3, 3.5, 3.5, 3.5, 4, 4, 4.5, 5, 5, 5, 5.5, 6, 6.5, 7, 7, 7.5, 8.5, 9, 9, 10, 11, 11.5]
    peaks = [4, 6, 8, 11, 13, 16, 19, 22, 26, 30, 34, 38, 43, 48, 54, 60, 66, 73, 81, 89, 97, 107, 117]
    assert etsi_cepstrum.filter_bank().sum(axis=0) == pytest.approx(sums)
    assert etsi_cepstrum.filter_bank().argmax(axis=0).tolist() == peaks


def test_a_flat_spectrum_gives_the_equalisers_reference():
    assert etsi_cepstrum.cepstrum(np.ones((1, 129)), -10)[0, 1:] == pytest.approx(equaliser.FLAT, abs=3e-6)


def test_basic_front_end_matches_the_formulas_written_out():
    x = white(1000, 500) + 200
    s = np.zeros(1001)
    for n in range(1000):
        s[n + 1] = x[n] - (x[n - 1] if n else 0) + 0.999 * s[n]
    frame, before = s[241:441], s[240:440]
    window = 0.54 - 0.46 * np.cos(2 * np.pi * np.arange(200) / 199)
    logs = np.log(np.abs(np.fft.rfft((frame - 0.97 * before) * window, 256)) @ etsi_cepstrum.filter_bank())
    expected = [logs @ np.cos(np.pi * i * (np.arange(1, 24) - 0.5) / 23) for i in range(1, 13)]
    statics, _ = etsi_basic.statics(x)
    assert len(statics) == 1 + (1000 - 200) // 80
    assert statics[3] == pytest.approx([*expected, np.log(frame @ frame)], abs=1e-4)


def test_wiener_bands_lie_where_the_reference_puts_them():
    bins = [0, 1, 2, 3, 4, 5, 7, 8, 10, 12, 14, 16, 18, 20, 23, 26, 29, 32, 36, 39, 44, 48, 53, 58, 64]
    assert wiener.BAND_BINS.tolist() == bins
    centres = wiener.CENTRES[[0, 5, 7, 13, 20, 23, 24]]
    assert centres == pytest.approx([0, 333.33, 520.83, 1270.83, 2729.17, 3645.83, 4000], abs=0.01)


def test_unit_gains_give_the_reference_taps():
    half = [1, 0.001327, -0.000885, 0.001000, -0.000509, 0.000471, -0.000247, 0.000163, 0.000019]
    assert np.ones(25) @ wiener.TAPS == pytest.approx(half[:0:-1] + half, abs=1e-6)


def test_steady_noise_comes_out_28_db_lower():
    noise = white(24_000, 300)
    denoised, first_stage = wiener.reduce_noise(noise)
    assert rms_level(noise[8000:]) - rms_level(denoised[8000:]) == pytest.approx(28, abs=1)
    assert first_stage.bin_gains.min() == pytest.approx(0.0736, abs=1e-4)


def test_speech_passes_the_wiener_filters_without_delay():
    speech = np.r_[np.zeros(4000), vowel(3000)]
    denoised, _ = wiener.reduce_noise(speech + white(7000, 30))
    assert np.corrcoef(denoised[4400:6800], speech[4400:6800])[0, 1] > 0.99
    assert np.std(denoised[4400:6800]) == pytest.approx(np.std(speech[4400:6800]), rel=0.1)


def test_waveform_processing_raises_four_fifths_of_each_pitch_period():
    frame = np.ones(200)
    frame[[40, 100, 160]] = 900, 1000, 900
    frames = np.array([frame, frame / 1000])
    waveform.stress_pitch_pulses(frames)
    gain = frames[0] / frame
    assert set(gain.round(6)) == {0.8, 1.0, 1.2}
    assert gain[[40, 100, 160]] == pytest.approx(1.2)
    assert np.mean(gain[40:160]) == pytest.approx(0.8 * 1.2 + 0.2 * 0.8, abs=0.01)
    assert (frames[1] == frame / 1000).all()


def test_equalisation_removes_a_channel_but_rests_in_silence():
    cepstra = np.tile(equaliser.FLAT + 3, (1000, 1))
    assert equaliser.equalise(cepstra, np.full(1000, 20.0))[-1] == pytest.approx(equaliser.FLAT, abs=1e-3)
    assert (equaliser.equalise(cepstra, np.full(1000, 3.0)) == cepstra).all()


def test_frames_far_from_speech_are_dropped():
    signal = white(24_000, 100) + np.r_[np.zeros(8000), vowel(3200), np.zeros(12_800)]
    _, speech = etsi_afe.statics(signal)
    assert speech[100:140].all()
    assert not speech[20:85].any()
    assert not speech[190:].any()


def test_server_side_derivatives_of_a_parabola():
    t = np.arange(20, dtype=np.float32)
    derived = FRONT_ENDS.parse("etsi-afe").derive(Frames(t[:, None] ** 2, ("c1",), t, t, t >= 0))
    assert derived.names == ("c1", "dc1", "ddc1")
    assert derived.values[10] == pytest.approx([100, 15 * 20, 33], abs=1e-3)


@pytest.mark.parametrize("zeros", [0, 500, 4000])
def test_a_trimmed_word_is_not_taken_for_noise(zeros):
    word = vowel(3000) / 32768
    trimmed = np.r_[np.zeros(zeros), word].astype(np.float32)
    roomy = np.r_[white(4000, 1e-3), word].astype(np.float32)
    clips = [Clip(trimmed, zeros, zeros + 3000), Clip(roomy, 4000, 7000)]
    tight, wide = FRONT_ENDS.parse("etsi-afe").extract(clips)
    assert tight.keep.all()
    assert tight.values[3:, -1] == pytest.approx(wide.values[3:, -1], abs=0.5)


def test_real_background_is_used_as_it_is():
    samples = white(6000, 0.1).astype(np.float32)
    led = with_lead_in(Clip(samples, LEAD_IN + 85, 5000))
    assert (led.samples == samples[5:]).all()
    assert (led.start, led.end) == (LEAD_IN + 80, 4995)
