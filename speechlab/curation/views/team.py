"""The team page, and the links by which someone joins or sets a new password."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from speechlab.accounts.recovery import Recovery, password_recovered
from speechlab.common import throttle, tokens
from speechlab.corpus import events
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Membership, Role, Study
from speechlab.curation import roles
from speechlab.curation.changes import Refused
from speechlab.curation.models import TeamLink

MAX_PLACES = 1000
MAX_LINK_DAYS = 180
SIGN_UPS_PER_MINUTE = 20
SIGN_UPS_PER_PLACE = 5
"""Added to that rate: a class signs up within a minute, and its first passwords are often refused."""


class TeamForm(forms.Form):
    action = forms.ChoiceField(
        choices=[(name, name) for name in ("add", "change", "remove", "recover", "invite", "revoke")]
    )
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, required=False)
    name = forms.CharField(required=False, max_length=150)
    member = forms.IntegerField(required=False)
    seen_role = forms.IntegerField(required=False)
    note = forms.CharField(required=False, max_length=100)
    places = forms.IntegerField(required=False, min_value=1, max_value=MAX_PLACES)
    days = forms.IntegerField(required=False, min_value=1, max_value=MAX_LINK_DAYS)
    link = forms.IntegerField(required=False)


@never_cache
@study_view(Role.OWNER)
def members(request: HttpRequest, study: Study) -> HttpResponse:
    shown_once = None
    if request.method == "POST":
        try:
            with events.locked(study):
                shown_once = _carry_out(request, study, TeamForm(request.POST))
        except Refused as refusal:
            messages.error(request, str(refusal))
        if not shown_once:
            return redirect(
                request.path if roles.owned_by(request.user).filter(pk=study.pk).exists() else "/"
            )
    team = study.memberships.select_related("user")
    context = {
        "study": study,
        "members": sorted(team, key=lambda m: (-Role.values.index(m.role), m.user.username.casefold())),
        "links": roles.open_links(study).order_by("pk"),
        "roles": Role,
        "link_days": roles.LINK_DAYS,
        "max_places": MAX_PLACES,
        "max_days": MAX_LINK_DAYS,
    }
    return render(request, "curation/members.html", context | (shown_once or {}))


def _carry_out(request: HttpRequest, study: Study, form: TeamForm) -> dict[str, Any] | None:
    """Do what the form asks. Return any new link for the page, since a message would put it in a cookie."""
    if not form.is_valid():
        raise Refused(" ".join(f"{name.title()}: {errors[0]}" for name, errors in form.errors.items()))
    given: dict[str, Any] = form.cleaned_data | {"role": form.cleaned_data["role"] or Role.VIEWER}
    match given["action"]:
        case "invite":
            terms = {"places": given["places"] or 1, "days": given["days"] or roles.LINK_DAYS}
            token = roles.new_link(study, request.user, given["role"], given["note"], **terms)
            return terms | {"new_link": tokens.public_link(request, reverse("curation:join", args=[token]))}
        case "recover":
            return _recovery_link(request, _member_as_seen(study, given).user)
        case "revoke":
            study.team_links.filter(pk=given["link"]).delete()
            messages.success(request, "That link no longer works.")
        case "remove":
            roles.assign(study, user := _member_as_seen(study, given).user, None)
            still_open = " They could still make a new account with a link that is open."
            messages.success(
                request, f"{user} has left the team.{still_open if roles.open_links(study) else ''}"
            )
        case action:
            user = _account_named(given["name"]) if action == "add" else _member_as_seen(study, given).user
            roles.assign(study, user, given["role"])
            messages.success(request, f"{user} now has the role of {Role(given['role']).label.lower()}.")
    return None


def _member_as_seen(study: Study, given: dict[str, Any]) -> Membership:
    if member := study.memberships.filter(pk=given["member"], role=given["seen_role"]).first():
        return member
    raise Refused(
        "That member was removed or given another role after you loaded the page. Nothing was changed."
    )


def _account_named(name: str) -> User:
    named = User.objects.filter(username=name) or User.objects.filter(username__iexact=name)
    if len(named) != 1:
        raise Refused(f"No account is called “{name}”. Make a link for someone who has none.")
    return named[0]


def _recovery_link(request: Any, user: User) -> dict[str, Any]:
    if not user.is_active:
        raise Refused(f"An administrator has turned off the account of {user}.")
    if not roles.may_recover(request.user, user):
        raise Refused(
            f"The account of {user} also opens studies that you do not own, so only an administrator can "
            "make this link. To let them in here meanwhile, invite them: they can then make a new account."
        )
    path = reverse("curation:reset_password", args=[Recovery(user, request.user).token])
    hours = settings.PASSWORD_RESET_TIMEOUT // 3600
    return {"new_link": tokens.public_link(request, path), "recovering": user, "hours": hours}


@never_cache
@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    link = TeamLink.objects.filter(digest=tokens.digest(token)).first()
    if (
        link
        and link.joined.filter(pk=request.user.pk or 0)
        and roles.has_role(link.study, request.user, link.role)
    ):
        return redirect("dashboards:study", link.study.slug)
    if not (link and roles.is_open(link)):
        return _lapsed(request)
    signed_in, posted = request.user.is_authenticated, request.method == "POST"
    if posted:
        throttle.limit("attempts to join", link.pk, SIGN_UPS_PER_MINUTE + SIGN_UPS_PER_PLACE * link.places)
    form: UserCreationForm = UserCreationForm(request.POST if posted and not signed_in else None)
    if posted and (signed_in or form.is_valid()):
        user: Any = request.user if signed_in else form.save(commit=False)
        try:
            roles.redeem(link, user)
        except Refused as refusal:
            messages.error(request, str(refusal))
        else:
            if not signed_in:
                login(request, user)
            return redirect("dashboards:study", link.study.slug)
    return render(request, "curation/join.html", {"link": link, "form": form})


@never_cache
@login_not_required
def reset_password(request: HttpRequest, token: str) -> HttpResponse:
    # The user may have joined another study since the link was made.
    if not ((recovery := Recovery.from_token(token)) and roles.may_recover(recovery.helper, recovery.user)):
        return _lapsed(request)
    form = SetPasswordForm(recovery.user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "accounts/recover.html", {"recovery": recovery, "form": form})
    user = form.save(commit=False)
    with transaction.atomic():
        user.save(update_fields=["password"])
        password_recovered.send(User, user=user)
    login(request, user)
    messages.success(request, "Your new password is set.")
    return redirect("/")


def _lapsed(request: HttpRequest) -> HttpResponse:
    message = "This link has been used up, has expired or was withdrawn. Ask the study's owner for a new one."
    return render(request, "refusal.html", {"message": message}, status=404)
