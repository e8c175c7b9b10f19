import numpy as np
import pytest
from scipy.signal import correlate
from selenium.common import NoSuchFrameException
from selenium.webdriver.support.wait import WebDriverWait

from recognizer.audio.decode import decode
from tests.browser.studio_steps import PATIENCE, invite, join, speech, start, stored
from tests.support import webdrivers
from tests.support.browser import chromium
from tests.support.instance import wait_until

STEP = 200  # envelope values a second


def envelope(samples, rate):
    """Smoothed over 20 ms, or it would depend on where single pitch pulses fall."""
    edges = np.arange(0, len(samples) - 1, rate / STEP).astype(int)
    return np.sqrt(np.convolve(np.add.reduceat(samples.astype(float) ** 2, edges), np.ones(4), "same"))


def locate(word, take):
    """Where an envelope best fits in another, even if it sticks out, and the cosine of the two there."""
    padded = np.pad(take, len(word))
    energy = correlate(padded**2, np.ones(len(word)), "valid")
    fit = correlate(padded, word, "valid")
    best = fit.argmax()
    return best - len(word), fit[best] / np.sqrt(energy[best] * (word @ word))


def assert_whole(takes, heard):
    for take, (first, last) in zip(takes, heard.words, strict=True):
        audio = decode(take["data"])
        word, whole = envelope(heard.samples[first:last], heard.rate), envelope(audio.samples[0], audio.rate)
        at, likeness = locate(word, whole)
        margins = at / STEP, (len(whole) - len(word) - at) / STEP
        assert likeness > 0.9, take["id"]
        assert 0.05 < min(margins) <= max(margins) < 0.8, take["id"]


@pytest.mark.parametrize("room", ["quiet", "coffee-shop"])
def test_fifty_words_in_a_row_give_fifty_whole_takes(site, tmp_path, request, room):
    noise = {}
    if room != "quiet":
        noise = {"noise": request.getfixturevalue("shared") / "noise" / f"{room}.ogg", "snr": 15}
    # The same stream every time, whatever the shuffled prompts say: this is about where takes are cut.
    link, heard = invite(site, feedback=False), speech("0123456789" * 5, **noise)
    with chromium(heard.save(tmp_path / "microphone.wav"), width=360, height=740) as page:
        prompted = join(page, link)
        start(page)
        page.wait_for_url("**/takes/?finished", timeout=PATIENCE)

    takes = stored(site)
    assert sorted(prompted) == sorted("0123456789" * 5)
    assert [take["transcript"] for take in takes] == prompted
    assert_whole(takes, heard)
    capture = takes[0]["capture"]
    assert not (capture["autoGainControl"] or capture["echoCancellation"] or capture["noiseSuppression"])
    assert decode(takes[0]["data"]).rate == capture["sampleRate"]
    assert "deviceId" not in capture


@pytest.mark.parametrize("browser", [webdrivers.firefox, webdrivers.webkit], ids=["firefox", "webkit"])
def test_a_hands_free_visit_works_in_the_other_engines(site, tmp_path, browser):
    link, heard = invite(site, "01234567", takes=1, feedback=False), speech("01234567")
    with webdrivers.sound_server() as sound, browser(sound.environment) as driver:

        def find(selector):
            """WebKit gives up a search when the page is left, so an implicit wait would not do."""
            waiting = WebDriverWait(driver, PATIENCE / 1000, 0.1, [NoSuchFrameException])
            return waiting.until(lambda _: driver.find_element("css selector", selector))

        driver.get(link)
        find("[name=analysis]").click()
        find("#join button.primary").click()
        find("#start:enabled").click()
        find("#stage[data-state=listening]")
        with sound.play(heard.save(tmp_path / "microphone.wav")):
            wait_until(lambda: "finished" in driver.current_url, PATIENCE / 1000, "the last take", pause=0.5)
        assert "You have finished" in find("#standing:not([data-refresh])").text
        (play := find("button.play")).click()
        wait_until(lambda: play.get_attribute("data-playing") is None, what="a take to be played")
        assert not (find("#fault").is_displayed() or find("#player-problem").is_displayed())

    assert sorted(take["transcript"] for take in stored(site)) == list("01234567")
    assert_whole(stored(site), heard)
