"""A teacher invites a class and helps a student, with double clicks, reloads and a time zone of her own."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.support.browser import assert_accessible, chromium
from tests.support.instance import ADMIN, PASSWORD

ZONE = "Asia/Tokyo"


def test_a_class_joins_and_a_student_gets_a_new_password(instance):
    instance.python(
        f"User.objects.create_superuser({ADMIN!r}, password={PASSWORD!r})\n"
        "Study.objects.create(slug='lab', title='Lab')"
    )
    instance.start("--no-workers")
    with chromium(width=360, timezone_id=ZONE) as teacher:
        instance.sign_in(teacher)
        teacher.context.clear_cookies(name="time-zone")  # as after an upgrade, or a journey
        teacher.goto(team := f"{instance.url}/s/lab/team/")
        teacher.wait_for_selector(f"script[data-shown-in='{ZONE}']", state="attached")
        teacher.get_by_role("button", name="Make a class link").dblclick()
        link = teacher.locator("#team-link").inner_text()
        teacher.reload()
        ((expires,),) = instance.query("SELECT expires FROM curation_teamlink")
        expires = datetime.fromisoformat(expires).replace(tzinfo=UTC)
        assert abs(expires - datetime.now(UTC) - timedelta(days=14)) < timedelta(hours=1)
        assert f"{expires.astimezone(ZoneInfo(ZONE)):%Y, %H:%M}" in teacher.inner_text("main")

        student = teacher.context.browser.new_page(viewport={"width": 360, "height": 800})
        student.goto(link)
        student.get_by_label("Username").fill("ada")
        for field in student.locator("[type=password]").all():
            field.fill(PASSWORD)
        student.get_by_role("button", name="Create an account").dblclick()
        student.wait_for_url(f"{instance.url}/s/lab/")

        teacher.goto(team)
        teacher.get_by_role("button", name="Password link for ada").click()
        student.goto(teacher.locator("#team-link").inner_text())
        assert_accessible(teacher)
        assert_accessible(student)
        for field in student.locator("[type=password]").all():
            field.fill("quite another password")
        student.get_by_role("button", name="Set it and sign in").click()
        student.get_by_text("Your new password is set").wait_for()
