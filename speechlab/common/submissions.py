"""Makes a form that is sent twice act once, whether by a double click, a reload or the Back button.

Django masks the CSRF token afresh for each page that it renders. Two requests with the same masked token,
address and fields are therefore one form sent twice, and no view or template has to take part. The first
runs the view. The second waits for it, and then gets the same answer.

Requests that scripts make are left alone, since a page that stays open may rightly repeat one.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac

from speechlab.common import tokens
from speechlab.common.guards import refusal, refusal_for
from speechlab.common.models import Submission

REPLAYED_FOR = timedelta(seconds=10)
"""An answer can hold a secret or sign someone in, so the next person at the computer must not get it."""
REMEMBERED_FOR = timedelta(days=14)
ABANDONED_AFTER = timedelta(minutes=5)
"""With no answer by then, the process that had the form has died."""
WAIT_SECONDS = 30
POLL_SECONDS = 0.05
SENT_ALREADY = "That form had been sent already, so nothing was done a second time."
STILL_WORKING = "That form has been sent already, and the server is still working on it."


class SubmitOnceMiddleware:
    """It stands outside the session's middleware, so that an answer is kept with all of its cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        attempt = request.submission = _Attempt()  # type: ignore[attr-defined]
        with attempt.watching:
            response = self.get_response(request)
        with suppress(Error):  # the view's work is done, and its answer must go out
            attempt.finish(request, response)
        return response

    def process_view(self, request: Any, view: Any, *_: Any) -> HttpResponse | None:
        if getattr(view, "csrf_exempt", False):
            return None
        try:
            return request.submission.begin(request) if _is_form(request) else None
        except Exception as error:  # Django offers `process_exception` only the errors of views
            if response := refusal_for(request, error):
                return response
            raise


class _Attempt:
    """One request's part in a submission."""

    def __init__(self) -> None:
        self.watching = ExitStack()
        self._key = ""
        self._first = self._wrote = False

    @property
    def _row(self) -> Any:
        return Submission.objects.filter(digest=tokens.digest(self._key))

    def _watch_query(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        self._wrote |= str(sql).startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *arguments)

    def begin(self, request: HttpRequest) -> HttpResponse | None:
        """Return the answer to a repeated form, or None if the view should run."""
        self._key = _key_of(request)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            earlier = self._row.first()
            if earlier and earlier.answered:
                return self._repeat(request, earlier)
            if (not earlier or earlier.received < timezone.now() - ABANDONED_AFTER) and self._claim():
                self._first = True
                self.watching.enter_context(connection.execute_wrapper(self._watch_query))
                return None
            time.sleep(POLL_SECONDS)
        return refusal(request, 409, STILL_WORKING)

    def finish(self, request: HttpRequest, response: HttpResponseBase) -> None:
        """Keep the answer. A form that failed, changed nothing or fetched a file may be sent again."""
        if not self._first:
            return
        download = response.has_header("Content-Disposition")
        if (
            not (self._wrote and response.status_code < 400 and isinstance(response, HttpResponse))
            or download
        ):
            self._row.delete()
            return
        answer = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "content": base64.b64encode(response.content).decode(),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "cookies_before": request.COOKIES,
        }
        sealed = self._cipher().encrypt(json.dumps(answer).encode()).decode()
        self._row.update(answer=sealed, answered=timezone.now())

    def _claim(self) -> bool:
        now = timezone.now()
        abandoned = Q(pk=tokens.digest(self._key), answered=None, received__lt=now - ABANDONED_AFTER)
        try:
            with transaction.atomic():
                Submission.objects.filter(abandoned | Q(received__lt=now - REMEMBERED_FOR)).delete()
                Submission.objects.create(digest=tokens.digest(self._key))
        except IntegrityError:
            return False
        return True

    def _repeat(self, request: HttpRequest, earlier: Any) -> HttpResponse:
        answer = json.loads(self._cipher().decrypt(earlier.answer))
        if timezone.now() - earlier.answered < REPLAYED_FOR:
            content = base64.b64decode(answer["content"])
            response = HttpResponse(content, status=answer["status"], headers=answer["headers"])
            # A browser drops the first answer of a double click, and so may never have seen its cookies.
            for cookie in answer["cookies"] if answer["cookies_before"] == request.COOKIES else ():
                response.cookies.load(cookie)
            return response
        if not request.user.is_authenticated:
            return refusal(request, 409, SENT_ALREADY)
        messages.info(request, SENT_ALREADY)
        return HttpResponseRedirect(answer["headers"].get("Location", request.get_full_path()))

    def _cipher(self) -> Any:
        from cryptography.fernet import Fernet

        return Fernet(self._key)


def _is_form(request: HttpRequest) -> bool:
    by_script = (
        "HX-Request" in request.headers
        or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"  # sent only over HTTPS
        or request.headers.get("Accept") == "application/json"
    )
    if request.method != "POST" or by_script:
        return False
    return len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH


def _key_of(request: HttpRequest) -> str:
    """Return a key made from everything that the form sent. Only its digest is stored."""
    files = [(name, file.name, _checksum(file)) for name, each in request.FILES.lists() for file in each]
    sent = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
    return base64.urlsafe_b64encode(salted_hmac(__name__, sent, algorithm="sha256").digest()).decode()


def _checksum(file: Any) -> str:
    checksum = hashlib.sha256()
    for chunk in file.chunks():
        checksum.update(chunk)
    file.seek(0)
    return checksum.hexdigest()
