"""The Use tab, and the page of each stored recogniser."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.evaluation.listening import THRESHOLDS
from recognizer.features.steps.whisper_weights import DEFAULT_MODEL, find_folder
from speechlab.common.attachments import attachment
from speechlab.common.throttle import limit
from speechlab.common.tokens import public_link
from speechlab.corpus.access import require_own, study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.experiments import recognisers, serving
from speechlab.experiments.models import Manner, StoredRecogniser

REQUESTS_A_MINUTE, TRIES_A_MINUTE = 30, 120
SPEAKERS_NAMED = 20
NOTHING_NEW = 204


class Purpose(forms.Form):
    who = forms.ChoiceField(
        label="Who will speak?",
        choices={"recorded": "People who recorded here", "anyone": "Anyone"},
        initial="recorded",
        widget=forms.RadioSelect,
    )
    manner = forms.ChoiceField(
        label="How?", choices=Manner, initial=Manner.COMMANDS, widget=forms.RadioSelect
    )
    without_download = forms.BooleanField(
        required=False, label="Do without the download, with a less accurate recipe and no ONNX file"
    )

    def recogniser(self, study: Study) -> StoredRecogniser:
        """Return what the answers come to, or what the first ones would."""
        answers = {name: field.initial for name, field in self.fields.items()}
        answers |= self.cleaned_data if self.is_valid() else {}
        strangers, download = answers["who"] == "anyone", not answers["without_download"]
        return recognisers.for_purpose(study, answers["manner"], for_strangers=strangers, download=download)


class Threshold(forms.Form):
    threshold = forms.FloatField(required=False, min_value=0, max_value=1, widget=forms.HiddenInput)


class Keeping(Threshold):
    name = forms.SlugField(required=False, max_length=60)


def address(page: str, stored: StoredRecogniser, **query: Any) -> str:
    return lookups.with_query(reverse(f"recognisers:{page}", args=[stored.study.slug, stored.pk]), **query)


def start(request: HttpRequest, stored: StoredRecogniser) -> HttpResponse:
    limit("recognisers", request.user.pk, REQUESTS_A_MINUTE)
    recognisers.start(stored, request.user)
    return redirect(address("recogniser", stored))


def _threshold(request: HttpRequest, stored: StoredRecogniser) -> float:
    if not (form := Threshold(request.GET)).is_valid():
        raise BadRequest("The threshold is a number from 0 to 1.")
    return stored.threshold if (given := form.cleaned_data["threshold"]) is None else given


def _file_name(stored: StoredRecogniser, threshold: float) -> str:
    """Files that differ never share a name."""
    return f"{stored.study.slug}-{stored.checksum[:8]}-threshold-{threshold:g}{stored.system.suffix}"


@study_view()
def tab(request: HttpRequest, study: Study) -> HttpResponse:
    form = Purpose(request.GET if "who" in request.GET else None, label_suffix="")
    accepted = study.recordings.accepted()
    usable = recognisers.agreed(accepted).aggregate(takes=Count("pk"), people=Count("speaker", distinct=True))
    context = {
        "study": study,
        "form": form,
        "planned": form.recogniser(study),
        "usable": usable,
        "withheld": accepted.count() - usable["takes"],
        "must_download": find_folder(DEFAULT_MODEL) is None,
        "stored_ones": study.recognisers.defer("scores_json").order_by("-name", "-pk"),
    }
    return render(request, "dashboards/recognisers/use.html", context)


@require_POST
@study_view(Role.STUDENT)
def train(request: HttpRequest, study: Study) -> HttpResponse:
    if not (form := Purpose(request.POST)).is_valid():
        messages.error(request, "Answer both questions first.")
        return redirect("recognisers:use", study.slug)
    return start(request, form.recogniser(study))


@require_POST
@study_view(Role.STUDENT)
def train_again(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    return start(request, recognisers.renewed(get_object_or_404(study.recognisers, pk=pk)))


@study_view()
def page(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """htmx asks again for the parts that follow the threshold, and until a worker has done its part."""
    stored = get_object_or_404(study.recognisers.select_related("run__release"), pk=pk)
    threshold, scores = _threshold(request, stored), stored.scores
    fragment, waiting = "HX-Request" in request.headers, "waiting" in request.GET
    if waiting and fragment and not (stored.ready or stored.error):
        return HttpResponse(status=NOTHING_NEW)
    if fragment and (waiting or not stored.ready):
        return HttpResponse(headers={"HX-Refresh": "true"})
    lowest = THRESHOLDS[0] if stored.manner == Manner.COMMANDS else 0
    context = {"study": study, "stored": stored, "threshold": threshold, "lowest": lowest}
    if stored.ready:
        route = stored.name and reverse("api:recognise_kept", args=[study.slug, stored.name])
        context |= {
            "rejected": recognisers.rejected_since(stored),
            "file_name": _file_name(stored, threshold),
            "download": address("file", stored, threshold=threshold),
            "route": route and public_link(request, route),
        }
    if scores and threshold >= lowest:
        context["verdicts"] = {name: scores.verdicts(name, threshold) for name in scores.said}
        context["false_accepts"] = scores.false_accepts(threshold)
    if fragment:
        return render(request, "dashboards/recognisers/at_threshold.html", context)
    people = list(
        stored.recordings.values_list("speaker__name").annotate(Count("pk")).order_by("speaker__name")
    )
    context |= {"people": people, "named": people[:SPEAKERS_NAMED], "takes": sum(n for _, n in people)}
    return render(request, "dashboards/recognisers/recogniser.html", context)


def file_of(request: HttpRequest, stored: StoredRecogniser) -> HttpResponse | None:
    """Return the download, or None if it has no file that may leave today."""
    from recognizer.systems.model_file import with_threshold

    limit("recognisers", request.user.pk, REQUESTS_A_MINUTE)
    threshold = _threshold(request, stored)
    if not (data := recognisers.may_leave(stored) and recognisers.read(stored)):
        return None
    return attachment(
        _file_name(stored, threshold), with_threshold(data, threshold), "application/octet-stream"
    )


@study_view(Role.CURATOR)
def file(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    stored = get_object_or_404(study.recognisers, pk=pk)
    return file_of(request, stored) or redirect(address("recogniser", stored))


@study_view()
def client(request: HttpRequest, study: Study, file_name: str) -> HttpResponse:
    """Give one of the spotter's example clients, since an installed SpeechLab comes without its source."""
    data = (settings.ASSETS / "examples" / "spotter" / file_name).read_bytes()
    return attachment(file_name, data, "application/octet-stream")


