import re

from playwright.sync_api import expect

from tests.browser.studio_steps import PHONE, enter_room, invite, join, start
from tests.support.browser import assert_accessible, chromium

# Reports every text that a page ever holds, shown or not, except names, links and technical details.
WATCH_TEXTS = """{
  const seen = new Set();
  const report = (text) => text?.trim() && !seen.has(text) && (seen.add(text), sawText(text));
  function look() {
    for (const element of document.querySelectorAll("title, body *")) {
      if (element.closest("script, noscript, [translate=no]")) continue;
      for (const node of element.childNodes) if (node.nodeType === Node.TEXT_NODE) report(node.data);
      for (const name of ["aria-label", "title", "alt", "placeholder", "data-confirm", "data-message"]) {
        report(element.getAttribute(name));
      }
    }
  }
  new MutationObserver(look).observe(document, { subtree: true, childList: true, characterData: true });
}"""


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert_accessible(page)


def test_a_whole_visit_in_arabic_shows_no_english(site):
    fields = {"title": "الأرقام", "language": "ar", "takes": 2, "details_asked": ["gender", "age", "accent"]}
    link = invite(site, "046", then="study.personal_codes.create(name='A')", **fields)
    texts = []
    with chromium(True, **PHONE, locale="en-GB") as page:  # the study's language outranks the browser's
        enter_room(page, "046")
        page.context.expose_function("sawText", lambda text: texts.append(text))
        page.context.add_init_script(WATCH_TEXTS)
        page.on("dialog", lambda dialog: (texts.append(dialog.message), dialog.accept()))
        page.goto(link)
        assert page.evaluate("[document.documentElement.lang, document.dir]") == ["ar", "rtl"]
        page.locator("[name=code]").fill("خطأ")
        page.get_by_role("button", name="أوافق وأتابع").click()
        expect(page.locator(".errorlist")).to_be_visible()
        assert_fits(page)
        page.locator("[name=code]").fill("")
        join(page)
        home = page.url
        expect(page.locator("#left")).to_have_text("بقيت 6 تسجيلات")
        start(page)
        page.locator("#wer").wait_for(timeout=240_000)  # a first run also compiles the kernels
        expect(page.locator("#standing")).to_contain_text("لقد انتهيت")
        expect(page.locator("#own-confusion tbody th")).to_have_text(["صفر", "أربعة", "ستة"])
        assert_fits(page)

        page.get_by_role("link", name="جرّب", exact=True).click()
        page.evaluate("room.says = '4'")
        start(page)
        expect(page.locator("#prompt")).to_have_text("أربعة")

        page.get_by_role("link", name="بياناتك").click()
        private = page.locator("#private-link code").text_content()
        page.get_by_role("button", name="حذف: صفر").first.click()
        expect(page.locator("#standing")).to_contain_text("بقي تسجيل واحد")
        assert_fits(page)
        page.get_by_role("link", name="تغيير الموافقة").click()
        page.context.clear_cookies(name="csrftoken")
        page.get_by_role("button", name="حفظ").click()
        expect(page.get_by_role("heading")).to_have_text(["لم ينجح ذلك"])
        assert page.goto(home + "nothing").status == 404

        page.goto(home)
        expect(page.get_by_role("heading")).to_have_text(["هل أنت آخر من سجّل على هذا الجهاز؟"])
        assert_fits(page)
        page.goto(private)
        page.goto(home + "withdraw/")
        page.get_by_role("button", name="امحُ كل شيء").click()
        expect(page.get_by_role("heading")).to_have_text(["لقد انسحبت"])
        assert [page.goto(address).status for address in (home, private)] == [403, 404]
        expect(page.get_by_role("heading")).to_have_text(["هذا الرابط لا يعمل"])
        in_arabic = list(texts)

        page.goto(link)
        page.locator("#languages summary").click()
        page.get_by_role("link", name="Kiswahili").click()
        expect(page.get_by_role("button", name="Kubali na uendelee")).to_be_visible()
        page.goto(link)
        assert page.evaluate("[document.documentElement.lang, document.dir]") == ["sw", "ltr"]

    assert len(set(in_arabic)) > 100
    assert [text for text in in_arabic if re.search("[A-Za-z]", text)] == []
