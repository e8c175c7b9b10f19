from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import welch

from recognizer.audio.channels import g712, mirs
from recognizer.audio.level import active_level, rms_level
from recognizer.audio.noise import Mixer, coloured
from recognizer.audio.telephone import to_wav
from recognizer.audio.wideband import upsampled
from recognizer.errors import RecognizerError
from recognizer.systems.conditions import CLEAN, LADDER, named_condition, plan_conditions


def tone(hertz, seconds=1, amplitude=0.1):
    return (amplitude * np.sin(2 * np.pi * hertz / 8000 * np.arange(int(8000 * seconds)))).astype(np.float32)


def gain(channel, hertz):
    return rms_level(channel(tone(hertz))[2000:6000]) - rms_level(tone(hertz))


def own(corpus):
    return [r for r in corpus if r.speaker == corpus.recordings[0].speaker]


def written(tmp_path, samples):
    (tmp_path / "noise.wav").write_bytes(to_wav(samples))
    return [str(tmp_path / "noise.wav")]


def test_active_level_is_the_sample_by_sample_method():
    x = np.r_[np.zeros(3000), tone(300, 0.4), np.zeros(5000), tone(700, 0.3, 0.02), np.zeros(4000)]
    g, p, q = np.exp(-1 / 240), 0, 0
    thresholds, active, hangover = 2.0 ** np.arange(-15, 0), np.zeros(15), np.zeros(15)
    for sample in np.abs(x):
        p = g * p + (1 - g) * sample
        q = g * q + (1 - g) * p
        active += (q >= thresholds) | (hangover > 0)
        hangover = np.where(q >= thresholds, 1600, hangover - 1)
    levels = 10 * np.log10(x @ x / active[active > 0])
    excess = levels - 20 * np.log10(thresholds[active > 0])
    j = np.argmax(excess <= 15.9)
    expected = levels[j] + (levels[j - 1] - levels[j]) * (15.9 - excess[j]) / (excess[j - 1] - excess[j])
    assert active_level(x) == pytest.approx(expected, abs=1e-6)
    assert active_level(np.pad(x, 40_000)) == pytest.approx(expected, abs=1e-6)


def test_g712_has_its_published_response():
    assert [gain(g712, f) for f in (200, 300, 1000, 3400, 3600)] == pytest.approx(
        [-5.6, 0, 0, 0, -5.8], abs=0.6
    )


def test_mirs_has_the_gain_of_auroras_tool_between_the_frequencies_that_designed_it():
    # From G.191's taps as FaNT chains them: up to 16 kHz, the modified IRS filter, and down again.
    fant = {
        125: -24.65, 175: -15.28, 250: -10.34, 350: -7.8, 500: -6.27, 700: -5.49, 900: -4.32, 1100: -3.16,
        1400: -1.44, 1800: -0.22, 2250: 0.51, 2750: 1.75, 3100: 2.09, 3300: 1.42, 3450: 0.15, 3550: -1.12,
        3650: -6.29, 3750: -19.25, 3850: -44.41,
    }  # fmt: skip
    assert {hertz: gain(mirs, hertz) for hertz in fant} == pytest.approx(fant, abs=0.4)
    impulse = np.eye(1, 2001, 1000, np.float32)[0]
    assert rms_level(mirs(impulse)) - rms_level(impulse) == pytest.approx(-1.13, abs=0.05)
    assert np.abs(mirs(impulse)).argmax() == 1000


@pytest.mark.parametrize(("kind", "per_octave"), [("white", 0), ("pink", -3), ("car", -12)])
def test_generated_noise_has_its_slope(kind, per_octave):
    hertz, power = welch(coloured(kind, np.random.default_rng(0)), 8000)
    band = (hertz > 600) & (hertz < 3500)
    assert np.polyfit(np.log2(hertz[band]), 10 * np.log10(power[band]), 1)[0] == pytest.approx(
        per_octave, abs=0.5
    )


@pytest.mark.parametrize("kind", ["white", "car", "babble"])
def test_noise_is_added_at_the_asked_snr(digits, kind):
    recordings = own(digits)[:4]
    for condition in plan_conditions(digits.recordings, digits, noise=[kind], snr=[20, 10]).tests:
        for clean, noisy in zip(digits.audio(recordings), condition.apply(recordings, digits), strict=True):
            added = noisy[condition.lead_in :] - clean
            assert active_level(g712(clean)) - rms_level(g712(added)) == pytest.approx(condition.snr, abs=0.3)


def test_gaps_in_a_noise_file_are_not_amplified():
    noise = np.r_[np.zeros(80_000, np.float32), tone(1000, 0.5)]
    for seed in range(20):
        mixed = Mixer(noise).mix(tone(500, 0.3), 10, np.random.default_rng(seed))
        assert rms_level(g712(mixed - tone(500, 0.3))) == pytest.approx(
            active_level(tone(500, 0.3)) - 10, abs=1
        )


def test_mixing_depends_on_content_and_seed_but_not_on_names_or_order(digits):
    def mixed(recordings, seed=0):
        (condition,) = plan_conditions(recordings, digits, noise=["babble"], snr=[5], seed=seed).tests
        first = digits.recordings[0].content
        speaker = next(r.speaker for r in recordings if r.content == first)
        mine = [r for r in recordings if r.speaker == speaker]
        return condition.apply(mine, digits)[[r.content for r in mine].index(first)]

    renamed = [replace(r, id=str(i), speaker=r.speaker[::-1]) for i, r in enumerate(digits.recordings[::-1])]
    assert (mixed(digits.recordings) == mixed(renamed)).all()
    assert (mixed(digits.recordings) != mixed(digits.recordings, seed=1)).any()


