from typing import Any

from django import forms

from recognizer.data.readers.labels import KEPT_NAME_LENGTH
from recognizer.data.readers.pattern import MAX_PATTERN_LENGTH
from recognizer.data.writers import FORMATS
from speechlab.corpus.models import Release, Study

MAX_SAID_LENGTH = 20_000


class ReadingForm(forms.Form):
    """How to understand an upload."""

    pattern = forms.CharField(
        max_length=MAX_PATTERN_LENGTH,
        required=False,
        help_text="The end of each path, without the extension. Use {word}, {speaker}, {take}, {sitting}, "
        "and {} for text to ignore. Leave it empty to have the layout recognised.",
        widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "none"}),
    )
    said = forms.CharField(
        label="Words in the order they are said",
        max_length=MAX_SAID_LENGTH,
        required=False,
        help_text="The recording is cut at its pauses, and each piece gets the next word.",
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )
    speaker = forms.CharField(
        max_length=KEPT_NAME_LENGTH, required=False, widget=forms.TextInput({"dir": "auto"})
    )
    add_words = forms.BooleanField(label="Add words that the study lacks", required=False)

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("said") and not self.cleaned_data.get("speaker"):
            self.add_error("speaker", "Say who speaks in the recording.")
        return self.cleaned_data


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, layout.title) for name, layout in FORMATS.items()])
    audio = forms.ChoiceField(
        choices=[("processed", "Processed: 8 kHz WAV"), ("original", "Original files")],
        help_text="Originals are uncropped, and keep any tags that a recorder wrote into them.",
    )
    release = forms.ModelChoiceField(
        Release.objects.none(), label="Version", required=False, empty_label="The study as it is now"
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data)
        self.fields["release"].queryset = study.releases.order_by("-pk")  # type: ignore[attr-defined]


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Such as v1.0. Letters, digits, dots, - and _.")
    notes = forms.CharField(
        max_length=2000, required=False, widget=forms.Textarea({"rows": 2, "dir": "auto"})
    )
