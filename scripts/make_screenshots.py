"""Takes the README's screenshots: `python -m scripts.make_screenshots`, with SPEECHLAB_TEST_DATA set.

They show results on the Free Spoken Digit Dataset, and nothing of its audio.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.harness import public_audio
from tests.support.browser import chromium
from tests.support.instance import Instance

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
WIDTH, COLOURS = 1120, 128


def save(page: Page, name: str, down_to: str) -> None:
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    bottom = page.locator(down_to).first.evaluate("element => element.getBoundingClientRect().bottom")
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 14})
    image = Image.open(io.BytesIO(shot)).convert("RGB")
    image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def photograph(instance: Instance) -> None:
    with chromium(width=WIDTH, height=1400) as page:
        instance.sign_in(page)
        page.goto(f"{instance.url}/s/fsdd/")
        page.locator("#confusion").wait_for(timeout=1_800_000)
        save(page, "overview", ".grid.pair")
        page.get_by_role("link", name="The full leaderboard").click()
        page.locator("#leaderboard").wait_for()
        save(page, "leaderboard", ".grid.pair")
        page.locator("#grid").get_by_role("link", name="Bark bands × basic time warping").click()
        page.locator("#confusion").wait_for()
        save(page, "confusions", ".lopsided")
        page.get_by_role("link", name="Speakers", exact=True).click()
        page.locator("#speakers").wait_for()
        save(page, "speakers", "figure:has(#speakers)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        instance = Instance(folder, SPEECHLAB_WORKERS="2")
        instance.manage("import_corpus", public_audio("corpora", "fsdd"), "--study", "fsdd")
        instance.python("Study.objects.update(title='Free Spoken Digit Dataset')")
        instance.create_admin()
        try:
            photograph(instance.start())
        finally:
            instance.stop()


if __name__ == "__main__":
    main()
