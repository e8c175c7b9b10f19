from collections import Counter

import numpy as np
import pytest
import soxr

from recognizer.audio.preprocess import preprocess
from tests.audio.sounds import encode, gain, in_room, noise, silence, tone, vowel

GOOD = in_room(silence(0.4), vowel(0.35), silence(0.4))


def quality(samples, rate=8000):
    return preprocess(encode(samples, rate)).quality


FAULTS = {
    "good": (GOOD, ()),
    "trimmed": (GOOD[3200:6000], ()),
    "normalised": (GOOD / abs(GOOD).max(), ()),
    "beep": (in_room(silence(0.4), 0.5 * tone(500, 0.3), silence(0.4)), ()),
    "quiet": (GOOD * gain(-32), ("quiet",)),
    "clipped": ((GOOD * 10).clip(-1, 1), ("clipped",)),
    "clipped, then turned down": ((GOOD * 10).clip(-1, 1) * 0.3, ("clipped",)),
    "noisy": (GOOD + noise(1.15, -28), ("noisy",)),
    "trimmed and noisy": (GOOD[3200:6000] + noise(0.35, -22), ("noisy",)),
    "end lost": (GOOD[:4800], ("cut-off",)),
    "start lost": (GOOD[4400:], ("cut-off",)),
    "trimmed and end lost": (GOOD[3200:4800], ("cut-off",)),
    "said twice": (np.tile(GOOD, 2), ("several-words",)),
    "muffled": (soxr.resample(soxr.resample(GOOD, 8000, 4000), 4000, 8000), ("narrow-band",)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_raises_its_own_flag(fault):
    samples, flags = FAULTS[fault]
    assert quality(samples).flags == flags


@pytest.mark.parametrize("snr", [10, 25, 40])
def test_level_and_snr_are_those_of_the_mixture(snr):
    measured = quality(in_room(silence(1), vowel(0.4, -20), silence(1), decibels=-20 - snr))
    assert measured.level == pytest.approx(-20, abs=1)
    assert measured.snr == pytest.approx(snr, abs=2)


def test_a_telephone_headset_is_narrow_band_in_a_wideband_file():
    headset = quality(soxr.resample(GOOD, 8000, 48_000), 48_000)
    assert (headset.flags, headset.bandwidth) == (("narrow-band",), pytest.approx(4000, abs=300))
    microphone = quality(soxr.resample(GOOD, 8000, 48_000) + noise(1.15, -60, 48_000), 48_000)
    assert (microphone.flags, microphone.bandwidth) == ((), 24_000)


@pytest.mark.parametrize("corpus", ["fsdd", "arabic"])
def test_a_sound_corpus_is_seldom_flagged(shared, corpus):
    paths = [p for p in sorted((shared / "corpora" / corpus).rglob("*")) if p.suffix in (".wav", ".flac")][
        ::11
    ]
    flags = Counter(flag for path in paths for flag in preprocess(path.read_bytes()).quality.flags)
    assert max(flags.values(), default=0) < 0.06 * len(paths)
