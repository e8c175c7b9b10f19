from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from recognizer.data.scoring import NONE, Tally
from recognizer.evaluation import description
from recognizer.evaluation.provenance import OUTSIDE
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.dashboards.result import confusions, predictions
from speechlab.experiments.aliases import unknown_words
from speechlab.experiments.models import Result


def _context(request: HttpRequest, study: Study, pk: int, position: int) -> dict[str, Any]:
    result = lookups.result_of(study, pk, position)
    speaker = lookups.number(request, "speaker")
    score = None if speaker is None else get_object_or_404(result.scores.defer("rows"), speaker=speaker)
    whose = None if speaker is None else (speaker, lookups.names_for(request, result.run)[speaker])
    return {
        "study": study,
        "run": result.run,
        "result": result,
        "results": [result],
        "about": description.describe(result, whose),
        "speaker": speaker,
        "score": score,
    }


@study_view()
def result_page(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    if (other := lookups.number(request, "result")) is not None:  # the form's choice of system
        page = reverse("dashboards:result", args=[study.slug, pk, other])
        return redirect(
            lookups.with_query(page, **{k: request.GET.get(k) or None for k in ("speaker", "view")})
        )
    context = _context(request, study, pk, position)
    result, speaker = context["result"], context["speaker"]
    counted = context["score"] or result
    tally: Tally = context["score"].tally if context["score"] else result.total
    words, view = confusions.of_words(result, tally, speaker), request.GET.get("view", "")
    view = view if view in ("counts", "rates", "list") else "list" if words.large else "counts"
    siblings = list(result.run.results.filter(condition=result.condition).brief())
    return show(
        request,
        "dashboards/result.html",
        context
        | {
            "counted": counted,
            "counts": tally.to_dict(),
            "wer": result.interval_of([speaker]) if speaker else result.interval,
            "cell": lookups.address("cell", result, speaker=speaker) + ("&" if speaker else "?"),
            "view": view,
            "large": words.large,
            "matrix": words.listing() if view == "list" else words.matrix(rates=view == "rates"),
            "unknown_words": unknown_words(tally, study.vocabulary) if result.origin is OUTSIDE else [],
            "pairs": words.pairs(),
            "picture": words.picture(rates=view == "rates"),
            "siblings": zip(siblings, description.labels(siblings), strict=True)
            if len(siblings) > 1
            else None,
            "names": list(result.scores.order_by("name").values_list("speaker", "name")),
        },
    )


def _selection(
    request: HttpRequest, result: Result, speaker: int | None
) -> tuple[str, predictions.Selection]:
    """Return a heading, and the recordings that the query asks for."""
    said, heard, only = (request.GET.get(name) for name in ("said", "heard", "only"))
    if speaker is not None and "taken_for" in request.GET:
        other = request.GET["taken_for"] or None
        return f"Taken for {other or 'another speaker'}", predictions.taken_for(result, speaker, other)
    if said and heard:
        heading = f"“{said}” recognised as “{heard}”"
        heading = f"“{heard}” inserted" if said == NONE else f"“{said}” missed" if heard == NONE else heading
        return heading, predictions.confused(result, lambda *pair: pair == (said, heard), speaker)
    if said:
        return f"Errors on “{said}”", predictions.confused(result, lambda s, h: s == said != h, speaker)
    if only in predictions.KINDS_OF_ERROR:
        return only.capitalize(), predictions.confused(result, predictions.KINDS_OF_ERROR[only], speaker)
    if only in ("tested", "untested"):
        return f"{only.capitalize()} recordings", predictions.of_kind(result, only, speaker)
    return "Errors", predictions.of_kind(result, "errors", speaker)


@study_view()
def cell(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    context = _context(request, study, pk, position)
    heading, selection = _selection(request, context["result"], context["speaker"])
    page = Paginator(selection, predictions.PER_PAGE).get_page(request.GET.get("page"))
    context |= {
        "heading": heading,
        "page": page,
        "summary": selection.summary,
        "shown": predictions.with_curation(context["result"], list(page)),
    }
    return render(request, "dashboards/cell.html", context)
