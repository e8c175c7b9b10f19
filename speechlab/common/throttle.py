"""Rate limits. Each web process counts for itself, so no upload waits on a shared counter."""

from time import time

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest

from speechlab.common.tokens import digest


class TooManyRequests(Exception):
    """`GuardMiddleware` answers it with status 429 and `Retry-After`."""

    def __init__(self, what: str, wait: int) -> None:
        super().__init__(f"Too many {what}. Try again in {wait} seconds.")
        self.wait = wait


def client_address(request: HttpRequest) -> str:
    """Only the entries that our own proxies appended to X-Forwarded-For can be trusted."""
    hops = [*request.META.get("HTTP_X_FORWARDED_FOR", "").split(","), request.META.get("REMOTE_ADDR", "")]
    return hops[-min(settings.PROXIES + 1, len(hops))].strip()


def limit(what: str, who: object, most: int, seconds: int = 60) -> None:
    """Count one of `what`, such as "uploads", against `who`; raise TooManyRequests past the limit."""
    window, elapsed = divmod(int(time()), seconds)
    key = digest(f"{what} {who} {window}")
    try:
        count = cache.incr(key)
    except ValueError:  # the first in this window
        cache.add(key, 0, seconds + 1)
        count = cache.incr(key)
    if count > most:
        raise TooManyRequests(what, seconds - elapsed)
