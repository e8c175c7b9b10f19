import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from recognizer.audio.activity import find_activity
from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.audio.preprocess import preprocess
from tests.audio.sounds import click, encode, gain, hiss, in_room, noise, silence, tone, vowel

WORDS = {
    "oh": [vowel(0.35)],
    "six": [hiss(0.14, -45), vowel(0.14), silence(0.07), hiss(0.15, -47)],
    "eight": [vowel(0.24), silence(0.09), hiss(0.04, -45)],
    "tisa": [vowel(0.045), silence(0.15), vowel(0.25)],
    "sitta": [hiss(0.1, -45), vowel(0.1), silence(0.18), vowel(0.14, -28)],
}


def found(samples):
    """In seconds, by the whole path from a file."""
    clip = preprocess(encode(samples, 8000))
    return clip.start / 8000, clip.end / 8000


def add(sound, at):
    return lambda clip: clip + np.pad(sound, (round(at * 8000), len(clip)))[: len(clip)]


TROUBLES = {
    "none": lambda clip: clip,
    "offset": lambda clip: clip + 0.08,
    "hum": lambda clip: clip + 0.05 * tone(50, len(clip) / 8000) + 0.01 * tone(150, len(clip) / 8000),
    "buzz": lambda clip: clip + sum(0.03 / k**1.5 * tone(60 * k, len(clip) / 8000) for k in range(1, 9)),
    "click long before": add(click(-6), 0.3),
    "click just before": add(click(-6), 0.88),
    "faint click before": add(click(-30), 0.8),
    "click after": add(click(-6), 1.62),
    "very quiet": lambda clip: clip * gain(-34),
    "padded with zeros": lambda clip: clip * (np.abs(np.arange(len(clip)) - 10_000) < 6000),
}


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("word", WORDS)
def test_a_word_is_found_in_a_long_silence_with_its_weak_edges(word, trouble):
    length = sum(map(len, WORDS[word])) / 8000
    clip = TROUBLES[trouble](in_room(silence(1), *WORDS[word], silence(1.5)))
    assert found(clip) == pytest.approx((1, 1 + length), abs=0.03)


@pytest.mark.parametrize("word", WORDS)
def test_a_tightly_trimmed_word_loses_nothing(word):
    clip = in_room(*WORDS[word])
    assert found(clip) == pytest.approx((0, len(clip) / 8000), abs=0.02)


@pytest.mark.parametrize("snr", [20, 10, 0])
def test_a_vowel_is_found_in_steady_noise(snr):
    clip = in_room(silence(1), vowel(0.35), silence(1), decibels=-20 - snr)
    assert found(clip) == pytest.approx((1, 1.35), abs=0.06)


def test_voices_in_the_background_are_left_out():
    voices = [silence(0.2), vowel(0.2, -33), silence(0.6), vowel(0.35), silence(0.5), vowel(0.2, -32)]
    assert found(in_room(*voices, silence(0.2), decibels=-40)) == pytest.approx((1, 1.35), abs=0.03)


@pytest.mark.parametrize("seconds", [0.2, 0.3, 0.4, 0.5, 0.7])
def test_the_fading_ends_of_a_trimmed_vowel_are_not_taken_for_background(seconds):
    assert found(vowel(seconds)) == (0, seconds)


def test_a_string_is_spanned_with_its_softest_word_but_without_a_breath():
    words = [vowel(0.3, -44), silence(0.4), vowel(0.3), silence(0.6), vowel(0.3, -42)]
    clip = in_room(silence(0.5), *words, silence(0.4), noise(0.3, -44), silence(0.3))
    assert found(clip) == pytest.approx((0.5, 2.4), abs=0.05)


def test_words_are_separated_at_pauses_and_not_at_stop_consonants():
    parts, spans = [silence(0.5)], []
    for word in [*WORDS.values()] * 3:
        start = sum(map(len, parts))
        spans.append((start, start + sum(map(len, word))))
        parts += [*word, silence(0.3)]
    assert np.array(find_activity(in_room(*parts)).words) == pytest.approx(np.array(spans), abs=240)


def test_attack_and_decay_lines_meet_zero_where_the_energy_ramps_do():
    energy = np.interp(np.arange(12_000), [2000, 4000, 6000, 10_000], [0, 1, 1, 0])
    span = ENDPOINTERS.parse("attack-decay").find(np.sqrt(energy) * tone(500, 1.5))
    assert span == pytest.approx((2000, 10_000), abs=8)


@pytest.mark.parametrize("name", ENDPOINTERS.parts)
@given(arrays(np.float32, st.integers(1, 4000), elements=st.floats(-1, 1, width=32)))
def test_a_span_is_never_empty_and_lies_inside_the_clip(name, samples):
    start, end = ENDPOINTERS.parse(name).find(samples)
    assert 0 <= start < end <= len(samples)
