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
from speechlab.studio.devices import contributor_view, recording_view
from speechlab.studio.languages import choosing
from speechlab.studio.models import MAX_ID_LENGTH, Contributor, Invitation
from speechlab.studio.pages import page, page_of, show
from speechlab.studio.prompts import progress_of, sitting_size

JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS = 1000, 600
"""A class of two hundred may share one address, and some will mistype their code."""
CODES_A_MINUTE = 10
SECONDS_PER_WORD = 2
_PARTICIPANT_ID = re.compile(rf"[^\s\x00-\x1f{{}}<>%$]{{1,{MAX_ID_LENGTH}}}")
"""It leaves out a placeholder that nobody filled in, such as {{%PROLIFIC_PID%}}."""
_PRIVATE_LINK = re.compile(r"/t/resume/([\w-]+)")


def minutes_needed(study: Study) -> int:
    words = sitting_size(study) + study.strings * study.string_length / 2
    return max(round(words * SECONDS_PER_WORD / 60), 1)


def _invitation(token: str) -> Invitation | None:
    return Invitation.objects.select_related("study").filter(token_digest=digest(token)).first()


def _participant_id(request: HttpRequest, invitation: Invitation) -> str:
    given = request.GET.get(invitation.id_parameter, "").strip() if invitation.id_parameter else ""
    return given if _PARTICIPANT_ID.fullmatch(given) else ""


def _obstacle(invitation: Invitation, participant_id: str) -> dict[str, Any] | None:
    """Return the status, the reason and any heading of its own if a newcomer cannot join."""
    study = invitation.study
    if not invitation.is_open:
        return {
            "status": 410,
            "reason": gettext("This invitation has ended. Ask the organiser for a new link."),
        }
    if invitation.id_parameter and not participant_id:
        reason = gettext("This link lacks your participant id. Open it again from the site that sent you.")
        return {"status": 400, "reason": reason}
    earlier = (Contributor.objects.filter(speaker__study=study), study.completions)
    if participant_id and any(
        rows.filter(participant_id__iexact=participant_id).exists() for rows in earlier
    ):
        reason = gettext("Someone has already joined with this participant id.")
        return {"status": 409, "reason": reason, "heading": gettext("Open your private link")}
    if invitation.is_full:
        reason = gettext("This study has all the people that it needs. Thank you!")
        return {"status": 410, "reason": reason, "heading": gettext("This study is full")}
    return None


def _next_sitting(request: HttpRequest, invitation: Invitation, participant_id: str) -> HttpResponse | None:
    """Let someone whom a platform sends again after their first sitting record, and do nothing else."""
    study = invitation.study
    if not participant_id or invitation.revoked or study.sittings == 1:
        return None
    if not (known := contributors.find(speaker__study=study, participant_id__iexact=participant_id)):
        return None
    progress = progress_of(known)
    return devices.enter(request, known) if progress.sitting > 1 or progress.sittings_done else None


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (invitation := _invitation(token)):
        return page(request, "closed", status=404)
    study, participant_id = invitation.study, _participant_id(request, invitation)
    last, address = devices.remembered(request, study.slug), request.get_full_path()
    returning = last if last and last.own_device and not invitation.shared else None
    same_id = last and last.participant_id.lower() == participant_id.lower()
    if returning and participant_id and same_id:
        return redirect(page_of(returning, "record"))
    if request.method != "POST":
        if last and not returning and (same_id or not participant_id):
            return devices.ask_who(request, last, invitation=address)
        if resumed := _next_sitting(request, invitation, participant_id):
            return resumed
    context: dict[str, Any] = {"study": study, "signed_out": not returning, "returning": returning}
    context["continuation"] = returning and page_of(returning, "record")

    form = JoinForm(invitation, request.POST if request.method == "POST" else None)
    obstacle = None
    if form.is_bound:
        limit("attempts to join", client_address(request), JOINS_PER_ADDRESS, JOIN_WINDOW_SECONDS)
        with events.locked(study):  # or two people could take the last place, or the same code
            if not (obstacle := _obstacle(invitation, participant_id)) and form.is_valid():
                joined = contributors.enrol(
                    study,
                    new_token(),
                    **form.answers(),
                    invitation=invitation,
                    code=form.cleaned_data.get("code"),
                    participant_id=participant_id,
                    told_of_check=invitation.states_check,
                )
                return devices.enter(request, joined, own_device=form.cleaned_data.get("own_device", False))
    if obstacle := obstacle or _obstacle(invitation, participant_id):
        response = page(request, "closed", **obstacle, **context)
    else:
        context |= {"address": address, "link": public_link(request, address)}
        response = page(request, "join", form=form, minutes=minutes_needed(study), **context)
    return response if returning else devices.forget(response, study.slug)


@login_not_required
@never_cache
def resume(request: HttpRequest, token: str) -> HttpResponse:
    if not (contributor := contributors.with_token(token)):
        return page(request, "closed", status=404)
    known = devices.remembered(request, contributor.study.slug)
    return devices.enter(
        request, contributor, own_device=bool(known and known == contributor and known.own_device)
    )


@login_not_required
@require_POST
def paste_link(request: HttpRequest, slug: str) -> HttpResponse:
    """Open a private link without leaving it in the browser's history."""
    found = _PRIVATE_LINK.search(request.POST.get("link", ""))
    return resume(request, found[1] if found else "")


@login_not_required
@require_POST
def who(request: HttpRequest, slug: str) -> HttpResponse:
    """Take the answer to `devices.ask_who`."""
    last = devices.remembered(request, slug)
    if last and "same" in request.POST:
        if last.own_device:
            return redirect(page_of(last, "record"))
        last.token = ""
        return devices.enter(request, last)
    address = request.POST.get("invitation", "")
    if not (address.startswith("/t/join/") and address.isprintable()):
        address = ""
    return _hand_over(slug, address or (_open_invitation(last) if last else ""))


def _open_invitation(contributor: Contributor) -> str:
    """Return the address through which the next person can join as this one did, if there is one."""
    invitation = contributor.invitation
    token = invitation and invitation.is_open and not invitation.id_parameter and invitation.token
    return reverse("studio:join", args=[token]) if token else ""


def _hand_over(slug: str, invitation: str) -> HttpResponse:
    response = redirect(invitation or reverse("studio:left", args=[slug]))
    if invitation:
        response.delete_cookie(choosing.cookie_name(slug), samesite="Lax")
    return devices.forget(response, slug)


@recording_view
@require_POST
def leave(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    """Hand the device to the next speaker."""
    return _hand_over(contributor.study.slug, _open_invitation(contributor))


@contributor_view
def consent(request: HttpRequest, contributor: Contributor) -> HttpResponse:
    speaker = contributor.speaker
    latest, changed = consents.latest(speaker), consents.must_be_asked(speaker)
    ticked = {} if changed else {"analysis": latest.analysis, "release": latest.release}
    data = request.POST if request.method == "POST" else None
    form = ConsentForm(
        contributor.study, data, details=speaker.details, ticked=ticked, checked=contributor.told_of_check
    )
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


@login_not_required
def farewell(request: HttpRequest, slug: str, withdrawn: bool = False) -> HttpResponse:
    return page(
        request, "farewell", slug=slug, withdrawn=withdrawn, signed_out=not devices.remembered(request, slug)
    )
