"""Real Chromium, and the accessibility check."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.needs import need

AXE = Path(__file__).parent / "vendor" / "axe-core" / "axe.min.js"


@contextmanager
def chromium(microphone=None, *, loop=False, width=1280, height=900, may_throw=False, **context_options):
    """A page. `microphone` is a WAV file, which starts when the page opens the device, or True for any sound.

    On leaving, it fails if a script threw or the content security policy blocked anything.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium")
    flags = ["--autoplay-policy=no-user-gesture-required"]
    if microphone:
        flags += ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    if microphone not in (None, True):
        flags += [f"--use-file-for-fake-audio-capture={microphone}{'' if loop else '%noloop'}"]
    problems = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        context = browser.new_context(viewport={"width": width, "height": height}, **context_options)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda m: "Content Security Policy" in m.text and problems.append(m.text))
        yield context.new_page()
    assert may_throw or not problems, problems


def assert_accessible(page):
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [
        (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, (page.url, serious)
