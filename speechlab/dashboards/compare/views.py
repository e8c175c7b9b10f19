import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from recognizer.evaluation import description
from recognizer.evaluation.ranking import conditions_of
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.compare import figures
from speechlab.dashboards.lookups import key_of
from speechlab.dashboards.result import predictions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import listed_runs

RUNS_OFFERED, RESULTS_OFFERED = 15, 100
"""The lists hold the latest runs, and the best results of each. An address may name any result."""
PER_PAGE = 15
_KEY = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")


def _find(study: Study, key: str | None, known: Result | None = None) -> Result | None:
    if not key:
        return None
    if not (found := _KEY.fullmatch(key)):
        raise Http404("A result is named by its run and its position, as in 12.3.")
    pk, position = map(int, found.groups())
    return lookups.result_in(
        known.run if known and known.run_id == pk else lookups.run_of(study, pk), position
    )


def _offered(study: Study, chosen: list[Result]) -> dict[Run, list[Result]]:
    """List the results to choose from, starting with the runs and the noise of those already chosen."""
    latest = listed_runs(study).filter(status=Run.Status.DONE)[:RUNS_OFFERED]
    offered = {}
    for run in dict.fromkeys([*(result.run for result in chosen), *latest]):
        own = [result for result in chosen if result.run_id == run.pk]
        in_the_same_noise = Q(condition__in=[result.condition for result in own] or [0])
        tested = run.results.filter(words__gt=0).brief()
        best = tested.alias(same=in_the_same_noise).order_by("-same", "condition", "-words", "errors")
        offered[run] = list(dict.fromkeys([*best[:RESULTS_OFFERED], *own]))
    return offered


def _fairest_pair(wanted: list[Result], candidates: list[Result]) -> tuple[Result, Result]:
    """Return the first wanted result that another was tested like, with that other.

    Failing that, the first goes with its own system under other conditions, or else with the likest test.
    """
    alike: defaultdict[Hashable, list[Result]] = defaultdict(list)
    for result in candidates:
        alike[conditions_of(result)].append(result)
    given = next((result for result in wanted if len(alike[conditions_of(result)]) > 1), wanted[0])

    def distance(other: Result) -> tuple[bool, ...]:
        if conditions_of(other) == conditions_of(given):
            return False, other.dataset.stale != given.dataset.stale
        return True, other.system != given.system, other.acoustics != given.acoustics

    return given, min((other for other in candidates if other != given), key=distance)


@study_view()
def compare_page(request: HttpRequest, study: Study) -> HttpResponse:
    first = _find(study, request.GET.get("a"))
    second = _find(study, request.GET.get("b"), first)
    chosen = [result for result in (first, second) if result]
    offered = _offered(study, chosen)
    context: dict[str, Any] = {"study": study, "run": chosen[-1].run if chosen else None}
    if not (first and second):
        candidates = list(dict.fromkeys(chosen + [result for own in offered.values() for result in own]))
        if len(candidates) < 2:
            return show(request, "dashboards/compare.html", context)
        given, other = _fairest_pair(chosen or candidates, candidates)
        a, b = (given, other) if first else (other, given)
        return redirect(lookups.address("compare", b, a=key_of(a)))
    context |= {
        "result": second,
        "results": chosen,
        "sides": [("a", first), ("b", second)],
        "offered": [
            (
                run,
                description.in_common(own).conditions,
                list(zip(own, description.labels(own), strict=True)),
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
    compared = figures.compare(first, second)
    kind = request.GET.get("show") or ("fixed" if compared.fixed or not compared.broken else "broken")
    changed = compared.broken if kind == "broken" else compared.fixed
    page = Paginator(changed, PER_PAGE).get_page(request.GET.get("page"))
    a_side, b_side = (
        predictions.named(result, [(m.speakers[side], m.recording) for m in page])
        for side, result in enumerate((first, second))
    )
    return {
        "comparison": compared,
        "about": figures.about(compared),
        "figures": figures.figures(compared, first, second, lookups.names_for(request, second.run)),
        "kind": kind,
        "page": page,
        "changed": [(a_side[m.recording], b_side[m.recording]) for m in page],
    }
