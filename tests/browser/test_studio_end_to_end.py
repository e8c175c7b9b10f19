import pytest
from playwright.sync_api import expect
from redis import Redis as Client

from tests.browser.studio_steps import PATIENCE, join, speech, start
from tests.support.browser import assert_accessible, chromium
from tests.support.instance import wait_until
from tests.support.services import Redis

WORDS = {"0": "zero", "4": "four", "6": "six"}
DIAGONAL = [[3, 0, 0], [0, 3, 0], [0, 0, 3]]
UP_TO_DATE_RUN = "SELECT 1 FROM experiments_run WHERE status = 'done' AND recordings = 9"


def counts(table):
    rows = [row.locator("td").all_inner_texts()[: len(WORDS)] for row in table.locator("tbody tr").all()]
    return [[int(cell) if cell.strip().isdecimal() else 0 for cell in row] for row in rows[: len(WORDS)]]


@pytest.mark.timeout(600)  # a first run also compiles the kernels
def test_a_voice_goes_through_celery_to_the_dashboards_and_is_erased_again(instance, tmp_path):
    microphone = tmp_path / "microphone.wav"
    with Redis() as redis, chromium(microphone) as owner:
        instance.environment |= {"REDIS_URL": redis.url, "SPEECHLAB_SETTLE_SECONDS": "3"}
        instance.create_admin()
        instance.start().sign_in(owner)
        owner.goto(f"{instance.url}/studies/new/")
        owner.get_by_label("Title").fill("Three digits")
        owner.get_by_label("Vocabulary").select_option(label="My own word list")
        owner.get_by_label("Word list").fill("\n".join(f"{label} = {word}" for label, word in WORDS.items()))
        expect(owner.locator("#parsed tbody tr")).to_have_count(3)
        owner.get_by_label("Takes per word").fill("3")
        owner.get_by_label("Gender").check()
        assert_accessible(owner)
        owner.get_by_role("button", name="Create the study").click()
        link = owner.locator(".link code").inner_text()
        assert_accessible(owner)

        page = owner.context.new_page()
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        page.set_default_timeout(PATIENCE)
        page.goto(link)
        assert_accessible(page)
        prompted = join(page)
        speech(prompted).save(microphone)
        start(page)
        page.locator("#wer").wait_for()
        assert counts(page.locator("#own-confusion")) == DIAGONAL
        assert_accessible(page)
        # Takes that arrive while a job waits share it.
        [(jobs,)] = instance.query("SELECT count(*) FROM jobs_job WHERE queue = 'uploads' AND state = 'done'")
        assert 0 < jobs <= messages_sent(redis)

        page.get_by_role("link", name="Try live recognition").click()
        speech("4444").save(microphone)
        start(page)
        expect(page.locator("#prompt")).to_have_text("four")
        expect(page.locator("#candidates tbody tr")).to_have_count(3)
        assert_accessible(page)

        wait_until(lambda: instance.query(UP_TO_DATE_RUN), 450, "a run of all nine takes")
        owner.goto(f"{instance.url}/s/three-digits/")
        owner.locator("table#grid td a").last.click()
        owner.locator("table#confusion").wait_for()
        assert counts(owner.locator("table#confusion")) == DIAGONAL

        page.get_by_role("link", name="Your data").click()
        with page.expect_response("**/takes/*.wav") as played:
            page.get_by_role("button", name="Listen: four").first.click()
        assert played.value.ok
        assert_accessible(page)
        files = instance.data / "files"
        kinds = {path.relative_to(files).parts[2] for path in files.rglob("*") if path.is_file()}
        assert {"originals", "telephone", "template-sets"} <= kinds
        page.get_by_role("link", name="Withdraw").click()
        page.get_by_role("button", name="Erase everything").click()
        expect(page.get_by_role("heading")).to_have_text(["You have withdrawn"])
        wait_until(lambda: not any(path.is_file() for path in files.rglob("*")), 30, "every file to go")
        instance.stop()


def messages_sent(redis):
    return Client.from_url(redis.url).info("commandstats")["cmdstat_lpush"]["calls"]
