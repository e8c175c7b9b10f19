"""From an invitation or a private link into the studio, and out again for the next speaker."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechlab.common.throttle import client_address, limit
from speechlab.common.tokens import digest, new_token
from speechlab.corpus.models import Speaker, Study
from speechlab.studio import contributors
from speechlab.studio.models import Consent, Contributor, Invitation, PersonalCode
from speechlab.studio.prompts import sitting_size

JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS = 1000, 600
"""A class of two hundred may share one address, and some will mistype their code."""
SECONDS_PER_WORD = 2
DECLINED = ("", "Prefer not to say")
GENDERS = ("female", "male", "non-binary")
AGES = {
    "teens": "Under 20",
    "twenties": "20–29",
    "thirties": "30–39",
    "fourties": "40–49",  # as Common Voice spells it
    "fifties": "50–59",
    "sixties": "60–69",
    "seventies": "70–79",
    "eighties": "80 or over",
}


class ConsentForm(forms.Form):
    analysis = forms.BooleanField(required=False)
    release = forms.BooleanField(required=False)
    version = forms.IntegerField(widget=forms.HiddenInput)
    gender = forms.ChoiceField(choices=[DECLINED, *((g, g.capitalize()) for g in GENDERS)], required=False)
    age = forms.ChoiceField(choices=[DECLINED, *AGES.items()], required=False)
    accent = forms.CharField(
        label="Accent or dialect", max_length=60, required=False, widget=forms.TextInput({"dir": "auto"})
    )

    def __init__(self, study: Study, data: Any, latest: Consent | None = None) -> None:
        self.study, self.given = study, latest.contributor.speaker.details if latest else {}
        agreed = {"analysis": latest.analysis, "release": latest.release} if latest else {}
        super().__init__(data, initial=self.given | agreed, label_suffix="")
        for detail in set(Speaker.DETAILS) - {*study.details_asked, *self.given}:
            del self.fields[detail]

    @property
    def text(self) -> str:
        return contributors.consent_text(self.study)

    @property
    def details(self) -> list[forms.BoundField]:
        return [self[detail] for detail in Speaker.DETAILS if detail in self.fields]

    def clean(self) -> None:
        if self.cleaned_data.get("version") != self.study.consent_version:
            raise forms.ValidationError("The terms changed while this page was open. Please read them again.")
        if not (self.cleaned_data["analysis"] or self.cleaned_data["release"]):
            raise forms.ValidationError("To take part, tick at least one use of your recordings.")

    def answers(self) -> dict[str, Any]:
        details = self.given | {field.name: self.cleaned_data[field.name] for field in self.details}
        return {
            "analysis": self.cleaned_data["analysis"],
            "release": self.cleaned_data["release"],
            "details": {name: value for name, value in details.items() if value},
        }


class JoinForm(ConsentForm):
    code = forms.CharField(
        label="Personal code, if you were given one",
        help_text="It shows the organiser that you have finished. It is never exported.",
        max_length=40,
        required=False,
        widget=forms.TextInput({"autocapitalize": "characters", "spellcheck": "false"}),
    )

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(study, data)
        if not study.personal_codes.exists():
            del self.fields["code"]

    def clean_code(self) -> PersonalCode | None:
        typed = "".join(filter(str.isalnum, self.cleaned_data["code"])).upper()
        code = self.study.personal_codes.filter(code=typed).first()
        if typed and not code:
            raise forms.ValidationError("This study has no such code. Check it, or leave it empty.")
        return code


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (invitation := Invitation.objects.filter(token_digest=digest(token)).first()):
        return render(request, "studio/closed.html", status=404)
    study = invitation.study
    returning = None if invitation.shared else contributors.remembered(request, study.slug)
    context = {"study": study, "slug": study.slug, "invitation": invitation, "returning": returning}
    context["signed_out"] = not returning
    if not invitation.is_open:
        response = render(request, "studio/closed.html", context, status=410)
    else:
        form = JoinForm(study, request.POST if request.method == "POST" else None)
        if form.is_bound:
            limit("attempts to join", client_address(request), JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS)
        if form.is_valid():
            links: dict[str, Any] = {"invitation": invitation, "code": form.cleaned_data.get("code")}
            return contributors.enter(
                request, contributors.enrol(study, new_token(), **form.answers(), **links)
            )
        words = sitting_size(study) + study.strings * study.string_length / 2
        context |= {"form": form, "minutes": max(round(words * SECONDS_PER_WORD / 60), 1)}
        response = render(request, "studio/join.html", context)
    return contributors.forget(response, study.slug) if invitation.shared else response


@login_not_required
@never_cache
def resume(request: HttpRequest, token: str) -> HttpResponse:
    if contributor := contributors.with_token(token):
        return contributors.enter(request, contributor)
    return render(request, "studio/closed.html", {"private": True}, status=404)


@contributors.contributor_view
def consent(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    study = contributor.study
    latest = contributor.consents.latest("pk")
    form = ConsentForm(study, request.POST if request.method == "POST" else None, latest)
    changed = latest.version != study.consent_version
    if form.is_valid():
        contributors.change_consent(contributor, **form.answers())
        messages.success(request, "Your choices are saved.")
        return redirect(contributors.page_of(contributor, "record" if changed else "takes"))
    return contributors.show(request, contributor, "consent", form=form, latest=latest, changed=changed)


@contributors.contributor_view
@require_POST
def leave(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Hand the device to the next speaker."""
    invitation = contributor.invitation
    token = invitation and invitation.is_open and invitation.token
    response = redirect("studio:join", token) if token else redirect("studio:left", contributor.study.slug)
    return contributors.forget(response, contributor.study.slug)
