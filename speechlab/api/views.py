"""The page on which people make and revoke their tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechlab.api.models import Token, kept_for
from speechlab.api.root import api
from speechlab.common.tokens import public_link

MAX_TOKENS = 100


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name", "recogniser"]

    def __init__(self, user: Any, data: Any = None, recogniser: str = "") -> None:
        super().__init__(data, initial={"name": recogniser, "recogniser": recogniser}, label_suffix="")
        limited = [(kept, f"Only recognise with {kept}") for kept in kept_for(user)]
        choices = [("", "All that I may do"), *limited]
        self.fields["recogniser"] = forms.ChoiceField(label="What it may do", choices=choices, required=False)


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    """A new secret is shown in the answer itself: a redirect would have to store it somewhere."""
    user: Any = request.user
    form = TokenForm(user, request.POST if request.method == "POST" else None, request.GET.get("for", ""))
    secret, limited = None, None
    if form.is_valid() and user.api_tokens.count() >= MAX_TOKENS:
        form.add_error(None, f"You have {MAX_TOKENS} tokens, which is the limit. Revoke one first.")
    if form.is_valid():
        secret, limited = Token.issue(user, **form.cleaned_data), form.cleaned_data["recogniser"]
        form = TokenForm(user)
    routes = [
        (method.upper(), path.split("/"), operation["summary"])
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method, operation in methods.items()
    ]
    context = {"form": form, "secret": secret, "tokens": user.api_tokens.all(), "routes": routes}
    route = reverse("api:recognise_kept", args=limited.split("/")) if limited else reverse("api:list_studies")
    return render(
        request, "api/tokens.html", context | {"limited": limited, "trial": public_link(request, route)}
    )


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk, user=request.user)
    token.delete()
    messages.success(request, f"The token “{token}” no longer works.")
    return redirect("api:tokens")
