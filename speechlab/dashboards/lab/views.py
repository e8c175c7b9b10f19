from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.reduction import systems
from recognizer.statistics import Interval
from recognizer.systems.conditions import LADDER
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.source import noise_names
from speechlab.dashboards.lab import noise_figures, noises
from speechlab.dashboards.lab.forms import ReductionForm
from speechlab.dashboards.lab.reduction_figures import ReductionFigures
from speechlab.dashboards.lookups import run_of
from speechlab.experiments import reduction as reduction_study
from speechlab.experiments.models import Run
from speechlab.experiments.noise_scores import SystemScores, finished_systems
from speechlab.experiments.results import listed_runs

RUNS_LISTED = 20
MOST_CURVES = 4


@study_view()
def index(request: HttpRequest, study: Study) -> HttpResponse:
    return _index(request, study, ReductionForm(study))


def _index(request: HttpRequest, study: Study, form: ReductionForm) -> HttpResponse:
    asked_for = listed_runs(study).filter(automatic=False)
    noisy = [run for run in asked_for if run.settings.noise][:RUNS_LISTED]
    context = {
        "study": study,
        "form": form,
        "runs": [(run, reduction_study.is_reduction_study(run)) for run in noisy],
        "uploaded": study.noises.order_by("name"),
        "listening": noises.listening(request, study, noise_names(study), LADDER),
        "system_count": len(systems.FEATURES),
        "site": request.build_absolute_uri("/"),
    }
    return render(request, "lab/index.html", context)


@study_view(Role.STUDENT)
@require_POST
def start_reduction(request: HttpRequest, study: Study) -> HttpResponse:
    form = ReductionForm(study, request.POST)
    if form.is_valid():
        try:
            started = reduction_study.start(study, **form.cleaned_data, author=request.user)
            return redirect("lab:reduction", study.slug, started.pk)
        except RecognizerError as error:
            form.add_error(None, str(error))
    return _index(request, study, form)


@study_view()
def run(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = run_of(study, pk)
    context: dict[str, Any] = {
        "study": study,
        "run": shown,
        "reduction": reduction_study.is_reduction_study(shown),
    }
    if groups := noise_figures.ranked(finished_systems(shown)):
        context |= _findings(request, shown, groups, 2 if context["reduction"] else MOST_CURVES)
    return show(request, "lab/run.html", context)


def _findings(
    request: HttpRequest, run: Run, groups: list[list[tuple[SystemScores, Interval]]], most_curves: int
) -> dict[str, Any]:
    means, asked = [pair for group in groups for pair in group], request.GET.get("system")
    chosen, mean = next((pair for pair in means if str(pair[0].results[0].system) == asked), means[0])
    first = chosen.results[0]
    unadapted = [pair for pair in means if pair[0].results[0].position == first.unadapted]
    others = [system for system, _ in unadapted + [pair for pair in means if pair not in unadapted]]
    drawn = [chosen, *(system for system in others if system is not chosen)][:most_curves]
    names, levels = noise_figures.noises_of(chosen), noise_figures.levels(chosen.results)
    channel, seed = run.settings.channel, run.settings.seed
    return {
        "about": noise_figures.describe_systems([chosen], noise_figures.mean_name(chosen)),
        "results": [system.results[0] for system, _ in means],
        "best": len(groups) == 1 and len(means) > 1 and chosen is means[0][0],
        "mean": mean,
        "unadapted": unadapted[0][1] if unadapted else None,
        "means": noise_figures.means_table(means),
        "curves": noise_figures.curves(drawn, names),
        "conditions": noise_figures.conditions_table(chosen, names) if names else None,
        "bits": noise_figures.bit_rate_chart(means),
        "listening": names and noises.listening(request, run.study, names, levels, channel, seed),
        "unseen": [name for name in names if name not in run.settings.training_noise],
    }


@study_view()
def reduction(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = run_of(study, pk)
    if not reduction_study.is_reduction_study(shown):
        raise Http404(f"{shown} is not a reduction study.")
    scores = finished_systems(shown)
    figures = ReductionFigures(shown, scores, reduction_study.summary(scores))
    return show(request, "lab/reduction.html", {"study": study, "run": shown} | figures.context())
