from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from recognizer.evaluation.description import describe_together
from speechlab.common.figures.serving import show
from speechlab.corpus.access import require_own, study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.lab.noise_figures import noise_table
from speechlab.dashboards.models import Sweep
from speechlab.dashboards.sweeps import curves
from speechlab.experiments.models import Result
from speechlab.experiments.runs import cancel


def sweep_context(request: HttpRequest, sweep: Sweep) -> dict[str, Any]:
    runs = {
        run.pk: run for run in sweep.study.runs.filter(sweeps=sweep).select_related("release").order_by("pk")
    }
    next_run = next((run for run in runs.values() if run.active), None)
    context: dict[str, Any] = {"sweep": sweep, "sweep_runs": list(runs.values()), "next_run": next_run}
    summed = Result.objects.filter(run__in=[pk for pk, run in runs.items() if run.is_summed])
    every = list(summed.defer("counts", "facts").order_by("row", "run", "condition"))
    for result in every:
        result.run = runs[result.run_id]
    every, condition = (
        [result for result in every if not result.partial],
        lookups.number(request, "condition"),
    )
    if not (results := [result for result in every if result.condition == (condition or 0)]):
        return context
    charts = curves.sweeps(results)
    if charts and not next_run:
        against_takes = next((chart for chart in charts if chart.name == curves.TAKES_CHART), None)
        context["verdict"] = (
            curves.enough_takes(against_takes) if against_takes else curves.extremes(charts[0])
        )
    return context | {
        "about": describe_together(results),
        "results": results,
        "conditions": results[0].across_conditions,
        "sweep_figures": [*charts, curves.sweep_table(results), noise_table(every)],
    }


@study_view()
def sweep_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    sweep = get_object_or_404(study.sweeps, pk=pk)
    return show(request, "dashboards/sweep.html", {"study": study} | sweep_context(request, sweep))


@require_POST
@study_view(Role.STUDENT)
@transaction.atomic
def cancel_sweep(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    for run in get_object_or_404(study.sweeps, pk=pk).runs.all():
        require_own(study, request.user, run.author_id)
        cancel(run)
    return redirect("dashboards:sweep", study.slug, pk)
