"""Creating a study, changing its settings and deleting it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.data.vocabulary import PRESETS, Preset, read_word_list, spelling_key, write_word_list
from recognizer.errors import CorpusError
from speechlab.common.stale_forms import MergingForm
from speechlab.corpus import consent, erasure, events
from speechlab.corpus.access import administrator, study_view
from speechlab.corpus.models import Membership, Role, Speaker, Study, words_as_json
from speechlab.studio import contributors, devices, prompt_files
from speechlab.studio.languages import gaps
from speechlab.studio.languages.language import MAX_TAG_LENGTH, primary, validate_tag
from speechlab.studio.models import Invitation
from speechlab.studio.uploads import MAX_STRING_LENGTH

MAX_TAKES, MAX_SITTINGS, MAX_STRINGS, MAX_TEXT_LENGTH = 100, 10, 500, 20_000
OWN_WORDS = "own"
LICENCES = ("CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0")


def _text(rows: int, **options: Any) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)


def _has_words_of(study: Study, preset: Preset) -> bool:
    """Return whether these are its words. A preset may have gained aliases since the study chose it."""
    return len(study.words) == len(preset.words) and all(
        (own.label, own.prompt) == (word.label, word.prompt) and set(own.aliases) <= set(word.aliases)
        for own, word in zip(study.vocabulary.words, preset.words, strict=True)
    )


class StudyForm(MergingForm):
    preset = forms.ChoiceField(
        label="Vocabulary",
        choices=[*((key, preset.title) for key, preset in PRESETS.items()), (OWN_WORDS, "My own word list")],
    )
    word_list = _text(
        8,
        help_text="One word on each line, or all on one line with commas. To give a prompt and other "
        "spellings, write <code>0 = zero, oh</code>, or paste a table with the headings label, prompt and "
        "aliases.",
    )
    correction = forms.BooleanField(
        label="This is a correction: the recordings already say the new words", required=False
    )
    language = forms.CharField(
        required=False,
        max_length=MAX_TAG_LENGTH,
        validators=[validate_tag],
        help_text="A language tag, such as cy or pt-BR. Contributors get the studio in this language.",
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
        help_text="People agree to analysis and to public release separately. The paragraphs that come "
        "filled in are translated for them, unless you reword them.",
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
            *("consent_text", "contact", "licence", "credit", "details_asked", "feedback"),
        ]
        widgets = {
            "title": forms.TextInput({"dir": "auto"}),
            "contact": forms.TextInput({"dir": "auto"}),
            "licence": forms.TextInput({"list": "licences"}),
        }
        help_texts = {
            "licence": "Of a public release.",
            "contact": "Who runs the study, and how to reach them. It stands under the consent text, "
            "and changing it asks nobody again.",
        }

    def __init__(self, request: HttpRequest, study: Study) -> None:
        same = (key for key, preset in PRESETS.items() if _has_words_of(study, preset))
        initial = {
            "preset": next(same, OWN_WORDS),
            "word_list": write_word_list(study.vocabulary.words) if study.pk else "",
            "consent_text": study.terms_text,
        }
        data = request.POST if request.method == "POST" else None
        super().__init__(data, instance=study, initial=initial, label_suffix="")
        self.may_be_a_correction = False

    def clean(self) -> None:
        data, study = self.cleaned_data, self.instance
        if data.get("takes") == data.get("strings") == 0:
            self.add_error("takes", "With no takes and no strings there would be nothing to record.")
        if preset := PRESETS.get(data.get("preset", "")):
            words = study.words if _has_words_of(study, preset) else words_as_json(preset.words)
            if words != study.words or not data.get("language"):
                data["language"] = preset.language
        else:
            try:
                words = words_as_json(read_word_list(data.get("word_list", "")))
            except CorpusError as error:
                self.add_error("word_list", str(error))
                return
        if recorded := sorted(
            self._recorded(set(study.labels) - {word["label"] for word in words}, "transcript")
        ):
            names = ", ".join(recorded[:20])
            self.add_error(
                "preset",
                f"These words have recordings, so they cannot be removed: {names}. Relabel them first.",
            )
        elif (change := self._change_of_meaning(words, data.get("language", ""))) and not data["correction"]:
            self.may_be_a_correction = True
            self.add_error("preset", f"{change} For other words or another language, create a new study.")
        else:
            study.words = words

    def _change_of_meaning(self, words: list[dict[str, Any]], language: str) -> str:
        """Say how the change would pass existing recordings off as something else, if it would."""
        study, before = self.instance, {word["label"]: word["prompt"] for word in self.instance.words}
        reworded = {
            label: f"{before[label]} would become {prompt}"
            for label, prompt in ((word["label"], word["prompt"]) for word in words)
            if label in before and spelling_key(prompt) not in map(spelling_key, (before[label], label))
        }
        if recorded := sorted(self._recorded(set(reworded), "transcript", "original_transcript")):
            return f"Recordings of {', '.join(reworded[label] for label in recorded[:3])}."
        other_language = study.language and language and primary(language) != primary(study.language)
        if other_language and study.pk and study.recordings.exists():
            return f"Recordings in the language {study.language} would be given as {language}."
        return ""

    def _recorded(self, labels: set[str], *fields: str) -> set[str]:
        if not (labels and self.instance.pk):
            return set()
        rows = self.instance.recordings.values_list(*fields).distinct()
        return labels & {word for row in rows for word in " ".join(row).split(" ")}


@require_POST
def word_list(request: HttpRequest) -> HttpResponse:
    """Show how a word list is read, while it is being typed."""
    try:
        context: dict[str, Any] = {"words": read_word_list(request.POST.get("word_list", ""))}
    except CorpusError as error:
        context = {"problem": str(error) if request.POST.get("word_list", "").strip() else ""}
    return render(request, "studio/owner/word_list.html", context)


def new_study(request: HttpRequest) -> HttpResponse:
    user = administrator(request.user)
    form = StudyForm(request, Study(licence=LICENCES[0]))
    if not form.is_valid():
        return render(request, "studio/owner/new_study.html", {"form": form, "licences": LICENCES})
    with transaction.atomic():
        form.instance.slug = Study.free_slug(form.instance.title)
        study = form.save()
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
        Invitation.objects.create(study=study)
    messages.success(request, "The study is ready. Give people its link, or let them scan the code.")
    return redirect("studio:invitations", study.slug)


@study_view(Role.OWNER)
def settings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method != "POST":
        form = StudyForm(request, Study.objects.get(pk=study.pk))
    else:
        with events.locked(study):  # or a word could get its first recording between the check and the change
            form = StudyForm(request, Study.objects.get(pk=study.pk))
            if form.is_valid():
                prompt_files.remove_strays(saved := form.save())
                messages.success(request, "The settings are saved.")
                if saved.consent_version != study.consent_version:
                    messages.warning(request, "The terms have changed, so contributors will be asked again.")
                return redirect("studio:settings", study.slug)
    context = {"study": study, "form": form, "licences": LICENCES, "lapsed": len(consent.lapsed(study))}
    context["releasing"] = study.speakers.filter(consent_release=True).count()
    return render(request, "studio/owner/settings.html", context | gaps.warning(study))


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
    tokens = {study: contributors.token_of_account(user, study) for study in own}
    if contributor := next(filter(None, map(contributors.with_token, tokens.values())), None):
        return devices.enter(request, contributor)
    if not (study := own.filter(title=title).first()):
        study = Study.objects.create(slug=Study.free_slug(title), title=title, language="en")
        Membership.objects.create(study=study, user=user, role=Role.OWNER)
    token = contributors.token_of_account(user, study)
    return devices.enter(request, contributors.enrol(study, token, analysis=True, release=False, details={}))
