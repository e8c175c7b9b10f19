"""Takes requests straight to the few views that a whole class calls at once and that need no session."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import resolve, reverse

from speechlab.common.guards import GuardMiddleware


class ShortcutMiddleware:
    """Skips the middleware after it for the views named in `SHORTCUT_VIEWS`, which check their own tokens.

    They get no session, user, message or CSRF check. The guards still apply.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.guard = GuardMiddleware(get_response)

    @cached_property
    def views(self) -> dict[str, Any]:
        return {path: resolve(path).func for path in map(reverse, settings.SHORTCUT_VIEWS)}

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not (view := self.views.get(request.path_info)):
            return self.get_response(request)
        request.get_host()  # refuses a name that is not ours
        try:
            response = self.guard.process_view(request, view) or view(request)
        except Exception as error:
            if not (response := self.guard.process_exception(request, error)):
                raise
        response["Content-Length"] = len(response.content)
        return response
