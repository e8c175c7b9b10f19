from recognizer import load_corpus
from tests.support.browser import assert_accessible, chromium
from tests.support.corpora import fsdd_names, make_folder


def test_a_folder_is_previewed_imported_and_exported(instance, tmp_path):
    names = [f"Zoë K/{name}" for name in fsdd_names()]
    folder = make_folder(tmp_path / "my digits", [*names, ".DS_Store", "sevn_ann_0.wav"])
    instance.create_admin()
    instance.start()
    with chromium(width=360) as page:
        instance.sign_in(page)
        page.goto(f"{instance.url}/import/")
        page.get_by_label("Choose a folder").set_input_files(folder)
        page.get_by_text("probably misnamed").wait_for()
        assert "\t0\tann\t0\tmy digits/Zoë K/0_ann_0.wav" in page.locator("#examples").inner_text()
        letters = page.locator(".characters button")
        letters.nth(letters.count() - 7).click()
        page.get_by_text("Speakers (1)").wait_for()
        page.get_by_label("Speaker", exact=True).check()
        letters.nth(letters.count() - 5).click()
        page.get_by_text("Speakers (2)").wait_for()
        assert page.get_by_label("Pattern").input_value() == "{word}_{speaker}_{}"
        assert_accessible(page)
        page.get_by_role("button", name="Clear").click()
        page.get_by_role("button", name="Import 18 files").click()
        page.get_by_role("heading", name="18 recordings imported").wait_for()
        page.get_by_role("link", name="Import more").click()
        page.get_by_label("Audio", exact=True).select_option("processed")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download a zip").click()
        download.value.save_as(tmp_path / "out.zip")
        assert_accessible(page)
    exported, sent = load_corpus(tmp_path / "out.zip"), load_corpus(folder)
    assert {(each.content, each.words) for each in exported} == {(each.content, each.words) for each in sent}
