"""The page "How much data?", and its buttons."""

from dataclasses import replace
from statistics import median_high
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError, SpecError
from recognizer.evaluation.learning_curve import FEWEST_SPEAKERS
from recognizer.evaluation.settings import Settings
from recognizer.evaluation.wording import counted
from speechlab.common.figures.serving import show
from speechlab.corpus import events, word_requests
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards.sweeps import curves, needs, people
from speechlab.dashboards.sweeps.views import sweep_context
from speechlab.experiments import runs
from speechlab.experiments.models import Run
from speechlab.experiments.models.results import results_of

TEMPLATE_COUNTS = (1, 2, 3, 4, 6, 9, 14, 24, 49)
SYSTEMS = {
    "recommended": ("The recommended recipe", Settings(preset="recommended")),
    "pretrained": ("The pretrained recipe", Settings(preset="pretrained")),
    "quick": ("Mel cepstra × time warping, the quickest", Settings(("mfcc",), ("dtw",))),
}


class PercentField(forms.FloatField):
    widget = forms.TextInput({"inputmode": "decimal", "size": 6})

    def to_python(self, value: Any) -> Any:
        return super().to_python((value or "").replace(",", ".").strip().removesuffix("%").strip())


class TargetForm(forms.Form):
    target = PercentField(label="Target WER in percent", required=False, min_value=0, max_value=100)


@study_view()
def page(request: HttpRequest, study: Study) -> HttpResponse:
    sweeps = study.sweeps.filter(templates=True).order_by("pk")
    sweep = sweeps.filter(runs__settings_json__noise=[], runs__speaker_ids=[]).last() or sweeps.last()
    context = {"study": study, "counts": _template_counts(study), "growth": curves.growth(study)}
    context |= _speakers_context(request, study) | (sweep_context(request, sweep) if sweep else {})
    return show(request, "dashboards/growth.html", context)


def _template_counts(study: Study) -> list[int]:
    """Return the numbers of templates that most words with several takes can afford."""
    takes = (
        study.recordings.accepted().values("speaker", "transcript").annotate(n=Count("pk")).filter(n__gt=1)
    )
    usual = median_high(list(takes.values_list("n", flat=True)) or [1])
    return [count for count in TEMPLATE_COUNTS if count < usual]


def _speaker_count(study: Study) -> int:
    return study.recordings.analysable().values("speaker").distinct().count()


def _speakers_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    sweep = study.sweeps.filter(title=people.TITLE).order_by("pk").last()
    own = list(study.runs.filter(sweeps=sweep).order_by("pk")) if sweep else []
    context: dict[str, Any] = {
        "speaker_sweep": sweep,
        "speaker_runs": own,
        "speaker_run": next((run for run in own if run.active), None),
        "speakers_needed": FEWEST_SPEAKERS if _speaker_count(study) < FEWEST_SPEAKERS else 0,
        "systems": [(name, title) for name, (title, _) in SYSTEMS.items()],
    }
    if any(run.status != Run.Status.DONE for run in own):
        return context
    found = [result for run in own for result in results_of(run, confusions=run == own[0], position=0)]
    if not (curve := people.SpeakerCurve.of(found)):
        return context
    form, whole, caption = TargetForm(request.GET), curve.whole, curve.about.caption
    target = form.cleaned_data["target"] if form.is_valid() else None
    words = needs.neediest_words(whole, study.labels)
    tables = needs.words_table(whole, words), needs.groups_table(whole)
    words_table, groups_table = (table and replace(table, caption=caption) for table in tables)
    return context | {
        "curve": curve,
        "speakers_chart": curve.chart(),
        "target_form": form,
        "outlook": curve.outlook(None if target is None else target / 100),
        "needed_words": [need.label for need in words],
        "words_table": words_table,
        "groups_table": groups_table,
        "fewest_in_group": needs.FEWEST_IN_GROUP,
        "takes_asked": needs.TAKES_ASKED,
        "contributors": len(word_requests.reachable(study)),
    }


@require_POST
@study_view(Role.STUDENT)
def measure_speakers(request: HttpRequest, study: Study) -> HttpResponse:
    """Start the runs of a curve against speakers, unless those of another are still under way."""
    _, settings = SYSTEMS.get(request.POST.get("system", ""), SYSTEMS["recommended"])
    try:
        with events.locked(study):
            if not study.sweeps.filter(title=people.TITLE, runs__status__in=Run.ACTIVE).exists():
                _start_curve(study, settings, request.user)
    except RecognizerError as error:
        messages.error(request, f"The curve cannot be measured: {error}.")
    return redirect("dashboards:growth", study.slug)


def _start_curve(study: Study, settings: Settings, author: Any) -> None:
    if (speakers := _speaker_count(study)) < FEWEST_SPEAKERS:
        raise SpecError(f"it needs {FEWEST_SPEAKERS} speakers, and there are {speakers}")
    sweep = study.sweeps.create(title=people.TITLE)
    for protocol in people.protocols_for(study, speakers):
        # With few speakers no word may have a template, which the curve counts as errors.
        started = runs.start(
            study,
            replace(settings, protocol=protocol.spec),
            author=author,
            title=protocol.full_title.capitalize(),
            even_if_untestable=bool(protocol.speakers),
        )
        sweep.runs.add(started)


@require_POST
@study_view(Role.CURATOR)
def ask_for_words(request: HttpRequest, study: Study) -> HttpResponse:
    labels = [label for label in study.labels if label in request.POST.getlist("word")]
    if labels and (asked := needs.ask_everyone(study, labels)):
        messages.success(
            request,
            f"{counted(asked, 'contributor')} will be asked for {', '.join(labels)} on their next visit. "
            "Nobody is notified, so tell them to open their link again.",
        )
    else:
        messages.error(request, "Nobody was asked: it needs a word of the study, and a contributor.")
    return redirect("dashboards:growth", study.slug)
