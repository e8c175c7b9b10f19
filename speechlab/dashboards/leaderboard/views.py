from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from recognizer.evaluation import description
from recognizer.evaluation.ranking import rank
from speechlab.common.figures.serving import is_download, show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.home.findings import Finding
from speechlab.dashboards.lab.noise_figures import noise_table
from speechlab.dashboards.leaderboard import boards as leaderboard
from speechlab.dashboards.runs import published, questions
from speechlab.dashboards.sweeps import curves
from speechlab.experiments.models import Run
from speechlab.experiments.models.results import results_of


def results_so_far(run: Run) -> leaderboard.Board | None:
    """Return the results of a run that is under way, under its first noise condition."""
    return next(iter(leaderboard.boards(rank(results_of(run, condition=0), under_way=True))), None)


def _context(run: Run, condition: int, *, on_page: bool) -> dict[str, Any]:
    if not (results := results_of(run, condition=condition)):
        return {}
    ranking = rank(results, under_way=run.active)
    boards, top = leaderboard.boards(ranking), ranking.standings[0]
    context = {"about": description.describe_together(results), "results": results, "result": top.result}
    if run.active:
        return context | {"so_far": boards[0]}
    conditions = top.result.across_conditions
    tested = any(result.words for result in results)
    return context | {
        "top": top,
        "boards": boards if tested else [],
        "board_figures": [figure for board in boards for figure in (board.table, board.chart)],
        "several_groups": len(ranking.groups) > 1,
        "published": any(result.recipe in published.SYSTEMS for result in results),
        "conditions": conditions,
        "reasons": [] if tested else results[0].total.untested_reasons.most_common(),
        "ranking": leaderboard.ranking_table(ranking, offers=on_page and run.status == Run.Status.DONE),
        "sweeps": curves.sweeps([standing.result for group in ranking.groups for standing in group]),
        "noise": noise_table(results_of(run)) if len(conditions) > 1 else None,
        "lab": bool(run.settings.noise) or run.results.filter(facts__0__has_key="bit_rate").exists(),
    }


@study_view()
def run_page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if not study.runs.filter(pk=pk).exists():
        return render(request, "dashboards/run_gone.html", {"study": study, "pk": pk}, status=404)
    run = lookups.run_of(study, pk)
    condition = lookups.number(request, "condition") or 0
    context: dict[str, Any] = {"study": study, "run": run}
    context |= _context(run, condition, on_page=not is_download(request))
    if run.origin.repeatable and (question := questions.answered_by(run)):
        context |= {"question": question, "finding": Finding(question, context.get("result"))}
    return show(request, "dashboards/run.html", context)


@study_view()
def progress(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Answer a page's poll while the run or its uncurated repeat is under way, and reload it after."""
    run = study.runs.filter(pk=pk).first()
    if (
        not run
        or (not run.as_collected.active and not run.active)
        or ("uncurated" in request.GET) == run.active
    ):
        return HttpResponse(headers={"HX-Refresh": "true"})
    context: dict[str, Any] = {"study": study, "run": run}
    if "results" in request.GET:
        context |= {"with_results": True, "so_far": results_so_far(run)}
    return render(request, "dashboards/progress.html", context)
