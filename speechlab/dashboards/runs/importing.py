"""Brings in another recogniser's transcripts."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recognizer.corpora.readers.transcripts import MAX_BYTES
from recognizer.data.splits import SPLITS
from recognizer.errors import RecognizerError
from speechlab.common.guards import accepts_up_to
from speechlab.common.throttle import limit
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.experiments import outside


class TranscriptsForm(forms.Form):
    name = forms.CharField(label="Name of the system", max_length=outside.LONGEST_NAME)
    file = forms.FileField(label="Transcripts", help_text="A CSV, JSON-lines, Kaldi text or .trn file.")
    release: Any = forms.ModelChoiceField(
        None, required=False, empty_label="The dataset as it is now", label="Scored against"
    )
    split = forms.ChoiceField(
        choices=[("", "Every recording"), *((name, f"Only the {name} split") for name in SPLITS)],
        required=False,
        label="Recordings",
    )
    only_released = forms.BooleanField(
        required=False,
        label="Score only the speakers who agreed to release",
        help_text="Tick this if the system heard an export, which leaves the others out.",
    )

    def __init__(self, study: Study, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        self.fields["release"].queryset = study.releases.all()  # type: ignore[attr-defined]
        if not study.releases.exists():
            del self.fields["release"]
            if not study.recordings.exclude(split="").exists():
                del self.fields["split"]
        if not study.speakers.filter(consent_release=False).exists():
            del self.fields["only_released"]


@accepts_up_to(MAX_BYTES + 2**20)
@study_view(Role.STUDENT)
def import_results(request: HttpRequest, study: Study) -> HttpResponse:
    form = TranscriptsForm(study, *(request.POST, request.FILES) if request.method == "POST" else ())
    if form.is_valid():
        limit("transcripts", request.user.pk, outside.IMPORTS_A_MINUTE)
        given, file = form.cleaned_data, form.cleaned_data["file"]
        released = study.speakers.filter(consent_release=True).values_list("pk", flat=True)
        chosen: dict[str, Any] = {
            "speaker_ids": released if given.get("only_released") else (),
            "release": given.get("release"),
            "split": given.get("split", ""),
        }
        try:
            imported = outside.import_results(
                study, file.read(), file.name, given["name"], author=request.user, **chosen
            )
        except RecognizerError as error:
            form.add_error("file", f"{error} Nothing was stored.")
        else:
            for sentence in imported.sentences():
                messages.warning(request, sentence)
            return redirect("dashboards:run", study.slug, imported.run.pk)
    return render(request, "dashboards/import_results.html", {"study": study, "form": form})
