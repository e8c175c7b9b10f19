"""Quick, clear refusals: a body that is too large, too many requests, a full disk or a database outage."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse, JsonResponse, RawPostDataException
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from speechlab.common.outages import is_outage
from speechlab.common.throttle import TooManyRequests

logger = logging.getLogger(__name__)

DEFAULT_BODY_BYTES = 2 * 2**20
OUTAGE = "The server cannot store or read data just now: its disk is full or its database is away. Try again."

V = TypeVar("V", bound=Callable[..., Any])


def accepts_up_to(size: int) -> Callable[[V], V]:
    """Let a view take a request body of this many bytes."""

    def mark(view: V) -> V:
        view.largest_body = size  # type: ignore[attr-defined]
        return view

    return mark


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if "text/html" not in request.headers.get("Accept", ""):
        return JsonResponse({"error": message}, status=status)
    return HttpResponse(render_to_string("refusal.html", {"message": message}), status=status)


def refusal_for(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """Return the answer to an error that a later attempt may not meet, or None for any other error."""
    if isinstance(error, TooManyRequests):
        response, wait = refusal(request, 429, str(error)), error.wait
    elif is_outage(error):
        logger.error("%s: %s", type(error).__name__, error)
        response, wait = refusal(request, 503, OUTAGE), 5
    else:
        return None
    response["Retry-After"] = wait
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, 500, "The server met a fault and has logged it. What was saved before is kept.")


class GuardMiddleware(MiddlewareMixin):
    """It stands before any middleware that reads the body."""

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        largest, size = getattr(view, "largest_body", DEFAULT_BODY_BYTES), request.META.get("CONTENT_LENGTH")
        if size and size.isdecimal() and int(size) > largest:
            sizes = filesizeformat(int(size)), filesizeformat(largest)
            return refusal(
                request, 413, "That is {}, and the limit here is {}. Nothing was stored.".format(*sizes)
            )
        if "\0" in request.path or any("\0" in value for value in request.GET.values()):
            return refusal(request, 400, "The address holds a null character.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # htmx asks for fragments at a page's own address, and Back must not show one in its place.
        if "HX-Request" in request.headers:
            add_never_cache_headers(response)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, RawPostDataException):
            return refusal(request, 400, "This address takes its data as the body itself, not in a form.")
        return refusal_for(request, error)
