"""The page for teaching and reproduction, and the reduction study that starts from it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.reduction import systems
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards.lab.forms import ReductionForm
from speechlab.dashboards.runs import published
from speechlab.dashboards.runs.form import PUBLISHED, recipes
from speechlab.experiments import reduction
from speechlab.experiments.results import listed_runs

RUNS_LISTED = 5


@study_view()
def page(request: HttpRequest, study: Study) -> HttpResponse:
    return _page(request, study, ReductionForm(study))


def _page(request: HttpRequest, study: Study, form: ReductionForm) -> HttpResponse:
    asked_for = listed_runs(study).filter(automatic=False)
    context = {
        "study": study,
        "recorded": study.recordings.analysable().exists(),
        "published": [(name, *recipes()[name]) for name in PUBLISHED],
        "comparisons": asked_for.filter(title=published.TITLE)[:RUNS_LISTED],
        "form": form,
        "system_count": len(systems.FEATURES),
        "reductions": list(filter(reduction.is_reduction_study, asked_for))[:RUNS_LISTED],
        "site": request.build_absolute_uri("/"),
    }
    return render(request, "lab/teaching.html", context)


@study_view(Role.STUDENT)
@require_POST
def start_reduction(request: HttpRequest, study: Study) -> HttpResponse:
    form = ReductionForm(study, request.POST)
    if form.is_valid():
        try:
            started = reduction.start(study, **form.cleaned_data, author=request.user)
            return redirect("lab:reduction", study.slug, started.pk)
        except RecognizerError as error:
            form.add_error(None, str(error))
    return _page(request, study, form)