def test_training_and_tests_hear_different_stretches(digits, tmp_path):
    names = written(tmp_path, np.r_[tone(600), tone(2000)])
    conditions = plan_conditions(digits.recordings, digits, noise=names, snr=[0], training_noise=names)

    def pitches(condition):
        lead_ins = [x[: condition.lead_in] for x in condition.apply(own(digits), digits)]
        return {np.abs(np.fft.rfft(x, 8000)).argmax() for x in lead_ins}

    assert pitches(conditions.training) == {0, 600}  # Some stay clean.
    assert pitches(conditions.noisy(5)) == {600}
    assert pitches(conditions.tests[0]) == {2000}


def test_babble_holds_no_word_of_the_speaker_and_none_twice(digits):
    asked = []

    class Watched:
        def audio(self, recordings):
            asked.append(set(recordings))
            return digits.audio(recordings)

    conditions = plan_conditions(
        digits.recordings, digits, noise=["Babble"], snr=[0], training_noise=["babble"]
    )
    for condition in (conditions.training, conditions.tests[0]):
        condition.noises[0].sound(condition.part, own(digits)[0].speaker, Watched(), 0)
    assert not asked[0] & asked[1]
    assert not (asked[0] | asked[1]) & set(own(digits))


def test_the_default_ladder_has_one_clean_condition(digits):
    conditions = plan_conditions(digits.recordings, digits, noise=["white", "pink", "WHITE"])
    assert conditions.training == conditions.tests[0] == CLEAN
    assert [c.snr for c in conditions.tests] == [*LADDER, *LADDER[1:]]


def test_the_mismatched_channel_is_heard_only_in_tests(digits):
    conditions = plan_conditions(digits.recordings, digits, channel="mirs")
    (clean,) = digits.audio(digits.recordings[:1])
    assert conditions.training.apply(digits.recordings[:1], digits)[0] == pytest.approx(g712(clean))
    assert conditions.tests[0].apply(digits.recordings[:1], digits)[0] == pytest.approx(mirs(clean))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"snr": [10]}, "needs a noise"),
        ({"noise": ["white"], "snr": [float("nan")]}, "SNR must be"),
        ({"noise": ["white"], "snr": ["loud"]}, "'loud'"),
        ({"noise": ["babble"]}, "two speakers"),
        ({"noise": ["speech"]}, "two speakers"),
        ({"noise": ["room"], "snr": [10]}, "needs a noise"),
        ({"noise": ["nowhere.ogg"]}, "nowhere.ogg"),
        ({"channel": "radio"}, "'radio'"),
    ],
)
def test_impossible_conditions_name_their_cause(digits, settings, cause):
    with pytest.raises(RecognizerError, match=cause):
        plan_conditions(own(digits), digits, **settings)


@pytest.mark.parametrize(
    ("samples", "cause"), [(tone(500, 0.5), "0.50 s"), (np.pad(tone(500), (0, 9000)), "second half")]
)
def test_useless_noise_files_are_refused(digits, tmp_path, samples, cause):
    with pytest.raises(RecognizerError, match=cause):
        plan_conditions(digits.recordings, digits, noise=written(tmp_path, samples))


def test_a_distortion_is_one_condition_beside_the_clean_one(digits):
    def named(**settings):
        return [(c.noise, c.snr) for c in plan_conditions(digits.recordings, digits, **settings).tests]

    assert named(noise=["Room", "call"]) == [(None, None), ("room", None), ("call", None)]
    assert named(noise=["clipping", "speech"], snr=[10]) == [("clipping", None), ("speech", 10)]


@pytest.mark.parametrize(("name", "snr"), [("room", None), ("clipping", None), ("speech", 0)])
def test_both_rates_hear_the_same_condition(digits, name, snr):
    condition, recordings = named_condition(name, snr, digits.recordings, digits), own(digits)[:2]
    heard = zip(condition.apply(recordings, digits), condition.apply(recordings, digits, 16_000), strict=True)
    for clean, (narrow, wide) in zip(digits.audio(recordings), heard, strict=True):
        assert len(wide) == 2 * len(narrow) == 2 * (condition.lead_in + len(clean))
        assert np.corrcoef(upsampled(narrow), wide)[0, 1] > 0.95
        assert rms_level(narrow[condition.lead_in :] - clean) > rms_level(clean) - 15


def test_training_never_draws_the_room_of_a_test(digits):
    conditions = plan_conditions(digits.recordings, digits, noise=["room"], training_noise=["room"])
    clean, tests, training = (c.apply(own(digits), digits) for c in (*conditions.tests, conditions.training))
    assert not any(map(np.array_equal, training, tests))
    assert 0 < sum(map(np.array_equal, training, clean)) < len(clean) / 2


def test_speech_is_other_people_saying_other_words_at_the_asked_snr(digits):
    copies = [replace(r, id=f"copy {r.id}", speaker="copier", words=("9",)) for r in own(digits)]
    condition = named_condition("speech", 10, [*digits.recordings, *copies], digits)
    read = []

    class Watched:
        def audio(self, recordings):
            read.extend(recordings)
            return digits.audio(recordings)

    for test in own(digits):
        read.clear()
        (heard,), (clean,) = condition.apply([test], Watched()), digits.audio([test])
        assert read[0] == test and read[1:]
        assert all(r.speaker not in (test.speaker, "copier") and r.words != test.words for r in read[1:])
        added = heard[condition.lead_in :] - clean
        assert active_level(g712(clean)) - rms_level(g712(added)) == pytest.approx(10, abs=0.5)


def test_a_noise_file_that_is_called_room_is_still_that_file(digits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "room").write_bytes(to_wav(tone(600, 2)))
    assert [c.snr for c in plan_conditions(digits.recordings, digits, noise=["room"]).tests] == list(LADDER)
