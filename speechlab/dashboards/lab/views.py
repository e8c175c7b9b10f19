from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.evaluation.noise_scores import in_mean
from recognizer.reduction import systems
from recognizer.systems.conditions import LADDER, MEAN_LEVELS
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.source import noise_names
from speechlab.dashboards.lab import noise_figures, noises
from speechlab.dashboards.lab.forms import ReductionForm
from speechlab.dashboards.lab.reduction_figures import ReductionFigures
from speechlab.dashboards.lookups import run_of
from speechlab.experiments import reduction as reduction_study
from speechlab.experiments.noise_scores import finished_systems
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


@study_view(Role.CURATOR)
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
    if means := noise_figures.ranked(scores := finished_systems(shown)):
        asked = request.GET.get("system")
        chosen, mean = next((pair for pair in means if str(pair[0].results[0].system) == asked), means[0])
        drawn = [chosen, *(system for system in scores if system is not chosen)][
            : 2 if context["reduction"] else MOST_CURVES
        ]
        names = list(dict.fromkeys(result.noise for result in chosen.results if result.noise))
        settings, levels = shown.settings, noise_figures.levels(chosen.results)
        counted = sorted({result.snr or 0 for result in in_mean(chosen.scored)})
        over = f"{', '.join(f'{snr:g}' for snr in counted)} dB" if counted else "the conditions tested"
        if len(counted) == len(MEAN_LEVELS):
            over = "0-20 dB"
        context |= {
            "label": chosen.label,
            "system": chosen.results[0],
            "best": chosen is means[0][0] and len(means) > 1,
            "mean": mean,
            "over": over,
            "means": noise_figures.means_table(means, f"Mean WER over {over}, with 95% intervals"),
            "curves": noise_figures.curves(drawn, names),
            "conditions": noise_figures.conditions_table(chosen, names) if names else None,
            "bits": noise_figures.bit_rate_chart(means),
            "listening": names
            and noises.listening(request, study, names, levels, settings.channel, settings.seed),
            "unseen": [name for name in names if name not in settings.training_noise],
        }
    return show(request, "lab/run.html", context)


@study_view()
def reduction(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    shown = run_of(study, pk)
    if not reduction_study.is_reduction_study(shown):
        raise Http404(f"{shown} is not a reduction study.")
    scores = finished_systems(shown)
    figures = ReductionFigures(shown, scores, reduction_study.summary(scores))
    return show(request, "lab/reduction.html", {"study": study, "run": shown} | figures.context())
