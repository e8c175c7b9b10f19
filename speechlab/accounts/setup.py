"""Creating the first administrator, so that there is no default password."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from speechlab.accounts.models import SetupLink
from speechlab.common import tokens


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()


@transaction.atomic
def new_setup_path() -> str:
    """A path that works once. Earlier ones stop working."""
    SetupLink.objects.all().delete()
    SetupLink.objects.create(digest=tokens.digest(token := tokens.new_token()))
    return reverse("accounts:setup", args=[token])


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    link = SetupLink.objects.filter(digest=tokens.digest(token))
    if has_administrator() or not link.exists():
        return render(request, "accounts/setup_used.html", status=404)
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        user.is_staff = user.is_superuser = True
        with transaction.atomic():
            if link.delete()[0]:
                user.save()
                login(request, user)
        return redirect("/")
    return render(request, "accounts/setup.html", {"form": form})
