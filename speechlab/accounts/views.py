from typing import Any

from django.contrib.auth import views
from django.http import HttpRequest, HttpResponse

from speechlab.accounts.setup import has_administrator
from speechlab.common import throttle

LOGINS_PER_ADDRESS = 300
LOGINS_PER_NAME = 10
LOGIN_WINDOW_SECONDS = 300


class Login(views.LoginView):
    template_name = "accounts/login.html"
    extra_context = {"has_administrator": has_administrator}

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        typed = request.POST.get("username", "")
        address, name = throttle.client_address(request), self.get_form().fields["username"].to_python(typed)
        throttle.limit("attempts to sign in", address, LOGINS_PER_ADDRESS, LOGIN_WINDOW_SECONDS)
        throttle.limit("attempts to sign in", (address, name), LOGINS_PER_NAME, LOGIN_WINDOW_SECONDS)
        return super().post(request, *args, **kwargs)
