"""Is one result really better than another?"""

import re
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups, predictions
from speechlab.dashboards.comparison import Comparison
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import is_summed, listed_runs

RUNS_OFFERED, RESULTS_OFFERED = 15, 100
"""The lists hold the latest runs, and the best results of each. An address may name any result."""
PER_PAGE = 15
_KEY = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")


def _key(result: Result) -> str:
    return f"{result.run_id}.{result.position}"


def _find(study: Study, key: str | None) -> Result | None:
    if not key:
        return None
    if not (found := _KEY.fullmatch(key)):
        raise Http404("A result is named by its run and its position, as in 12.3.")
    return lookups.result_of(study, *map(int, found.groups()))


def _offered(study: Study, chosen: list[Result]) -> dict[Run, list[Result]]:
    """The chosen results' runs first."""
    latest = listed_runs(study).filter(status=Run.Status.DONE)[:RUNS_OFFERED]
    offered = {}
    for run in dict.fromkeys([*(result.run for result in chosen), *latest]):
        best = run.results.defer("counts", "speakers", "facts", "notes").order_by(
            "condition", "-words", "errors"
        )
        own = [result for result in chosen if result.run_id == run.pk]
        offered[run] = list(dict.fromkeys([*best.filter(words__gt=0)[:RESULTS_OFFERED], *own]))
    return offered


@study_view()
def compare(request: HttpRequest, study: Study) -> HttpResponse:
    first, second = (_find(study, request.GET.get(side)) for side in "ab")
    chosen = [result for result in (first, second) if result]
    offered = _offered(study, chosen)
    context: dict[str, Any] = {"study": study, "run": chosen[-1].run if chosen else None}
    if not (first and second):
        candidates = list(dict.fromkeys(chosen + [result for own in offered.values() for result in own]))
        if len(candidates) < 2:
            return show(request, "dashboards/compare.html", context)
        a, b = candidates[:2] if first else candidates[1::-1]
        return redirect(lookups.with_query(request.path, a=_key(a), b=_key(b)))
    context |= {
        "result": second,
        "condition": second.condition,
        "sides": [("a", _key(first)), ("b", _key(second))],
        "offered": [
            (run, [(_key(r), label, r.wer) for r, label in zip(own, descriptions.labels(own), strict=True)])
            for run, own in offered.items()
        ],
        "unfinished": not (is_summed(first.run) and is_summed(second.run)),
    }
    if context["unfinished"]:
        return show(request, "dashboards/compare.html", context)
    comparison = Comparison(first, second)
    context |= {"comparison": comparison, "verdict": comparison.verdict()}
    if comparison.shared.recordings:
        kind = request.GET.get("show") or ("fixed" if comparison.fixed or not comparison.broken else "broken")
        changed = comparison.broken if kind == "broken" else comparison.fixed
        page = Paginator(changed, PER_PAGE).get_page(request.GET.get("page"))
        a_side, b_side = (
            predictions.named(result, [(m.speakers[side], m.recording) for m in page])
            for side, result in enumerate((first, second))
        )
        context |= {
            "figures": [comparison.rates(), comparison.tests(), comparison.chart(), comparison.change()],
            "kind": kind,
            "page": page,
            "changed": [(a_side[m.recording], b_side[m.recording]) for m in page],
        }
    return show(request, "dashboards/compare.html", context)
