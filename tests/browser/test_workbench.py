import json

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, chromium

SET_UP = """
from speechlab.curation.screening import screen_study
from tests.support.instance import ADMIN, PASSWORD
from tests.support.studies import make_study

User.objects.create_superuser(ADMIN, password=PASSWORD)
study = make_study(speakers=["synth-a", "synth-d"], words="0246", takes=4)
for speaker, said, label in (("synth-a", "0", "4"), ("synth-a", "6", "2"), ("synth-d", "2", "0")):
    study.recordings.filter(speaker__name=speaker, transcript=said, take=1).update(transcript=label)
study.recordings.filter(speaker__name="synth-d", transcript="6", take=3).update(flags="clipped")
screen_study(study_id=study.pk)
Job.objects.all().delete()
"""
COUNT_PLAYS = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, duration) {
  played.push([offset, offset + duration]);
  start.call(this, when, offset, duration);
};
"""
DECISIONS = """
import json
rows = Recording.objects.filter(version__gt=0).values()
print(json.dumps({row["id"]: row for row in rows}, default=str))
"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#bench")).to_have_attribute("aria-busy", "false", timeout=30_000)


def shown(page):
    return page.url.split("/")[-2]


def tab_to(page, text):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == text:
            return
    raise AssertionError(f"Tab never reaches {text}")


def test_a_curator_works_through_the_queue_by_keyboard_alone(instance):
    instance.python(SET_UP)
    instance.environment["SPEECHLAB_SETTLE_SECONDS"] = "600"
    instance.start()
    with chromium() as page:
        page.add_init_script(COUNT_PLAYS)
        fetched = []
        page.on("requestfinished", lambda request: fetched.append(request.url))
        instance.sign_in(page)
        page.goto(f"{instance.url}/s/digits/review/")
        assert_accessible(page)
        tab_to(page, "Start reviewing")
        page.keyboard.press("Enter")
        page.wait_for_url("**/?from=queue*")
        press(page)
        ids = [str(pk) for pk in json.loads(page.locator("#setup").text_content())["ids"]]
        heading, outcome = page.locator("#heading"), page.locator("#outcome")
        expect(heading).to_contain_text("Probably another word")
        expect(page.locator("#picture [part~=automatic]")).to_be_visible()
        assert page.evaluate("played.length") == 1
        assert_accessible(page)

        press(page, "Space", "w", "g")
        assert page.evaluate("played.length") == 4
        next_audio = f"{instance.url}/s/digits/audio/{ids[1]}.wav"
        assert fetched.count(next_audio) == 1
        press(page, "l")
        assert (shown(page), page.evaluate("played.length"), fetched.count(next_audio)) == (ids[1], 5, 1)

        press(page, "r")
        expect(outcome).to_contain_text("Rejected: Another word")
        press(page, "u")
        assert shown(page) == ids[1]
        expect(heading).to_contain_text("unreviewed")
        press(page, "Shift+R")
        page.keyboard.type("A cough, and a laugh")
        press(page, "Enter")

        press(page, "Shift+L")
        page.keyboard.type("eleven")
        press(page, "Enter")
        expect(outcome).to_contain_text("Not saved")
        press(page, "9", "p", "ArrowRight", "ArrowRight", "Shift+ArrowLeft", "Space")
        expect(outcome).to_contain_text("Cropped")
        last_played = page.evaluate("played.at(-1)")

        press(page, "n")
        elsewhere = {"action": "reject", "reason": "Elsewhere", "version": 0}
        csrf = {"X-CSRFToken": page.locator("#bench").get_attribute("data-csrf")}
        page.request.post(f"{instance.url}/s/digits/recordings/{ids[3]}/edit", form=elsewhere, headers=csrf)
        press(page, "a")
        expect(outcome).to_contain_text("changed this recording after you opened it")
        expect(heading).to_contain_text("Rejected: Elsewhere")
        press(page, "a")

        # The rest needs a pointer: the crop handles, and the Undo button that plain forms offer.
        page.goto(f"{instance.url}/s/digits/recordings/{ids[0]}/")
        press(page)
        handle = page.locator("#picture [part~=region-handle-left]").bounding_box()
        page.mouse.move(handle["x"] + 5, handle["y"] + 50)
        page.mouse.down()
        page.mouse.move(handle["x"] + 125, handle["y"] + 50, steps=3)
        page.mouse.up()
        expect(outcome).to_contain_text("Cropped")

        # Keys outlast a click in the margin, and a double click decides on one clip.
        page.goto(f"{instance.url}/s/digits/recordings/?status=unreviewed")
        page.locator(".clips a").first.click()
        press(page)
        page.mouse.click(2, 400)
        press(page, "n")
        expect(page.locator("#position")).to_contain_text("2 of")
        page.get_by_role("button", name="Accept").dblclick()
        press(page)
        expect(page.locator("#position")).to_contain_text("3 of")
        page.goto(f"{instance.url}/s/digits/recordings/bulk?status=unreviewed")
        page.get_by_role("button", name="Accept all").click()
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("status")).to_contain_text("Undone: Accepted 27 recordings")

    rows = json.loads(instance.python(DECISIONS))
    relabelled, rejected, cropped, contested = (rows[pk] for pk in ids[:4])
    assert (relabelled["transcript"], relabelled["status"]) == (relabelled["original_transcript"], "accepted")
    assert relabelled["crop_start"] > relabelled["start"] + 200
    assert (rejected["status"], rejected["reject_reason"]) == ("rejected", "A cough, and a laugh")
    span = [cropped["start"] + 160, cropped["end"] - 80]
    assert (cropped["transcript"], cropped["crop_start"], cropped["crop_end"]) == ("9", *span)
    assert [round(8000 * time) for time in last_played] == span
    assert (contested["status"], contested["version"]) == ("accepted", 2)
