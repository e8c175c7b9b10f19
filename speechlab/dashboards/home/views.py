from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from recognizer.evaluation.ranking import best_of
from speechlab.common.figures.serving import show
from speechlab.corpus.access import studies_of, study_for, study_view
from speechlab.corpus.models import Recording, Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.home import overview
from speechlab.dashboards.home.steps import steps_of
from speechlab.dashboards.leaderboard.views import results_so_far
from speechlab.experiments.models import Run
from speechlab.experiments.results import listed_runs
from speechlab.jobs.models import Job

SAMPLE = "sample"
MOST_ACTIVE = 3
ARRIVALS = ("speechlab.operations.sample.load", "speechlab.experiments.runs.evaluate_automatically")
"""The tasks that lead to an automatic run."""


def live_context(study: Study, shown: Run | None) -> dict[str, Any]:
    """Return what is under way. With no finished run to show, that includes the results so far."""
    runs = listed_runs(study)
    active = list(runs.filter(status__in=Run.ACTIVE).reverse()[:MOST_ACTIVE])
    newest = runs.first()
    loading = Job.objects.filter(task__in=ARRIVALS, arguments__study_id=study.pk, state__in=Job.UNFINISHED)
    steps = steps_of(study, evaluated=bool(shown and shown.results.filter(words__gt=0).exists()))
    return {
        "steps": steps,
        "step": next((step for step in steps if not step.done), None),
        "active": active,
        "failed": newest if newest and newest.status == Run.Status.FAILED else None,
        "waiting": not active and loading.exists(),
        "seen": _state(shown),
        "so_far": results_so_far(active[0]) if active and not shown else None,
    }


def _state(run: Run | None) -> str:
    return f"{run.pk}-{run.generation}-{run.as_collected.status}" if run else "none"


def _overview(request: HttpRequest, study: Study) -> dict[str, Any]:
    run = overview.headline_run(study)
    context = {"study": study, "live": live_context(study, run), "outside": overview.outside_results(study)}
    return context | overview.context(run, lookups.names_for(request, run)) if run else context


def home(request: HttpRequest) -> HttpResponse:
    studies = list(studies_of(request.user))
    if [study.slug for study in studies] == [SAMPLE]:
        context = _overview(request, study_for(request.user, SAMPLE, Role.VIEWER))
        figure_path = reverse("dashboards:study", args=[SAMPLE])
        return render(request, "dashboards/home.html", context | {"figure_path": figure_path})
    accepted = Recording.objects.accepted().filter(study__in=[study.pk for study in studies])
    sizes = accepted.values_list("study").annotate(Count("pk"), Count("speaker", distinct=True))
    counts = {pk: own for pk, *own in sizes}
    cards = []
    for study in studies:
        run = overview.headline_run(study)
        results = run.results.filter(condition=0).brief() if run else []
        cards.append((study, *counts.get(study.pk, (0, 0)), best_of(list(results))))
    return render(request, "dashboards/home.html", {"cards": cards})


@study_view()
def study_results(request: HttpRequest, study: Study) -> HttpResponse:
    return show(request, "dashboards/study.html", _overview(request, study))


@study_view()
def live(request: HttpRequest, study: Study) -> HttpResponse:
    """Answer the poll of both pages, which reload when there are newer results."""
    run = overview.headline_run(study)
    if request.GET.get("seen") != _state(run):
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "dashboards/live.html", {"study": study, "live": live_context(study, run)})
