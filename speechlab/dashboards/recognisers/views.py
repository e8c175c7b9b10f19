"""From a result to its recogniser."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from recognizer.errors import RecognizerError
from recognizer.evaluation import description
from recognizer.evaluation.open_set import Detection
from speechlab.common.figures.serving import show
from speechlab.corpus.access import study_for, study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.recognisers import figures, use
from speechlab.experiments import recognisers
from speechlab.experiments.models import Result, Run


class Choice(use.Threshold):
    speaker = forms.TypedChoiceField(coerce=int, label="Whose recogniser")

    def __init__(self, result: Result, data: Any) -> None:
        speakers = recognisers.speakers_offered(result)
        first = {"speaker": str(next(iter(speakers)))} if speakers else {}
        super().__init__(first | data.dict(), label_suffix="")
        if speakers is None:
            del self.fields["speaker"]
        else:
            self.fields["speaker"].choices = speakers.items()  # type: ignore[attr-defined]


def _address(page: str, result: Result, **query: Any) -> str:
    path = reverse(f"recognisers:{page}", args=[result.run.study.slug, result.run_id, result.position])
    return lookups.with_query(path, **query)


def _context(study: Study, result: Result) -> dict[str, Any]:
    return {"study": study, "run": result.run, "result": result, "about": description.describe(result)}


@lru_cache(maxsize=8)
def _detection(result: Result, identity: object) -> Detection | None:
    """Kept, because each choice of a threshold asks again."""
    return result.detection


@study_view()
def thresholds(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    result = lookups.result_of(study, pk, position)
    if result.run.status != Run.Status.DONE or not (detection := _detection(result, result.identity)):
        raise Http404("Only a finished result of the open-set protocol has false accepts and misses.")
    offered = {figures.text_of(point.threshold): point.threshold for point in detection.curve()}
    chosen = offered.get(request.GET.get("threshold", ""), detection.default_threshold)
    context = {
        "detection": detection,
        "sentence": detection.sentence(chosen),
        "chosen": figures.text_of(chosen),
        "download": _address(
            "offer", result, threshold=None if chosen == detection.default_threshold else chosen
        ),
        "plot": figures.plot(detection, chosen),
        "chart": figures.trade_off(detection),
        "table": figures.by_threshold(detection, chosen),
    }
    return show(request, "dashboards/recognisers/thresholds.html", _context(study, result) | context)


@study_view()
def offer(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    """Say what the result's recogniser would hold. A POST has a worker fit it."""
    if request.method == "POST":
        study_for(request.user, study.slug, Role.STUDENT)
    result = lookups.result_of(study, pk, position)
    template = "dashboards/recognisers/offer.html"
    context = _context(study, result) | {"stored_ones": result.run.recognisers.filter(position=position)}
    try:
        form = Choice(result, request.POST if request.method == "POST" else request.GET)
    except RecognizerError as error:
        return render(request, template, context | {"refusal": error})
    if not form.is_valid():
        return render(request, template, context | {"form": form}, status=400)
    stored = recognisers.for_result(result, form.cleaned_data.get("speaker"))
    usable = len(recognisers.allowed(stored, frozen := recognisers.candidates(stored)))
    if request.method == "POST" and usable:
        stored.chosen_threshold = form.cleaned_data["threshold"]
        return use.start(request, stored)
    context |= {"form": form, "stored": stored, "usable": usable, "left_out": len(frozen) - usable}
    return render(request, template, context)


@study_view(Role.CURATOR)
def download(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    """Give the result's latest recogniser. Without one, the page says what can be had."""
    result = lookups.result_of(study, pk, position)
    with suppress(RecognizerError):
        if (form := Choice(result, request.GET)).is_valid():
            whose = [speaker] if (speaker := form.cleaned_data.get("speaker")) else []
            for stored in result.run.recognisers.filter(position=position).exclude(path=""):
                if stored.speaker_ids == whose and (file := use.file_of(request, stored)):
                    return file
    return redirect(f"{_address('offer', result)}?{request.GET.urlencode()}")
