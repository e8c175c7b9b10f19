"""The API as a whole: its routers, and every refusal as `{"error": cause}`."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.views.decorators.cache import never_cache
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from recognizer.errors import RecognizerError
from speechlab.api import recognisers, recordings, runs, streams, studies
from speechlab.api.authentication import Bearer
from speechlab.common.guards import accepts_up_to
from speechlab.common.uploads import InMemoryUploadHandler
from speechlab.experiments.serving import NotReady

MAX_BODY_BYTES = 25 * 2**20
MAX_FAULTS_NAMED = 10
RETRY_SECONDS = 5
STATUSES = {
    RecognizerError: 422,
    PermissionDenied: 403,
    RequestDataTooBig: 413,
    SuspiciousOperation: 400,
    MultiPartParserError: 400,
}

api = NinjaAPI(
    title="SpeechLab",
    version="1",
    description='Upload recordings, evaluate, read results and recognise. A refusal is `{"error": cause}`.',
    auth=Bearer(),
    docs_url=None,
    urls_namespace="api",
)
for module in (studies, recordings, runs, recognisers, streams):
    api.add_router("", module.router)


def refusal(status: int, cause: str) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"error": cause}, status=status, headers=headers)


for kind, code in STATUSES.items():
    api.add_exception_handler(kind, lambda request, error, code=code: refusal(code, str(error)))  # type: ignore[misc]


@api.exception_handler(HttpError)
def _refused(request: HttpRequest, error: HttpError) -> HttpResponse:
    return refusal(error.status_code, f"{error}: {error.__cause__}" if error.__cause__ else str(error))


@api.exception_handler(NotReady)
def _not_ready(request: HttpRequest, error: NotReady) -> HttpResponse:
    response = refusal(503, str(error))
    response["Retry-After"] = RETRY_SECONDS
    return response


@api.exception_handler(Http404)
def _missing(request: HttpRequest, error: Http404) -> HttpResponse:
    kind = re.fullmatch(r"No (\w+) matches the given query\.", str(error))
    return refusal(404, f"There is no such {kind[1].lower()}, or you may not see it." if kind else str(error))


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    def field(place: Any) -> str:
        """The place starts with the part of the request, and for a body with the parameter's name."""
        return ".".join(map(str, place[2 if place[0] == "body" else 1 :])) or "body"

    faults = (f"{field(fault['loc'])}: {fault['msg']}" for fault in error.errors[:MAX_FAULTS_NAMED])
    return refusal(422, "; ".join(faults))


def exposed(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """A view of the API as the site's middleware must see it."""

    @login_not_required
    @accepts_up_to(MAX_BODY_BYTES)
    @never_cache
    @wraps(view)
    def answer(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if getattr(view, "csrf_exempt", False):  # Otherwise the check has read the body already.
            request.upload_handlers = [InMemoryUploadHandler(request)]  # No posted audio touches a disk.
        response = view(request, **arguments)
        if response.status_code != 405:
            return response
        refused = refusal(405, f"This route takes {response['Allow']}, not {request.method}.")
        refused["Allow"] = response["Allow"]
        return refused

    return answer
