import signal

from playwright.sync_api import expect

from tests.browser.studio_steps import PATIENCE, enter_room, invite, join, speech, start, stored, unsent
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
    instance.environment["SPEECHLAB_SETTLE_SECONDS"] = "3600"  # this needs no runs
    instance.start()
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
        page.get_by_role("button", name="Yes, go on recording").click()
        expect(page.locator("#saved")).to_have_text(f"{len(made)} saved, 0 waiting")
        expect(page.locator("#count")).to_have_text(f"{len(made)} of 12")
        start(page)
        page.wait_for_url("**/done/?finished", timeout=PATIENCE)
        expect(page.get_by_role("button", name="Finish and sign out")).to_be_visible()
        assert unsent(page) == []

    takes = stored(instance)
    assert sorted(take["transcript"] for take in takes) == sorted("0123" * 3)
    assert {id.replace("-", "") for id in made} <= {take["client_id"] for take in takes}


def test_the_next_speaker_neither_gets_nor_sees_the_last_ones_takes(site, tmp_path):
    link = invite(site)
    with chromium(speech("0123").save(tmp_path / "microphone.wav"), loop=True) as page:
        join(page, link)
        first, private = page.locator(".pseudonym b").inner_text(), page.url + "takes/"
        expect(page.locator("#private-link code")).to_be_visible()
        with page.expect_popup() as opened:
            page.evaluate("(address) => void open(address)", private)
        expect((forgotten := opened.value).get_by_role("heading", name="Your data")).to_be_visible()
        page.bring_to_front()
        page.context.route(UPLOAD, lambda route: route.abort())
        made = record_more(page, 1)
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Next speaker").click()
        page.wait_for_url(link)
        expect(forgotten.get_by_role("heading")).to_have_text(["Open your private link"])

        join(page)
        expect(page.locator("#saved")).to_have_text("0 saved, 0 waiting")
        with page.expect_response(UPLOAD):
            page.context.unroute(UPLOAD)
        assert {take["pseudonym"] for take in stored(site)} == {first}
        assert len(made) >= len(stored(site))
        expect(page.locator("#count")).to_have_text("0 of 50")
        assert page.goto(private).status == 403


def test_an_open_recorder_follows_a_second_device_and_stops_at_new_terms(site):
    link = invite(site, "01", takes=2, feedback=False)
    with chromium(True) as first:
        enter_room(first, "01")
        join(first, link)
        private = first.locator("#private-link code").inner_text()
        first.evaluate("room.silent = true")
        start(first)

        second = first.context.browser.new_context().new_page()
        enter_room(second, "01", takes=4)
        second.goto(private)
        second.evaluate(PAUSE_AT, 2)
        start(second)
        expect(second.locator("#saved")).to_have_text("2 saved, 0 waiting")

        first.evaluate(PAUSE_AT, 3)
        first.evaluate("room.silent = false")
        if first.locator("#start").is_visible():  # it has let go of the microphone meanwhile
            first.locator("#start").click()
        expect(first.locator("#count")).to_have_text("3 of 4")
        expect(first.locator("#saved")).to_contain_text("0 waiting")
        before = len(stored(site))

        site.python("study = Study.objects.latest('pk'); study.licence = 'CC0-1.0'; study.save()")
        first.route("**/plan", lambda route: route.abort())  # so that only the upload can bring the news
        first.locator("#pause").click()
        first.wait_for_url("**/consent/")
        expect(first.locator("input:checked")).to_have_count(0)
        assert (len(stored(site)), len(unsent(first))) == (before, 1)
        first.unroute("**/plan")
        first.get_by_label("Analysis").check()
        first.get_by_role("button", name="Agree and continue").click()
        expect(first.locator("#standing")).to_contain_text("You have finished")
        second.locator("#pause").click()
        second.wait_for_url("**/takes/?finished")
    assert sorted(take["transcript"] for take in stored(site) if not take["superseded"]) == list("0011")
