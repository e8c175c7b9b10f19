"""Who is calling. Only a token counts, never a cookie, so another site cannot call on a user's behalf."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer

from speechlab.api.models import Token
from speechlab.common.throttle import client_address, limit
from speechlab.common.tokens import digest

REQUESTS_A_MINUTE = 6000
WRONG_TOKENS_A_MINUTE = 60
USE_NOTED_EVERY = timedelta(minutes=1)


class Call(HttpRequest):
    """A request that has been authenticated, for annotations."""

    auth: Any
    """The user."""


class Bearer(HttpBearer):
    def __call__(self, request: HttpRequest) -> Any:
        if not (user := super().__call__(request)):
            raise AuthenticationError(
                message="Send an API token in the header 'Authorization: Bearer TOKEN'."
            )
        return user

    def authenticate(self, request: HttpRequest, token: str) -> Any:
        valid = Token.objects.filter(digest=digest(token.strip()), user__is_active=True)
        if not (found := valid.select_related("user").first()):
            limit("wrong tokens", client_address(request), WRONG_TOKENS_A_MINUTE)
            raise AuthenticationError(message="The token is wrong or has been revoked.")
        if found.recogniser and found.recogniser != _recogniser_called(request):
            raise PermissionDenied(f"This token can only recognise with {found.recogniser}.")
        limit("requests", found.user_id, REQUESTS_A_MINUTE)
        if not found.last_used or timezone.now() - found.last_used > USE_NOTED_EVERY:
            Token.objects.filter(pk=found.pk).update(last_used=timezone.now())
        return found.user


def _recogniser_called(request: HttpRequest) -> str | None:
    if (route := request.resolver_match) and route.url_name == "recognise_kept":
        return f"{route.kwargs['slug']}/{route.kwargs['name'].lower()}"
    return None
