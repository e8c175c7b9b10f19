import numpy as np
import pyroomacoustics
import pytest
import soxr
from pyroomacoustics.experimental import measure_rt60
from scipy.signal import correlate, welch

from recognizer.audio.calls import call, mu_law
from recognizer.audio.channels import clipped
from recognizer.audio.level import active_level, rms_level
from recognizer.audio.noise import noise_at
from recognizer.audio.rooms import impulse_response, reverberated
from recognizer.audio.voices import octave_higher


@pytest.fixture
def word(few):
    return few.audio(few.recordings[:1])[0]


def white(length, seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal(length, np.float32)


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
@pytest.mark.parametrize(("rt60", "ratio"), [(0.2, 6), (0.6, -3), (1.5, -10)])
def test_pyroomacoustics_measures_the_reverberation_time_that_was_asked_for(rate, rt60, ratio):
    response = impulse_response(np.random.default_rng(0), rate, rt60=rt60, direct_to_tail=ratio)
    assert measure_rt60(response, rate, decay_db=30) == pytest.approx(rt60, rel=0.07)
    assert 10 * np.log10(response[0] ** 2 / (response[1:] @ response[1:])) == pytest.approx(ratio, abs=0.01)
    assert rms_level(reverberated(white(8 * rate), response)) == pytest.approx(-20, abs=0.7)


def test_a_room_smears_syllables_as_much_as_a_simulated_shoebox_does():
    absorption, order = pyroomacoustics.inverse_sabine(0.4, [6, 5, 4])
    box = pyroomacoustics.ShoeBox(
        [6, 5, 4], 8000, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    box.add_source([1.5, 2, 1.6]).add_microphone([2.9, 3.1, 1.2]).compute_rir()
    simulated = box.rir[0][0]
    end_of_direct = np.abs(simulated).argmax() + 20
    ratio = 10 * np.log10(
        np.square(simulated[:end_of_direct]).sum() / np.square(simulated[end_of_direct:]).sum()
    )
    rt60 = measure_rt60(simulated, 8000, decay_db=20)
    ours = impulse_response(np.random.default_rng(0), 8000, rt60=rt60, direct_to_tail=ratio)

    def modulation_transfer(response):
        """Schroeder's formula, at the rates of syllables."""
        spectrum = np.abs(np.fft.rfft(response**2, 8000))
        return spectrum[[2, 4, 8, 16]] / spectrum[0]

    assert modulation_transfer(ours) == pytest.approx(modulation_transfer(simulated), abs=0.05)
    assert modulation_transfer(ours)[-1] < 0.5


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_a_call_changes_a_word_but_keeps_its_length_timing_and_level(word, rate):
    clean = soxr.resample(word, 8000, rate)[:-1]
    heard = call(clean, rate)
    assert (heard.shape, heard.dtype) == (clean.shape, np.float32)
    assert abs(np.abs(correlate(heard, clean)).argmax() - len(clean) + 1) < 0.003 * rate
    assert -8 < rms_level(heard) - rms_level(clean) < 0
    assert rms_level(heard - clean) > rms_level(clean) - 15
    assert call(clean / 64, rate) == pytest.approx(heard / 64, abs=1e-6)


def test_a_call_leaves_only_the_telephone_band():
    hertz, power = welch(call(white(16_000), 16_000), 16_000)
    inside = power[(hertz > 500) & (hertz < 3000)].mean()
    assert power[(hertz < 100) | (hertz > 4100)].max() < inside / 100


def test_mu_law_has_the_steps_of_g711():
    steps = np.unique(mu_law(np.linspace(0, 1, 40_000, dtype=np.float32))) * 32768
    published = [(((2 * step + 33) << segment) - 33) * 4 for segment in range(8) for step in range(16)]
    assert steps.tolist() == published


@pytest.mark.parametrize("length", [1, 239, 240, 8000])
def test_silence_and_scraps_of_audio_pass_through(length):
    for samples in (np.zeros(length, np.float32), white(length)):
        for heard in (call(samples, 16_000), clipped(samples, 0.1)):
            assert len(heard) == length and np.isfinite(heard).all()


def test_clipping_cuts_the_share_of_samples_that_was_asked_for_however_much_padding_there_is():
    samples = white(8000)
    assert np.mean(clipped(samples, 0.2) != samples) == pytest.approx(0.2, abs=0.001)
    assert (clipped(np.pad(samples, 9000), 0.2) == np.pad(clipped(samples, 0.2), 9000)).all()


@pytest.mark.parametrize("rate", [8000, 48_000])
def test_noise_is_mixed_at_the_same_ratio_at_any_rate(word, rate):
    padded = np.pad(word, 8000)
    speech = soxr.resample(padded, 8000, rate)
    added = noise_at(active_level(speech, rate) - 10, white(rate), len(speech), np.random.default_rng(0))
    assert active_level(padded) - rms_level(added) == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize(("pitch", "expected"), [(110, 220), (150, 300), (250, 250)])
def test_a_low_voice_goes_up_an_octave_at_its_level_and_a_high_one_stays(pitch, expected):
    times = np.arange(8000) / 16_000
    vowel = sum(np.sin(2 * np.pi * pitch * n * times) / 12 for n in range(1, 13)).astype(np.float32)
    higher = octave_higher(vowel, 16_000)
    spectrum = np.abs(np.fft.rfft(higher * np.hanning(len(higher))))
    assert 2 * np.flatnonzero(spectrum > spectrum.max() / 2)[0] == pytest.approx(expected, abs=3)
    assert (len(higher), higher.std()) == (len(vowel), pytest.approx(vowel.std(), rel=0.15))
