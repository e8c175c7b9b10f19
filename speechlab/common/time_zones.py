"""Shows times in the reader's zone, which `time-zone.js` puts in a cookie."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

COOKIE = "time-zone"

_known_zones = cache(available_timezones)


class TimeZoneMiddleware:
    """Sets `request.time_zone` to the name of the zone in which the page gives its times."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        zone = request.COOKIES.get(COOKIE)
        with timezone.override(zone if zone and zone in _known_zones() else None):
            request.time_zone = timezone.get_current_timezone_name()  # type: ignore[attr-defined]
            return self.get_response(request)
