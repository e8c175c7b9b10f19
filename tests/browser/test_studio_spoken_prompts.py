import io

import numpy as np
import soxr
from PIL import Image
from playwright.sync_api import expect
from scipy.signal import correlate

from recognizer.audio.decode import decode
from tests.browser.studio_steps import PATIENCE, PHONE, ROOM_RATE, enter_room, invite, join, start, stored
from tests.support.browser import assert_accessible, chromium
from tests.support.studies import SAMPLE

WORDS = {"0": "zero", "4": "four", "6": "six"}
PROMPT_VOICE = "synth-b"


def foreign_sound(take, word):
    """The level of the loudest 30 ms of a take once the word is taken out of it, in dB under the word's."""
    audio = decode(take)
    heard = soxr.resample(audio.samples[0], audio.rate, 4000, "VHQ")  # the band that resampling keeps exactly
    said = soxr.resample(word, ROOM_RATE, 4000, "VHQ")
    at = correlate(heard, said, "valid").argmax()
    # A few neighbouring delays together make up any fraction of a sample.
    shifts = np.stack([np.roll(np.pad(said, (at, len(heard) - len(said) - at)), k) for k in range(-8, 9)], 1)
    rest = heard - shifts @ np.linalg.lstsq(shifts, heard)[0]
    loudest = [np.convolve(each**2, np.ones(120)).max() for each in (said, rest)]
    return 10 * np.log10(loudest[0] / loudest[1])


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
        release = owner.get_by_role("group", name="Consent to public release")
        release.get_by_role("button", name="Record").click()
        expect(release).to_contain_text("Speak now")
        owner.wait_for_timeout(1500)  # the browser's test microphone beeps once a second
        release.get_by_role("button", name="Stop").click()
        expect(release.get_by_role("button", name="Play")).to_be_visible()
        assert_accessible(owner)

        page = owner.context.new_page()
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
        assert (page.evaluate("room.echoes"), page.locator("#count").inner_text()) == (1, "0 of 6")
        assert_accessible(page)
        page.evaluate("room.silent = false")
        page.locator("#count", has_text="3 of 6").wait_for()
        page.evaluate("room.echoDelay = 0.05")
        page.wait_for_url("**/takes/?finished", timeout=PATIENCE)

    takes = stored(site)
    assert [take["transcript"] for take in takes] == prompted
    for take in takes:
        assert max(foreign_sound(take["data"], clip) for clip in clips[take["transcript"]]) > 30, take["id"]
    assert {(take["prompt"], take["prompted_by"]) for take in takes} == {
        ("zero", "text speech"),
        ("four", "text picture speech"),
        ("six", "text speech"),
    }
