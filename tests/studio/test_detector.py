"""The browser's take detector, run under Node on streams whose words lie at known places."""

import numpy as np
import pytest

from tests.studio.streams import NODE, detect, holding_a_prompt, prompted_stream, stream, whole_words
from tests.support.needs import need
from tests.support.studies import SAMPLE

RATE = 16_000
CLIPS = [SAMPLE / f"{word}_synth-b_0.flac" for word in "6830"]


@pytest.fixture(autouse=True)
def _node():
    need(NODE, "Node")


def takes(heard, **options):
    return [event for event in detect(heard, **options) if event["type"] == "take"]


def problems(heard, **options):
    return [
        event.get("problem") for event in detect(heard, **options) if event["type"] in ("take", "refused")
    ]


@pytest.mark.parametrize("rate", [8000, 24_000, 44_100])
def test_takes_are_exact_cuts_of_the_stream_however_it_is_split(rate):
    heard = stream(CLIPS, rate=rate)
    found = takes(heard, chunk=128)
    assert whole_words(heard, found) == len(found) == 4
    assert all(take["faithful"] and "problem" not in take for take in found)
    assert takes(heard, chunk=10**6) == found


@pytest.mark.parametrize("pattern", ["fsdd/?_theo_[0-2].wav", "arabic/*/00000013_NO_0[1-3].flac"])
@pytest.mark.parametrize("room", ["soft voice", "coffee shop"])
def test_real_words_are_cut_whole(shared, pattern, room):
    noisy = {"noise": shared / "noise" / "coffee-shop.ogg", "snr": 15}
    clips = sorted((shared / "corpora").glob(pattern))
    heard = stream(clips, rate=RATE, **(noisy if room == "coffee shop" else {"level": -50, "snr": 25}))
    found = takes(heard)
    assert whole_words(heard, found) == len(found) == 30


def test_a_string_with_pauses_is_one_take():
    heard = stream(CLIPS, rate=RATE, pause=(0.4, 0.6))
    [take] = takes(heard, words=4)
    assert take["start"] < heard.words[0][0] < heard.words[-1][1] < take["end"]
    assert problems(stream(CLIPS[1:2], rate=RATE), words=6) == ["cut-off"]


def test_clicks_breath_and_a_distant_voice_make_no_takes():
    heard = stream(CLIPS, rate=RATE, pause=(2.5, 2.6))
    hiss = np.random.default_rng(0).normal(size=RATE // 2)
    far = heard.samples[slice(*heard.words[0])] / 15
    for (_, end), sound in zip(heard.words, (0.3 * hiss[:100], 0.03 * hiss, far), strict=False):
        heard.samples[end + RATE :][: len(sound)] += sound
    found = takes(heard)
    assert whole_words(heard, found) == len(found) == 4


def test_words_are_still_cut_after_a_fan_starts():
    heard = stream(CLIPS * 2, rate=RATE)
    heard.samples[RATE * 3 :] += np.random.default_rng(0).normal(0, 0.01, len(heard.samples) - RATE * 3)
    found = takes(heard)
    assert whole_words(heard, found) == len(found) == 8


def test_a_microphone_that_gates_its_silence_to_zeros_works():
    assert problems(stream(CLIPS, rate=RATE, snr=np.inf)) == [None] * 4


@pytest.mark.parametrize(
    ("options", "problem"), [({"level": -5}, "clipped"), ({"snr": 4}, "noisy"), ({"level": -72}, "silent")]
)
def test_a_poor_take_names_its_problem(options, problem):
    assert set(problems(stream(CLIPS, rate=RATE, **options))) == {problem}


def test_a_microphone_that_dies_gives_a_cut_off_take_and_then_none():
    heard = stream(CLIPS[2:], rate=RATE)
    heard.samples = np.pad(heard.samples[: sum(heard.words[0]) // 2], (0, 7 * RATE))
    assert problems(heard) == ["cut-off"]
    assert detect(heard)[-1] == {"type": "nothing", "seconds": 6, "dead": True}
    assert problems(heard, actions=[(5 * RATE, "press"), (6 * RATE, "release")]) == ["dead"]


def test_push_to_talk_keeps_a_word_that_overhangs_the_button_and_no_other():
    heard = stream(CLIPS, rate=RATE)
    middle = sum(heard.words[3]) // 2
    found = takes(heard, chunk=160, actions=[(middle, "press"), (middle + 160, "release")])
    assert whole_words(heard, found) == len(found) == 1
    assert problems(heard, actions=[(RATE + 3000, "press"), (RATE + 6000, "release")]) == ["silent"]


@pytest.mark.parametrize(("delay", "gain"), [(0.02, 10), (0.4, 0), (1.0, -6)])
def test_a_prompt_from_a_loudspeaker_neither_starts_a_take_nor_enters_one(delay, gain):
    prompts = [SAMPLE / f"{word}_synth-c_0.flac" for word in "6830"]
    heard = prompted_stream(prompts, CLIPS, delay=delay, gain=gain)
    found = takes(heard, chunk=700)
    assert (len(found), whole_words(heard, found), holding_a_prompt(heard, found)) == (4, 4, 0)
