from playwright.sync_api import expect

from tests.browser.studio_steps import invite, join, speech, start, stored
from tests.support.browser import assert_accessible, chromium
from tests.support.instance import wait_until

KEEP_THE_TRACK = """{
  const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wish) => {
    const stream = await ask(wish);
    [window.track] = stream.getTracks();
    return stream;
  };
}"""
COLLECT_HINTS = """() => {
  window.hints = [];
  const note = (changes) => hints.push(...changes.flatMap((c) => [...c.addedNodes].map((node) => node.data)));
  new MutationObserver(note).observe(document.getElementById("hint"), { childList: true });
}"""
REFUSE = """(name) => {
  navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", name));
}"""


def test_the_keyboard_talks_replays_redoes_and_skips_and_an_interruption_stops_recording(site, tmp_path):
    link, microphone = invite(site, takes=1), tmp_path / "microphone.wav"
    # No take comes twice, or the page would rightly take it for the echo of the one that it replays.
    speech("0123459" * 5, lead=1.5).save(microphone)
    with chromium(microphone, loop=True) as page:
        page.add_init_script(KEEP_THE_TRACK)
        prompted = join(page, link)
        page.locator("#manual").evaluate("(box) => box.click()")
        start(page)

        def talk(saved):
            """Hold Space until the level shows that a word has come."""
            page.keyboard.down("Space")
            page.wait_for_function(
                """() => new DOMMatrix(document.getElementById("level").style.transform).a > 0.55""",
                polling=10,
            )
            page.wait_for_timeout(350)
            page.keyboard.up("Space")
            expect(page.locator("#saved")).to_have_text(f"{saved} saved, 0 waiting")

        talk(1)
        assert_accessible(page)
        page.keyboard.press("p")
        page.keyboard.press("r")
        expect(page.locator("#label")).to_have_text(prompted[0])
        expect(page.locator("#talk")).to_be_enabled()
        talk(2)
        page.keyboard.press("s")
        expect(page.locator("#label")).to_have_text(prompted[2])

        page.keyboard.down("Space")
        page.evaluate("track.dispatchEvent(new Event('mute'))")
        page.keyboard.up("Space")
        expect(page.locator("#trouble")).to_contain_text("such as a call")
        assert page.evaluate("track.readyState") == "ended"

        # Far too loud: the word is asked for again with the reason, and the third try is kept with a flag.
        speech("77777", lead=1.5, level=-3).save(microphone)
        page.locator("#manual").evaluate("(box) => box.click()")
        page.evaluate(COLLECT_HINTS)
        start(page)
        wait_until(lambda: len(stored(site)) >= 3)
        hints = page.evaluate("hints")
        assert sum("too loud" in hint for hint in hints[: hints.index("Kept, and marked for checking.")]) == 2

    first, redo, loud, *_ = stored(site)
    assert (redo["transcript"], redo["replaces_id"]) == (prompted[0], first["id"])
    assert (loud["transcript"], "clipped" in loud["flags"]) == (prompted[2], True)


def test_the_page_says_what_to_do_when_it_cannot_record(site):
    link = invite(site)
    with chromium() as page:
        join(page, link, own_device=True)
        for name, advice in (
            ("NotFoundError", "Plug one in"),
            ("NotAllowedError", "allow the microphone, and"),
        ):
            page.evaluate(
                REFUSE,
                name,
            )
            page.locator("#start").click()
            expect(page.locator("#trouble")).to_contain_text(advice)
        assert_accessible(page)

        # The same instance under a name that is not loopback. No request leaves the browser for that name.
        insecure = "http://speechlab.test"
        page.route(
            f"{insecure}/**",
            lambda route: route.fulfill(
                response=page.request.get(route.request.url.replace(insecure, site.url))
            ),
        )
        warning = page.get_by_role("alert").filter(has_text="serve --https")
        page.goto(page.url.replace(site.url, insecure))
        expect(warning).to_be_visible()
        expect(page.locator("#left")).to_have_text("50 prompts to go")
        expect(page.locator("#start")).to_be_disabled()
        page.goto(link.replace(site.url, insecure))
        expect(warning).to_be_visible()
