"""The owner's pages for a study's languages."""

from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recognizer.errors import CorpusError
from speechlab.common import stale_forms
from speechlab.common.attachments import attachment
from speechlab.corpus import events
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.studio.languages import choosing, editing, gaps, shipped, table
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.languages.language import MAX_TAG_LENGTH, language, primary, validate_tag
from speechlab.studio.models import Translation

MAX_TRANSLATIONS = 50


class NewLanguageForm(forms.Form):
    tag = forms.CharField(
        label="Language tag",
        max_length=MAX_TAG_LENGTH,
        validators=[validate_tag],
        help_text="Such as cy for Welsh, ckb for Central Kurdish or pt-BR for Brazilian Portuguese.",
        widget=forms.TextInput({"autocapitalize": "none"}),
    )


class TranslationForm(forms.ModelForm):
    class Meta:
        model = Translation
        fields = ["first", "right_to_left", "checked"]


def catalogue_at(study: Study, tag: str) -> Catalogue:
    """Return the catalogue of a tag in an address, in whichever case it is written."""
    try:
        NewLanguageForm.base_fields["tag"].clean(tag)
    except ValidationError:
        raise Http404("That is not a language tag.") from None
    known = {each.lower(): each for each in choosing.offered(list(study.translations.all()))}
    return choosing.catalogue_of(study, known.get(tag.lower(), tag))


@study_view(Role.OWNER)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    own = {translation.language: translation for translation in study.translations.order_by("pk")}
    default = choosing.study_default(study, list(own.values()))
    data = request.POST if request.method == "POST" else None
    form = NewLanguageForm(data, initial={"tag": "" if default else study.language}, label_suffix="")
    if form.is_valid():
        return redirect("studio:translation", study.slug, form.cleaned_data["tag"])
    catalogues = [Catalogue(tag, own.get(tag)) for tag in choosing.offered(list(own.values()))]
    catalogues.sort(key=lambda catalogue: catalogue.tag != default)
    rows = [(each, len(gaps.in_english(study, each))) for each in catalogues]
    context = {"study": study, "rows": rows, "default": default, "form": form}
    return render(request, "studio/owner/languages.html", context)


def _uploaded(request: HttpRequest, listed: list[editing.TranslatedText]) -> dict[str, str]:
    file: Any = request.FILES["table"]
    answers = table.read_table(file.read(), listed)
    unknown = answers.keys() - {entry.key for entry in listed}
    if unknown == answers.keys():
        raise CorpusError("none of its keys is one of this study's; start from the downloaded table")
    if unknown:
        messages.warning(
            request, f"Rows left out, since the studio no longer has their text: {len(unknown)}."
        )
    return answers


def _save(study: Study, translation: Translation, listed: list[editing.TranslatedText]) -> bool:
    translation.texts = editing.own_texts(listed, translation.language)
    with events.locked(study):
        others = study.translations.exclude(language=translation.language)
        if others.count() >= MAX_TRANSLATIONS:
            return False
        if translation.first:
            others.update(first=False)
        fields = {name: getattr(translation, name) for name in ("texts", *TranslationForm.Meta.fields)}
        study.translations.update_or_create(language=translation.language, defaults=fields)
    return True


@study_view(Role.OWNER)
def edit(request: HttpRequest, study: Study, tag: str) -> HttpResponse:
    catalogue = catalogue_at(study, tag)
    listed, tag = editing.entries(study, catalogue), catalogue.tag
    translation = catalogue.own or Translation(language=tag, right_to_left=language(tag).right_to_left)
    posted, uploading = request.method == "POST", "table" in request.FILES
    if posted and "remove" in request.POST:
        study.translations.filter(language=tag).delete()
        messages.success(request, f"Your texts in {catalogue.language.english_name} are removed.")
        return redirect("studio:languages", study.slug)
    present = {entry.key: [entry.text] for entry in listed}
    present |= {name: ["on"] if getattr(translation, name) else [] for name in TranslationForm.Meta.fields}
    data, conflicts = stale_forms.merged(request.POST, present)
    form = TranslationForm(data if posted and not uploading else None, instance=translation, label_suffix="")
    if posted:
        try:
            valid = editing.apply(
                listed,
                _uploaded(request, listed) if uploading else {key: str(data[key]) for key in data},
                conflicts,
            )
        except CorpusError as error:
            messages.error(request, f"The table cannot be used: {error}. Nothing was saved.")
        else:
            if not (valid and (uploading or form.is_valid())):
                messages.error(request, "Nothing was saved. Please correct the marked texts, and save.")
            elif _save(study, translation, listed):
                messages.success(request, "The texts are saved, and contributors see them from now on.")
                return redirect("studio:translation", study.slug, tag)
            else:
                messages.error(request, f"A study may have its own texts in {MAX_TRANSLATIONS} languages.")
    context = {
        "study": study,
        "catalogue": catalogue,
        "form": form,
        "shown": stale_forms.shown(present),
        "lacking": len(gaps.in_english(study, catalogue)),
        "is_shipped": primary(tag) in shipped.tags(),
        "faulty": [entry for entry in listed if entry.error],
        "sections": [(title, list(group)) for title, group in groupby(listed, lambda entry: entry.section)],
    }
    return render(request, "studio/owner/translation.html", context)


@study_view(Role.OWNER)
def download(request: HttpRequest, study: Study, tag: str) -> HttpResponse:
    text = table.write_table(editing.entries(study, catalogue_at(study, tag)))
    return attachment(f"{study.slug}-{tag}.csv", text, "text/csv; charset=utf-8")
