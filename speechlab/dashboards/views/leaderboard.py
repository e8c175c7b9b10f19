"""Which method wins?"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import curves, leaderboard, lookups
from speechlab.experiments.models import Run
from speechlab.experiments.ranking import rank, ranked
from speechlab.experiments.results import is_summed, results_of


def leaderboard_context(run: Run, request: HttpRequest | None = None) -> dict[str, Any]:
    """Without a request, only the grid and what stands round it."""
    condition = (request and lookups.number(request, "condition")) or 0
    results = results_of(run, condition=condition)
    rows = rank(run, results)
    top = leaderboard.leader(rows)
    context = {
        "run": run,
        "condition": condition,
        "top": top or next(iter(rows), None),
        "grid": leaderboard.grid(rows) if rows else None,
        "verdict": leaderboard.verdict(rows) if is_summed(run) else [],
        "marks": {
            "best": any(row.best for row in rows),
            "tied": any(row.tied and not row.best for row in rows),
            "speaker": any(result.uses_speaker for result in results),
        },
        "protocols": {result.protocol: leaderboard.protocol_summary(result) for result in results},
    }
    if not request or run.active or not rows:
        return context
    conditions = leaderboard.conditions(run)
    return context | {
        "figure_path": reverse("dashboards:run", args=[run.study.slug, run.pk]),
        "conditions": conditions,
        "reasons": [] if top else results[0].tally.untested_reasons.most_common(),
        "rival": next((row for row in ranked(rows) if row.wer and row is not top), None),
        "ranking": leaderboard.ranking(run, rows),
        "grid_table": leaderboard.grid_table(context["grid"]),  # type: ignore[arg-type]
        "charts": [chart for chart in (leaderboard.chart(rows), *curves.sweeps(results)) if chart],
        "noise": leaderboard.noise_table(run) if len(conditions) > 1 else None,
        "lab": bool(run.settings.noise) or run.results.filter(facts__0__has_key="bit_rate").exists(),
    }


@study_view()
def run_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not study.runs.filter(pk=pk).exists():
        return render(request, "dashboards/run_gone.html", {"study": study, "pk": pk}, status=404)
    context = leaderboard_context(run := lookups.run_of(study, pk), request)
    context["so_far"] = dict(context) if run.active else None
    return show(request, "dashboards/run.html", {"study": study} | context)


@study_view()
def progress(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Polled while the run or its twin is under way; the page reloads when that changes."""
    run = study.runs.filter(pk=pk).first()
    if not run or (not run.as_collected.active and not run.active) or ("twin" in request.GET) == run.active:
        return HttpResponse(headers={"HX-Refresh": "true"})
    so_far = leaderboard_context(run) if "results" in request.GET else None
    return render(request, "dashboards/progress.html", {"study": study, "run": run, "so_far": so_far})
