"""The first page, and a study's latest results."""

from typing import Any

from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from speechlab.common.figures.serving import show
from speechlab.corpus.access import studies_of, study_for, study_view
from speechlab.corpus.models import Recording, Role, Study
from speechlab.dashboards.views.leaderboard import leaderboard_context
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import best_of, listed_runs
from speechlab.jobs.models import Job

SAMPLE = "sample"
MOST_ACTIVE = 3
ARRIVALS = ("speechlab.operations.sample.load", "speechlab.experiments.runs.evaluate_automatically")
"""The tasks that lead to an automatic run."""


def latest_finished(study: Study) -> Run | None:
    """One run of a sweep says little alone, and one that tested nothing says less, so they come last."""
    done = listed_runs(study).filter(status=Run.Status.DONE)
    telling = done.filter(Exists(Result.objects.filter(run=OuterRef("pk"), words__gt=0)))
    return telling.filter(sweeps=None).first() or telling.first() or done.first()


def live_context(study: Study, shown: Run | None) -> dict[str, Any]:
    """What is under way. With no finished run to show, that includes the results so far."""
    runs = listed_runs(study)
    active = list(runs.filter(status__in=Run.ACTIVE).reverse()[:MOST_ACTIVE])
    newest = runs.first()
    loading = Job.objects.filter(task__in=ARRIVALS, arguments__study_id=study.pk, state__in=Job.UNFINISHED)
    return {
        "active": active,
        "failed": newest if newest and newest.status == Run.Status.FAILED else None,
        "waiting": not active and loading.exists(),
        "seen": _state(shown),
        "so_far": leaderboard_context(active[0]) if active and not shown else None,
    }


def _state(run: Run | None) -> str:
    return f"{run.pk}-{run.generation}-{run.as_collected.status}" if run else "none"


def home(request: HttpRequest) -> HttpResponse:
    studies = list(studies_of(request.user))
    accepted = Recording.objects.accepted().filter(study__in=[study.pk for study in studies])
    sizes = accepted.values_list("study").annotate(Count("pk"), Count("speaker", distinct=True))
    counts = {pk: own for pk, *own in sizes}
    cards = []
    for study in studies:
        run = latest_finished(study)
        best = best_of(run.results.filter(condition=0).defer("counts", "speakers", "facts")) if run else None
        cards.append((study, *counts.get(study.pk, (0, 0)), best))
    context: dict[str, Any] = {"cards": cards}
    if [study.slug for study in studies] == [SAMPLE]:
        sample = study_for(request.user, SAMPLE, Role.VIEWER)
        run = latest_finished(sample)
        context |= {"study": sample, "live": live_context(sample, run)} | (
            leaderboard_context(run) if run else {}
        )
    return render(request, "dashboards/home.html", context)


@study_view()
def study_results(request: HttpRequest, study: Study) -> HttpResponse:
    run = latest_finished(study)
    context = {"study": study, "live": live_context(study, run), "latest": True}
    if not run:
        return render(request, "dashboards/no_results.html", context)
    return show(request, "dashboards/run.html", context | leaderboard_context(run, request))


@study_view()
def live(request: HttpRequest, study: Study) -> HttpResponse:
    """Polled by both pages, which reload when there are newer results."""
    run = latest_finished(study)
    if request.GET.get("seen") != _state(run):
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "dashboards/live.html", {"study": study, "live": live_context(study, run)})
