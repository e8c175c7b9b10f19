from playwright.sync_api import expect

from tests.support.browser import assert_accessible, chromium

# A take of "2" that is labelled "1".
STUDY = """
from recognizer.evaluation.settings import Settings
from speechlab.experiments import runs
from tests.support.studies import make_study, work
study = make_study()
User.objects.create_superuser("admin", password="a long test password")
study.recordings.filter(source_path="2_synth-a_0.flac").update(transcript="1", original_transcript="1")
runs.start(study, Settings(["mfcc", "bark17"], ["dtw"]))
work(automatic=False)
"""


def test_from_the_leaderboard_to_an_error_to_a_new_label_to_a_new_run(instance):
    instance.environment["SPEECHLAB_SETTLE_SECONDS"] = "600"  # the only new run is the one asked for
    instance.python(STUDY)
    instance.start()
    with chromium() as page:

        def follow(target, heading):
            target.click()
            page.get_by_role("heading", name=heading).first.wait_for()
            assert_accessible(page)

        def link(name):
            return page.get_by_role("link", name=name).first

        instance.sign_in(page)
        assert_accessible(page)
        follow(link("Digits"), "How well are the words recognised?")
        chart = page.get_by_alt_text("WER by speaker")
        chart.scroll_into_view_if_needed()
        page.wait_for_function("chart => chart.naturalWidth > 0", arg=chart.element_handle())
        follow(page.locator("#grid").get_by_role("link", name="Mel cepstra × time warping"), "confuse")
        follow(page.locator('#confusion [title^="1 as 2"] a'), "“1” recognised as “2”")
        with page.expect_response("**/audio/*.wav") as audio:
            page.get_by_role("button", name="Play 1 by synth-a").click()
        assert audio.value.ok
        link("Why this error?").click()
        page.locator(".why-match, #distance-map").first.wait_for()
        assert_accessible(page)
        page.get_by_label("What was said").first.fill("2")
        page.get_by_role("button", name="Relabel").first.click()
        page.get_by_text("out of date").first.wait_for()

        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 800})
        assert page.locator("header").bounding_box()["height"] < 130
        follow(link("Curate"), "Recordings")
        follow(link("Evaluate"), "How well are the words recognised?")
        follow(link("Runs"), "Runs")
        follow(link("New run"), "New run")
        page.get_by_text("All settings").click()
        page.get_by_role("radio", name="cross-sitting").check()
        page.get_by_text("needs a speaker who has said a word in two sittings").wait_for()
        page.get_by_role("radio", name="loo").check()
        page.get_by_label("My own choice").check()
        page.get_by_text("18 tested").wait_for()
        follow(page.get_by_role("button", name="Start the run"), "How well does it work for these people?")
        page.locator("#leaderboard").wait_for()
        expect(page.locator("#grid a")).to_contain_text("as collected", timeout=60_000)
        assert page.locator("#grid strong").inner_text() == "0.00%"
        assert " 0.00% as collected" not in page.locator("#grid").text_content()

        follow(link("Speakers"), "For whom")
        follow(page.locator("#speakers").get_by_role("link", name="synth-a"), "How well")
        follow(link("Compare"), "What do the conditions change?")
        page.get_by_text("1 recording has another label").wait_for()
        follow(link("How much data?"), "How much data")
        tabs = page.locator(".study-nav .tabs")
        assert tabs.evaluate("tabs => tabs.scrollWidth <= tabs.clientWidth && tabs.offsetHeight < 45")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto(f"{instance.url}/s/digits/collect/languages/de/")
        boxes = page.locator(".entry textarea")
        assert boxes.evaluate_all(
            "all => all.length && all.every((box) => box.scrollHeight <= box.offsetHeight)"
        )
