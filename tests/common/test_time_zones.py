from datetime import UTC, datetime

import pytest
from django.urls import reverse

from speechlab.api.models import Token


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("Asia/Kathmandu", "2 Jul 2026, 02:15"),
        ("America/New_York", "1 Jul 2026, 16:30"),
        ("Nowhere/Special", "1 Jul 2026, 20:30"),
        ("", "1 Jul 2026, 20:30"),
    ],
)
def test_times_are_in_the_readers_zone_or_else_the_instances(admin_client, admin_user, zone, shown):
    Token.issue(admin_user, "laptop")
    Token.objects.update(last_used=datetime(2026, 7, 1, 20, 30, tzinfo=UTC))
    admin_client.cookies["time-zone"] = zone
    assert shown in admin_client.get(reverse("api:tokens")).text
