"""The team page, and the link by which someone joins."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from speechlab.common import throttle, tokens
from speechlab.corpus.access import studies_of, study_view
from speechlab.corpus.models import Role, Study
from speechlab.curation import roles
from speechlab.curation.changes import Refused

SIGN_UPS_PER_MINUTE = 20


class TeamForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("assign", "remove", "invite", "revoke")])
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, required=False)
    name = forms.CharField(required=False, max_length=150)
    note = forms.CharField(required=False, max_length=100)
    link = forms.IntegerField(required=False)


@never_cache
@study_view(Role.OWNER)
def members(request: HttpRequest, study: Study) -> HttpResponse:
    link = None
    if request.method == "POST":
        try:
            link = _carry_out(request, study, TeamForm(request.POST))
        except Refused as refusal:
            messages.error(request, str(refusal))
        if not link:
            still_owner = studies_of(request.user).filter(pk=study.pk, role=Role.OWNER)  # type: ignore[misc]
            return redirect(request.path if still_owner.exists() else "/")
    context = {
        "study": study,
        "members": study.memberships.select_related("user").order_by("-role", "user__username"),
        "links": study.team_links.filter(expires__gt=timezone.now()).order_by("pk"),
        "roles": Role,
        "new_link": link,
        "days": roles.LINK_LIFE.days,
    }
    return render(request, "curation/members.html", context)


def _carry_out(request: HttpRequest, study: Study, form: TeamForm) -> str | None:
    """Returns a new link. It is shown in this response alone, since a message would put it in a cookie."""
    if not form.is_valid():
        raise Refused(" ".join(f"{name.title()}: {errors[0]}" for name, errors in form.errors.items()))
    given: dict[str, Any] = form.cleaned_data | {"role": form.cleaned_data["role"] or Role.VIEWER}
    if given["action"] == "invite":
        token = roles.new_link(study, request.user, given["role"], given["note"])
        return tokens.public_link(request, reverse("curation:join", args=[token]))
    if given["action"] == "revoke":
        study.team_links.filter(pk=given["link"]).delete()
        messages.success(request, "That link no longer works.")
        return None
    named = User.objects.filter(username=given["name"]) or User.objects.filter(username__iexact=given["name"])
    if len(named) != 1:
        raise Refused(f"No account is called “{given['name']}”. Make a link for someone who has none.")
    role = None if given["action"] == "remove" else Role(given["role"])
    roles.assign(study, named[0], role)
    messages.success(
        request, f"{named[0]} now has {f'the role of {role.label.lower()}' if role else 'no role'}."
    )
    return None


@never_cache
@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    if not (link := roles.open_link(token)):
        return _lapsed(request)
    signed_in, posted = request.user.is_authenticated, request.method == "POST"
    if posted:
        throttle.limit("attempts to join", link.pk, SIGN_UPS_PER_MINUTE)
    form: UserCreationForm = UserCreationForm(request.POST if posted and not signed_in else None)
    if posted and (signed_in or form.is_valid()):
        user: Any = request.user if signed_in else form.save(commit=False)
        try:
            roles.redeem(link, user)
        except Refused:
            return _lapsed(request)
        if not signed_in:
            login(request, user)
        return redirect("curation:queue", link.study.slug)
    return render(request, "curation/join.html", {"link": link, "form": form})


def _lapsed(request: HttpRequest) -> HttpResponse:
    message = "This link has been used, has expired or was withdrawn. Ask the study's owner for a new one."
    return render(request, "refusal.html", {"message": message}, status=404)
