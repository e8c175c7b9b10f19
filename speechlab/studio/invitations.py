"""The owner's side of collecting: invitation links and their QR codes."""

import re
from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import URLValidator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechlab.common.stale_forms import MergingForm
from speechlab.common.tokens import public_link
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.studio.finishing import return_address
from speechlab.studio.languages import choosing, gaps
from speechlab.studio.languages.catalogue import activated
from speechlab.studio.links import link_and_code
from speechlab.studio.models import Invitation
from speechlab.studio.pages import in_language
from speechlab.studio.participants import participants

LIFETIMES = {"": "Never", "2": "In two hours", "24": "In a day", "168": "In a week", "720": "In 30 days"}
MAX_QUOTA = 1_000_000
MAX_CODES_LENGTH = 1000
CHECKING_SECONDS = 1
_THIS_COMPUTER = re.compile(r"https?://(localhost|127\.[\d.]+|\[::1\])[:/]")


class InvitationForm(MergingForm):
    hours = forms.ChoiceField(label="Expires", choices=LIFETIMES, required=False)
    quota = forms.IntegerField(
        min_value=1,
        max_value=MAX_QUOTA,
        required=False,
        help_text="The most people who may join or, with participant ids, finish.",
    )
    completion_code = forms.CharField(
        max_length=MAX_CODES_LENGTH,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Shown at the end of each sitting. For another code each time, write one on each line.",
    )

    class Meta:
        model = Invitation
        fields = ["label", "hours", "quota", "shared", "id_parameter", "completion_code", "return_url"]
        labels = {
            "label": "Name, for your own use",
            "id_parameter": "Take each participant's id from this parameter of the link",
            "return_url": "Address to send people to when they have finished",
        }
        help_texts = {
            "shared": "Nobody is then offered to be remembered on the device.",
            "id_parameter": "<code>PROLIFIC_PID</code> for Prolific, or a name of your own. Each id can "
            "join once, and ids are never exported.",
            "return_url": "<code>{id}</code> in it becomes the participant's id, and <code>{code}</code> "
            "the sitting's code.",
        }
        widgets = {
            "label": forms.TextInput({"dir": "auto"}),
            "id_parameter": forms.TextInput({"list": "platforms", "autocapitalize": "none"}),
            "return_url": forms.TextInput({"inputmode": "url"}),
        }

    unchecked = forms.BooleanField(
        label="The words sound nearly the same",
        required=False,
        help_text="Tick this for words that differ only in tone, say. Otherwise someone whose takes all "
        "sound like one word has not finished.",
    )

    def __init__(self, request: HttpRequest, invitation: Invitation) -> None:
        data = request.POST if request.method == "POST" else None
        initial = {"unchecked": not invitation.checks_words}
        super().__init__(data, instance=invitation, initial=initial, label_suffix="")
        if invitation.pk:
            del self.fields["hours"]

    def clean_id_parameter(self) -> str:
        if (name := self.cleaned_data["id_parameter"]) == choosing.PARAMETER:
            raise forms.ValidationError(f"{name} already chooses the language. Use another name.")
        return name

    def clean_return_url(self) -> str:
        if address := self.cleaned_data["return_url"]:
            message = "Write a whole address that begins with https:// or http://."
            URLValidator(["https", "http"], message=message)(return_address(address, "id", "code"))
        return address

    def save(self, commit: bool = True) -> Invitation:
        if hours := self.cleaned_data.get("hours"):
            self.instance.expires = timezone.now() + timedelta(hours=int(hours))
        self.instance.checks_words = not self.cleaned_data["unchecked"]
        return super().save(commit)


def _sheet(request: HttpRequest, study: Study) -> dict[str, Any]:
    """Return what `studio/owner/sheet.html` needs besides the link."""
    address = public_link(request, "/")
    with activated(catalogue := choosing.default_catalogue(study)):
        heading = {"title": in_language(study.title), "call": gettext("Scan to record"), "tag": catalogue.tag}
    return {
        "heading": heading,
        "phones_can_record": address.startswith("https:") and not _THIS_COMPUTER.match(address),
        "command": "speechlab serve --https" if settings.INSTALLED else "make run ARGS=--https",
    }


def _shown(request: HttpRequest, invitation: Invitation) -> dict[str, Any] | None:
    if not (token := invitation.token):
        return None
    return link_and_code(request, reverse("studio:join", args=[token]))


@study_view(Role.OWNER)
@never_cache
def invitations(request: HttpRequest, study: Study) -> HttpResponse:
    form = InvitationForm(request, Invitation(study_id=study.pk))
    if not study.synthetic and form.is_valid():
        form.save()
        return redirect("studio:invitations", study.slug)
    rows = study.invitations.annotate(joined=Count("contributors")).order_by("-pk")
    context = {
        "study": study,
        "form": form,
        "open": [(row, _shown(request, row)) for row in rows if row.is_open],
        "closed": [row for row in rows if not row.is_open],
        "participants": participants(study, patience=CHECKING_SECONDS),
    }
    return render(
        request, "studio/owner/invitations.html", context | _sheet(request, study) | gaps.warning(study)
    )


@study_view(Role.OWNER)
def edit(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    form = InvitationForm(request, get_object_or_404(study.invitations, pk=pk))
    if form.is_valid():
        form.save()
        messages.success(request, "The invitation is saved. Its link is the same.")
        return redirect("studio:invitations", study.slug)
    return render(request, "studio/owner/invitation.html", {"study": study, "form": form})


@study_view(Role.OWNER)
@never_cache
def poster(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Show one large QR code, for a projector or a printer."""
    invitation = get_object_or_404(study.invitations, pk=pk)
    if not (invitation.is_open and (shown := _shown(request, invitation))):
        raise Http404
    context = {"study": study, **shown, **_sheet(request, study)}
    return render(request, "studio/owner/poster.html", context)


@study_view(Role.OWNER)
@require_POST
def revoke(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    invitation = get_object_or_404(study.invitations, pk=pk)
    invitation.revoked = True
    invitation.save(update_fields=["revoked"])
    messages.success(request, "Nobody else can join through that link. Those who have joined can go on.")
    return redirect("studio:invitations", study.slug)