@require_POST
@study_view()
def recognise(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Recognise the body, which is an audio file. It is not stored."""
    stored = get_object_or_404(study.recognisers.defer("scores_json"), pk=pk)
    limit("tries", request.user.pk, TRIES_A_MINUTE)
    try:
        heard = serving.recognise(stored, request.body, _threshold(request, stored))
    except RecognizerError as error:
        return JsonResponse({"error": str(error)}, status=422)
    prompts = {word.label: word.prompt for word in study.vocabulary.words}
    answers = [
        {
            "text": " ".join(prompts.get(word) or word for word in one.words),
            "sure": one.sure,
            "score": one.score,
        }
        for one in heard
    ]
    return JsonResponse({"heard": answers})


@require_POST
@study_view(Role.CURATOR)
def keep(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    stored, form = get_object_or_404(study.recognisers, pk=pk), Keeping(request.POST)
    try:
        stop = "stop" in request.POST
        if not (form.is_valid() and (stop or form.cleaned_data["name"])):
            raise RecognizerError("A name has 1 to 60 letters from a to z, digits, hyphens and underscores.")
        name = "" if stop else form.cleaned_data["name"].lower()
        recognisers.keep(stored, name, form.cleaned_data["threshold"])
        messages.success(
            request, f"The API now serves it as {name}." if name else "The API no longer serves it."
        )
    except RecognizerError as error:
        messages.error(request, str(error))
    return redirect(address("recogniser", stored))


@require_POST
@study_view(Role.STUDENT)
def delete(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    stored = get_object_or_404(study.recognisers, pk=pk)
    require_own(study, request.user, stored.author_id)
    if stored.name:
        messages.error(request, "The API serves it. A curator must stop that first.")
        return redirect(address("recogniser", stored))
    recognisers.delete(stored)
    messages.success(request, f"{stored} is deleted.")
    return redirect("recognisers:use", study.slug)
