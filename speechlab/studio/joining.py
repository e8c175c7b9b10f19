"""From an invitation or a private link into the studio, and out again for the next speaker."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechlab.common.throttle import client_address, limit
from speechlab.common.tokens import digest, new_token, public_link
from speechlab.corpus import consent as consents
from speechlab.corpus import events
from speechlab.corpus.models import Study
from speechlab.studio import contributors, devices
from speechlab.studio.consent_forms import ConsentForm, JoinForm, unused_code
from speechlab.studio.devices import contributor_view
from speechlab.studio.languages import choosing
from speechlab.studio.models import MAX_ID_LENGTH, Contributor, Invitation
from speechlab.studio.pages import page, page_of, show
from speechlab.studio.prompts import sitting_size

JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS = 1000, 600
"""A class of two hundred may share one address, and some will mistype their code."""
CODES_A_MINUTE = 10
SECONDS_PER_WORD = 2
_PARTICIPANT_ID = re.compile(rf"[^\s\x00-\x1f{{}}<>%$]{{1,{MAX_ID_LENGTH}}}")
"""It leaves out a placeholder that nobody filled in, such as {{%PROLIFIC_PID%}}."""


def minutes_needed(study: Study) -> int:
    words = sitting_size(study) + study.strings * study.string_length / 2
    return max(round(words * SECONDS_PER_WORD / 60), 1)


def _invitation(token: str) -> Invitation | None:
    return Invitation.objects.select_related("study").filter(token_digest=digest(token)).first()


def _participant_id(request: HttpRequest, invitation: Invitation) -> str:
    given = request.GET.get(invitation.id_parameter, "").strip() if invitation.id_parameter else ""
    return given if _PARTICIPANT_ID.fullmatch(given) else ""


def _obstacle(invitation: Invitation, participant_id: str) -> tuple[int, str] | None:
    """Return the status and the reason if a newcomer cannot join."""
    if not invitation.is_open:
        return 410, gettext("This invitation has ended. Ask the organiser for a new link.")
    if invitation.id_parameter and not participant_id:
        return 400, gettext("This link lacks your participant id. Open it again from the site that sent you.")
    others = Contributor.objects.filter(speaker__study=invitation.study)
    if participant_id and others.filter(participant_id__iexact=participant_id).exists():
        return 409, gettext("Someone has already joined with this participant id.")
    if invitation.is_full:
        return 410, gettext("This study has all the people that it needs. Thank you!")
    return None


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (invitation := _invitation(token)):
        return page(request, "closed", status=404)
    study, participant_id = invitation.study, _participant_id(request, invitation)
    last = devices.remembered(request, study.slug)
    if last and participant_id and last.participant_id.lower() == participant_id.lower():
        return redirect(page_of(last, "record"))
    returning = last if last and last.own_device and not invitation.shared else None
    context: dict[str, Any] = {"study": study, "signed_out": not returning, "returning": returning}
    context["continuation"] = returning and page_of(returning, "record")

    form = JoinForm(study, request.POST if request.method == "POST" else None, shared=invitation.shared)
    obstacle = None
    if form.is_bound:
        limit("attempts to join", client_address(request), JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS)
        with events.locked(study):  # or two people could take the last place, or the same code
            if not (obstacle := _obstacle(invitation, participant_id)) and form.is_valid():
                known_by: dict[str, Any] = {
                    "code": form.cleaned_data.get("code"),
                    "participant_id": participant_id,
                }
                joined = contributors.enrol(
                    study, new_token(), **form.answers(), invitation=invitation, **known_by
                )
                return devices.enter(request, joined, own_device=form.cleaned_data.get("own_device", False))
    if obstacle := obstacle or _obstacle(invitation, participant_id):
        response = page(request, "closed", status=obstacle[0], reason=obstacle[1], **context)
    else:
        context["address"] = request.get_full_path()
        context["link"] = public_link(request, request.get_full_path())
        context["back"] = reverse("studio:back", args=[token], query=request.GET)
        response = page(request, "join", form=form, minutes=minutes_needed(study), **context)
    return response if returning else devices.forget(response, study.slug)


@login_not_required
@never_cache
def back(request: HttpRequest, token: str) -> HttpResponse:
    """Stand for the invitation in the browser's history once its form is sent. It signs nobody out."""
    invitation = _invitation(token)
    if invitation and (contributor := devices.remembered(request, invitation.study.slug)):
        return redirect(page_of(contributor, "record"))
    return redirect(reverse("studio:join", args=[token], query=request.GET))


@login_not_required
@never_cache
def resume(request: HttpRequest, token: str) -> HttpResponse:
    if not (contributor := contributors.with_token(token)):
        return page(request, "closed", status=404, private=True)
    known = devices.remembered(request, contributor.study.slug)
    return devices.enter(
        request, contributor, own_device=bool(known and known == contributor and known.own_device)
    )


@contributor_view
def consent(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    speaker = contributor.speaker
    latest, changed = consents.latest(speaker), consents.must_be_asked(speaker)
    ticked = {} if changed else {"analysis": latest.analysis, "release": latest.release}
    data = request.POST if request.method == "POST" else None
    form = ConsentForm(contributor.study, data, details=speaker.details, ticked=ticked)
    if form.is_valid():
        contributors.change_consent(contributor, **form.answers())
        messages.success(request, gettext("Your choices are saved."))
        return redirect(page_of(contributor, "record" if changed else "takes"))
    return show(request, contributor, "consent", form=form, agreed=latest.when, changed=changed)


@contributor_view
@require_POST
def add_code(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Take a personal code that was left out on joining."""
    limit("codes", contributor.pk, CODES_A_MINUTE)
    try:
        with events.locked(contributor.study):
            code = unused_code(contributor.study, request.POST.get("code", "")[:40])
            Contributor.objects.filter(pk=contributor.pk, code=None).update(code=code)
        messages.success(request, gettext("Your choices are saved."))
    except forms.ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect(page_of(contributor, "takes"))


@contributor_view
@require_POST
def leave(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Hand the device to the next speaker."""
    invitation, slug = contributor.invitation, contributor.study.slug
    token = invitation and invitation.is_open and not invitation.id_parameter and invitation.token
    response = redirect("studio:join", token) if token else redirect("studio:left", slug)
    if token:
        response.delete_cookie(choosing.cookie_name(slug), samesite="Lax")
    return devices.forget(response, slug)


@login_not_required
def farewell(request: HttpRequest, slug: str, withdrawn: bool = False) -> HttpResponse:
    return page(
        request, "farewell", slug=slug, withdrawn=withdrawn, signed_out=not devices.remembered(request, slug)
    )
