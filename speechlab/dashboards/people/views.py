"""Nothing that a listener is sent names a take, except by a random token that is theirs alone."""

import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from recognizer.audio.telephone import to_wav
from recognizer.data.scoring import NONE
from recognizer.errors import RecognizerError
from recognizer.quantities import WIDEBAND_RATE
from recognizer.systems.conditions import DISTORTIONS, HIGHEST_SNR, LOWEST_SNR, SPEECH
from speechlab.corpus.access import study_for, study_view
from speechlab.corpus.models import Role, Study
from speechlab.corpus.playback import ranged
from speechlab.corpus.source import noise_names
from speechlab.dashboards.people.keys import keys_for
from speechlab.experiments import listening, outside
from speechlab.experiments.models import ListeningTest

MOST_LISTED = 30


class RequestForm(forms.Form):
    title = forms.CharField(label="Name of the result", max_length=outside.LONGEST_NAME, initial="Listeners")
    takes = forms.IntegerField(
        min_value=1, initial=200, help_text="Drawn at random from the takes of single words."
    )
    listeners = forms.IntegerField(
        label="Listeners for each take", min_value=1, max_value=listening.MOST_LISTENERS, initial=3
    )
    noise = forms.ChoiceField(label="Condition", required=False)
    snr = forms.IntegerField(
        label="SNR of a noise, in dB", required=False, min_value=LOWEST_SNR, max_value=HIGHEST_SNR, initial=5
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data, label_suffix="")
        phrases = DISTORTIONS | {"": "as recorded", SPEECH: "over other people's speech"}
        choices = [(name, phrases.get(name, f"in {name} noise")) for name in ("", *noise_names(study))]
        self.fields["noise"].choices = choices  # type: ignore[attr-defined]


class AnswerForm(forms.Form):
    token = forms.UUIDField()
    word = forms.CharField()


def _progress(test: ListeningTest, listener: Any) -> dict[str, int]:
    answered = ~Q(answer="")
    return listening.playable(test).aggregate(
        wanted=Count("pk"),
        given=Count("pk", filter=answered),
        own=Count("pk", filter=answered & Q(listener=listener)),
    )


@study_view()
def tests(request: HttpRequest, study: Study) -> HttpResponse:
    asking = request.method == "POST" and study_for(request.user, study.slug, Role.OWNER)
    if (form := RequestForm(study, request.POST if asking else None)).is_valid():
        try:
            listening.ask(study, author=request.user, **form.cleaned_data)
        except RecognizerError as error:
            form.add_error(None, f"This cannot be asked: {str(error).rstrip('.')}.")
        else:
            messages.success(request, "Every member can now listen. Send them the address of this page.")
            return redirect("dashboards:listening_tests", study.slug)
    latest = study.listening_tests.order_by("-pk")
    rows = [(test, _progress(test, request.user)) for test in latest.filter(run=None)]
    context = {"study": study, "form": form, "rows": rows, "scored": latest.exclude(run=None)[:MOST_LISTED]}
    return render(request, "dashboards/people/tests.html", context)


@never_cache
@study_view()
def listen(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Show the keys. Each POST brings any answer, and gets the next take."""
    test = get_object_or_404(study.listening_tests, pk=pk)
    context: dict[str, Any] = {"study": study, "test": test, "none": NONE}
    if request.method == "POST":
        if (form := AnswerForm(request.POST)).is_valid():
            try:
                listening.answer(test, request.user, **form.cleaned_data)
            except RecognizerError as error:
                context["problem"] = error
        context |= {"started": True, "trial": listening.deal(test, request.user)}
    keys = keys_for(study.labels)
    context |= {
        "words": [(word, keys[word.label]) for word in study.vocabulary.words],
        "progress": _progress(test, request.user),
    }
    return render(request, "dashboards/people/listen.html", context)


@study_view()
def take(request: HttpRequest, study: Study, pk: int, trial: uuid.UUID) -> HttpResponse:
    test = get_object_or_404(study.listening_tests, pk=pk)
    held = get_object_or_404(listening.held_by(test, request.user), token=trial)
    try:
        return ranged(request, to_wav(listening.sound(held), WIDEBAND_RATE))
    except RecognizerError as error:
        raise Http404("The condition of this test can no longer be made.") from error


@require_POST
@study_view(Role.OWNER)
def end(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    listening.end(get_object_or_404(study.listening_tests, pk=pk))
    return redirect("dashboards:listening_tests", study.slug)
