"""A study's first page: its best system, whom that fails and what it confuses."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from recognizer.evaluation.description import describe
from recognizer.evaluation.provenance import COMPUTED
from recognizer.evaluation.ranking import rank
from recognizer.evaluation.settings import CORE
from speechlab.corpus.models import Study
from speechlab.dashboards.home import findings
from speechlab.dashboards.leaderboard import boards as leaderboard
from speechlab.dashboards.result import confusions
from speechlab.dashboards.speakers import figures as speakers
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import results_of
from speechlab.experiments.results import listed_runs

MOST_OUTSIDE = 20


def _finished(study: Study) -> QuerySet[Run]:
    return listed_runs(study).filter(status=Run.Status.DONE, origin_name=COMPUTED.name)


def _telling(study: Study) -> QuerySet[Run]:
    return _finished(study).filter(Exists(Result.objects.filter(run=OuterRef("pk"), words__gt=0)))


def headline_run(study: Study) -> Run | None:
    """Return the run that stands for the study: the core grid on its latest whole dataset.

    Other runs are someone's experiments. One stands in only while the grid has tested nothing.
    """
    telling = _telling(study)
    like_the_grid = Q(settings_json__features=list(CORE.features), speaker_ids=[], release=None)
    for run in telling.filter(like_the_grid).order_by("-revision", "-pk").iterator(5):
        if run.settings == CORE:
            return run
    return telling.filter(sweeps=None).first() or telling.first() or _finished(study).first()


def outside_results(study: Study) -> list[Result]:
    """Return the latest results that were not computed here, best first."""
    latest = (
        Result.objects.filter(run__study=study, words__gt=0)
        .exclude(run__origin_name=COMPUTED.name)
        .order_by("-run")
    )
    listed = latest.select_related("run__study").brief()[:MOST_OUTSIDE]
    return sorted(listed, key=lambda result: result.errors / result.words)


def context(run: Run, names: dict[int, str]) -> dict[str, Any]:
    """Return what `overview.html` shows of a finished run, whose speakers go by `names`."""
    results = results_of(run, condition=0)
    ranking = rank(results, under_way=run.active)
    common = {"run": run, "speaker_count": len(names), "findings": findings.latest(_telling(run.study), run)}
    if not (top := ranking.leader):
        reasons = results[0].total.untested_reasons.most_common() if results else []
        return common | {"reasons": reasons}
    best, board = top.result, leaderboard.boards(ranking)[0]
    hardest = speakers.hardest_first(best, names)[0]
    return common | {
        "top": top,
        "results": results,
        "about": describe(best),
        "board": board,
        "weakest": board.standings[-1].result,
        "grid_table": board.table,
        "matrix": confusions.of_words(best, best.total).readable(),
        "by_speaker": speakers.chart(best, names),
        "hardest": (hardest, names[hardest]) if len(names) > 1 and best.counts_of(hardest).errors else None,
    }
