import signal

from playwright.sync_api import expect

from tests.browser.studio_steps import PATIENCE, invite, join, speech, start, stored, unsent
from tests.support.browser import chromium

UPLOAD = "**/studio/upload"
# Inside the page, so that a slow test process cannot let the sitting run on to its end.
PAUSE_AT = """(goal) => {
  const bar = document.getElementById("progress");
  const check = () => bar.value >= goal && (watcher.disconnect(), document.getElementById("pause").click());
  const watcher = new MutationObserver(check);
  watcher.observe(bar, { attributes: true });
}"""


def record_more(page, takes=2):
    """Let the looping microphone give at least so many takes, then pause until they are in IndexedDB."""
    before = len(unsent(page))
    goal = page.locator("#progress").evaluate("(bar) => bar.value") + takes
    page.evaluate(PAUSE_AT, goal)
    page.locator("#start").click()
    expect(page.locator("#cue")).to_have_text("Paused")
    kept = unsent(page)
    assert len(kept) >= before + takes
    return kept


def test_no_take_is_lost_or_doubled_by_a_dead_network_a_reload_or_a_restart(instance, tmp_path):
    link = invite(instance, "0123", takes=3, feedback=False)
    with chromium(speech("0123" * 3).save(tmp_path / "microphone.wav"), loop=True) as page:
        context = page.context
        join(page, link)
        studio = page.url
        context.set_offline(True)
        made = record_more(page)
        expect(page.locator("#saved")).to_have_text(f"0 saved, {len(made)} waiting")
        expect(page.locator("#delayed")).to_contain_text("kept on this device")

        # The server stores the first take, but its answers never arrive.
        context.route(UPLOAD, lambda route: route.abort())
        context.set_offline(False)
        page.reload()
        expect(page.locator("#count")).to_have_text(f"{len(made)} of 12")
        page.evaluate(
            """() => {
              const send = fetch;
              const lose = () => Promise.reject((window.answered = true));
              window.fetch = (...request) => send(...request).then(lose);
            }"""
        )
        context.unroute(UPLOAD)
        page.wait_for_function("() => window.answered")
        assert len(stored(instance)) == 1

        instance.stop(signal.SIGKILL)
        made = record_more(page)
        page.close()
        instance.start()
        context.clear_cookies(name="csrftoken")
        page = context.new_page()
        page.goto(studio)
        expect(page.locator("#saved")).to_have_text(f"{len(made)} saved, 0 waiting")
        expect(page.locator("#count")).to_have_text(f"{len(made)} of 12")
        start(page)
        page.wait_for_url("**/takes/", timeout=PATIENCE)
        expect(page.get_by_role("heading", name="12 takes")).to_be_visible()
        assert unsent(page) == []

    takes = stored(instance)
    assert sorted(take["transcript"] for take in takes) == sorted("0123" * 3)
    assert {id.replace("-", "") for id in made} <= {take["client_id"] for take in takes}


def test_the_next_speaker_neither_gets_nor_sees_the_last_ones_takes(instance, tmp_path):
    link = invite(instance)
    with chromium(speech("0123").save(tmp_path / "microphone.wav"), loop=True) as page:
        join(page, link)
        first, private = page.locator(".pseudonym b").inner_text(), page.url + "takes/"
        (forgotten := page.context.new_page()).goto(private)
        page.context.route(UPLOAD, lambda route: route.abort())
        made = record_more(page, 1)
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Next speaker").click()
        page.wait_for_url(link)
        expect(forgotten.get_by_role("heading")).to_have_text("Open your private link")

        join(page)
        expect(page.locator("#saved")).to_have_text("0 saved, 0 waiting")
        with page.expect_response(UPLOAD):
            page.context.unroute(UPLOAD)
        assert {take["pseudonym"] for take in stored(instance)} == {first}
        assert len(made) >= len(stored(instance))
        expect(page.locator("#count")).to_have_text("0 of 50")
        assert page.goto(private).status == 403
