import io

import numpy as np
import pytest
import soxr
from PIL import Image
from playwright.sync_api import expect
from scipy.signal import correlate

from recognizer.audio.decode import decode
from tests.browser.studio_steps import PATIENCE, PHONE, ROOM_RATE, enter_room, invite, join, start, stored
from tests.studio.streams import read
from tests.support.browser import assert_accessible, chromium
from tests.support.studies import SAMPLE

WORDS = {"0": "zero", "4": "four", "6": "six"}
PROMPT_VOICE = "synth-b"
FAINTEST_HEARD = 40  # dB under the word; the room's own hiss is at about 55


def low_band(samples, rate):
    """What lies under 2 kHz, the band that a browser's resampling keeps exactly, at 8 kHz.

    A short filter can delay sound by a fraction of a sample only if it lies well under half the rate.
    """
    return soxr.resample(soxr.resample(samples, rate, 4000, "VHQ"), 4000, 8000, "VHQ")


def foreign_sound(take, rate, word):
    """The level of the loudest 30 ms of a take once the word is taken out of it, in dB under the word's."""
    heard = np.pad(low_band(take, rate), 400)
    said = low_band(np.pad(word, ROOM_RATE // 50), ROOM_RATE)  # with room for the filter's ringing
    at = correlate(heard, said, "valid").argmax()
    # A few neighbouring delays together make up any fraction of a sample.
    shifts = np.stack([np.roll(np.pad(said, (at, len(heard) - len(said) - at)), k) for k in range(-8, 9)], 1)
    rest = heard - shifts @ np.linalg.lstsq(shifts, heard)[0]
    loudest = [np.convolve(each**2, np.ones(240)).max() for each in (said, rest)]
    return 10 * np.log10(loudest[0] / loudest[1])


@pytest.mark.parametrize("delay", range(12))
def test_the_measure_finds_a_faint_prompt_and_nothing_else_wherever_the_word_begins(delay):
    word, prompt = (read(SAMPLE / f"6_{voice}_0.flac", ROOM_RATE) for voice in ("synth-a", PROMPT_VOICE))
    take = np.pad(soxr.resample(word, ROOM_RATE, 48_000, "VHQ"), (24_000 + delay, 24_000))
    assert foreign_sound(take, 48_000, word) > 60
    echo = soxr.resample(prompt, ROOM_RATE, 48_000) * word.std() / prompt.std()
    take[: len(echo)] += echo * 10 ** (-35 / 20)
    assert foreign_sound(take, 48_000, word) < FAINTEST_HEARD


def test_a_visit_by_spoken_prompts_through_a_loudspeaker_gives_exactly_the_contributors_words(site):
    link = invite(site, "".join(WORDS), takes=2, feedback=False)
    [(slug,)] = site.query("SELECT slug FROM corpus_study ORDER BY id DESC LIMIT 1")
    Image.new("RGB", (900, 600), "teal").save(picture := io.BytesIO(), "PNG")
    with chromium(True, **PHONE) as owner:
        site.sign_in(owner)
        owner.goto(f"{site.url}/s/{slug}/collect/prompts/")
        for label, word in WORDS.items():
            slot = owner.locator(f"[data-slot='speech {label}']")
            slot.locator("input").set_input_files(SAMPLE / f"{label}_{PROMPT_VOICE}_0.flac")
            expect(owner.get_by_role("group", name=word).get_by_role("button", name="Play")).to_be_visible()
        upload = {"name": "four.png", "mimeType": "image/png", "buffer": picture.getvalue()}
        owner.locator("[data-slot='picture 4'] input").set_input_files(upload)
        expect(owner.get_by_alt_text("Picture of four")).to_be_visible()
        hint = owner.get_by_role("group", name="Nothing heard")
        hint.locator("input").set_input_files(SAMPLE / f"9_{PROMPT_VOICE}_0.flac")
        expect(hint.get_by_role("button", name="Play")).to_be_visible()
        release = owner.get_by_role("group", name="Consent to public release")
        release.get_by_role("button", name="Record").click()
        expect(release).to_contain_text("Speak now")
        owner.wait_for_timeout(1500)  # the browser's test microphone beeps once a second
        release.get_by_role("button", name="Stop").click()
        expect(release.get_by_role("button", name="Play")).to_be_visible()
        assert_accessible(owner)

        page = owner.context.new_page()
        page.set_viewport_size({"width": 390, "height": 720})
        # The loudspeaker is as late as a wireless one, and the browser does not know it.
        clips = enter_room(page, "".join(WORDS), echoDelay=0.7)
        page.goto(link)
        with page.expect_response("**/prompts/*") as reading:
            page.get_by_role("button", name="Listen: Public release").click()
        assert reading.value.headers["content-type"] == "audio/mpeg"
        prompted = join(page)
        page.evaluate("room.silent = true")
        start(page)
        page.locator("#hint", has_text="Nothing heard yet").wait_for()  # so the prompt alone starts no take
        page.wait_for_function("() => room.echoes > 1")  # it comes again, after the spoken hint
        page.locator("#stage[data-state=listening]").wait_for()
        assert page.locator("#count").inner_text() == "0 of 6"
        page.evaluate("room.silent = false")
        assert_accessible(page)
        page.locator("#count", has_text="3 of 6").wait_for()
        page.evaluate("room.echoDelay = 0.05")
        page.locator("#pictures img").wait_for()
        for name in ("#pictures img", "#again", "#redo"):
            expect(page.locator(name)).to_be_in_viewport(ratio=1)
        page.wait_for_url("**/takes/?finished", timeout=PATIENCE)

    takes = stored(site)
    assert [take["transcript"] for take in takes] == prompted
    for take in takes:
        audio = decode(take["data"])
        levels = [foreign_sound(audio.samples[0], audio.rate, clip) for clip in clips[take["transcript"]]]
        assert max(levels) > FAINTEST_HEARD, take["id"]
    assert {(take["prompt"], take["prompted_by"]) for take in takes} == {
        ("zero", "text speech"),
        ("four", "text picture speech"),
        ("six", "text speech"),
    }
