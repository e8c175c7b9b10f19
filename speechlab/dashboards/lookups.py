"""Finds runs and results through their study, and gives the addresses of their pages."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from speechlab.common.figures.serving import is_download
from speechlab.corpus.models import Study
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import results_of
from speechlab.experiments.results import speaker_names
from speechlab.experiments.summaries import note_opened

MAX_DIGITS = 9


def run_of(study: Study, pk: int) -> Run:
    """Find the run for one of its own pages or files, and note that it is in use."""
    run = get_object_or_404(study.runs.select_related("uncurated", "release"), pk=pk)
    note_opened(run)
    return run


def result_of(study: Study, pk: int, position: int) -> Result:
    return result_in(run_of(study, pk), position)


def result_in(run: Run, position: int) -> Result:
    for result in results_of(run, confusions=True, position=position):
        return result
    raise Http404("This run has no such result.")


def names_for(request: HttpRequest, run: Run) -> dict[int, str]:
    """Return the speakers' names by id. A download names only those who agreed to release."""
    return speaker_names(run, public=is_download(request))


def number(request: HttpRequest, name: str) -> int | None:
    """Return a whole number from the query, or None if it is not given."""
    if not (text := request.GET.get(name, "")):
        return None
    if not (text.isdecimal() and len(text) <= MAX_DIGITS):
        raise Http404(f"{name} must be a number.")
    return int(text)


def address(page: str, result: Result, speaker: int | None = None, **query: Any) -> str:
    """Return the address of a page as it shows this very result, for everyone or for one speaker."""
    slug, run, view = result.run.study.slug, result.run_id, f"dashboards:{page}"
    match page:
        case "run":
            return with_query(reverse(view, args=[slug, run]), condition=result.condition or None)
        case "speakers":
            return with_query(reverse(view, args=[slug, run]), result=result.position, **query)
        case "speaker":
            return with_query(reverse(view, args=[slug, run, speaker]), result=result.position)
        case "offer":
            return reverse("recognisers:offer", args=[slug, run, result.position])
        case "compare":
            return with_query(reverse(view, args=[slug]), **query, b=key_of(result))
    return with_query(reverse(view, args=[slug, run, result.position]), speaker=speaker, **query)


def key_of(result: Result) -> str:
    """Name a result in a query, where it may belong to any run."""
    return f"{result.run_id}.{result.position}"


def with_query(url: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{url}{'&' if '?' in url else '?'}{given}" if given else url
