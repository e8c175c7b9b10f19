from typing import Any

from django import forms

from recognizer.corpora.readers.labels import KEPT_NAME_LENGTH
from recognizer.corpora.readers.pattern import MAX_PATTERN_LENGTH
from recognizer.corpora.writers.formats import FORMATS
from recognizer.corpora.writers.sound import CODECS
from recognizer.quantities import RATE
from speechlab.corpus.exporting.audio import AudioFormat
from speechlab.corpus.exporting.selection import ExportOptions
from speechlab.corpus.models import Release, Study

MAX_SAID_LENGTH = 20_000
ENCODINGS = {
    "cp1252": "Western European, Windows",
    "cp850": "Western European, Windows zip",
    "cp437": "English, Windows zip",
    "mac_roman": "Western European, Mac",
    "cp1250": "Central European, Windows",
    "cp852": "Central European, Windows zip",
    "cp1251": "Cyrillic, Windows",
    "cp866": "Cyrillic, Windows zip",
    "koi8_r": "Cyrillic, Unix",
    "cp1253": "Greek, Windows",
    "cp737": "Greek, Windows zip",
    "cp1254": "Turkish, Windows",
    "cp857": "Turkish, Windows zip",
    "cp1255": "Hebrew, Windows",
    "cp862": "Hebrew, Windows zip",
    "cp1256": "Arabic, Windows",
    "cp720": "Arabic, Windows zip",
    "cp1257": "Baltic, Windows",
    "cp775": "Baltic, Windows zip",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}


class ReadingForm(forms.Form):
    """How to understand an upload."""

    pattern = forms.CharField(
        max_length=MAX_PATTERN_LENGTH,
        required=False,
        help_text="The end of each path, without the extension. Use {word}, {speaker}, {take}, {sitting}, "
        "{} for text to ignore, {speaker:5} for five characters, {take:letter}, and {words:_} for a string "
        "of words. Leave it empty to have the layout recognised.",
        widget=forms.TextInput({"spellcheck": "false", "autocapitalize": "none"}),
    )
    encoding = forms.ChoiceField(
        label="Encoding of tables and file names",
        choices={"": "Work it out", **{code: f"{name} ({code})" for code, name in ENCODINGS.items()}},
        required=False,
        help_text="Choose one if names look garbled. Unicode text is always read as it is.",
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
    AUDIO = {
        "16000": "16 kHz, mono, cropped",
        "native": "The rate as recorded, mono, cropped",
        "processed": "8 kHz telephone band, as the recognisers hear it",
        "original": "Every sample and channel as received",
    }

    format = forms.ChoiceField(choices=[(name, layout.title) for name, layout in FORMATS.items()])
    audio = forms.ChoiceField(choices=AUDIO, help_text="No file carries tags, such as a title or a place.")
    codec = forms.ChoiceField(
        label="File type of mono audio", choices=[(name, name.upper()) for name in CODECS], required=False
    )
    release = forms.ModelChoiceField(
        Release.objects.none(), label="Version", required=False, empty_label="The study as it is now"
    )
    accepted_only = forms.BooleanField(label="Only takes that a curator accepted", required=False)
    creator = forms.CharField(
        label="Who made it", max_length=200, required=False, widget=forms.TextInput({"dir": "auto"})
    )
    url = forms.URLField(
        label="Where it will be published", max_length=500, required=False, assume_scheme="https"
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.fields["release"].queryset = study.releases.order_by("-pk")  # type: ignore[attr-defined]

    def options(self, study_url: str) -> ExportOptions:
        data = self.cleaned_data
        rate = {"16000": 16000, "native": None}.get(data["audio"], RATE)
        audio = AudioFormat(rate, data["codec"] or "wav", original=data["audio"] == "original")
        url = data["url"] or study_url
        return ExportOptions(data["release"], audio, data["accepted_only"], url, data["creator"])


class ReleaseForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="Such as v1.0. Letters, digits, dots, - and _.")
    notes = forms.CharField(
        max_length=2000, required=False, widget=forms.Textarea({"rows": 2, "dir": "auto"})
    )
    test = forms.MultipleChoiceField(
        label="Test speakers",
        required=False,
        help_text="Choose nobody to keep imported splits, or else to hold out a tenth for test and for dev.",
    )
    dev = forms.MultipleChoiceField(
        label="Dev speakers", required=False, help_text="Those who are chosen for neither split train."
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        names = study.speakers.filter(merged_into=None).order_by("name").values_list("name", "name")
        self.fields["test"].choices = self.fields["dev"].choices = list(names)  # type: ignore[attr-defined]
