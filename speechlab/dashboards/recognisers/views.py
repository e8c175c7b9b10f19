from functools import lru_cache
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from recognizer.errors import RecognizerError
from recognizer.evaluation import description
from recognizer.evaluation.open_set import Detection
from speechlab.common.attachments import attachment
from speechlab.common.figures.serving import show
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.recognisers import figures
from speechlab.experiments.models import Result, Run
from speechlab.experiments.recognisers import Offer, speakers_offered
from speechlab.jobs.models import Job

DOWNLOADS_A_MINUTE = 30
NOTHING_NEW = 204


class Choice(forms.Form):
    speaker = forms.TypedChoiceField(coerce=int, label="Whose recogniser")
    threshold = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        help_text="Leave it empty for the default. Higher accepts fewer wrong sounds, and misses more words.",
    )

    def __init__(self, result: Result, data: Any) -> None:
        speakers = speakers_offered(result)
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
def use(request: HttpRequest, study: Study) -> HttpResponse:
    return render(request, "dashboards/recognisers/use.html", {"study": study})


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


@study_view(Role.CURATOR)
def offer(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    """Say what the file would hold. A POST has a worker make it, and the page then asks until it is there."""
    result = lookups.result_of(study, pk, position)
    context, template = _context(study, result), "dashboards/recognisers/offer.html"
    try:
        form = Choice(result, request.POST if request.method == "POST" else request.GET)
    except RecognizerError as error:
        return render(request, template, context | {"refusal": error})
    if not form.is_valid():
        return render(request, template, context | {"form": form}, status=400)
    chosen, offered = form.cleaned_data, Offer(result, form.cleaned_data.get("speaker"))
    if request.method == "POST" and offered.recordings:
        limit("recognisers", request.user.pk, DOWNLOADS_A_MINUTE)
        offered.request()
        return redirect(_address("offer", result, **chosen, asked=1))
    context |= {"form": form, "offer": offered}
    if "asked" in request.GET:
        job, ready = offered.job, offered.file
        if job and job.state != Job.State.FAILED and "HX-Request" in request.headers:
            return HttpResponse(status=NOTHING_NEW)
        context |= {"job": job, "ready": ready and _address("download", result, **chosen)}
    return render(request, template, context)


@study_view(Role.CURATOR)
def download(request: HttpRequest, study: Study, pk: int, position: int) -> HttpResponse:
    limit("recognisers", request.user.pk, DOWNLOADS_A_MINUTE)
    result = lookups.result_of(study, pk, position)
    try:
        valid = (form := Choice(result, request.GET)).is_valid()
    except RecognizerError:
        valid = False
    data = valid and Offer(result, form.cleaned_data.get("speaker")).read(form.cleaned_data["threshold"])
    if not data:  # It has expired, or someone's consent has changed. The page says what can be had now.
        return redirect(f"{_address('offer', result)}?{request.GET.urlencode()}")
    whose = study.speakers.filter(pk=form.cleaned_data.get("speaker", 0)).values_list("pseudonym", flat=True)
    name = "-".join([study.slug, f"run-{pk}-result-{position + 1}", *whose, "recogniser"])
    return attachment(name + result.setup[0].suffix, data, "application/octet-stream")
