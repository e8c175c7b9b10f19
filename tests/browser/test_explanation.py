from playwright.sync_api import expect

from tests.support.browser import assert_accessible, chromium

PREPARE = """
from recognizer.evaluation.settings import Settings
from speechlab.experiments import runs
from tests.support.studies import make_study, work
study = make_study()
wrong = study.recordings.filter(transcript="2").first()
study.recordings.filter(pk=wrong.pk).update(transcript="1", original_transcript="1")
run = runs.start(study, Settings(["mfcc+pca:dims=6"], ["dtw-basic"]))
work(automatic=False)
print(f"/s/digits/runs/{run.pk}/", wrong.pk)
"""


def test_a_student_walks_the_path_and_a_curator_takes_the_report_and_a_token(instance, tmp_path):
    instance.create_admin()
    run, recording = instance.python(PREPARE).split()
    instance.start()
    with chromium(width=360, color_scheme="dark") as page:
        instance.sign_in(page)
        page.goto(f"{instance.url}{run}results/0/why/{recording}/")
        page.locator("#distance-map").wait_for()  # a fitted stage makes it come from a job
        winner = page.locator(".why-match").first
        winner.get_by_label("Walk along the path").press("Home")
        expect(winner.locator("output")).to_contain_text("starts here. Test frame 1 against template frame 1")
        winner.get_by_label("Walk along the path").press("End")
        cost = page.locator(".lead strong").first.inner_text()
        total = winner.locator("output").inner_text().split()[-3]
        assert float(total) == float(cost.replace(",", ""))
        with page.expect_response("**/heard.wav") as audio:
            page.get_by_role("button", name="Play between the endpoints").first.click()
        assert audio.value.ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert_accessible(page)

        page.goto(f"{instance.url}/tokens/")
        page.get_by_label("Name").fill("notebook")
        page.get_by_role("button", name="Create a token").click()
        expect(page.locator("#secret")).to_contain_text("slab_")
        assert_accessible(page)

        page.goto(instance.url + run)
        with page.expect_download() as download:
            page.get_by_role("link", name="Report with audio").click()
        download.value.save_as(report := tmp_path / "report.html")
        instance.stop()
        page.goto(report.as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert (
            page.locator("audio").first.evaluate("(audio) => audio.play().then(() => audio.duration)") > 0.2
        )
        assert_accessible(page)
