import json
import subprocess
import sys
import tracemalloc
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recognizer
from recognizer.audio.telephone import from_pcm, to_pcm, to_wav
from tests.audio.sounds import SAMPLE, noise, silence, vowel

RATE = 16_000
SAID = "5172991"
"""The recogniser does not know 2."""


@pytest.fixture(scope="module")
def model(sample):
    return recognizer.fit(
        sample.select(lambda r: r.speaker == "synth-a" and r.take < 4 and r.words[0] in "1579"), "mfcc"
    )


@pytest.fixture(scope="module")
def stream(sample):
    """Held-out takes cut to their speech, 0.3 s apart, from the first sample to the last; and their times."""
    takes = [next(r for r in sample if r.id == f"{word}_synth-a_4.flac") for word in SAID]
    parts, times = [], []
    for take, samples in zip(takes, sample.wideband(takes), strict=True):
        start = sum(map(len, parts)) / RATE
        parts += [samples[2 * take.speech[0] : 2 * take.speech[1]], silence(0.3, RATE)]
        times.append((start, start + len(parts[-2]) / RATE))
    samples = np.concatenate(parts[:-1])
    return from_pcm(to_pcm(samples + noise(len(samples) / RATE, -65, RATE))), times


def test_known_words_come_with_their_times(model, stream):
    samples, times = stream
    heard = list(model.listen([samples], rate=RATE))
    assert "".join(one.word for one in heard) == SAID.replace("2", "")
    expected = [span for word, span in zip(SAID, times, strict=True) if word != "2"]
    assert np.array([(one.start, one.end) for one in heard]) == pytest.approx(np.array(expected), abs=0.12)


def test_a_saved_recogniser_hears_words_over_a_hiss_that_its_takes_did_not_have(model, stream):
    samples = np.pad(stream[0], RATE)
    samples += noise(len(samples) / RATE, 20 * np.log10(abs(samples).max()) - 40, RATE, seed=1)
    heard = recognizer.Recogniser.from_bytes(model.to_bytes()).listen([samples], rate=RATE)
    assert "".join(one.word for one in heard) == SAID.replace("2", "")


@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, 150_000), max_size=300), as_bytes=st.booleans())
def test_the_size_of_the_chunks_changes_nothing(model, stream, cuts, as_bytes):
    whole = to_pcm(stream[0]) if as_bytes else stream[0]
    chunks = (whole[a:b] for a, b in pairwise([0, *sorted(cuts), len(whole)]))
    assert list(model.listen(chunks, rate=RATE)) == list(model.listen([stream[0]], rate=RATE))


def test_a_word_is_given_before_the_stream_goes_much_further(model, stream):
    chunks = iter(np.array_split(stream[0], len(stream[0]) // 320))
    next(model.listen(chunks, rate=RATE))
    assert (len(stream[0]) - sum(map(len, chunks))) / RATE < stream[1][0][1] + 0.4


def test_endless_sound_without_a_pause_takes_constant_memory(model):
    second = np.tile(np.concatenate([vowel(0.15, rate=RATE), noise(0.1, -60, RATE)]), 4)
    list(model.listen([second], rate=RATE))
    peaks = []
    for seconds in (10, 40):
        tracemalloc.start()
        assert not list(model.listen(repeat(second, seconds), rate=RATE))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_commands_need_no_instance(model, stream, tmp_path):
    model.save(path := tmp_path / "model.npz")
    (long := tmp_path / "long.wav").write_bytes(to_wav(stream[0], RATE))

    def run(*arguments, **options):
        command = [sys.executable, Path(__file__).parents[2] / "manage.py", *arguments, "--json"]
        return subprocess.check_output(command, env={"SPEECHLAB_DATA": str(tmp_path / "data")}, **options)

    expected = [[one.word, one.start, one.end] for one in model.listen([stream[0]], rate=RATE)]
    for printed in (run("listen", path, long), run("listen", path, "-", input=to_pcm(stream[0]))):
        assert [list(json.loads(line).values())[:3] for line in printed.splitlines()] == expected
    seven, two = json.loads(run("recognise", path, *(SAMPLE / f"{word}_synth-a_4.flac" for word in "72")))
    assert (seven["word"], seven["words"], seven["candidates"][0][0], two["word"]) == ("7", ["7"], "7", None)
    assert not (tmp_path / "data").exists()
