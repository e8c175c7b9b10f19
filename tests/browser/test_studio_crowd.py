import csv
from collections import Counter

from playwright.sync_api import expect

from tests.browser.studio_steps import PATIENCE, PHONE, enter_room, invite, start, stored
from tests.support.browser import chromium

WORKER = "5f8a3c2e9b1d4a0012345678"
SLOW = {"offline": False, "latency": 300, "downloadThroughput": 100_000, "uploadThroughput": 50_000}
# Of every three requests that a script makes, one never leaves and one loses its answer.
DROPPING = """{
  const send = fetch;
  const counts = {};
  const drop = (address) => (dropped(address), Promise.reject(new TypeError("Failed to fetch")));
  window.fetch = (address, ...rest) => {
    const turn = (counts[address] = (counts[address] ?? -1) + 1) % 3;
    if (turn === 0) return drop(address);
    return turn === 1 ? send(address, ...rest).then(() => drop(address)) : send(address, ...rest);
  };
}"""


def test_a_crowd_worker_goes_from_link_to_completion_code_over_a_slow_dropping_network(site):
    crowd = {"id_parameter": "PROLIFIC_PID", "quota": 1, "completion_code": "C0DE1234"}
    link = invite(site, "04", takes=2, feedback=False, invitation=crowd)
    [(slug,)] = site.query("SELECT slug FROM corpus_study ORDER BY id DESC LIMIT 1")
    own_link, dropped = f"{link}?PROLIFIC_PID={WORKER}&STUDY_ID=1", Counter()
    with chromium(True, **PHONE) as page:
        enter_room(page, "04")
        page.expose_function(
            "dropped", lambda address: dropped.update([address.partition("?")[0].split("/")[-1]])
        )
        page.add_init_script(DROPPING)
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", SLOW)
        page.goto(own_link)
        page.get_by_label("Analysis").check()
        page.get_by_role("button", name="Agree and continue").click()
        expect(page.locator("#count")).to_have_text("0 of 4")
        assert "C0DE1234" not in page.request.get(page.url + "standing").text()
        start(page)
        expect(page.locator("#completion-code")).to_have_text("C0DE1234", timeout=2 * PATIENCE)
        assert sorted(take["transcript"] for take in stored(site)) == list("0044")
        assert dropped["upload"] >= 8 and dropped["plan"] and dropped["standing"]

        owner = page.context.browser.new_context().new_page()
        assert owner.goto(own_link).status == 409  # the id alone opens nothing
        assert owner.goto(f"{link}?PROLIFIC_PID=another").status == 410
        site.sign_in(owner)
        owner.goto(f"{site.url}/s/{slug}/collect/")
        with owner.expect_download() as download:
            owner.get_by_role("link", name="Download as CSV").click()
        [row] = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert (row["participant_id"], row["status"], row["rejected"]) == (WORKER, "finished", "0")
        assert int(row["kept"]) + int(row["flagged"]) == 4


def test_a_finished_worker_is_sent_back_and_the_owner_prints_the_code_with_its_warning(site):
    back = {"id_parameter": "pid", "return_url": f"{site.url}/health?worker={{id}}"}
    link = invite(site, "4", takes=1, invitation=back, then="Invitation.objects.create(study=study)")
    [(slug,)] = site.query("SELECT slug FROM corpus_study ORDER BY id DESC LIMIT 1")
    with chromium(True) as page:
        enter_room(page, "4")
        page.goto(f"{link}?pid=A1%26B")
        page.get_by_label("Analysis").check()
        page.get_by_role("button", name="Agree and continue").click()
        start(page)
        page.wait_for_url(f"{site.url}/health?worker=A1%26B", timeout=PATIENCE)

        site.sign_in(page)
        page.goto(f"{site.url}/s/{slug}/collect/")
        page.evaluate("void (window.print = () => (window.printed = true))")
        page.get_by_role("button", name="Print", exact=True).click()
        page.emulate_media(media="print")
        assert page.evaluate("printed")
        expect(page.get_by_role("img", name="QR code")).to_have_count(1)
        printed = page.locator("body").inner_text()
        assert "Phones cannot record through this address" in printed and "A1&B" not in printed
