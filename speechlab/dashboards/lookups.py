"""Finding runs, results and speakers through their study, and the addresses of their pages."""

from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from speechlab.corpus.models import Study
from speechlab.experiments import summaries
from speechlab.experiments.models import Result, Run

MAX_DIGITS = 9


def listed_runs(study: Study) -> QuerySet[Run]:
    """Newest first, without the hidden twins."""
    return study.runs.filter(twin_of=None).select_related("twin", "release").order_by("-pk")


def run_of(study: Study, pk: int) -> Run:
    return get_object_or_404(study.runs.select_related("twin", "release"), pk=pk)


def is_summed(run: Run) -> bool:
    """Whether its results hold their counts."""
    return run.status in (Run.Status.DONE, Run.Status.CANCELLED)


def results_of(run: Run, *, confusions: bool = False, **filters: Any) -> list[Result]:
    """Results with their counts: for an unfinished run, the counts so far."""
    results = run.results.filter(**filters).defer("facts", *() if confusions else ["counts"])
    if is_summed(run):
        return list(results)
    return summaries.summed_results(run, confusions=confusions, results=list(results))


def result_of(study: Study, pk: int, position: int) -> Result:
    for result in results_of(run_of(study, pk), confusions=True, position=position):
        return result
    raise Http404("This run has no such result.")


def best_of(results: Iterable[Result]) -> Result | None:
    """The lowest WER, among the results that tested the most."""
    return min(results, key=lambda result: (-result.words, result.errors), default=None)


def speaker_names(run: Run) -> dict[int, str]:
    """As they were when the run was frozen."""
    return dict(run.snapshots.values_list("speaker", "name"))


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


def condition_name(result: Result) -> str:
    return f"{result.noise} at {result.snr:g} dB" if result.noise and result.snr is not None else "clean"


def variants(results: Sequence[Result]) -> list[str]:
    """For each result, what sets it apart from the others besides its features and matcher."""
    traits = [(r.protocol, f"endpoints {r.endpoints}", condition_name(r)) for r in results]
    varies = [len(set(column)) > 1 for column in zip(*traits, strict=True)]
    told = (", ".join(trait for trait, shown in zip(own, varies, strict=True) if shown) for own in traits)
    return [f" ({text})" if text else "" for text in told]


def labels(results: Sequence[Result]) -> list[str]:
    return [f"{result}{variant}" for result, variant in zip(results, variants(results), strict=True)]
