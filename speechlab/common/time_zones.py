"""Shows times in the reader's zone, which `time-zone.js` puts in a cookie."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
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
        known = zone is not None and zone in _known_zones()
        request.time_zone = zone if known else settings.TIME_ZONE  # type: ignore[attr-defined]
        with timezone.override(zone) if known else nullcontext():
            return self.get_response(request)
