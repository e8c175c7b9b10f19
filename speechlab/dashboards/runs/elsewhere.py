"""Starts the test of a recogniser that was fitted elsewhere."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recognizer.errors import RecognizerError
from recognizer.evaluation.settings import Settings
from speechlab.common.guards import accepts_up_to
from speechlab.common.throttle import limit
from speechlab.corpus.access import studies_of, study_view
from speechlab.corpus.models import Role, Study
from speechlab.experiments import elsewhere, outside, recognisers
from speechlab.experiments.models import StoredRecogniser

TESTS_A_MINUTE = 10


class RecogniserForm(forms.Form):
    file = forms.FileField(
        label="The recogniser's file",
        required=False,
        help_text="An .npz or .onnx file that SpeechLab saved. It is deleted when the test ends.",
        widget=forms.FileInput({"accept": ".npz,.onnx"}),
    )
    kept: Any = forms.ModelChoiceField(
        None, required=False, empty_label="None: use the file", label="Or one that another study keeps"
    )
    name = forms.CharField(
        label="Name of the result",
        max_length=outside.LONGEST_NAME,
        required=False,
        help_text="Leave it empty for the recogniser's own name.",
    )
    release: Any = forms.ModelChoiceField(
        None, required=False, empty_label="The dataset as it is now", label="Tested on"
    )

    def __init__(self, study: Study, user: Any, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        self.fields["release"].queryset = study.releases.all()  # type: ignore[attr-defined]
        if not study.releases.exists():
            del self.fields["release"]
        roles = [role for role in Role if role.includes(Role.CURATOR)]
        curated = studies_of(user).filter(role__in=roles)  # type: ignore[misc]
        kept: Any = self.fields["kept"]
        kept.label_from_instance = _title
        kept.queryset = (
            StoredRecogniser.objects.filter(study__in=curated.exclude(pk=study.pk).values("pk"))
            .exclude(Q(name="") | Q(path=""))
            .select_related("study")
            .defer("scores_json")
        )
        if not kept.queryset.exists():
            del self.fields["kept"]

    def clean(self) -> None:
        kept = self.cleaned_data.get("kept")
        if not self.errors and bool(kept) == bool(self.cleaned_data["file"]):
            raise forms.ValidationError("Choose one recogniser to test.")
        if kept and not recognisers.may_leave(kept):
            self.add_error("kept", "It holds recordings that may no longer leave its study. Fit it again.")


def _title(kept: StoredRecogniser) -> str:
    return f"{kept.name} from {kept.study}"


@accepts_up_to(elsewhere.MAX_BYTES + 2**20)
@study_view(Role.STUDENT)
def page(request: HttpRequest, study: Study) -> HttpResponse:
    form = RecogniserForm(
        study, request.user, *(request.POST, request.FILES) if request.method == "POST" else ()
    )
    if form.is_valid():
        limit("saved recognisers", request.user.pk, TESTS_A_MINUTE)
        given, file = form.cleaned_data, form.cleaned_data["file"]
        source, own_name = (file.read(), file.name) if file else (given["kept"], _title(given["kept"]))
        name = given["name"] or own_name[: outside.LONGEST_NAME]
        try:
            run = elsewhere.start(
                study, source, name, Settings(), author=request.user, release=given.get("release")
            )
        except RecognizerError as error:
            form.add_error(None, f"This cannot be tested: {str(error).rstrip('.')}. Nothing was stored.")
        else:
            return redirect("dashboards:run", study.slug, run.pk)
    return render(request, "dashboards/test_recogniser.html", {"study": study, "form": form})
