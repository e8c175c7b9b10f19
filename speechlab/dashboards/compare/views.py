import re
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.compare import figures
from speechlab.dashboards.lookups import key_of
from speechlab.dashboards.result import predictions
from speechlab.experiments import descriptions
from speechlab.experiments.comparison import compare
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import listed_runs

RUNS_OFFERED, RESULTS_OFFERED = 15, 100
"""The lists hold the latest runs, and the best results of each. An address may name any result."""
PER_PAGE = 15
_KEY = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")


def _find(study: Study, key: str | None) -> Result | None:
    if not key:
        return None
    if not (found := _KEY.fullmatch(key)):
        raise Http404("A result is named by its run and its position, as in 12.3.")
    return lookups.result_of(study, *map(int, found.groups()))


def _offered(study: Study, chosen: list[Result]) -> dict[Run, list[Result]]:
    """List the results to choose from, starting with the runs and the noise of those already chosen."""
    latest = listed_runs(study).filter(status=Run.Status.DONE)[:RUNS_OFFERED]
    offered = {}
    for run in dict.fromkeys([*(result.run for result in chosen), *latest]):
        own = [result for result in chosen if result.run_id == run.pk]
        in_the_same_noise = Q(condition__in=[result.condition for result in own] or [0])
        tested = run.results.filter(words__gt=0).defer("counts", "speakers", "facts", "notes")
        best = tested.alias(same=in_the_same_noise).order_by("-same", "condition", "-words", "errors")
        offered[run] = list(dict.fromkeys([*best[:RESULTS_OFFERED], *own]))
    return offered


def _likest(result: Result, candidates: list[Result]) -> Result:
    """Return the first candidate that was tested most like the result."""
    return min(
        candidates,
        key=lambda other: (
            (other.noise, other.snr) != (result.noise, result.snr),
            other.protocol != result.protocol,
        ),
    )


@study_view()
def compare_page(request: HttpRequest, study: Study) -> HttpResponse:
    first, second = (_find(study, request.GET.get(side)) for side in "ab")
    chosen = [result for result in (first, second) if result]
    offered = _offered(study, chosen)
    context: dict[str, Any] = {"study": study, "run": chosen[-1].run if chosen else None}
    if not (first and second):
        candidates = list(dict.fromkeys(chosen + [result for own in offered.values() for result in own]))
        if len(candidates) < 2:
            return show(request, "dashboards/compare.html", context)
        given, rival = candidates[0], _likest(candidates[0], candidates[1:])
        a, b = (given, rival) if first else (rival, given)
        return redirect(lookups.address("compare", b, a=key_of(a)))
    context |= {
        "result": second,
        "results": chosen,
        "sides": [("a", key_of(first)), ("b", key_of(second))],
        "offered": [
            (
                run,
                descriptions.in_common(own).conditions,
                list(zip(own, descriptions.labels(own), strict=True)),
            )
            for run, own in offered.items()
            if own
        ],
        "unfinished": first.run.active or second.run.active,
    }
    if not context["unfinished"]:
        context |= _comparison(request, first, second)
    return show(request, "dashboards/compare.html", context)


def _comparison(request: HttpRequest, first: Result, second: Result) -> dict[str, Any]:
    compared = compare(first, second)
    kind = request.GET.get("show") or ("fixed" if compared.fixed or not compared.broken else "broken")
    changed = compared.broken if kind == "broken" else compared.fixed
    page = Paginator(changed, PER_PAGE).get_page(request.GET.get("page"))
    a_side, b_side = (
        predictions.named(result, [(m.speakers[side], m.recording) for m in page])
        for side, result in enumerate((first, second))
    )
    return {
        "comparison": compared,
        "about": figures.description(compared, first, second),
        "figures": figures.figures(compared, first, second, lookups.names_for(request, second.run)),
        "kind": kind,
        "page": page,
        "changed": [(a_side[m.recording], b_side[m.recording]) for m in page],
    }
