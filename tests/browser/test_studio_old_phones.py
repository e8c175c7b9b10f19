import subprocess
import uuid
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.studio_steps import PATIENCE, PHONE, enter_room, invite, join, start, stored
from tests.support.browser import chromium
from tests.support.needs import need

ROOT = Path(__file__).resolve().parents[2]
# What iOS 14.5 or Chrome 80 lacks, and an IndexedDB that never answers, as in Safari 14.
OLD_PHONE = """{
  const lacking = [
    [window, "BroadcastChannel structuredClone reportError WeakRef AggregateError"],
    [Crypto.prototype, "randomUUID"],
    [Array.prototype, "at findLast findLastIndex toSorted toReversed toSpliced with"],
    [Object.getPrototypeOf(Int8Array.prototype), "at findLast toSorted"],
    [String.prototype, "at replaceAll"],
    [Object, "hasOwn groupBy"],
    [Promise, "any withResolvers"],
    [AbortSignal, "timeout any abort"],
    [Element.prototype, "replaceChildren ariaPressed"],
    [HTMLFormElement.prototype, "requestSubmit"],
    [SubmitEvent.prototype, "submitter"],
    [Navigator.prototype, "wakeLock storage locks permissions"],
    [AudioContext.prototype, "outputLatency"],
  ];
  for (const [owner, names] of lacking) for (const name of names.split(" ")) delete owner[name];
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, listener, options) {
    const known = options?.signal ? { ...options, signal: undefined } : options;
    return listen.call(this ?? window, type, listener, known);
  };
  indexedDB.open = () => ({});
}"""
NOTE_THE_TAP = """{
  window.asked = [];
  const note = (what) => async () => void asked.push([what, window.event?.type]);
  navigator.wakeLock.request = note("wake lock");
  navigator.storage.persist = note("storage");
  navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotAllowedError"));
}"""
INSIDE_AN_APP = (
    "Mozilla/5.0 (Linux; Android 10; wv) AppleWebKit/537.36 Chrome/89.0.4389.105 Mobile Safari/537.36"
)


def test_a_visit_works_without_the_newer_apis_and_with_storage_that_hangs(site):
    link = invite(site, "046", takes=1, feedback=False)
    with chromium(True, **PHONE) as page:
        enter_room(page, "046")
        page.add_init_script(OLD_PHONE)
        prompted = join(page, link)
        expect(page.locator("#no-storage")).to_be_visible()
        start(page)
        page.wait_for_url("**/takes/?finished", timeout=PATIENCE)
        expect(page.locator("#standing")).to_contain_text("You have finished")
        expect(page.locator("#fault")).to_be_hidden()
    assert [take["transcript"] for take in stored(site)] == prompted
    assert {uuid.UUID(take["client_id"]).version for take in stored(site)} == {4}


def test_a_browser_that_cannot_record_says_so_and_offers_a_way_on(site):
    link = invite(site)
    with chromium(**PHONE, user_agent=INSIDE_AN_APP, may_throw=True) as page:
        for missing in ("AudioWorkletNode", "DecompressionStream"):  # iOS 14.4, and Chrome 79
            (old := page.context.new_page()).add_init_script(f"delete window.{missing}")
            old.goto(link)
            expect(old.locator("#too-old")).to_contain_text(link)
            expect(old.locator("#too-old")).to_be_visible()
            expect(old.get_by_label("Analysis")).to_be_hidden()
            old.close()

        page.add_init_script(NOTE_THE_TAP)
        join(page, link)
        pseudonym = page.locator(".pseudonym b").inner_text()
        page.locator("#start").click()
        expect(page.locator("#elsewhere")).to_be_visible()
        assert page.evaluate("asked") == [["wake lock", "click"], ["storage", "click"]]
        assert page.locator("#elsewhere code").inner_text() == page.url  # which "Open in browser" passes on
        browser = page.context.browser.new_context().new_page()
        browser.goto(page.url)
        expect(browser.locator(".pseudonym b")).to_have_text(pseudonym)

        browser.evaluate("setTimeout(() => { throw new Error('unforeseen'); })")
        expect(browser.locator("#fault")).to_be_visible()
        expect(browser.locator("#fault")).to_contain_text("unforeseen")


def test_the_linter_refuses_what_old_phones_lack():
    need((eslint := ROOT / "node_modules" / ".bin" / "eslint").exists(), "ESLint")
    too_new = [
        "[].at(-1);",
        "crypto.randomUUID();",
        "new BroadcastChannel('');",
        "document.body.replaceChildren();",
        "window.a ??= 1;",
        "await 1;",
        "export class A { #m() {} n() { this.#m(); } }",
    ]
    arguments = [eslint, "--stdin", "--stdin-filename", "static/studio/new.js"]
    found = subprocess.run(arguments, input="\n".join(too_new), capture_output=True, text=True, cwd=ROOT)
    assert found.stdout.count("iOS 14.5 or Chrome 80 lacks this") == len(too_new), found.stdout + found.stderr
