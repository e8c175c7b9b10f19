import re

from playwright.sync_api import expect

from tests.browser.studio_steps import PHONE, invite, join
from tests.support.browser import assert_accessible, chromium
from tests.support.instance import wait_until


def test_back_a_closed_tab_and_idling_each_lead_to_the_question_but_links_and_reloading_do_not(site):
    link = invite(site)
    with chromium(**PHONE) as page:
        context = page.context
        join(page, link)
        private, takes = page.locator("#private-link code").inner_text(), page.url + "takes/"

        def expect_question_then_paste_the_link(page):
            expect(page.get_by_role("heading")).to_have_text([re.compile("Are you the person")])
            assert "/t/resume/" not in page.content()
            page.get_by_role("button", name="Yes, go on recording").click()
            expect(page.locator("#count")).to_have_text("0 of 50")
            page.get_by_role("link", name="Your data").click()
            page.get_by_label("paste your private link").fill(private)
            page.get_by_role("button", name="Continue").click()
            page.get_by_role("link", name="Your data").click()
            expect(page.get_by_role("link", name="Download everything")).to_be_visible()

        page.go_back()  # to the invitation
        assert_accessible(page)
        expect_question_then_paste_the_link(page)
        page.reload()
        page.get_by_role("link", name="Change consent").click()
        expect(page.get_by_role("heading", name="Your consent")).to_be_visible()
        page.evaluate("history.back()")
        expect_question_then_paste_the_link(page)

        page.goto("about:blank")
        wait_until(lambda: not any(cookie["name"].startswith("present-") for cookie in context.cookies()))
        assert context.request.get(takes + "all.zip").status == 403
        page.goto(takes)
        expect_question_then_paste_the_link(page)

        cookies = context.cookies()
        page.close()
        context.add_cookies(cookies)  # as on a phone, which closes a tab without telling it
        page = context.new_page()
        page.clock.install()
        page.goto(takes, wait_until="commit")
        expect_question_then_paste_the_link(page)

        page.clock.fast_forward("09:00")
        with page.expect_response("**/presence"):
            page.keyboard.press("Shift")
        page.clock.fast_forward("09:00")
        expect(page.get_by_role("link", name="Download everything")).to_be_visible()
        page.clock.fast_forward("01:10")
        page.get_by_role("button", name="No, I am someone new").click()
        page.wait_for_url(link)
        expect(page.get_by_role("button", name="Agree and continue")).to_be_visible()
