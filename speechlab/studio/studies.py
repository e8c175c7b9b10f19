"""Creating a study, changing its settings and deleting it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import RegexValidator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.data.vocabulary import PRESETS, read_word_list, write_word_list
from recognizer.errors import CorpusError
from speechlab.corpus import erasure, events
from speechlab.corpus.access import administrator, study_view
from speechlab.corpus.models import Membership, Role, Speaker, Study, words_as_json
from speechlab.studio import contributors
from speechlab.studio.models import Invitation, derived_token
from speechlab.studio.uploads import MAX_STRING_LENGTH

MAX_TAKES, MAX_SITTINGS, MAX_STRINGS, MAX_TEXT_LENGTH = 100, 10, 500, 20_000
OWN_WORDS = "own"
LICENCES = ("CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0")


def _text(rows: int, **options: Any) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)


class StudyForm(forms.ModelForm):
    preset = forms.ChoiceField(
        label="Vocabulary",
        choices=[*((key, preset.title) for key, preset in PRESETS.items()), (OWN_WORDS, "My own word list")],
    )
    word_list = _text(
        8,
        help_text="A word on each line, in any script. To show something other than the label, or to accept "
        "other spellings in imports, write <code>label = prompt, aliases</code>.",
    )
    language = forms.CharField(
        required=False,
        max_length=35,
        validators=[
            RegexValidator(r"^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*$", "Write a tag such as cy or pt-BR.")
        ],
        help_text="A language tag, such as cy or pt-BR.",
    )
    takes = forms.IntegerField(label="Takes per word", min_value=0, max_value=MAX_TAKES)
    sittings = forms.IntegerField(min_value=1, max_value=MAX_SITTINGS, help_text="Each on another day.")
    strings = forms.IntegerField(
        label="Strings per sitting", min_value=0, max_value=MAX_STRINGS, help_text="Words said in one breath."
    )
    string_length = forms.IntegerField(label="Words per string", min_value=2, max_value=MAX_STRING_LENGTH)
    instructions = _text(
        3, max_length=MAX_TEXT_LENGTH, help_text="Shown before joining and before recording."
    )
    consent_text = _text(
        7,
        max_length=MAX_TEXT_LENGTH,
        help_text="Say who runs the study, why, and how to reach them. People agree to analysis and to "
        "public release separately.",
    )
    credit = _text(2, max_length=MAX_TEXT_LENGTH, help_text="Who made any imported audio. Exports repeat it.")
    details_asked = forms.MultipleChoiceField(
        label="Optional details to ask for",
        choices=[(detail, detail.capitalize()) for detail in Speaker.DETAILS],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    class Meta:
        model = Study
        fields = [
            *("title", "language", "takes", "sittings", "strings", "string_length", "instructions"),
            *("consent_text", "licence", "credit", "details_asked", "feedback"),
        ]
        widgets = {
            "title": forms.TextInput({"dir": "auto"}),
            "licence": forms.TextInput({"list": "licences"}),
        }
        help_texts = {"licence": "Of a public release."}

    def __init__(self, request: HttpRequest, study: Study) -> None:
        same = (key for key, preset in PRESETS.items() if words_as_json(preset.words) == study.words)
        initial = {
            "preset": next(same, OWN_WORDS),
            "word_list": write_word_list(study.vocabulary.words) if study.pk else "",
            "consent_text": contributors.consent_text(study),
        }
        data = request.POST if request.method == "POST" else None
        super().__init__(data, instance=study, initial=initial, label_suffix="")
        self._terms = self._terms_now()

    def _terms_now(self) -> tuple[list[str], str]:
        return contributors.consent_text(self.instance).split(), self.instance.licence

    def clean(self) -> None:
        data, study = self.cleaned_data, self.instance
        if data.get("takes") == data.get("strings") == 0:
            self.add_error("takes", "With no takes and no strings there would be nothing to record.")
        if preset := PRESETS.get(data.get("preset", "")):
            words = words_as_json(preset.words)
            if words != study.words or not data.get("language"):
                data["language"] = preset.language
        else:
            try:
                words = words_as_json(read_word_list(data.get("word_list", "")))
            except CorpusError as error:
                self.add_error("word_list", str(error))
                return
        if recorded := sorted(self._recorded(set(study.labels) - {word["label"] for word in words})):
            names = ", ".join(recorded[:20])
            self.add_error("preset", f"These words have recordings, so they cannot be removed: {names}.")
        else:
            study.words = words

    def _recorded(self, labels: set[str]) -> set[str]:
        if not (labels and self.instance.pk):
            return set()
        pairs = self.instance.recordings.values_list("transcript", "original_transcript").distinct()
        return labels & {word for pair in pairs for word in " ".join(pair).split(" ")}

    def save(self, commit: bool = True) -> Study:
        if self.instance.pk and self._terms != self._terms_now():
            self.instance.consent_version += 1
        return super().save(commit)


def new_study(request: HttpRequest) -> HttpResponse:
    user = administrator(request.user)
    form = StudyForm(request, Study(licence=LICENCES[0]))
    if not form.is_valid():
        return render(request, "studio/new_study.html", {"form": form, "licences": LICENCES})
    with transaction.atomic():
        form.instance.slug = Study.free_slug(form.instance.title)
        study = form.save()
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
        Invitation.objects.create(study=study)
    messages.success(request, "The study is ready. Give people its link, or let them scan the code.")
    return redirect("studio:invitations", study.slug)


@study_view(Role.OWNER)
def settings(request: HttpRequest, study: Study) -> HttpResponse:
    form = StudyForm(request, Study.objects.get(pk=study.pk))
    if form.is_bound:
        with events.locked(study):  # or a word could get its first recording between the check and the change
            if form.is_valid():
                version = form.save().consent_version
                again = f" The terms are now version {version}; contributors will be asked to agree again."
                messages.success(
                    request, "The settings are saved." + again * (version != study.consent_version)
                )
                return redirect("studio:settings", study.slug)
    return render(request, "studio/settings.html", {"study": study, "form": form, "licences": LICENCES})


@study_view(Role.OWNER)
@require_POST
def delete_study(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("confirm", "").strip().lower() != study.slug.lower():
        messages.error(request, f"Nothing was deleted. To delete the study, type {study.slug} in the box.")
        return redirect("studio:settings", study.slug)
    erasure.delete_study(study)
    messages.success(request, f"{study} has been deleted, with all its recordings and results.")
    return redirect("/")


@require_POST
@transaction.atomic
def record_self(request: HttpRequest) -> HttpResponse:
    """Put an administrator in the studio, as the same speaker in the same study of their own each time."""
    user = administrator(request.user)
    title = f"Voice of {user.get_username()}"
    own = Study.objects.filter(memberships__user=user, synthetic=False).order_by("pk")
    tokens = {study: derived_token(f"{user.pk} in {study.folder}") for study in own}
    if contributor := next(filter(None, map(contributors.with_token, tokens.values())), None):
        return contributors.enter(request, contributor)
    if not (study := own.filter(title=title).first()):
        study = Study.objects.create(slug=Study.free_slug(title), title=title, language="en")
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
    token = derived_token(f"{user.pk} in {study.folder}")
    return contributors.enter(
        request, contributors.enrol(study, token, analysis=True, release=False, details={})
    )
