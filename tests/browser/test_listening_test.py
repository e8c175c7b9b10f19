"""A listener with a keyboard, and then with a finger, among more words than there are keys."""

import shutil

from tests.support.browser import assert_accessible, chromium
from tests.support.studies import SAMPLE


def test_keys_and_taps_answer_the_takes_that_play(site, tmp_path):
    for path in SAMPLE.glob("[0-3]_synth-a_0.flac"):
        shutil.copy(path, tmp_path)
    site.manage("import_corpus", tmp_path, "--study", "blind")
    site.python(
        "study = Study.objects.get(slug='blind')\n"
        "study.words += [{'label': f'w{n}', 'prompt': f'word {n}', 'aliases': []} for n in range(36)]\n"
        "study.save()"
    )
    with chromium(width=360) as page:
        site.sign_in(page)
        page.goto(f"{site.url}/s/blind/listening-tests/")
        page.get_by_label("Listeners for each take").fill("1")
        page.get_by_role("button", name="Ask").click()
        page.get_by_role("link", name="Listen", exact=True).click()
        page.get_by_role("button", name="Start listening").click()
        for answered, keys in enumerate(["2", "z5", "-", None]):
            page.get_by_text(f"You have answered {answered}.").wait_for()
            page.wait_for_selector("fieldset:enabled")
            if keys:
                page.keyboard.type(keys)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator("button[value='3']").click()
        page.get_by_text("You gave 4 answers").wait_for()
    answers = site.query("SELECT answer FROM experiments_trial ORDER BY id")
    assert [word for (word,) in answers] == ["2", "w35", "<none>", "3"]
