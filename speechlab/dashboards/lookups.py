"""Finding runs and results through their study, and the addresses of their pages."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from speechlab.corpus.models import Study
from speechlab.experiments.descriptions import condition_name  # noqa: F401
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import results_of

MAX_DIGITS = 9


def run_of(study: Study, pk: int) -> Run:
    return get_object_or_404(study.runs.select_related("twin", "release"), pk=pk)


def result_of(study: Study, pk: int, position: int) -> Result:
    for result in results_of(run_of(study, pk), confusions=True, position=position):
        return result
    raise Http404("This run has no such result.")


def number(request: HttpRequest, name: str) -> int | None:
    """A whole number from the query, or None if it is not given."""
    if not (text := request.GET.get(name, "")):
        return None
    if not (text.isdecimal() and len(text) <= MAX_DIGITS):
        raise Http404(f"{name} must be a number.")
    return int(text)


def address(page: str, result: Result, **query: Any) -> str:
    """The `result` or `cell` page of a result."""
    path = reverse(f"dashboards:{page}", args=[result.run.study.slug, result.run_id, result.position])
    return with_query(path, **query)


def with_query(url: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{url}{'&' if '?' in url else '?'}{given}" if given else url
