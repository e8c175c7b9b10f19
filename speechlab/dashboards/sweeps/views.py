from statistics import median_high
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards.models import Sweep
from speechlab.dashboards.sweeps import curves
from speechlab.experiments.descriptions import describe_together
from speechlab.experiments.models import Result, Run

TEMPLATE_COUNTS = (1, 2, 3, 4, 6, 9, 14, 24, 49)


def _sweep_context(sweep: Sweep) -> dict[str, Any]:
    runs = list(sweep.runs.order_by("pk"))
    done = Result.objects.filter(run__in=[run for run in runs if run.status == Run.Status.DONE], condition=0)
    results = list(done.select_related("run__study").defer("counts", "facts").order_by("system", "run"))
    charts, next_run = curves.sweeps(results), next((run for run in runs if run.active), None)
    context = {"sweep": sweep, "sweep_runs": runs, "next_run": next_run}
    if not results:
        return context
    if charts and not next_run:
        against_takes = next((chart for chart in charts if chart.name == curves.TAKES_CHART), None)
        context["verdict"] = (
            curves.enough_takes(against_takes) if against_takes else curves.extremes(charts[0])
        )
    return context | {
        "about": describe_together(results),
        "results": results,
        "sweep_figures": [*charts, curves.sweep_table(results)],
    }


def _template_counts(study: Study) -> list[int]:
    """Return the numbers of templates that most words with several takes can afford."""
    takes = (
        study.recordings.accepted().values("speaker", "transcript").annotate(n=Count("pk")).filter(n__gt=1)
    )
    usual = median_high(list(takes.values_list("n", flat=True)) or [1])
    return [count for count in TEMPLATE_COUNTS if count < usual]


@study_view()
def growth(request: HttpRequest, study: Study) -> HttpResponse:
    sweeps = study.sweeps.filter(templates=True).order_by("pk")
    sweep = sweeps.filter(runs__settings_json__noise=[], runs__speaker_ids=[]).last() or sweeps.last()
    context = {"study": study, "counts": _template_counts(study), "growth": curves.growth(study)}
    return show(request, "dashboards/growth.html", context | (_sweep_context(sweep) if sweep else {}))


@study_view()
def sweep_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    sweep = get_object_or_404(study.sweeps, pk=pk)
    return show(request, "dashboards/sweep.html", {"study": study} | _sweep_context(sweep))
