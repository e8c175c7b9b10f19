from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from recognizer.evaluation import description
from recognizer.evaluation.ranking import in_order_of_merit
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.result import confusions, predictions
from speechlab.dashboards.speakers import figures
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import results_of

PER_PAGE = 30
MOST_COLUMNS = 24
ERRORS_SHOWN = 10


def _results(request: HttpRequest, run: Run) -> tuple[list[Result], Result | None]:
    """Return the results of one condition, best first, and the one that the query chooses."""
    position, condition = lookups.number(request, "result"), lookups.number(request, "condition") or 0
    if position is not None:
        condition = get_object_or_404(run.results.only("run", "condition"), position=position).condition
    results = in_order_of_merit(results_of(run, condition=condition))
    return results, next((r for r in results if position in (None, r.position)), None)


@study_view()
def overview(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    run = lookups.run_of(study, pk)
    results, chosen = _results(request, run)
    context: dict[str, Any] = {"study": study, "run": run, "result": chosen}
    if not chosen:
        return show(request, "dashboards/speakers.html", context)
    names = lookups.names_for(request, run)
    ids = listed = figures.hardest_first(chosen, names)
    groups = figures.groups(run, ids)
    if group := request.GET.get("group"):
        listed = groups.get(request.GET.get("by", ""), {}).get(group, [])
    if sought := request.GET.get("q", "").strip().casefold():
        listed = [pk for pk in listed if sought in names[pk].casefold()]
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    columns = list(dict.fromkeys([chosen, chosen.unadapted or chosen, *results]))
    whole = request.GET.get("figure", "").startswith("speakers.")  # a download is not cut into pages
    rows, shown = (listed, columns) if whole else (list(page), columns[:MOST_COLUMNS])
    who = figures.who_spoke(chosen, names)
    context |= {
        "about": description.describe(chosen),
        "results": results,
        "choices": list(zip(results, description.labels(results), strict=True)),
        "verdict": figures.verdict(chosen, ids, names) + figures.recognition_verdict(who),
        "page": page,
        "several_pages": len(ids) > PER_PAGE,
        "hidden_columns": len(columns) - len(shown),
        "heat": figures.heat_table(shown, chosen, rows, names),
        "picture": figures.heat_picture(columns[:MOST_COLUMNS], ids, names),
        "chart": figures.chart(chosen, names),
        "breakdowns": figures.breakdowns(chosen, groups),
        "who": who and [who.readable(), who.picture(), who.pairs()],
        "who_matrix": who.matrix() if who and who.large else None,
    }
    return show(request, "dashboards/speakers.html", context)


@study_view()
def speaker_page(request: HttpRequest, study: Study, pk: int, speaker_id: int) -> HttpResponse:
    run = lookups.run_of(study, pk)
    results, chosen = _results(request, run)
    if not chosen or not (snapshot := run.snapshots.filter(speaker=speaker_id).defer("rows").first()):
        raise Http404("This run has nothing of that speaker.")
    name = lookups.names_for(request, run)[speaker_id]
    score = chosen.scores.filter(speaker=speaker_id).defer("rows").first()
    words = confusions.of_words(chosen, score.tally, speaker_id) if score and score.words else None
    errors = predictions.of_kind(chosen, "errors", speaker_id)
    context = {
        "study": study,
        "run": run,
        "result": chosen,
        "about": description.describe(chosen, (speaker_id, name)),
        "choices": list(zip(results, description.labels(results), strict=True)),
        "name": name,
        "speaker": snapshot.speaker,
        "details": [(trait, next(iter(own))) for trait, own in figures.groups(run, [speaker_id]).items()],
        "score": score,
        "wer": chosen.interval_of([speaker_id]),
        "systems": figures.systems_table(results, speaker_id, name),
        "matrix": words and words.readable(),
        "shown": predictions.with_curation(chosen, errors[0:ERRORS_SHOWN]),
        "more": len(errors) > ERRORS_SHOWN and lookups.address("cell", chosen, speaker=speaker_id),
    }
    return show(request, "dashboards/speaker.html", context)
