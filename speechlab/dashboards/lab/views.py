from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from recognizer.evaluation.noise_scores import ranked_series
from recognizer.reduction import summarise
from recognizer.systems.conditions import LADDER
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.corpus.source import noise_names
from speechlab.dashboards.lab import noise_figures, noises, stress
from speechlab.dashboards.lab.reduction_figures import ReductionFigures
from speechlab.dashboards.lookups import run_of
from speechlab.experiments import reduction as reduction_study
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import results_of
from speechlab.experiments.results import listed_runs

RUNS_LISTED = 20
MOST_CURVES = 4


@study_view()
def index(request: HttpRequest, study: Study) -> HttpResponse:
    asked_for = listed_runs(study).filter(automatic=False)
    context = {
        "study": study,
        "runs": [run for run in asked_for if run.settings.noise][:RUNS_LISTED],
        "uploaded": study.noises.order_by("name"),
        "listening": noises.listening(request, study, noise_names(study), LADDER),
    }
    return render(request, "lab/index.html", context)


def _results(run: Run) -> list[Result]:
    """Return all of a run's results or, while it is under way, those of the systems that have finished."""
    if not run.active:
        return results_of(run, facts=True)
    rows = run.results.exclude(row__in=run.unfinished_rows).values("row")
    return results_of(run, facts=True, row__in=rows)


@study_view()
def run(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = run_of(study, pk)
    context: dict[str, Any] = {
        "study": study,
        "run": shown,
        "reduction": reduction_study.is_reduction_study(shown),
    }
    results = _results(shown)
    if groups := ranked_series(results):
        context |= _findings(request, shown, groups, 2 if context["reduction"] else MOST_CURVES)
    row = context.get("row", 0)
    context |= stress.findings([result for result in results if result.row == row])
    return show(request, "lab/run.html", context)


def _findings(
    request: HttpRequest, run: Run, groups: list[list[noise_figures.Series]], most_curves: int
) -> dict[str, Any]:
    means, asked = [system for group in groups for system in group], request.GET.get("system")
    chosen = next((system for system in means if str(system.first.row) == asked), means[0])
    unadapted = [system for system in means if system.first == chosen.first.unadapted]
    drawn = list(dict.fromkeys([chosen, *unadapted, *means]))[:most_curves]
    names, levels = chosen.noises, chosen.levels
    channel, seed = run.settings.channel, run.settings.seed
    return {
        "about": noise_figures.describe_systems([chosen], noise_figures.mean_name(chosen)),
        "row": chosen.first.row,
        "results": [system.first for system in means],
        "best": len(groups) == 1 and len(means) > 1 and chosen is means[0],
        "mean": chosen.mean,
        "unadapted": unadapted[0].mean if unadapted else None,
        "means": noise_figures.means_table(means),
        "curves": noise_figures.curves(drawn, names),
        "conditions": noise_figures.conditions_table(chosen, names) if names else None,
        "bits": noise_figures.bit_rate_chart(means),
        "one_level": len(set(levels) - {None}) < 2,
        "listening": noises.listening(request, run.study, names, levels, channel, seed),
        "unseen": [name for name in names if name not in run.settings.training_noise],
    }


@study_view()
def reduction(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = run_of(study, pk)
    if not reduction_study.is_reduction_study(shown):
        raise Http404(f"{shown} is not a reduction study.")
    whole = [result for result in _results(shown) if not result.partial]
    series = [system for group in ranked_series(whole) for system in group]
    figures = ReductionFigures(shown, series, summarise(whole))
    return show(request, "lab/reduction.html", {"study": study, "run": shown} | figures.context())
