"""From an empty instance, through five recorded words, to a file that runs with nothing but ONNX Runtime."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from recognizer.audio.wideband import to_wideband
from tests.browser.studio_steps import PATIENCE, clips_of, join, speech, start
from tests.studio.streams import stream
from tests.support.browser import assert_accessible, chromium
from tests.support.instance import ADMIN, PASSWORD

WORDS = {"0": "zero", "1": "one", "2": "two", "4": "four", "7": "seven"}
# A module that is None cannot be imported.
ALONE_AND_OFFLINE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["recognizer", "speechlab", "onnx", "scipy", "socket"]))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.timeout(600)
def test_five_recorded_words_become_a_download_that_the_plain_client_runs(instance, shared, tmp_path):
    instance.environment["SPEECHLAB_SETTLE_SECONDS"] = "3600"  # It starts no runs.
    instance.start()
    with chromium(microphone := tmp_path / "microphone.wav") as page:
        page.set_default_timeout(PATIENCE)
        page.goto(instance.setup_link())
        page.locator("[name=username]").fill(ADMIN)
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        page.locator("main button.primary").click()
        page.goto(f"{instance.url}/studies/new/")
        page.get_by_label("Title").fill("Lift")
        page.get_by_label("Vocabulary").select_option(label="My own word list")
        page.get_by_label("Word list").fill("\n".join(f"{label} = {word}" for label, word in WORDS.items()))
        page.get_by_label("Takes per word").fill("2")
        page.get_by_role("button", name="Create the study").click()
        page.goto(page.locator(".link code").inner_text())
        page.locator("[name=release]").check()
        speech(join(page)).save(microphone)
        start(page)
        page.locator("#wer").wait_for()

        page.goto(f"{instance.url}/s/lift/use/")
        page.get_by_label("One word when asked").check()
        expect(page.locator("#recipe")).to_contain_text("Pretrained recipe")
        page.get_by_label("Commands at any time").check()
        expect(page.locator("#recipe")).to_contain_text("one ONNX file")
        assert_accessible(page)
        page.get_by_role("button", name="Train and test it").click()

        unheard = clips_of(list(WORDS) * 3)[-len(WORDS) :]
        stream(unheard, pause=(0.8, 0.9)).save(microphone)
        start(page)
        expect(page.locator("#prompt")).to_have_text("seven")
        page.get_by_role("button", name="Stop", exact=True).click()

        expect(page.get_by_label("Name", exact=True)).to_be_visible()  # Polling for the figures spares it.
        assert_accessible(page)
        page.get_by_label("Threshold", exact=True).fill("0.4")
        for link in ("Download with the threshold 0.4", "Download listen.py"):
            with page.expect_download() as saved:
                page.get_by_role("link", name=link).click()
            saved.value.save_as(tmp_path / saved.value.suggested_filename)
        python, *arguments = page.locator("#commands").inner_text().splitlines()[-1].split()
    instance.stop()

    (tmp_path / "speech.wav").write_bytes(to_wav(to_wideband(decode(microphone.read_bytes())), 16_000))
    command = [sys.executable, "-c", ALONE_AND_OFFLINE, *arguments]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert python == "python" and not printed.returncode, printed.stderr
    assert [line.split()[-1] for line in printed.stdout.splitlines()] == list(WORDS)
